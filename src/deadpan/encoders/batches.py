"""Deals rows into the batches that a network takes."""

from collections.abc import Iterator, Sequence

from deadpan.encoders.base import Arrays, Item, length_of

BATCH_SIZE = 32


def item_length(item: Item) -> int:
    """The length to sort by: the text's where there is text, as its encoder costs the most."""
    if "text" in item:
        return length_of(item["text"])
    return max(map(length_of, item.values()), default=0)


def batches_by_length(lengths: Sequence[int], size: int = BATCH_SIZE) -> Iterator[list[int]]:
    """Indices in batches of similar length, so that little is spent on padding."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    return (order[start : start + size] for start in range(0, len(order), size))


def batches_by_shape(rows: Sequence[Arrays], size: int) -> Iterator[list[int]]:
    """Indices in batches that need no padding."""
    alike: dict[object, list[int]] = {}
    for index, row in enumerate(rows):
        alike.setdefault(tuple(array.shape for array in row.values()), []).append(index)
    return (same[at : at + size] for same in alike.values() for at in range(0, len(same), size))
