import pytest

from deadpan.apps.corpus.items import Item, all_items, insert_items
from deadpan.apps.corpus.labelling.corrections import Words, correct
from deadpan.apps.corpus.labelling.people import enrol
from deadpan.apps.corpus.store import Corpus, create_corpus
from deadpan.sample import Turn

SCENE = ["Ready?", "Yes.", "Sure?", "Yes.", "Yes.", "Good.", "Go."]


@pytest.mark.parametrize("mended", range(len(SCENE)))
@pytest.mark.parametrize("recording", ["episode", None])
def test_a_correction_reaches_the_turns_that_are_that_line_and_no_other(
    tmp_path, mended, recording
):
    def items(turns, source):
        return [
            Item(
                f"{source}{n}",
                "",
                source,
                turn.text,
                turn.speaker,
                tuple(turns[max(n - 3, 0) : n]),
                recording=recording,
                start=recording and 2.0 * n,
            )
            for n, turn in enumerate(turns)
        ]

    before = [Turn(text, "Ana") for text in SCENE]
    after = [*before[:mended], Turn("Jes.", "Ben"), *before[mended + 1 :]]
    create_corpus(tmp_path)
    with Corpus(tmp_path) as corpus:
        insert_items(corpus, items(before, "show") + items(before, "other"))
        correct(corpus, enrol(corpus, "ann"), mended + 1, Words("Jes.", "Ben"), None)
        found = [(item.text, item.context) for item in all_items(corpus)]
    assert found == [(i.text, i.context) for i in items(after, "show") + items(before, "other")]
