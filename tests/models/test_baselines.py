import csv
import random

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch import nn

from deadpan import Detector, Sample
from deadpan.encoders.network import Stream
from deadpan.errors import InputError
from deadpan.models.base import Targets
from deadpan.models.baselines import parts
from deadpan.models.baselines.mult import sinusoids
from deadpan.models.registry import find_architecture
from deadpan.training.configure import build_config
from deadpan.training.fit import fit
from tests.support import tiny

STREAMS = {
    "image": ["image"],
    "vit": ["image"],
    "textcnn": ["text"],
    "bilstm": ["text"],
    "siarn": ["text"],
    "smsd": ["text"],
    "bert": ["text"],
    "roberta": ["text"],
    "hfm": ["text", "image", "tags"],
    "res-bert": ["text", "image"],
    "att-bert": ["text", "image", "hashtags"],
    "mult": ["text", "image", "tags"],
    "mult-kd": ["text", "image", "tags"],
}
WITH_PICTURES = [name for name, streams in STREAMS.items() if "image" in streams]
WIDTHS = {"text": 24, "image": 20, "tags": 6, "hashtags": 12}
SMALL = {"hidden": 8, "width": 16, "filters": 8, "attention": 4, "dropout": 0}


def small_options(name):
    known = find_architecture(name).Options.model_fields
    return {key: value for key, value in SMALL.items() if key in known}


def build(name, streams=None):
    torch.manual_seed(0)
    kind = find_architecture(name)
    widths = {stream: WIDTHS[stream] for stream in streams or STREAMS[name]}
    return kind(widths, kind.Options(**small_options(name)))


def stream_of(lengths, width):
    """Padding holds noise, as it does after a real encoder."""
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return Stream(torch.randn(*mask.shape, width), mask)


def targets_of(labels):
    return Targets(*[torch.tensor(labels)] * 3)


@pytest.mark.parametrize("name", STREAMS)
def test_a_verdict_depends_on_neither_padding_nor_neighbours(name):
    model = build(name).eval()
    lengths = {"text": [7, 1, 2, 0], "image": [4, 0, 4, 4], "tags": [0, 3, 5, 2]}
    lengths["hashtags"] = [2, 0, 3, 0]
    features = {stream: stream_of(lengths[stream], WIDTHS[stream]) for stream in model.streams}
    together = model(features).logits
    for row in range(4):
        alone = {}
        for stream, (vectors, mask) in features.items():
            kept = slice(row, row + 1), slice(max(lengths[stream][row], 1))
            alone[stream] = Stream(vectors[kept] * mask[kept][..., None], mask[kept])
        torch.testing.assert_close(model(alone).logits[0], together[row])


@pytest.mark.parametrize("name", STREAMS)
def test_fits_a_small_batch_of_noise_through_every_weight(name):
    model = build(name)
    features = {stream: stream_of([5, 3] * 4, WIDTHS[stream]) for stream in model.streams}
    labels = [0, 0, 1, 1, 0, 1, 1, 0]
    optimiser = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(25):
        optimiser.zero_grad()
        model.loss(model(features), targets_of(labels)).total.backward()
        optimiser.step()
    assert model(features).logits.argmax(dim=-1).tolist() == labels
    assert [key for key, weight in model.named_parameters() if weight.grad is None] == []


def trained(name, samples, tiny_settings, epochs):
    settings = {"model": small_options(name), "train.epochs": epochs, "train.learning_rate": 0.03}
    if name == "roberta":  # a higher rate saturates its dense layer
        settings["train.learning_rate"] = 0.003
    if name in ("bert", "roberta"):  # a random encoder's class token holds nothing until tuned
        settings |= {"encoders.text.tune": "all", "train.encoder_learning_rate": 0.003}
    return fit(build_config(name, settings=tiny_settings | settings), samples)


@pytest.mark.parametrize("name", STREAMS)
def test_learns_saves_and_loads(name, tiny_settings, tmp_path):
    samples = [
        post.replace(
            image=tiny.picture(post.label, index), text=post.text + " #lateagain" * (index % 3)
        )
        for index, post in enumerate(tiny.posts(32))
    ]
    detector = trained(
        name, samples, tiny_settings, epochs=15 if name in ("bert", "roberta") else 6
    )
    before = [p.probability for p in detector.predict_many(samples)]
    after = [p.probability for p in Detector.load(detector.save(tmp_path)).predict_many(samples)]
    assert list(detector.config.streams) == STREAMS[name]
    assert after == pytest.approx(before, abs=1e-6)
    assert detector.log[-1]["loss"] < detector.log[0]["loss"]
    assert roc_auc_score([sample.label for sample in samples], after) > 0.6


@pytest.mark.parametrize("name", WITH_PICTURES)
def test_trains_on_memotion(name, tiny_settings, shared_data):
    folder = shared_data / "memotion"
    with (folder / "memes.csv").open(encoding="utf-8") as file:
        rows = random.Random(0).sample(list(csv.DictReader(file)), 16)
    memes = [Sample(r["text"][:60], folder / r["image"], label=int(r["label"])) for r in rows]
    detector = trained(name, memes, tiny_settings, epochs=8)
    assert detector.log[-1]["loss"] < detector.log[0]["loss"]
    first, second = (detector.predict(memes[0].replace(image=m.image)) for m in memes[:2])
    assert "image" in first.modalities
    assert first.probability != second.probability


def test_word_vectors_come_from_a_glove_file(tmp_path):
    glove = tmp_path / "glove.txt"
    glove.write_text("love 1 2 3\nreport -4 5 6\n")
    settings = {"encoders.text": {"name": str(glove), "tune": "none"}, "train.epochs": 1}
    detector = fit(build_config("textcnn", settings=settings), tiny.posts(40))
    table = detector.backend.weights["encoders.text.table.weight"].tolist()
    assert [1, 2, 3] in table
    assert [-4, 5, 6] in table


def test_both_ways_equals_torchs_packed_lstm():
    ours, theirs = parts.BothWays(6, 4), nn.LSTM(6, 4, batch_first=True, bidirectional=True)
    weights = {f"{key}_reverse": value for key, value in ours.back.state_dict().items()}
    theirs.load_state_dict(ours.ahead.state_dict() | weights)
    words, states = stream_of([5, 3, 1], 6), torch.randn(4, 3, 4)
    packed = nn.utils.rnn.pack_padded_sequence(words.vectors, [5, 3, 1], batch_first=True)
    output, _ = theirs(packed, (states[[0, 2]], states[[1, 3]]))
    expected, _ = nn.utils.rnn.pad_packed_sequence(output, batch_first=True)
    torch.testing.assert_close(ours(words, states).vectors[words.mask], expected[words.mask])


def test_a_word_is_weighted_by_its_best_score_with_another_real_word():
    words = Stream(torch.tensor([[[1.0], [5.0], [99.0]]]), torch.tensor([[True, True, False]]))
    scores = torch.tensor([[[9, 0, 9], [np.log(3), 9, 9], [9, 9, 9]]], dtype=torch.float32)
    pooled = parts.pool_by_best_pair(words, scores, parts.other_words(words.mask))
    assert pooled.item() == pytest.approx(1 * 0.25 + 5 * 0.75)


def test_branches_teach_each_other_only_where_both_are_present():
    model = build("mult-kd", ["text", "image"])

    def distillation(text, image):
        features = {"text": stream_of(text, 24), "image": stream_of(image, 20)}
        output = model(features)
        return sum(model.loss(output, targets_of([label] * 2)).terms["kl"] for label in (0, 1))

    assert distillation([3, 0], [0, 4]) == 0
    assert distillation([3, 2], [4, 4]) > 0


@pytest.mark.parametrize(
    ("name", "streams", "message"),
    [
        ("textcnn", ["text", "image"], "reads one modality"),
        ("res-bert", ["image"], "needs text"),
        ("att-bert", ["text", "hashtags"], "one other modality"),
    ],
)
def test_modalities_that_do_not_suit_are_refused(name, streams, message):
    with pytest.raises(InputError, match=message):
        build(name, streams)


def test_mult_knows_the_order_of_its_words():
    expected = [[0, 1, 0, 1], [np.sin(1), np.cos(1), np.sin(0.01), np.cos(0.01)]]
    np.testing.assert_allclose(sinusoids(torch.zeros(1, 2, 4)), expected, atol=1e-6)
    text, kind = stream_of([5], 8), find_architecture("mult")
    for options, knows in ((build_config("mult").model, True), ({}, False)):
        model = kind({"text": 8}, kind.Options(**options)).eval()
        ahead, back = (
            model({"text": text._replace(vectors=v)}).logits
            for v in (text.vectors, text.vectors.flip(1))
        )
        assert torch.allclose(ahead, back, atol=1e-5) != knows
