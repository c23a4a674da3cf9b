"""`train --protocol`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from deadpan.cli.output import print_json, print_table

if TYPE_CHECKING:
    from deadpan.config import Config
    from deadpan.data.labelled import Dataset
    from deadpan.evaluation.metrics import Metrics
    from deadpan.training.crossval import CrossValidation

_SHOWN = ("accuracy", "f1", "weighted_precision", "weighted_recall", "weighted_f1", "auc")


def cross_validate_command(
    dataset: Dataset,
    config: Config,
    protocol: str,
    folds: int,
    output: Path | None,
    device: str | None,
    json: bool,
) -> None:
    """Print the scores of each fold and of all together. With `output`, save a detector too."""
    from deadpan.training.crossval import cross_validate
    from deadpan.training.devices import is_main_process

    result = cross_validate(dataset.labelled_for_sarcasm(), config, protocol, folds, device)
    if output:
        from deadpan.training.train import train

        train(dataset, output, config=result.config, device=device)
    if not is_main_process():
        return
    if json:
        print_json(result.to_dict() | ({"output": str(output)} if output else {}))
    else:
        _print_folds(result)
        if output:
            print(f"Saved {output}")
    if result.pooled.errors:
        raise typer.Exit(3)


def _print_folds(result: CrossValidation) -> None:
    def cells(metrics: Metrics) -> list[str]:
        return ["" if metrics[name] is None else f"{metrics[name]:.3f}" for name in _SHOWN]

    pooled = result.pooled
    intervals = [pooled.intervals[name] for name in _SHOWN]
    rows: list[list[object]] = [
        *([fold.split, len(fold.samples), *cells(fold.metrics)] for fold in result.folds),
        ["mean", "", *cells(result.mean)],
        ["deviation", "", *cells(result.deviation)],
        ["pooled", len(pooled.samples), *cells(pooled.metrics)],
        ["95% interval", "", *(ends and "{:.3f} to {:.3f}".format(*ends) for ends in intervals)],
    ]
    model = f"{result.config.architecture} on {', '.join(result.config.streams)}"
    headings = ("fold", "samples", *(name.replace("_", " ") for name in _SHOWN))
    print_table(headings, rows, f"{pooled.data}, {result.protocol} protocol: {model}")
