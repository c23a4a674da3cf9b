"""Routers and cascades judge as their members do, and are stored like any detector."""

import pickle

import pytest

from deadpan import DeadpanWarning, Detector, InputError, Sample, adapt, evaluate, train
from deadpan.compose import cascade, router
from deadpan.export import export
from deadpan.steps.base import Kit
from deadpan.steps.stack import Stack
from tests.support import tiny
from tests.support.media import tone, write_video
from tests.support.scripted_detector import scripted_detector, sigmoid

POSTS = [*tiny.posts(12, 4), *(post.replace(tags=()) for post in tiny.posts(12, 5))]


def odds(detector, samples=POSTS):
    return [verdict.log_odds for verdict in detector.predict_many(samples)]


def test_a_router_gives_each_sample_to_its_member_in_order():
    seeing, reading = scripted_detector(0.9), scripted_detector(base_rate=0.2, streams=["text"])
    routed = router({"seeing": seeing, "reading": reading}, {"seeing": ["tags"]})
    samples = [Sample("great"), Sample("report", tags="storm"), Sample(), Sample("great", tags="a")]
    plain, tagged, empty, below = routed.try_many(samples)
    assert plain.probability == pytest.approx(sigmoid(1) / (4 - 3 * sigmoid(1)))
    assert tagged.log_odds == pytest.approx(-2 + 1.5 + 1) and isinstance(empty, InputError)
    assert below.probability > 0.8 and not below.sarcastic  # each keeps its own threshold
    assert routed.pick(samples[1]).threshold == 0.9 and routed.base_rate == 0.2
    routed.threshold = 0.3
    assert routed.predict(samples[3]).sarcastic and routed.pick(samples[1]).threshold == 0.3


@pytest.mark.parametrize("sound", [None, 0 * tone()], ids=["no track", "muted"])
def test_a_video_that_cannot_be_heard_changes_no_verdict(tmp_path, sound):
    hearing, reading = scripted_detector(), scripted_detector(base_rate=0.2, streams=["text"])
    routed = router({"hearing": hearing, "reading": reading}, {"hearing": ["audio"]})
    mute, loud = write_video(tmp_path / "a.mp4", sound=sound), write_video(tmp_path / "b.mp4")
    videos = (None, mute, loud, b"no video")
    plain, unheard, heard, broken = routed.try_many([Sample("great", video=v) for v in videos])
    assert (unheard.probability, unheard.modalities) == (plain.probability, ("text",))
    assert "the video has no sound" in unheard.warnings
    assert heard.modalities == ("text", "audio") and "not sound or video" in str(broken)
    unread = [routed.explain(Sample("great", video=video)).unread for video in (mute, loud)]
    assert routed.explain(Sample("great", video=mute)).prediction == unheard
    assert unread == [("video",), ("frames",)]


@pytest.mark.real
def test_the_default_detector_is_not_swapped_for_a_mute_video(tmp_path):
    mute, detector = write_video(tmp_path / "a.mp4", sound=None), Detector.load()
    samples = [Sample("Thank you, that helps.", video=video) for video in (None, mute)]
    assert odds(detector, samples[:1]) == odds(detector, samples[1:])
    assert detector.pick(Sample(video=write_video(tmp_path / "b.mp4"))).name == "dialogue"
    why = detector.explain(samples[0].replace(context=["Here is the form."]))
    assert [share.probability_alone is None for share in why.shares] == [False, True]


def test_a_cascade_sends_on_only_what_is_doubtful_or_beyond_the_quick_one():
    quick, careful = scripted_detector(streams=["text"]), scripted_detector(base_rate=0.25)
    samples = ["love", "great", "report", Sample("love", tags="beach"), Sample(tags="storm")]
    less = odds(careful, ["plain"])[0]
    expected = [3, 1 + less, -2, 3.5 + less, 1.5 + less]
    careful.backend.calls.clear()
    assert odds(cascade(quick, careful, 0.2, 0.8), samples) == pytest.approx(expected)
    assert [len(items) for items in careful.backend.calls] == [3]
    too_long = "love " + "the " * 100
    assert odds(cascade(quick, careful, 0.2, 0.8), [too_long]) == pytest.approx([3 + less])
    with pytest.raises(InputError, match="low comes first"):
        cascade(quick, careful, 0.8, 0.2)


@pytest.fixture(scope="module", params=["router", "cascade", "stack"])
def composed(request, tiny_detector, tiny_detector_folder, tiny_settings):
    if request.param == "stack":
        settings = {"encoders.verdict.name": str(tiny_detector_folder)}
        return train(
            tiny.posts(60), architecture="additive", modalities="verdict", settings=settings
        )
    words = train(
        tiny.posts(60), architecture="anchored", modalities="text", settings=tiny_settings
    )
    if request.param == "router":
        return router({"tagged": tiny_detector, "words": words}, {"tagged": ["tags"]})
    return cascade(words, tiny_detector, 0.45, 0.55)


def test_it_is_saved_pickled_and_exported(composed, tmp_path):
    expected = odds(composed)
    assert odds(pickle.loads(pickle.dumps(composed))) == pytest.approx(expected, abs=1e-5)
    loaded = Detector.load(composed.save(tmp_path / "saved"), fingerprint=composed.fingerprint)
    assert odds(loaded) == pytest.approx(expected, abs=1e-5)
    export(loaded, tmp_path / "export", "fp32", POSTS)
    assert not list((tmp_path / "export").rglob("model.safetensors"))
    assert odds(Detector.load(tmp_path / "export")) == pytest.approx(expected, abs=1e-3)


def test_it_can_be_adapted(composed):
    assert adapt(tiny.posts(40, 7), model=composed).manifest.adaptation.rows == 40


def test_a_members_name_cannot_lead_out_of_the_folder(tiny_detector):
    with pytest.raises(InputError, match="route"):
        router({"../other": tiny_detector}, {})


def test_evaluating_says_when_the_members_thresholds_differ():
    strict = scripted_detector().changed(threshold=0.999)
    both = router({"replies": strict, "posts": scripted_detector()}, {"replies": ["context"]})
    rows = [Sample("love", label=1), Sample("love", context="a day", label=0)]
    assert [verdict.sarcastic for verdict in both.predict_many(rows)] == [True, False]
    with pytest.warns(DeadpanWarning, match="1 of them the other verdict"):
        evaluate(both, rows)


def test_adapting_never_replaces_the_router_that_it_starts_from(tiny_detector, tmp_path):
    router({"a": tiny_detector, "b": tiny_detector}, {"a": ["tags"]}).save(tmp_path)
    for output in (tmp_path, tmp_path / "a"):
        with pytest.raises(InputError, match="also the input"):
            adapt(POSTS, output, model=tmp_path)


def test_a_cascade_does_not_settle_a_row_that_its_careful_member_remembers():
    careful = adapt([Sample("the <b>report</b>", label=1)], model=scripted_detector())
    both = cascade(scripted_detector(), careful, 0.2, 0.8)
    assert [v.sarcastic for v in both.predict_many(["the <b>report</b>", "report"])] == [1, 0]


def test_a_stack_is_not_told_its_members_labels(tiny_detector):
    rows = [post.replace(text=f"{post.text} {n}", tags=()) for n, post in enumerate(POSTS)]
    member = adapt(rows, model=tiny_detector)
    given = Stack(step="stack", member="verdict").derive(rows, Kit(members={"verdict": member}))
    unlabelled = member.changed(steps=member.manifest.steps[:-1])
    assert [each["sarcasm"].item() for each in given] == pytest.approx(
        odds(unlabelled, rows), abs=1e-4
    )


@pytest.mark.parametrize(("text", "weights"), [("great day", [1, 0]), ("love day", [3, 0])])
def test_a_cascade_is_explained_by_the_member_that_gave_the_verdict(text, weights):
    both = cascade(scripted_detector(), scripted_detector(base_rate=0.25), 0.6, 0.8)
    assert [word.weight for word in both.explain(text).words] == pytest.approx(weights, abs=1e-4)


def test_a_base_rate_that_changes_any_member_changes_the_fingerprint():
    given = Detector.load(lazy=True, base_rate=Detector.load("post", lazy=True).base_rate)
    assert given.fingerprint != Detector.load(lazy=True).fingerprint
