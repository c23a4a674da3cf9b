from pathlib import Path
from typing import Annotated

import typer

from deadpan.cli import options, reproduce_output
from deadpan.cli.output import print_json
from deadpan.errors import DeadpanError, require, warn
from deadpan.progress import note


def command(
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The corpus in its published layout. Default: download."),
    ] = None,
    corpus: Annotated[
        str, typer.Option(help="mmsd, mmsd2, or mustard++ for the ablation on text and sound.")
    ] = "mmsd",
    rows: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Rows such as TextCNN,Base,a,DMMD, or whole tables: comparison, ablation, "
            "transformers, edges. Default: all.",
        ),
    ] = None,
    architecture: Annotated[
        list[str] | None,
        typer.Option(help="Your own, as module:Class or its entry point, as one more row."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Runs of each row.")] = 5,
    sample: Annotated[
        int | None, typer.Option(min=10, metavar="N", help="Train on N random rows. Default: all.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting for every row."),
    ] = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only estimate the time.")] = False,
    rerun: reproduce_output.Rerun = False,
    output: reproduce_output.Output = reproduce_output.DEFAULT_OUTPUT,
    device: options.Device = None,
    json: options.Json = False,
) -> None:
    """Tables 2 to 4 and the figures of the DMMD paper. After a kill, the same command resumes."""
    from deadpan.config.settings import parse_value
    from deadpan.papers.dmmd.rows import find_rows

    corpus = corpus.lower()
    chosen = find_rows(rows, corpus, architecture or ())
    changes = {key: parse_value(value) for key, value in options.pairs(settings, "--set").items()}

    from deadpan.evaluation.results import prepare_folder
    from deadpan.papers.dmmd.estimate import in_words
    from deadpan.papers.dmmd.figures import draw_figures
    from deadpan.papers.dmmd.runner import Runner
    from deadpan.papers.dmmd.setting import load_setting
    from deadpan.papers.dmmd.tables import build_tables

    setting = load_setting(corpus, data, sample, changes, device, chosen)
    runner = Runner(setting, chosen, seeds, device, rerun)
    count, training, encoding = runner.forecast()
    forecast = f"Estimated time: about {in_words(training)} for {count} run{'s' * (count != 1)}"
    if encoding:
        forecast += f", and up to {in_words(encoding)} for features that are not cached yet"
    forecast = f"{setting.describe()}\n{forecast if count else 'No run is left to do'}."
    if estimate and json:
        print_json({"runs": count, "seconds": training, "encoding_seconds": encoding})
    elif estimate:
        print(forecast)
    if estimate:
        return
    note(forecast)
    prepare_folder(output)
    runs, stem = runner.run(), f"dmmd-{corpus}"
    reproduce_output.show_tables(build_tables(setting, chosen, runs, seeds), output, stem, json)
    try:
        require("matplotlib")
    except DeadpanError as error:
        warn(f"no figures were drawn: {error}")
        return
    for path in draw_figures(setting, runs, output, stem):
        note(f"Wrote {path}")
