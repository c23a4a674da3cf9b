import itertools
import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan.models.base import mean_of_heads
from deadpan.models.dmmd import losses
from deadpan.models.dmmd.graph import GraphDistillation, edge_guidance, present_edges

T = torch.tensor
BOTH = torch.ones(2, 2, dtype=torch.bool)
# At temperature 2, logits (0, ln 9) are (1/4, 3/4) and (0, 0) are (1/2, 1/2).
SURE, UNSURE = [0.0, math.log(9)], [0.0, 0.0]
SURE_TEACHES = 4 * (0.25 * math.log(0.5) + 0.75 * math.log(1.5))
UNSURE_TEACHES = 4 * (0.5 * math.log(2) + 0.5 * math.log(2 / 3))


def test_consistency_by_hand():
    # Positives are at a right angle; negatives have cosine 1 in one modality, -1 in the other.
    h = T([[[1.0, 0], [0, 1]], [[2, 0], [0, -3]]])
    assert losses.consistency(h, BOTH, T([0, 1]), 0.2).item() == pytest.approx((1.2 + 0) / 2)
    assert losses.consistency(h, BOTH, T([1, 1]), 0.2).item() == 0


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 10_000), st.integers(1, 4), st.integers(1, 3))
def test_consistency_equals_a_loop_over_triplets(seed, batch, modalities):
    torch.manual_seed(seed)
    h, labels = torch.randn(batch, modalities, 3), torch.randint(2, (batch,))
    present = torch.rand(batch, modalities) < 0.8
    nodes = [tuple(node) for node in present.nonzero().tolist()]
    hinges = [
        max(
            0, 0.2 - torch.cosine_similarity(h[a], h[p], 0) + torch.cosine_similarity(h[a], h[n], 0)
        )
        for a, p, n in itertools.product(nodes, repeat=3)
        if labels[a[0]] == labels[p[0]] != labels[n[0]] and a[1] == n[1] != p[1]
    ]
    expected = float(sum(hinges)) / max(len(hinges), 1)
    assert losses.consistency(h, present, labels, 0.2).item() == pytest.approx(expected, abs=1e-5)


def test_disparity_by_hand():
    homo, hete = T([[[1.0, 0], [1, 0], [1, 0]]]), T([[[3.0, 4], [-1, 0], [1, 0]]])
    present = T([[True, True, False]])
    assert losses.disparity(homo, hete, present, squared=True).item() == pytest.approx(0.36 + 1)
    assert losses.disparity(homo, hete, present, squared=False).item() == pytest.approx(0.6 - 1)


def test_mutual_learning_screens_out_a_wrong_teacher():
    teacher, student = T([SURE, SURE], requires_grad=True), T([UNSURE, UNSURE], requires_grad=True)
    everything = losses.mutual_learning(teacher, student, T([1, 0]), 2, screening=False)
    screened = losses.mutual_learning(teacher, student, T([1, 0]), 2, screening=True)
    assert everything.item() == pytest.approx(SURE_TEACHES)
    assert screened.item() == pytest.approx(SURE_TEACHES / 2)
    screened.backward()
    assert teacher.grad is None
    assert student.grad[0].abs().sum() > 0 and student.grad[1].abs().sum() == 0


def graph_whose_logits_are_its_input(rule):
    torch.manual_seed(0)
    graph = GraphDistillation(2, rule, temperature=2)
    graph.own_logits.load_state_dict({"weight": torch.eye(2), "bias": torch.zeros(2)})
    return graph


def test_uniform_graph_distillation_by_hand():
    graph = graph_whose_logits_are_its_input("uniform")
    result = graph(T([[SURE, UNSURE, [5.0, 0]]]), T([[True, True, False]]), T([1]))
    assert result.weights[0].tolist() == [[0, 0.5, 0], [0.5, 0, 0], [0, 0, 0]]
    assert result.distillation.item() == pytest.approx((SURE_TEACHES + UNSURE_TEACHES) / 2)
    assert result.label.item() == pytest.approx((-math.log(0.9) + math.log(2)) / 2)


def test_edge_guidance_by_hand():
    # Modality 0 is better by ln 3 / 2, so its edge should get 3/4 of the weight.
    entropy, edges = T([[0.0, math.log(3) / 2]]), present_edges(BOTH[:1])
    assert edge_guidance(T([[[0, 0.75], [0.25, 0]]]), entropy, edges).item() == pytest.approx(
        0, abs=1e-6
    )
    assert edge_guidance(edges / 2, entropy, edges).item() == pytest.approx(SURE_TEACHES / 4)


@pytest.mark.parametrize("rule", ["learned", "guided"])
def test_what_the_edge_scorer_learns_from(rule):
    graph = graph_whose_logits_are_its_input(rule)
    result = graph(T([[SURE, UNSURE]]), BOTH[:1], T([1]))
    assert result.weights.sum().item() == pytest.approx(1)
    weight = graph.edge_score[0].weight
    (gradient,) = torch.autograd.grad(result.distillation, weight, allow_unused=True)
    assert (gradient is not None and bool(gradient.any())) == (rule == "learned")
    assert result.edge.requires_grad == (rule == "guided")


@pytest.mark.parametrize("rule", ["learned", "guided", "uniform"])
def test_a_modality_gets_gradient_only_as_a_student(rule):
    h = T([[SURE, UNSURE]], requires_grad=True)
    result = graph_whose_logits_are_its_input(rule)(h, BOTH[:1], T([1]))
    (result.distillation + result.edge).backward()
    # The derivative of T² KL is T (student − teacher), times the edge's weight.
    as_student = result.weights[0, 1, 0] * 2 * (T([0.25, 0.75]) - 0.5)
    assert h.grad[0, 0].tolist() == pytest.approx(as_student.tolist())


def test_the_prediction_is_the_mean_of_the_heads_probabilities():
    assert mean_of_heads([T([SURE]), T([UNSURE])]).softmax(-1)[0, 1].item() == pytest.approx(0.7)
