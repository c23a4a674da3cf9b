"""Fits anew how tags correct a verdict, once the encoder is trained.

Over several epochs the correction learns MMSD's training posts by heart. An ordinary photo then
moves a caption's log-odds so far that nearly no verdict beside a picture can be trusted. Nor do
those posts teach it to see whether a picture belies its caption; the picture twins do.
"""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from deadpan import Sample
from deadpan.backends.weights import on_cpu
from deadpan.outputs import SARCASM, TEXT_VECTOR
from deadpan.progress import track
from recipes import corpora, pools
from recipes.measures.bench import Bench, quickly

_CAPTIONS_FROM = (
    "isarcasm", "plain-tweets", "ptacek", "sarc-plain", "bamman", "sentiment/tweeteval",
)  # fmt: skip
_CAPTIONS_OF_EACH, _STEPS, _BATCH, _RATE, _DECAY = 2000, 1500, 256, 3e-3, 1.0
_STILLNESS = 0.06  # the weight of the squared move that ordinary tags give another corpus's text
_TWINS = 0.1  # the weight of their loss; with more, the tagger's faint hints count for nothing
_OTHER_TEXT = 0.1  # the share of posts that get another's text, so that tags count on their own


def steady_correction(bench: Bench) -> None:
    """It changes the detector of `bench`, but none of its verdicts on text alone."""
    backend = bench.detector.backend
    tags = backend.preparers["tags"]
    posts = corpora.read(bench.data, "mmsd2", "train")
    posts = bench.some([post for post in posts if post.has("text") and tags.identify(post)])
    captions = [
        row
        for name in _CAPTIONS_FROM
        for row in bench.some(pools.training_rows(bench.data, name), _CAPTIONS_OF_EACH)
    ]
    twins = [side for pair in bench.some(pools.picture_twins()) for side in pair]
    texts, shown, labels = _encoded(bench, posts)
    twin_texts, twins_shown, twin_labels = _encoded(bench, twins)
    others, ordinary = _text_vectors(bench, captions), shown[labels == 0]
    head, correction = backend.modules.model.head, backend.modules.model.correction

    def moved(text: Tensor, beside: Tensor) -> Tensor:
        return correction(torch.cat([text, beside], dim=-1)).diff()[:, 0]

    def loss_on(text: Tensor, beside: Tensor, wanted: Tensor) -> Tensor:
        log_odds = head(text).diff()[:, 0].detach() + moved(text, beside)
        return binary_cross_entropy_with_logits(log_odds, wanted)

    torch.manual_seed(0)
    for layer in (correction[0], correction[-1]):
        layer.reset_parameters()
    optimiser = torch.optim.AdamW(correction.parameters(), _RATE, weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    for _ in range(_STEPS):
        rows, sides = _draw(texts), _draw(twin_texts)
        told = torch.where(torch.rand(_BATCH) < _OTHER_TEXT, _draw(texts), rows)
        loss = loss_on(texts[told], shown[rows], labels[rows])
        loss += _TWINS * loss_on(twin_texts[sides], twins_shown[sides], twin_labels[sides])
        loss += _STILLNESS * moved(others[_draw(others)], ordinary[_draw(ordinary)]).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    backend.weights |= on_cpu(correction.state_dict(prefix="model.correction."))


def _draw(rows: Tensor) -> Tensor:
    return torch.randint(len(rows), (_BATCH,))


def _encoded(bench: Bench, rows: list[Sample]) -> tuple[Tensor, Tensor, Tensor]:
    """The vectors of their texts and of their tags, and the chance that each is sarcastic."""
    modules, tags = bench.detector.backend.modules, bench.detector.backend.preparers["tags"]
    with torch.no_grad():
        shown = modules.encode("tags", [tags.prepare(row) for row in rows]).mean()
    chances = torch.tensor([float(row.target(SARCASM)[1]) for row in rows], device=modules.device)
    return _text_vectors(bench, rows), shown, chances


def _text_vectors(bench: Bench, rows: list[Sample]) -> Tensor:
    """A row with no words left has a vector of zeros."""
    modules = bench.detector.backend.modules
    vectors = torch.zeros(len(rows), modules.widths["text"])
    with quickly(bench.detector):
        cases = bench.detector.cases((Sample(row.text) for row in rows), also=[TEXT_VECTOR])
        for place, case in enumerate(track(cases, "Reading", len(rows))):
            if TEXT_VECTOR in case.outputs:
                vectors[place] = torch.from_numpy(case.outputs[TEXT_VECTOR][0])
    return vectors.to(modules.device)
