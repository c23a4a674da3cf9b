"""Fits anew how tags correct a verdict, once the encoder is trained.

Over several epochs the correction learns MMSD's training posts by heart. An ordinary photo then
moves a caption's log-odds so far that nearly no verdict beside a picture can be trusted.
"""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from deadpan import Sample
from deadpan.backends.weights import on_cpu
from deadpan.encoders.network import Stream
from deadpan.outputs import TEXT_VECTOR
from deadpan.progress import track
from recipes import corpora, pools
from recipes.measures.bench import Bench, quickly

_CAPTIONS_FROM = (
    "isarcasm", "plain-tweets", "ptacek", "sarc-plain", "bamman", "sentiment/tweeteval",
)  # fmt: skip
_CAPTIONS_OF_EACH, _STEPS, _BATCH, _RATE, _DECAY = 2000, 200, 256, 1e-3, 0.1
_STILLNESS = 0.06  # the weight of the squared move that ordinary tags give another corpus's text
_OTHER_TEXT = 0.1  # the share of posts that get another's text, so that tags count on their own


def steady_correction(bench: Bench) -> None:
    """It changes the detector of `bench`, but none of its verdicts on text alone."""
    backend, modules = bench.detector.backend, bench.detector.backend.modules
    tags = backend.preparers["tags"]
    posts = corpora.read(bench.data, "mmsd2", "train")
    posts = bench.some([post for post in posts if post.has("text") and tags.identify(post)])
    captions = [
        row
        for name in _CAPTIONS_FROM
        for row in bench.some(pools.training_rows(bench.data, name), _CAPTIONS_OF_EACH)
    ]
    texts, others = (_text_vectors(bench, rows) for rows in (posts, captions))
    with torch.no_grad():
        shown = modules.encode("tags", [tags.prepare(post) for post in posts]).mean()
    labels = torch.tensor([float(post.label) for post in posts], device=modules.device)
    ordinary = shown[labels == 0]

    def log_odds(text: Tensor, beside: Tensor, present: bool = True) -> Tensor:
        mask = torch.ones(len(text), 1, dtype=torch.bool, device=text.device)
        streams = {
            "text": Stream(text[:, None], mask),
            "tags": Stream(beside[:, None], mask & present),
        }
        return modules.model(streams).logits.diff()[:, 0]

    torch.manual_seed(0)
    correction = modules.model.correction
    for layer in (correction[0], correction[-1]):
        layer.reset_parameters()
    optimiser = torch.optim.AdamW(correction.parameters(), _RATE, weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    for _ in range(_STEPS):
        rows = _draw(texts)
        told = torch.where(torch.rand(_BATCH) < _OTHER_TEXT, _draw(texts), rows)
        loss = binary_cross_entropy_with_logits(log_odds(texts[told], shown[rows]), labels[rows])
        pair = others[_draw(others)], ordinary[_draw(ordinary)]
        moved = log_odds(*pair) - log_odds(*pair, present=False)
        optimiser.zero_grad()
        (loss + _STILLNESS * moved.square().mean()).backward()
        optimiser.step()
        schedule.step()
    backend.weights |= on_cpu(correction.state_dict(prefix="model.correction."))


def _draw(rows: Tensor) -> Tensor:
    return torch.randint(len(rows), (_BATCH,))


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
