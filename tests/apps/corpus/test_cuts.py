from deadpan.apps.corpus.ingest.cuts import CutOptions, Span, plan_cuts
from deadpan.apps.corpus.ingest.laughter import Laugh
from deadpan.io.media.subtitles import Line
from deadpan.sample import Turn

EVERY_LINE = CutOptions(every_line=True)
SCENE = [
    Line(0, 2, "I locked us out.", "A"),
    Line(2.2, 3, "Oh, good.", "B"),
    Line(3.1, 5, "I love porches.", "B"),
    Line(7, 8, "Really.", "B"),
]


def texts(lines, laughs=()):
    return [cut.text for cut in plan_cuts(lines, list(laughs), EVERY_LINE)]


def test_a_laugh_cuts_the_joined_utterance_before_it_at_the_subtitles_times():
    [cut] = plan_cuts(SCENE, [Laugh(4.85, 6.5)], CutOptions())
    assert (cut.span, cut.text, cut.speaker) == (Span(2.2, 5), "Oh, good. I love porches.", "B")
    assert (cut.context, cut.context_span) == ((Turn("I locked us out.", "A"),), Span(0, 2))


def test_laughter_stays_outside_unless_asked_for():
    laughs = [Laugh(4.2, 6.5)]
    assert plan_cuts(SCENE, laughs, CutOptions())[0].span == Span(2.2, 4.2)
    assert plan_cuts(SCENE, laughs, CutOptions(keep_laughter=True))[0].span == Span(2.2, 6.5)


def test_a_line_that_starts_inside_a_laugh_loses_most_of_it():
    lines = [Line(0, 2, "One."), Line(2, 7, "Two.")]
    assert [cut.span for cut in plan_cuts(lines, [Laugh(2, 4.3)], EVERY_LINE)] == [
        Span(0, 2),
        Span(4, 7),
    ]


def test_laughs_far_from_a_lines_end_cut_nothing():
    lines = [Line(3, 12, "A long speech.")]
    assert not plan_cuts(lines, [Laugh(0, 1), Laugh(5, 6), Laugh(20, 22)], CutOptions())


def test_a_laugh_or_a_long_pause_ends_an_utterance():
    assert len(texts(SCENE)) == 2
    assert texts(SCENE, [Laugh(5, 6)])[-1] == "Really."
    assert texts([Line(0, 1, "One.", "A"), Line(4, 5, "Two.", "A")]) == ["One.", "Two."]


def test_unnamed_speakers_join_only_within_a_sentence():
    words = ["If you say so,", "I suppose", "it is true.", "No.", "Just what", "I need."]
    lines = [Line(n, n + 1, text) for n, text in enumerate(words)]
    assert texts(lines) == ["If you say so, I suppose it is true.", "No.", "Just what I need."]


def test_context_is_the_last_turns_of_the_same_scene():
    lines = [Line(start, start + 1, f"At {start}.") for start in (0, 20, 22, 24, 26)]
    cuts = plan_cuts(lines, [], CutOptions(every_line=True, context_turns=2))
    assert [cut.context_span for cut in cuts] == [
        None,
        None,
        Span(20, 21),
        Span(20, 23),
        Span(22, 25),
    ]
