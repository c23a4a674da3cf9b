import itertools
import json
import shutil
import subprocess
import sys

import pandas
import pytest
import torch

from deadpan import DeadpanWarning, Detector, InputError, Sample
from deadpan.predictor import as_samples
from tests.support import tiny


def probabilities(detector, samples):
    return [prediction.probability for prediction in detector.predict_many(samples)]


def test_it_learned_the_task_and_serves_text_alone(tiny_detector):
    samples = tiny.posts(40, seed=9)
    verdicts = tiny_detector.predict_many(sample.text for sample in samples)
    assert sum(v.sarcastic == s.label for v, s in zip(verdicts, samples, strict=True)) >= 36


def test_a_picture_is_seen_through_its_tags(tiny_detector):
    seen = tiny_detector.predict("the day", image=tiny.picture(red=True))
    assert seen.modalities == ("text", "image")
    assert "storm" in seen.tags and len(seen.tags) == 5
    assert seen.probability == pytest.approx(
        tiny_detector.predict("the day", tags=seen.tags).probability, abs=1e-6
    )
    sunny = tiny_detector.predict("the day", image=tiny.picture(red=False))
    assert seen.probability > sunny.probability


def test_a_prediction_does_not_depend_on_its_batch(tiny_detector):
    samples = [*tiny.posts(6), Sample("rain " * 60), Sample(tags="dog"), Sample("love")]
    alone = [tiny_detector.predict(sample).probability for sample in samples]
    assert probabilities(tiny_detector, samples) == pytest.approx(alone, abs=1e-5)


def test_saving_again_changes_nothing(tiny_detector, tmp_path):
    again = Detector.load(tiny_detector.save(tmp_path / "copy"))
    samples = [*tiny.posts(4, pictures=True), Sample(image=tiny.picture(red=False))]
    assert probabilities(again, samples) == probabilities(tiny_detector, samples)
    assert again.fingerprint == tiny_detector.fingerprint
    assert again.log == tiny_detector.log and again.card == tiny_detector.card


def test_predict_many_is_lazy_and_ordered(tiny_detector):
    endless = itertools.cycle(["love the rain", "the table"])
    first = itertools.islice(tiny_detector.predict_many(endless), 2100)
    assert [prediction.sarcastic for prediction in first] == [True, False] * 1050


def test_repeated_inputs_are_computed_once(tiny_detector, monkeypatch):
    sizes, outputs = [], tiny_detector.backend.outputs
    monkeypatch.setattr(
        tiny_detector.backend,
        "outputs",
        lambda items, also: sizes.append(len(items)) or outputs(items),
    )
    assert len(probabilities(tiny_detector, ["a day", "the sun"] * 20)) == 40
    assert sizes == [2]


def test_data_frames_and_series(tiny_detector):
    frame = pandas.DataFrame({"Tweet": ["love the rain", "the table"], "likes": [1, 2]})
    noise = 1e-7 if torch.accelerator.is_available() else 0
    expected = pytest.approx(probabilities(tiny_detector, frame["Tweet"]), abs=noise)
    assert probabilities(tiny_detector, frame) == expected

    class HubDataset:
        column_names = ("Tweet",)

        def __iter__(self):
            return ({"Tweet": text} for text in frame["Tweet"])

    assert probabilities(tiny_detector, HubDataset()) == expected
    assert [s.text for s in as_samples(pandas.Series(["a", None]))] == ["a", None]


def test_a_bad_sample_does_not_stop_the_rest(tiny_detector, tmp_path):
    samples = [
        Sample("love", image=tmp_path / "absent.jpg"),
        Sample("  "),
        Sample("x" * 100_001),
        Sample("love", image=b"not a picture"),
        Sample("love"),
    ]
    *errors, good = tiny_detector.try_many(samples)
    assert all(isinstance(error, InputError) for error in errors) and good.sarcastic
    assert "absent.jpg" in str(errors[0]) and "DEADPAN_MAX_TEXT_CHARACTERS" in str(errors[2])


def test_a_value_that_is_no_text_gets_an_error_in_its_place(tiny_detector):
    frame = pandas.DataFrame(
        {"text": ["love", "love", "love"], "context": ["a", '[{"a": 1}]', "b"]}
    )
    for given in (["love", 5, "love"], iter(["love", [], "love"]), frame):
        first, bad, last = tiny_detector.try_many(given)
        assert isinstance(bad, InputError) and first.probability == last.probability


def test_a_terminals_colour_codes_are_not_read(tiny_detector):
    coloured = "\x1b[1;31mlove\x1b[0m the \x1b]8;;http://a.b\x07rain\x1b]8;;\x07\x1b[K"
    plain, verdict = tiny_detector.predict_many(["love the rain", coloured])
    assert (verdict.probability, verdict.own_words) == (plain.probability, "love the rain")


def test_warnings_qualify_the_verdict(tiny_detector):
    with pytest.warns(DeadpanWarning, match="window"):
        assert tiny_detector.predict("rain " * 500).truncated
    with pytest.warns(DeadpanWarning, match="cannot use context"):
        assert tiny_detector.predict("rain", context=["sun"]).modalities == ("text",)


def test_base_rate_follows_bayes_and_threshold_moves_the_verdict(tiny_detector_folder):
    plain = Detector.load(tiny_detector_folder)
    rare = Detector.load(tiny_detector_folder, base_rate=0.05, threshold=0)
    before, after = (detector.predict("the table") for detector in (plain, rare))
    assert plain.base_rate == 0.5
    odds = [p.probability / (1 - p.probability) for p in (before, after)]
    assert odds[1] == pytest.approx(odds[0] / 19)
    assert after.sarcastic and not before.sarcastic


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.update(format_version=99), "upgrade deadpan"),
        (lambda stored: stored.pop("format_version"), "not a detector"),
        (lambda stored: stored["config"].update(architecture="this:s"), "import this first"),
        (lambda stored: stored["config"]["model"].update(width=8), "do not fit"),
    ],
)
def test_a_folder_that_cannot_be_loaded_says_why(tiny_detector_folder, tmp_path, change, message):
    file = shutil.copytree(tiny_detector_folder, tmp_path / "copy") / "config.json"
    stored = json.loads(file.read_text())
    change(stored)
    file.write_text(json.dumps(stored))
    with pytest.raises(InputError, match=message):
        Detector.load(file.parent)


def test_saving_never_replaces_a_folder_of_other_files(tiny_detector, tmp_path):
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        tiny_detector.save(tmp_path)
    assert (tmp_path / "config.json").read_text() == "mine"


def test_import_and_help_do_not_import_torch():
    code = (
        "import sys, deadpan; from deadpan.cli.main import main; status = main(['--help']);"
        "sys.exit(status or 'torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
