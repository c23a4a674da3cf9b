import pytest

from deadpan import DeadpanWarning, InputError, Sample
from deadpan.data.dataset import Dataset, load_dataset
from deadpan.data.folds import make_folds
from deadpan.data.splits import hold_out, with_splits


def word(number):
    return "".join(chr(ord("a") + int(digit)) + "o" for digit in str(number))


def posts(count):
    """A quarter are sarcastic (scripted)."""
    return [
        Sample(word(n), label=int(n % 4 == 0), speaker=f"name{n % 13}", group=f"show{n % 3}")
        for n in range(count)
    ]


def test_splits_are_stratified_seeded_and_complete():
    dataset = load_dataset(posts(400))
    splits = with_splits(dataset, 1).splits
    sizes = {name: (len(part), sum(s.label for s in part)) for name, part in splits.items()}
    assert sizes == {"train": (320, 80), "valid": (40, 10), "test": (40, 10)}
    assert with_splits(dataset, 1).samples == dataset.samples
    assert splits == with_splits(dataset, 1).splits != with_splits(dataset, 2).splits


def test_duplicates_stay_together_whatever_their_case_spacing_and_links():
    samples = posts(100)
    copies = [s.replace(text=f" {s.text.upper()}  https://t.co/{s.text}") for s in samples]
    dataset = load_dataset(samples + copies)
    parts = [*with_splits(dataset, 0).splits.values()]
    parts += [fold.test for fold in make_folds(dataset, "stratified")]
    for part in parts:
        assert len({sample.text.split()[0].lower() for sample in part}) * 2 == len(part)


def test_texts_that_differ_only_in_a_number_can_still_be_split():
    samples = [Sample(f"post {n}", label=n % 2) for n in range(100)]
    assert len(with_splits(load_dataset(samples), 0).splits["test"]) == 10


def test_mere_repeats_are_split_with_a_warning():
    samples = [Sample("ab"[n % 2], label=n % 2) for n in range(40)]
    with pytest.warns(DeadpanWarning, match="too few distinct rows"):
        assert len(hold_out(samples, 0.1)[1]) == 4


def test_given_splits_are_kept():
    samples = posts(120)
    splits = with_splits(Dataset("d", {"train": samples[:100], "test": samples[100:]}), 0).splits
    assert splits["test"] == samples[100:]
    assert (len(splits["train"]), len(splits["valid"])) == (90, 10)


@pytest.mark.parametrize(
    ("samples", "message"), [(posts(5), "too few rows"), (posts(4)[1:], "the other class")]
)
def test_data_that_cannot_be_split(samples, message):
    with pytest.raises(InputError, match=message):
        with_splits(load_dataset(samples), 0)


@pytest.mark.parametrize("by", ["speaker", "group"])
def test_owners_are_never_on_both_sides(by):
    samples = posts(200)
    folds = make_folds(load_dataset(samples), by)
    assert len(folds) == {"speaker": 5, "group": 3}[by]
    assert sorted(s.text for fold in folds for s in fold.test) == sorted(s.text for s in samples)
    for rest, held in [hold_out(samples, 0.2, 0, by), *((f.train, f.test) for f in folds)]:
        assert held and len(rest) + len(held) == 200
        assert not {getattr(s, by) for s in rest} & {getattr(s, by) for s in held}


def test_a_placeholder_is_a_new_speaker_in_each_show_but_a_name_is_not():
    lines = [("PERSON", "A"), ("PERSON", "B"), ("Ann", "A"), ("ANN", "B")]
    samples = [Sample("hi", speaker=speaker, group=show, label=1) for speaker, show in lines]
    folds = make_folds(load_dataset(samples), "speaker")
    assert {f.name: len(f.test) for f in folds} == {"Ann": 2, "PERSON (A)": 1, "PERSON (B)": 1}


def test_an_unknown_protocol_lists_the_known():
    with pytest.raises(InputError, match="stratified, speaker, group"):
        make_folds(load_dataset(posts(20)), "dependent")


@pytest.mark.parametrize("by", ["speaker", "group"])
def test_a_post_under_another_name_is_never_learned_and_tested(by):
    first = posts(200)
    again = [
        first[n + 1].replace(text=f"{first[n].text.upper()} https://t.co/{n}") for n in range(60)
    ]
    folds = make_folds(load_dataset(first + again), by)
    assert sum(len(fold.test) for fold in folds) == 260
    for rest, held in [hold_out(first + again, 0.2, 0, by), *((f.train, f.test) for f in folds)]:
        words, names = {s.text.split()[0].lower() for s in held}, {getattr(s, by) for s in held}
        others = [s for s in first + again if getattr(s, by) not in names]
        assert rest == [s for s in others if s.text.split()[0].lower() not in words] != others


def test_the_same_words_in_another_clip_or_context_are_no_copy():
    lines = [Sample("Yeah.", audio=f"{n}.wav", speaker=word(n), label=n % 2) for n in range(4)]
    lines += [Sample("Yeah.", context=word(n), speaker=word(n), label=n % 2) for n in range(4)]
    folds = make_folds(Dataset("lines", {"all": lines}), "speaker")
    assert [len(fold.train) for fold in folds] == [6] * 4
