import pytest
import torch

from deadpan.encoders.network import Stream
from deadpan.models.base import Targets
from deadpan.models.dmmd.model import DMMD

WIDTHS = {"text": 6, "image": 5, "audio": 4}


def build(widths=WIDTHS, **options):
    torch.manual_seed(0)
    return DMMD(widths, DMMD.Options(**{"width": 16, "dropout": 0} | options))


def batch(lengths):
    """`lengths` has, for each sample, the length of each modality."""
    lengths = torch.tensor(lengths)
    return {
        name: Stream(torch.randn(len(lengths), 5, width), torch.arange(5) < lengths[:, [index]])
        for index, (name, width) in enumerate(WIDTHS.items())
    }


def targets(labels):
    labels = torch.as_tensor(labels)
    return Targets(labels, torch.zeros_like(labels), torch.zeros_like(labels))


@pytest.mark.parametrize("rule", ["learned", "guided", "uniform"])
@pytest.mark.parametrize(
    ("lengths", "labels"),
    [([[3, 2, 1]], [1]), ([[3, 0, 0]], [0]), ([[1, 2, 0], [0, 0, 0], [5, 5, 5]], [1, 1, 1])],
)
def test_no_nan_on_one_sample_one_class_or_absent_modalities(rule, lengths, labels):
    model = build(edge_rule=rule)
    loss = model.loss(model(batch(lengths)), targets(labels))
    loss.total.backward()
    assert all(term.isfinite() for term in loss.terms.values())
    assert all(w.grad.isfinite().all() for w in model.parameters() if w.grad is not None)


def test_padding_and_absent_modalities_change_nothing():
    model, features = build(layers=2), batch([[2, 3, 0], [5, 5, 5]])
    alone = {
        name: Stream(features[name].vectors[:1, :length], features[name].mask[:1, :length])
        for name, length in {"text": 2, "image": 3, "audio": 1}.items()
    }
    alone["audio"] = Stream(alone["audio"].vectors + 100, alone["audio"].mask)
    assert torch.allclose(model(alone).logits[0], model(features).logits[0], atol=1e-5)


def test_a_target_with_no_source_keeps_its_own_features():
    parts = build()(batch([[3, 0, 0], [3, 2, 0]])).parts
    assert torch.equal(parts["hete"][0], parts["unattended"][0])
    assert not torch.allclose(parts["hete"][1, 0], parts["unattended"][1, 0])


def test_the_total_weights_each_term_as_equations_17_to_19():
    model = build(lambda1=2, lambda2=3, lambda3=5, lambda4=7, lambda5=11)
    loss = model.loss(model(batch([[3, 2, 1]] * 4)), targets([0, 1, 0, 1]))
    term = loss.terms
    plain = sum(term[f"{k}_{s}"] for k in ("ce", "label", "edge") for s in ("homo", "hete"))
    homo = 2 * term["dtl_homo"] + 3 * term["kl_hete_to_homo"]
    hete = 5 * term["dtl_hete"] + 7 * term["kl_homo_to_hete"]
    expected = plain + homo + hete + 11 * (term["consistency"] + term["disparity"])
    assert loss.total.item() == pytest.approx(expected.item())
    assert sum(v for k, v in term.items() if k.startswith("weight_homo/")).item() == pytest.approx(
        1
    )


@pytest.mark.parametrize(
    "switch",
    [name for name, field in DMMD.Options.model_fields.items() if field.annotation is bool],
)
def test_every_switch_changes_the_loss(switch):
    torch.manual_seed(1)
    features, labels = batch([[3, 2, 1]] * 8), targets([0, 1] * 4)
    whole, without = build(), build(**{switch: False})
    without.load_state_dict(whole.state_dict(), strict=False)
    assert (
        whole.loss(whole(features), labels).total != without.loss(without(features), labels).total
    )


def disagreement(count):
    signs = torch.randint(2, (2, count)) * 2 - 1
    features = {
        name: Stream(sign[:, None, None] + 0.5 * torch.randn(count, 3, 4), torch.ones(count, 3) > 0)
        for name, sign in zip(("text", "image"), signs, strict=True)
    }
    return features, (signs[0] != signs[1]).long()


@pytest.mark.parametrize(
    ("streams", "low", "high"),
    [(["text"], 0.44, 0.56), (["image"], 0.44, 0.56), (["text", "image"], 0.9, 1)],
)
def test_a_label_that_is_the_disagreement_of_two_modalities(streams, low, high):
    model = build(dict.fromkeys(streams, 4))
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(80):
        features, labels = disagreement(32)
        optimiser.zero_grad()
        model.loss(model(features), targets(labels)).total.backward()
        optimiser.step()
    features, labels = disagreement(2000)
    assert low <= (model(features).logits.argmax(-1) == labels).float().mean() <= high
