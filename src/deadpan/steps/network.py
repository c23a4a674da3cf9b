"""Turns each part of a sample into arrays, and runs the detector's own network on them."""

from collections.abc import Sequence

from deadpan.backends.base import Backend
from deadpan.encoders.base import TRUNCATED, Item
from deadpan.errors import InputError, NothingToJudgeError
from deadpan.steps.base import Case, Kit, Part, Step


class Network(Step):
    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        backend = kit.backend()
        for case in cases:
            case.parts = case.parts or [Part(case.sample)]
        samples = [part.sample for case in cases for part in case.parts]
        prepared = iter(backend.inputs.items(samples, kit.cache))
        # Equal input shares its arrays, and so an item that recurs is run once.
        rows: dict[tuple[int, ...], int] = {}
        items: list[Item] = []
        ready: list[tuple[Case, list[int]]] = []
        for case in cases:
            if not (own := _usable(case, [next(prepared) for _ in case.parts], kit)):
                continue
            _note_what_is_read(case, own, backend)
            ready.append((case, []))
            for item in own:
                row = rows.setdefault(tuple(map(id, item.values())), len(items))
                ready[-1][1].append(row)
                items += [item] * (row == len(items))
        outputs = backend.outputs(items, kit.wanted) if items else {}
        for case, own_rows in ready:
            case.outputs |= {name: values[own_rows] for name, values in outputs.items()}


def _usable(case: Case, items: list[Item | InputError], kit: Kit) -> list[Item]:
    """The case's items; or none, and then it has its error."""
    if len(good := [item for item in items if isinstance(item, dict) and item]) == len(items):
        return good
    errors = (item for item in items if isinstance(item, InputError))
    case.error = next(errors, None) or NothingToJudgeError(f"nothing to judge: {_lack(case, kit)}")
    return []


def _lack(case: Case, kit: Kit) -> str:
    if case.warnings:
        return case.warnings[0]
    given = [name for name in case.sample.modalities if name != "speaker"]
    cause = f"its {' and '.join(given)} cannot be used" if given else "the input is empty"
    if given == ["video"] and "audio" in kit.modalities:
        cause = "the video has no sound track"
    wanted = [name for name in kit.modalities if name not in given] or kit.modalities
    return f"{cause}; give {' or '.join(wanted)}"


def _note_what_is_read(case: Case, items: list[Item], backend: Backend) -> None:
    read = {name for stream in items[0] for name in backend.preparers[stream].reads(case.sample)}
    case.used.update(case.origins.get(name, name) for name in read)
    if case.parts[0].sample.tags and "tags" in backend.preparers and "tags" not in read:
        case.warnings.append("this detector knows none of these tags; they were ignored")
    if any(TRUNCATED in arrays for item in items for arrays in item.values()):
        case.found["truncated"] = True
        case.warnings.append("the text is longer than the encoder's window; its end was not read")
