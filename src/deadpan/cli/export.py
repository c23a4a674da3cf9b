from pathlib import Path
from typing import Annotated, Literal

import typer

from deadpan.cli import options
from deadpan.cli.output import print_json

_RECALIBRATION_SAMPLES = 1000


def command(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")],
    model: Annotated[str, typer.Option(help="post, a folder or a hub id.")] = "post",
    precision: Annotated[
        Literal["int8", "fp32"], typer.Option(help="int8 is for CPUs; fp32 is exact.")
    ] = "int8",
    data: Annotated[
        str | None,
        typer.Option(
            help="Typical DATA for int8's scales, labelled or not. Default: made-up posts"
        ),
    ] = None,
    column: options.Columns = None,
    sheet: options.Sheet = None,
    records: options.Records = None,
    encoding: options.Encoding = None,
    json: options.Json = False,
) -> None:
    """Write a self-contained ONNX detector, which runs fast, offline and without torch."""
    import random

    from deadpan.data.dataset import load_dataset
    from deadpan.replacing import refuse_overwrite
    from deadpan.store.folder import as_model_name, check_detector_output, locate

    refuse_overwrite(output, [locate(model)])
    check_detector_output(output)
    samples = None
    if data:
        dataset = load_dataset(
            data, options.where(column, sheet, records, encoding), need_labels=False
        )
        rows = dataset.splits.get("valid") or dataset.splits.get("train") or dataset.samples
        samples = random.Random(0).sample(rows, min(len(rows), _RECALIBRATION_SAMPLES))

    from deadpan.detector import Detector
    from deadpan.export.onnx_copy import export

    gaps = export(Detector.load(model, device="cpu"), output, precision, samples)
    if json:
        print_json({"output": str(output), "precision": precision, **gaps})
    else:
        print(
            f"Wrote {output} ({precision}). On {gaps['samples']} samples its probabilities differ "
            f"from the original's by {gaps['mean_gap']:.4f} on average and "
            f"{gaps['largest_gap']:.4f} at most. Use it with --model {as_model_name(output)}"
        )
