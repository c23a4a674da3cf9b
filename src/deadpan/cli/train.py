import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from deadpan.cli import options
from deadpan.cli.output import print_json, print_table
from deadpan.errors import InputError


def command(
    data: options.Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Where to save it.")
    ] = None,
    architecture: Annotated[
        str | None, typer.Option(help="dmmd (default), svm, a baseline, or module:Class.")
    ] = None,
    preset: Annotated[str | None, typer.Option(help="default, tuned or paper.")] = None,
    config: Annotated[Path | None, typer.Option(help="A YAML or JSON file of settings.")] = None,
    modalities: Annotated[
        str | None, typer.Option(help="Such as text,image. Default: those in the data.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="One setting, as in train.epochs=3."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The same as --set seed=N.")] = None,
    seeds: Annotated[
        int, typer.Option(min=1, help="Train and keep so many, and report the mean and deviation.")
    ] = 1,
    protocol: Annotated[
        str | None,
        typer.Option(
            help="Cross-validate: stratified, speaker, group, or a corpus's own "
            "(dependent, independent)."
        ),
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="Folds for --protocol.")] = 5,
    search: Annotated[
        bool, typer.Option("--search", help="Search settings on validation data first.")
    ] = False,
    space: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B|LOW..HIGH", help="What --search varies. Default: DMMD's five lambdas."
        ),
    ] = None,
    trials: Annotated[int, typer.Option(min=1, help="Trials for --search.")] = 20,
    column: options.Columns = None,
    sheet: options.Sheet = None,
    records: options.Records = None,
    encoding: options.Encoding = None,
    device: options.Device = None,
    json: options.Json = False,
) -> None:
    """Fit a detector, test it and save it. After a kill, the same command resumes."""
    if output is None and protocol is None:
        raise InputError("name a folder for the detector with -o DIR")
    if protocol and (search or space):
        raise InputError("--search would choose on the test folds of --protocol; use one of them")
    if protocol and seeds > 1:
        raise InputError("--protocol already gives a deviation, over its folds; leave out --seeds")
    from deadpan.config.settings import parse_value
    from deadpan.data.dataset import load_dataset
    from deadpan.store.folder import check_detector_output

    if output:
        check_detector_output(output)
    changes = {key: parse_value(value) for key, value in options.pairs(settings, "--set").items()}
    changes |= {} if seed is None else {"seed": seed}
    dataset = load_dataset(data, options.where(column, sheet, records, encoding))

    from deadpan.training.configure import build_config
    from deadpan.training.devices import is_main_process
    from deadpan.training.seeds import over_seeds, train_with_seeds

    if not is_main_process():
        os.environ["DEADPAN_QUIET"] = "1"
    built = build_config(architecture, preset, config, modalities, changes)
    report: dict[str, Any] = {}
    if protocol or search or space:
        searched = dataset.labelled_for_sarcasm()
        if not searched.samples:
            raise InputError("--protocol and --search need labels for sarcasm; add a column label")
    if protocol:
        from deadpan.cli.crossval import cross_validate_command

        cross_validate_command(dataset, built, protocol, folds, output, device, json)
        return
    if search or space:
        from deadpan.training.search import search_settings

        best = search_settings(searched, built, options.pairs(space, "--space"), trials, device)
        built, report["search"] = built.changed(best), best
    assert output is not None
    detector = train_with_seeds(dataset, output, built, seeds, device)
    if not is_main_process():
        return
    metrics, others = detector.manifest.metrics, [o.manifest.metrics for o in detector.other_seeds]
    if others:
        report["seeds"] = over_seeds([metrics, *others])
    if json:
        sizes = detector.manifest.data.sizes
        print_json({"output": str(output), "samples": sizes, **report, **metrics})
        return
    if "search" in report:
        print_table(("setting", "best value"), report["search"].items())
    if "tagger" in metrics:
        print_table(("tagger", ""), ((k, f"{v:.4g}") for k, v in metrics["tagger"].items()))
    rows: Iterable[list[str]] = [
        [name, *(_score(metrics.get(split, {}).get(name)) for split in ("valid", "test"))]
        for name in metrics["test"]
    ]
    print_table(("metric", "validation", "test"), rows, f"Saved {output}")
    if others:
        rows = (
            [
                name,
                *(
                    "{mean:.3f} ± {deviation:.3f}".format(**s[name])
                    for s in report["seeds"].values()
                ),
            ]
            for name in report["seeds"]["test"]
        )
        print_table(
            ("metric", "validation", "test"),
            rows,
            f"Over {seeds} seeds; all are saved, and the first judges",
        )


def _score(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
