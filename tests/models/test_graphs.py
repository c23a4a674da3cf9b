import csv
import math

import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch import nn

from deadpan import Detector, Sample
from deadpan.backends.torch import TorchBackend
from deadpan.encoders.network import Stream
from deadpan.errors import InputError
from deadpan.models.base import Output, Targets
from deadpan.models.baselines.parts import pooled_grid
from deadpan.models.graphs import cmgcn, hke, incrossmgs, layers, milnet, multiview
from deadpan.models.graphs.streams import Named
from deadpan.models.registry import find_architecture
from deadpan.steps.base import Case, Kit, build_steps
from deadpan.training.configure import build_config
from deadpan.training.fit import fit
from recipes.screenshots import LAYOUTS, screenshot
from tests.support import tiny

ON_TAGS = {
    "dr-net": ["text", "tags"],
    "incrossmgs": ["text", "parse", "tags"],
    "cmgcn": ["text", "parse", "lexicon", "tag_lexicon"],
    "hke": ["text", "parse", "tags"],
    "milnet": ["text", "lexicon", "tag_lexicon"],
    "multiview": ["text", "tags"],
}
CASES = [(name, second) for name in ON_TAGS for second in (["tags"], ["image"])]
CASES += [("hke", ["image", knowledge]) for knowledge in ("tags", "pairs", "caption")]
WIDTHS = {"text": 12, "parse": 1, "lexicon": 7, "tag_lexicon": 7, "regions": 7 + 4 + 5}
WIDTHS |= {"image": 10, "tags": 6, "pairs": 6, "caption": 7}
SMALL = {"hidden": 8, "width": 16, "heads": 2, "layers": 1, "subspace": 4, "dropout": 0}
T = torch.tensor


def small_options(name):
    return {k: v for k, v in SMALL.items() if k in find_architecture(name).Options.model_fields}


def build(name, second):
    torch.manual_seed(0)
    kind = find_architecture(name)
    widths = {stream: WIDTHS[stream] for stream in kind.streams_for(["text", *second])}
    return kind(widths, kind.Options(**small_options(name)))


def features_of(model, words, things):
    """Padding holds noise, as it does after a real encoder."""
    features = {}
    for stream in model.streams:
        lengths = T(words if stream in ("text", "parse", "lexicon") else things)
        lengths = 4 * (lengths > 0) if stream == "image" else lengths
        mask = torch.arange(max(lengths)) < lengths[:, None]
        vectors = torch.rand(*mask.shape, WIDTHS[stream]) * 2 - 1
        if stream in ("parse", "caption"):
            vectors[..., -1] = (torch.rand(mask.shape) * lengths[:, None]).floor()
        if stream == "regions":
            vectors[..., 9:11] = vectors[..., 7:9] + 1
        features[stream] = Stream(vectors, mask)
    return features


def targets_of(labels):
    return Targets(*[T(labels)] * 3)


def close(found, expected):
    torch.testing.assert_close(found, T(expected, dtype=torch.float32), atol=1e-4, rtol=0)


@pytest.mark.parametrize(("name", "second"), CASES)
def test_a_verdict_depends_on_neither_padding_nor_neighbours(name, second):
    model = build(name, second).eval()
    features = features_of(model, [7, 1, 4, 0], [2, 0, 5, 3])
    with torch.no_grad():
        together = model(features).logits
        for row in range(4):
            alone = {}
            for stream, (vectors, mask) in features.items():
                kept = slice(row, row + 1), slice(max(int(mask[row].sum()), 1))
                alone[stream] = Stream(vectors[kept] * mask[kept][..., None], mask[kept])
            torch.testing.assert_close(model(alone).logits[0], together[row])


@pytest.mark.parametrize(("name", "second"), CASES)
def test_fits_a_small_batch_of_noise_through_every_stream(name, second):
    model, labels = build(name, second), [0, 0, 1, 1, 0, 1, 1, 0]
    features = features_of(model, [5, 4] * 4, [3, 5] * 4)
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(40):
        optimiser.zero_grad()
        model.loss(model(features), targets_of(labels)).total.backward()
        optimiser.step()
    before = model(features).logits
    assert before.argmax(dim=-1).tolist() == labels
    for stream, other in features_of(model, [5, 4] * 4, [3, 5] * 4).items():
        assert not torch.equal(model(features | {stream: other}).logits, before), stream


@pytest.mark.parametrize("name", ON_TAGS)
def test_learns_from_text_and_tags_and_loads(name, tiny_text, tmp_path):
    settings = {f"encoders.{s}.name": tiny_text for s in ON_TAGS[name] if s != "parse"}
    settings |= {"model": small_options(name), "train.epochs": 10, "train.learning_rate": 0.01}
    samples = [*tiny.posts(63), Sample("love " * 300, label=1)]
    detector = fit(build_config(name, settings=settings | {"train.batch_size": 16}), samples)
    before = [p.probability for p in detector.predict_many(samples)]
    after = [p.probability for p in Detector.load(detector.save(tmp_path)).predict_many(samples)]
    assert list(detector.config.streams) == ON_TAGS[name]
    assert after == pytest.approx(before, abs=1e-6)
    assert roc_auc_score([sample.label for sample in samples], after) > 0.8


@pytest.mark.parametrize("picture", ["tags", "image"])
def test_words_and_things_must_share_a_lexicon(picture, tiny_text):
    config = build_config("cmgcn", None, {"encoders.lexicon.name": tiny_text}, ["text", picture])
    with pytest.raises(InputError, match=r"set encoders\.lexicon\.name"):
        fit(config, tiny.posts(8, pictures=True))


@pytest.mark.real
@pytest.mark.parametrize(
    ("name", "knowledge"), [*((name, []) for name in ON_TAGS), ("hke", ["caption"])]
)
def test_trains_on_the_pixels_of_memotion(name, knowledge, tiny_settings, shared_data):
    folder = shared_data / "memotion"
    with (folder / "memes.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    rows = [row for label in "01" for row in [r for r in rows if r["label"] == label][:2]]
    memes = [Sample("so the day", folder / row["image"], label=int(row["label"])) for row in rows]
    settings = {"model": small_options(name), "train.epochs": 60, "train.modality_dropout": 0}
    config = build_config(name, None, tiny_settings, ["text", "image", *knowledge], settings)
    verdicts = list(fit(config, memes).try_many(memes, cache=True))
    assert verdicts[0].modalities == ("text", "image")
    assert [verdict.sarcastic for verdict in verdicts] == [False, False, True, True]


def test_milnet_reads_the_words_in_a_picture_after_the_text(tiny_settings):
    config = build_config("milnet", None, tiny_settings, ["text", "image"])
    (join,) = build_steps(step for step in config.steps() if step["step"] == "joined_text")
    picture = screenshot("Rain again on my only day off", "light", LAYOUTS[0], 0)
    join([read := Case(Sample("So happy", picture))], Kit(TorchBackend))
    assert join.in_training and read.sample.text == "So happy Rain again on my only day off"
    on_tags = build_config("milnet", None, tiny_settings, ["text", "tags"])
    assert [step["step"] for step in on_tags.steps()] == ["own_words", "language", "network"]


def test_text_alone_and_tokens_for_words_are_refused(tiny_settings):
    with pytest.raises(InputError, match="with its picture or its tags"):
        fit(build_config("cmgcn"), [post.replace(tags=()) for post in tiny.posts(8)])
    with pytest.raises(InputError, match="pooling=word_means"):
        fit(build_config("hke", settings={"encoders.text.pooling": "none"}), tiny.posts(8))


def test_a_word_is_linked_to_its_head_unless_that_was_cut_off():
    graph = layers.dependency_graph(T([[1, 1, 3, 1]]), T([[True, True, True, False]]))
    close(graph[0], [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]])


def test_a_patch_is_linked_to_its_eight_neighbours():
    graph = layers.picture_graph(torch.ones(1, 9, dtype=torch.bool), on_grid=True)[0]
    assert graph.sum(dim=1).tolist() == [4, 6, 4, 6, 9, 6, 4, 6, 4]
    assert graph[2].nonzero().flatten().tolist() == [1, 2, 4, 5]


def test_a_convolution_divides_by_the_degree_and_one():
    layer = layers.GraphConvolution(1)
    layer.load_state_dict({"transform.weight": T([[2.0]]), "bias": T([-1.0])})
    found = layer(T([[[1.0], [4.0], [0.5]]]), T([[[1.0, 2, 0], [2, 1, 0], [0, 0, 1]]]))
    close(found[0, :, 0], [(2 + 16) / 4 - 1, (4 + 8) / 4 - 1, 0])


def test_the_read_out_weights_each_node_by_its_product_with_all_the_inputs():
    inputs = Stream(T([[[0.25], [0.75], [9.0]]]), T([[True, True, False]]))
    close(layers.read_out(inputs, T([[[0], [math.log(3)], [9.0]]]))[0], [0.75 * math.log(3)])


def test_graph_attention_is_a_softmax_over_neighbours():
    layer = layers.GraphAttention(1, heads=1)
    weights = {"transform.weight": T([[1.0]]), "own": T([[[0.0]]]), "neighbour": T([[[1.0]]])}
    layer.load_state_dict(weights, strict=False)
    found = layer.attend(T([[[1.0], [-5.0], [9.0]]]), T([[[1.0, 1, 0], [0, 1, 0], [0, 0, 1]]]))
    share = math.exp(1) / (math.exp(1) + math.exp(0.2 * -5))
    close(found[0, :, 0], [share - 5 * (1 - share), -5, 9])


def test_incrossmgs_keeps_the_modalities_apart_and_then_joins_them():
    both, one = T([[True, True]]), T([[True, False]])
    within, across = incrossmgs.graphs(both, T([[0, 0]]), one, on_grid=False)
    close(within[0], [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]])
    close(across[0], [[1, 0, 1, 0], [0, 1, 1, 0], [1, 1, 1, 0], [0, 0, 0, 0]])


def test_cmgcn_weights_opposed_feelings_most():
    word = Named.of(Stream(T([[[1, 0, 1.0]]]), T([[True]])), 3)
    regions = Named.of(Stream(T([[[3, 4, -1], [3, 4, 1], [-1, 0, 0.0]]]), T([[True] * 3])), 3)
    close(cmgcn.cross_edges(word, regions, "sum")[0, 0], [1 + 0.6 + 2 * 3, 1.6, 2])
    close(cmgcn.cross_edges(word, regions, "product")[0, 0], [1 + 0.6 * 2 * 3, 1, 1])


def test_hke_s_congruity_is_a_weighted_mean_of_scaled_products():
    text = Stream(T([[[4.0, 0, 0, 0], [0, 4, 0, 0], [9, 9, 9, 9]]]), T([[True, True, False]]))
    patches = T([[[1.0, 0, 0, 0], [2, 2, 0, 0]]])
    close(hke.congruity(text, T([[math.log(3), 0, 9]]), patches)[0], [3 / 2, (6 + 2) / 2])


def test_milnet_links_boxes_by_overlap_and_words_by_likeness():
    boxes = T([[[0, 0, 2, 2], [1, 1, 3, 3], [5, 5, 6, 6.0]]])
    close(milnet.overlaps(boxes)[0, 0], [1, 1 / 7, 0])
    words = Named.of(Stream(T([[[1, 0, 0], [3, 4, 0], [7, 24, 0.0]]]), T([[True] * 3])), 3)
    close(milnet.relations(words, words, 0.3)[0, 0], [1, 0.6, 0])


def test_only_the_branch_of_milnet_that_is_right_teaches():
    heads = {"logits_local": T([[1, 3.0]]).log(), "logits_global": T([[3, 2.0]]).log()}
    loss = build("milnet", ["tags"]).loss(Output(T([[0, 0.0]]), heads), targets_of([1]))
    taught = 0.25 * math.log(0.25 / 0.6) + 0.75 * math.log(0.75 / 0.4)
    close(loss.total, -math.log(0.75) - math.log(0.4) + 0.2 * taught)


def test_dr_net_contrasts_what_is_shared_and_keeps_its_subspaces_apart():
    kind = find_architecture("dr-net")
    model = kind({"text": 3, "tags": 3}, kind.Options(hidden=1, subspace=1))
    rows = {"shared": [1, 0.0], "only_text": [2, 1.0], "only_picture": [0, 3.0]}
    model.load_state_dict({f"{name}.weight": T([row]) for name, row in rows.items()}, strict=False)
    close(model.decompose(text=T([[1, 2.0]]), picture=T([[5, 7.0]]))[0], [21, 4, 4])
    close(model.loss(Output(T([[0, 0.0]])), targets_of([1])).total, math.log(2) + 0.5 * 2**2)


def test_multiview_mixes_by_a_softmax_and_averages_its_three_views():
    score = nn.Linear(2, 1, bias=False)
    score.load_state_dict({"weight": T([[math.log(3), 0]])})
    close(multiview.keyless_attention(T([[1, 0.0]]), T([[0, 8.0]]), score)[0], [0.75, 2])
    model = build("multiview", ["image"])
    output = model(features_of(model, [3], [4]))
    views = torch.stack([logits.softmax(dim=-1) for logits in output.parts.values()])
    assert len(views) == 3
    torch.testing.assert_close(output.logits.softmax(dim=-1), views.mean(dim=0))


def test_fourteen_patches_a_side_are_averaged_to_seven():
    patches = Stream(torch.arange(196.0).view(1, 196, 1), torch.ones(1, 196, dtype=torch.bool))
    pooled = pooled_grid(patches)
    assert pooled.mask.shape == (1, 49)
    close(pooled.vectors[0, [0, 1, 7], 0], [7.5, 9.5, 35.5])
