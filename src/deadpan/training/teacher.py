"""Learning from other detectors' probabilities as well as from the labels."""

from collections.abc import Sequence

import torch
from accelerate import Accelerator
from torch import Tensor
from torch.nn import functional

from deadpan.config import TrainConfig
from deadpan.data.fingerprint import fingerprint
from deadpan.detector import Detector
from deadpan.predictor import chunked
from deadpan.progress import progress
from deadpan.sample import Sample
from deadpan.store.runs import Record, RunStore
from deadpan.training.devices import attention_for_training


def ask_teachers(
    settings: TrainConfig, samples: Sequence[Sample], accelerator: Accelerator
) -> Tensor:
    """For each sample, the probability that the mean of their log-odds gives, or else NaN."""
    # A student that is given each group's odds learns the evidence alone, which is at even odds.
    rate, device = 0.5 if settings.group_offsets else None, str(accelerator.device)
    teachers = (Detector.load(name, device=device, base_rate=rate) for name in settings.teachers)
    answers = torch.stack([_ask(teacher, samples, accelerator) for teacher in teachers])
    return answers.logit(eps=1e-4).nanmean(dim=0).sigmoid()


def _ask(teacher: Detector, samples: Sequence[Sample], accelerator: Accelerator) -> Tensor:
    """Its probability for each sample, or NaN where it gives no verdict. Cached."""

    def ask() -> Record:
        found = []
        # In this thread, since autocast holds for no other.
        verdicts = (each for chunk in chunked(samples) for each in teacher.judge(chunk))
        with (
            progress("Asking the teacher", len(samples)) as advance,
            accelerator.autocast(),
            attention_for_training(accelerator),
        ):
            for verdict in verdicts:
                found.append(getattr(verdict, "probability", None))
                advance(1)
        return {"probabilities": found}

    key = [teacher.fingerprint, fingerprint(samples, {"image", "audio", "video"})]
    found = RunStore("teacher").get_or_run(key, ask)["probabilities"]
    return torch.tensor([torch.nan if each is None else each for each in found])


def imitation(logits: Tensor, probabilities: Tensor) -> Tensor:
    """Cross-entropy against the teacher's probabilities of sarcasm. A NaN adds nothing."""
    margins, taught = (logits[:, 1] - logits[:, 0]).float(), probabilities.to(logits.device)
    return functional.binary_cross_entropy_with_logits(
        margins, taught.nan_to_num(), (~taught.isnan()).float()
    )
