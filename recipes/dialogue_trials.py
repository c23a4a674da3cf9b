"""What each input is worth on a show that was left out of training, and other uses of the voice."""

import argparse
from pathlib import Path

import numpy as np
import torch
from scipy.signal import butter, sosfilt
from sklearn.metrics import roc_auc_score

from deadpan import Detector, Sample
from deadpan.backends.inputs import Inputs
from deadpan.config import EncoderConfig
from deadpan.encoders.base import VECTORS
from deadpan.encoders.network import Stream
from deadpan.encoders.registry import build_preparer
from deadpan.io.media.audio import load_audio, sound_of
from deadpan.models.additive import Additive
from deadpan.models.base import Targets
from deadpan.store.cache import FeatureCache
from recipes.figures import write_rows
from recipes.shows import JUDGED_SHOWS, lines_with_sound

_RATE = 16_000
Parts = dict[str, tuple[float, np.ndarray]]  # each input's share, and its vector for each line


def through_another_channel(line: Sample, draw: np.random.Generator) -> Sample:
    """A random band, tilt, level and noise."""
    sound = load_audio(sound_of(line), _RATE)
    band = butter(
        2, (draw.uniform(40, 300), draw.uniform(3000, 7800)), "band", fs=_RATE, output="sos"
    )
    sound = sosfilt(band, sound - draw.uniform(-0.6, 0.6) * np.roll(sound, 1))
    noise = draw.normal(0, sound.std() * 10 ** -draw.uniform(0.75, 2), len(sound))
    return Sample(audio=(((sound + noise) * 10 ** draw.uniform(-0.6, 0.2)).astype("f"), _RATE))


def relative_to_speaker(vectors: np.ndarray, lines: list[Sample]) -> np.ndarray:
    speakers = np.array([f"{line.group} {line.speaker}" for line in lines])
    return vectors - np.array([vectors[speakers == each].mean(axis=0) for each in speakers])


def held_out_aucs(lines: list[Sample], parts: Parts, heard_again: np.ndarray | None = None) -> list:
    """With `heard_again`, each training line comes a second time with these as its voice."""
    shows, labels = np.array([s.group for s in lines]), np.array([s.label for s in lines])
    speakers = [f"{line.group} {line.speaker}" for line in lines]
    numbers = [np.unique(each, return_inverse=True)[1] for each in (labels, shows, speakers)]
    targets, vectors = (
        Targets(*map(torch.from_numpy, numbers)),
        {n: v for n, (_, v) in parts.items()},
    )
    versions = [vectors] if heard_again is None else [vectors, vectors | {"voice": heard_again}]

    def features(rows: np.ndarray, among: list[dict]) -> dict[str, Stream]:
        joined = {name: np.concatenate([each[name][rows] for each in among]) for name in vectors}
        return {name: Stream.single(torch.from_numpy(a).float()) for name, a in joined.items()}

    shares, aucs = {name: share for name, (share, _) in parts.items()}, []
    options = Additive.Options(validate_by="group", penalty=10 * len(versions), shares=shares)
    for show in JUDGED_SHOWS:
        model = Additive({name: each.shape[1] for name, each in vectors.items()}, options)
        train = np.flatnonzero(shows != show)
        model.fit(features(train, versions), targets[torch.tensor([*train] * len(versions))], 0)
        scores = model(features(shows == show, [vectors])).logits[:, 1]
        aucs.append(roc_auc_score(labels[shows == show], scores))
    return aucs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    lines = lines_with_sound(parser.parse_args().data).samples
    backend, post = Detector.load("dialogue").in_torch().backend, Detector.load("post")
    preparers = backend.preparers | {
        "prosody": build_preparer("prosody", EncoderConfig(kind="prosody"))
    }
    frozen = backend.modules.frozen_streams(preparers)

    def encoded(stream: str, samples: list[Sample]) -> np.ndarray:
        inputs = Inputs({stream: preparers[stream]}, {stream: frozen[stream]})
        return np.array(
            [item[stream][VECTORS].mean(axis=0) for item in inputs.items(samples, FeatureCache())]
        )

    def verdicts(samples: list[Sample]) -> np.ndarray:
        return np.array([[verdict.log_odds] for verdict in post.predict_many(samples)])

    bert, voice, prosody = (encoded(stream, lines) for stream in ("text", "audio", "prosody"))
    replies = [Sample(line.text, context=line.context) for line in lines]
    verdict, bare = verdicts(replies), verdicts([Sample(line.text) for line in lines])
    feeling = np.concatenate([case.outputs["sentiment"] for case in post.cases(replies)])
    draw = np.random.default_rng(0)
    again = encoded("audio", [through_another_channel(line, draw) for line in lines])
    words = {"bert": (1, bert), "verdict": (1, verdict)}
    alone = {
        "The count of words": np.log([[len(line.text.split())] for line in lines]),
        "The words, by BERT": bert,
        "`post`'s verdict on the line": bare,
        "The same, with the earlier turns": verdict,
        "The voice, by Whisper's first layer": voice,
        "Prosody": prosody,
    }
    trials = {name: ({"alone": (1, vectors)},) for name, vectors in alone.items()} | {
        "Words: BERT and the verdict with turns": (words,),
        "Words and voice, as bundled": (words | {"voice": (0.5, voice)},),
        "The voice relative to its speaker's other lines": (
            words | {"voice": (0.5, relative_to_speaker(voice, lines))},
        ),
        "The voice, trained through other channels too": (words | {"voice": (0.5, voice)}, again),
        "Words, voice and the verdict without turns too": (
            words | {"voice": (0.5, voice), "bare": (0.5, bare)},
        ),
        "Words, voice and `post`'s sentiment": (
            words | {"voice": (0.5, voice), "feeling": (0.5, feeling)},
        ),
        "Words, voice and prosody": (words | {"voice": (0.5, voice), "prosody": (0.25, prosody)},),
    }
    scores = {name: held_out_aucs(lines, *trial) for name, trial in trials.items()}
    rows = [[name, *(f"{x:.3f}" for x in (*aucs, np.mean(aucs)))] for name, aucs in scores.items()]
    write_rows(
        "dialogue-inputs", ["Input", "The Big Bang Theory", "Friends", "House", "Mean"], rows
    )


if __name__ == "__main__":
    main()
