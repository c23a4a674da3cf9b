"""The one training loop.

All randomness of a step is derived from the seed and the step's number. A resumed run therefore
equals an unbroken one, with no generator state to store.
"""

from __future__ import annotations

import math
import time
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object

from deadpan.backends.modules import Modules
from deadpan.backends.weights import on_cpu
from deadpan.config import Config
from deadpan.errors import DeadpanError
from deadpan.evaluation.metrics import compute_metrics, log_losses
from deadpan.outputs import SARCASM
from deadpan.progress import note, progress
from deadpan.steps.calibration import sigmoid
from deadpan.training.checkpoint import (
    Checkpoint,
    RunState,
    Snapshot,
    moments_of,
    restore_moments,
)
from deadpan.training.devices import attention_for_training, frozen_layers_cast_once
from deadpan.training.examples import Examples, drop_modalities
from deadpan.training.teacher import imitation


class Loop:
    def __init__(
        self,
        config: Config,
        modules: Modules,
        train: Examples,
        valid: Examples,
        accelerator: Accelerator,
        checkpoint: Checkpoint,
        taught: torch.Tensor | None = None,
    ) -> None:
        """`taught` holds the teachers' probability for each training sample."""
        self.taught = taught
        self.settings, self.seed = config.train, config.seed
        self.modules, self.train, self.valid = modules, train, valid
        self.accelerator, self.checkpoint = accelerator, checkpoint
        self.steps_per_epoch = math.ceil(len(train) / self.settings.batch_size)
        self.steps = self.steps_per_epoch * self.settings.epochs
        self.steps = min(self.steps, self.settings.max_steps or self.steps)
        self.state = RunState()
        self.best_weights: dict[str, torch.Tensor] = {}
        self.wrapped, self.optimiser = accelerator.prepare(modules, self._make_optimiser())
        self._saved_at = time.monotonic()

    def _make_optimiser(self) -> torch.optim.Optimizer:
        settings, groups = self.settings, []
        for module, rate in (
            (torch.nn.ModuleList([self.modules.model, self.modules.heads]), settings.learning_rate),
            (self.modules.encoder_modules, settings.encoder_learning_rate),
        ):
            if weights := [weight for weight in module.parameters() if weight.requires_grad]:
                groups.append({"params": weights, "lr": rate, "peak": rate})
        kind = torch.optim.AdamW if settings.optimiser == "adamw" else torch.optim.Adam
        return kind(groups, weight_decay=settings.weight_decay, fused=True)

    def run(self) -> RunState:
        """Train, and leave the network with the weights that did best on validation data."""
        self._resume()
        with (
            progress("Training", self.steps, self.state.step) as advance,
            frozen_layers_cast_once(self.modules, self.accelerator.mixed_precision == "bf16"),
        ):
            while not self._finished():
                epoch, done = divmod(self.state.step, self.steps_per_epoch)
                random = np.random.default_rng([self.seed, 0, epoch])
                batches = self.train.batches(self.settings.batch_size, random)
                self.wrapped.train()
                for rows in batches[done:][: self.steps - self.state.step]:
                    if time.monotonic() - self._saved_at >= self.settings.checkpoint_seconds:
                        self._save()
                    self._step(rows)
                    advance(1)
                self._end_epoch(epoch + 1)
                self._save()
        self.accelerator.unwrap_model(self.wrapped, keep_fp32_wrapper=False)
        if self.best_weights:
            self.modules.load_trained(self.best_weights)
        self.modules.zero_grad()
        return self.state

    def _finished(self) -> bool:
        stalled = self.state.epochs_without_gain >= self.settings.patience
        return stalled or self.state.step >= self.steps

    def _step(self, rows: list[int]) -> None:
        accelerator, settings = self.accelerator, self.settings
        rank = accelerator.process_index
        rows = rows[rank :: accelerator.num_processes] or rows[:1]
        random = np.random.default_rng([self.seed, 1, self.state.step, rank])
        torch.manual_seed(int(random.integers(2**62)))
        items = self.train.items(rows)
        items = [drop_modalities(item, settings.modality_dropout, random) for item in items]
        targets = self.train.targets[torch.tensor(rows)].to(accelerator.device)
        offsets = None
        if settings.group_offsets:
            offsets = torch.from_numpy(self.train.offsets[rows]).to(accelerator.device)
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * self._rate_factor()

        self.optimiser.zero_grad()
        with attention_for_training(accelerator):
            loss, logits = self.wrapped(items, targets, offsets)
        if self.taught is not None:
            loss.terms["teacher"] = imitation(logits, self.taught[rows])
            loss.total = loss.total + settings.teacher_weight * loss.terms["teacher"]
        if not loss.total.isfinite():
            raise DeadpanError(
                f"the loss is not a number at step {self.state.step + 1}; lower train.learning_rate"
            )
        accelerator.backward(loss.total)
        if settings.clip_norm:
            weights = [w for group in self.optimiser.param_groups for w in group["params"]]
            accelerator.clip_grad_norm_(weights, settings.clip_norm)
        self.optimiser.step()

        self.state.step += 1
        terms = {"loss": loss.total, **loss.terms}
        values = torch.stack([term.detach().float() for term in terms.values()]).tolist()
        for name, value in zip(terms, values, strict=True):
            total, count = self.state.totals.get(name, (0, 0))
            self.state.totals[name] = [total + value, count + 1]

    def _rate_factor(self) -> float:
        step, warmup = self.state.step, int(self.settings.warmup * self.steps)
        if step < warmup:
            return (step + 1) / warmup
        if self.settings.schedule == "linear":
            return (self.steps - step) / (self.steps - warmup)
        return 1.0

    def _end_epoch(self, epoch: int) -> None:
        state = self.state
        row: dict[str, Any] = {"epoch": epoch, "step": state.step}
        row |= {name: total / count for name, (total, count) in state.totals.items()}
        line = f"Epoch {epoch}: loss {row['loss']:.3f}"
        if (rows := self.valid.judged).any():
            margins = margins_of(self.modules, self.valid, self.accelerator)
            labels = self.valid.labels[rows]
            judged = (margins + self.valid.offsets * self.settings.group_offsets)[rows]
            scores = compute_metrics(labels, sigmoid(judged))
            scores["loss"] = float(log_losses(labels, judged).mean())
            row |= {f"valid_{name}": scores[name] for name in ("loss", "accuracy", "auc")}
            line += f", validation accuracy {row['valid_accuracy']:.1%}"
            self._keep_if_best(row, margins)
        state.log.append(row)
        state.totals = {}
        note(line)

    def _keep_if_best(self, row: dict[str, Any], margins: np.ndarray) -> None:
        # The loss breaks ties, as when a small validation set is ranked perfectly early on.
        monitor, state = self.settings.monitor, self.state
        score = -row["valid_loss"]
        if monitor != "loss" and row[f"valid_{monitor}"] is not None:
            score = row[f"valid_{monitor}"] + 1e-6 * score
        if state.best_score is None or score > state.best_score:
            state.best_score, state.best_margins = score, margins.tolist()
            state.epochs_without_gain = 0
            self.best_weights = on_cpu(self.modules.trained_weights())
        else:
            state.epochs_without_gain += 1

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            if self.accelerator.scaler:
                self.state.loss_scaler = self.accelerator.scaler.state_dict()
            weights, moments = self.modules.trained_weights(), moments_of(self.optimiser)
            self.checkpoint.write(Snapshot(self.state, weights, self.best_weights, moments))
        self._saved_at = time.monotonic()

    def _resume(self) -> None:
        if snapshot := self.checkpoint.read():
            self.state, self.best_weights = snapshot.state, snapshot.best_weights
            self.modules.load_trained(snapshot.weights)
            restore_moments(self.optimiser, snapshot.moments)
            if self.accelerator.scaler and self.state.loss_scaler:
                self.accelerator.scaler.load_state_dict(self.state.loss_scaler)
            note(f"Resuming at step {self.state.step:,} of {self.steps:,}")
        self.accelerator.wait_for_everyone()


def margins_of(modules: Modules, examples: Examples, accelerator: Accelerator) -> np.ndarray:
    """The processes share the work, and each gets all of the result."""
    modules.eval()
    chunks = list(examples.chunks())[accelerator.process_index :: accelerator.num_processes]
    with accelerator.autocast():
        mine = [(rows, modules.outputs(examples.items(rows))[SARCASM][:, 0]) for rows in chunks]
    margins = np.zeros(len(examples))
    for rows, values in gather_object(mine):
        margins[rows] = values
    return margins
