import io
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

from benchmarks import speakers
from deadpan.apps.scan.speakers import SpeakerOptions, with_speakers
from deadpan.backends.voice_encoder import VoiceEncoder
from deadpan.errors import DeadpanError
from deadpan.store import voice_weights as store


@pytest.mark.real
def test_it_gives_what_the_checkpoint_gives_in_torch():
    import librosa
    import torch

    checkpoint = torch.load(io.BytesIO(store.voice_weights()), "cpu", weights_only=True)
    network = torch.nn.ModuleDict(
        {"lstm": torch.nn.LSTM(40, 256, 3), "linear": torch.nn.Linear(256, 256)}
    )
    network.load_state_dict(
        {name: checkpoint["model_state"][name] for name in network.state_dict()}
    )
    sound = librosa.chirp(fmin=100, fmax=3000, sr=16000, length=159 * 160).astype(np.float32)
    levelled = sound * 10 ** (-24 / 20) / np.sqrt(np.mean(sound**2))
    bands = librosa.feature.melspectrogram(
        y=levelled, sr=16000, n_fft=400, hop_length=160, n_mels=40
    )
    with torch.no_grad():
        expected = network.linear(network.lstm(torch.tensor(bands.T))[0][-1]).relu()
    found = VoiceEncoder().embed([sound[:3000], np.tile(sound, 3), sound])
    assert found[2] == pytest.approx((expected / expected.norm()).numpy(), abs=1e-4)


@pytest.mark.real
def test_a_man_and_a_woman_are_told_apart(shared_data, tmp_path):
    clips, path = speakers.clips_of(shared_data, "BBT"), tmp_path / "a.wav"
    truth = speakers.conversation({name: clips[name] for name in ("PENNY", "RAJ")}, 2, 0, path)
    found = with_speakers(path, speakers.cues_of(truth, 1), SpeakerOptions())
    assert speakers.right_lines(truth, found) >= 0.85 * len(truth)


@pytest.mark.parametrize("fetched", [None, b"other weights"], ids=["offline", "tampered"])
def test_only_the_published_weights_are_taken(monkeypatch, tmp_path, fetched):
    def pip(command, **options):
        if fetched:
            with zipfile.ZipFile(Path(command[command.index("-d") + 1], "a.whl"), "w") as wheel:
                wheel.writestr("resemblyzer/pretrained.pt", fetched)

    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path))
    monkeypatch.setattr(subprocess, "run", pip)
    monkeypatch.setattr(store, "find_spec", lambda name: None)
    with pytest.raises(DeadpanError, match="could not be downloaded"):
        store.voice_weights()
    assert not list(tmp_path.rglob("*.pt"))
