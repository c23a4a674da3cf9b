import numpy as np
import pytest
import torch

from deadpan import Sample
from deadpan.backends.modules import encode_each, run_encoder
from deadpan.config import EncoderConfig
from deadpan.encoders.base import VECTORS
from deadpan.encoders.dialogue.context import LATEST_TURNS, MARKS
from deadpan.encoders.registry import build_preparer
from deadpan.sample import Turn

TURNS = [Turn("the rain again", "Ann"), Turn("so", "bo"), Turn("what a wonderful late train")]


def encoder_for(stream, kind, name, **settings):
    preparer = build_preparer(stream, EncoderConfig(kind=kind, name=name, **settings))
    return preparer, preparer.build_encoder().eval()


def encode(pair, *samples):
    preparer, encoder = pair
    return [row[VECTORS] for row in encode_each(encoder, list(map(preparer.prepare, samples)))]


def test_the_papers_context_is_the_mean_of_the_turns_text_vectors(tiny_text):
    text = encoder_for("text", "text", tiny_text, pooling="cls_last4")
    each = np.concatenate([encode(text, Sample(turn.text))[0] for turn in TURNS])
    turns = encoder_for("context", "turns", tiny_text, pooling="cls_last4")
    whole, first = encode(turns, Sample(context=TURNS), Sample(context=TURNS[:1]))
    assert whole[0] == pytest.approx(each.mean(axis=0), abs=1e-5)
    assert first[0] == pytest.approx(each[0], abs=1e-5)


def test_ordered_turns_are_marked_with_their_speaker_and_place(tiny_text):
    turns = encoder_for("context", "turns", tiny_text)
    [vectors] = encode(turns, Sample(speaker="Bo", context=TURNS))
    expected = [[-1, 0, 0, 1, 1 / 3], [1, 0, 1, 0, 1 / 2], [0, 1, 0, 0, 1]]
    assert vectors[:, -MARKS:] == pytest.approx(np.array(expected))
    [alone] = encode(encoder_for("text", "text", tiny_text, pooling="mean"), Sample("so"))
    assert vectors[1, :-MARKS] == pytest.approx(alone[0], abs=1e-5)


def test_turns_shared_by_neighbouring_lines_are_encoded_once(tiny_text):
    turns, encoded = encoder_for("context", "turns", tiny_text), []
    turns[1].model.register_forward_hook(lambda _, __, out: encoded.extend(out.last_hidden_state))
    encode(turns, Sample(context=TURNS[:1]), Sample(context=TURNS[:2]))
    encode(turns, Sample(context=TURNS))
    assert len(encoded) == len(TURNS)


def test_a_tuned_encoder_of_turns_gets_gradients_at_every_step(tiny_text):
    preparer, encoder = encoder_for("context", "turns", tiny_text, tune="all")
    for _ in range(2):
        encoder.zero_grad()
        rows = [preparer.prepare(Sample(context=TURNS))]
        run_encoder(encoder, rows, torch.device("cpu")).vectors[..., 0].sum().backward()
        assert encoder.model.embeddings.word_embeddings.weight.grad.any()


def test_blank_turns_are_absent_and_a_long_context_keeps_its_end(tiny_text):
    preparer = build_preparer("context", EncoderConfig(kind="turns", name=tiny_text))
    assert preparer.identify(Sample("so", context=["", " "])) is None
    latest = ["so"] * LATEST_TURNS
    longer = Sample(context=["the rain", *latest])
    assert preparer.identify(longer) == preparer.identify(Sample(context=latest))


def test_speakers_are_one_hot_over_those_in_training():
    preparer = build_preparer("speaker", EncoderConfig(kind="speaker"))
    preparer.fit([Sample(speaker=name) for name in ("BO", "Ann", "bo", None)])
    assert preparer.prepare(Sample(speaker=" Bo"))[VECTORS].tolist() == [[0, 1]]
    assert preparer.prepare(Sample(speaker="Cy"))[VECTORS].tolist() == [[0, 0]]
    assert preparer.identify(Sample("so")) is None
