import numpy as np
import pytest

from deadpan import Detector, Sample
from deadpan.errors import DeadpanWarning, NothingToJudgeError
from deadpan.training.configure import build_config
from deadpan.training.fit import fit
from tests.support.media import tone, write_video

CLIPS = ("4_S01E05_121", "4_S01E07_148")


def test_a_model_takes_the_speakers_face_and_says_when_there_is_none(
    shared_data, tiny_settings, tiny_image, tmp_path
):
    clips = [shared_data / "house" / "utterance" / f"{name}.mp4" for name in CLIPS]
    lines = [Sample("so the day", video=clip, label=label) for label, clip in enumerate(clips)]
    settings = tiny_settings | {"encoders.face.name": tiny_image, "train.calibration": "none"}
    trained = fit(build_config("svm", modalities="text,face", settings=settings), lines)
    detector = Detector.load(trained.save(tmp_path / "faces"))
    cases = list(detector.cases(lines))
    # In both, the one man in view talks: by eye, his face is about here.
    for case, place in zip(cases, ((0.37, 0.33), (0.41, 0.28)), strict=True):
        centre = np.median(case.sample.derived["face"][:, 1:], axis=0).reshape(2, 2).mean(axis=0)
        assert centre == pytest.approx(place, abs=0.08)
    assert cases[0].outputs["sarcasm"] < 0 < cases[1].outputs["sarcasm"]

    with pytest.warns(DeadpanWarning, match="off screen"):
        verdict = detector.predict(
            "so the day", video=write_video(tmp_path / "a.mp4", 1, sound=tone(1))
        )
    assert verdict.modalities == ("text",)
    with pytest.raises(NothingToJudgeError, match="off screen"):
        detector.predict(video=tmp_path / "a.mp4")
