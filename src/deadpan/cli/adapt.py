from pathlib import Path
from typing import Annotated

from typer import Option

from deadpan.cli import options
from deadpan.cli.output import print_json, print_table, printable


def command(
    data: options.Data,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where to write.")],
    model: Annotated[str, Option(help="post, a folder or a hub id.")] = "post",
    precision: Annotated[
        float | None,
        Option(help="Store the threshold for this precision, such as 0.7. Default: best F1."),
    ] = None,
    column: options.Columns = None,
    sheet: options.Sheet = None,
    records: options.Records = None,
    encoding: options.Encoding = None,
    device: options.Device = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="For the folds.")] = 0,
    json: options.Json = False,
) -> None:
    """Fit a detector to your own source, from 20 to a few thousand labelled rows."""
    from deadpan.store.card import adaptation_rows
    from deadpan.training.adapt import adapt

    columns = options.where(column, sheet, records, encoding)
    detector = adapt(
        data, output, model=model, precision=precision, columns=columns, device=device, seed=seed
    )
    record = detector.manifest.adaptation
    assert record is not None
    if json:
        stored = {"threshold": detector.threshold, "base_rate": detector.base_rate}
        print_json({"output": str(output), **stored, **record.model_dump(exclude={"fingerprint"})})
        return
    title = f"{record.rows:,} rows, {record.sarcastic:,} sarcastic; changed: the {record.level}"
    print_table(("metric", "before", "after, cross-validated"), adaptation_rows(record), title)
    aim = f"a precision of {record.precision:g}" if record.precision else "the best F1"
    print(f"\nThe threshold is {detector.threshold:.2f}, for {aim}. Intervals are of 95%.")
    print(printable(f"Wrote {output}. Use it with --model {output}"))
    if detector.manifest.backend == "torch":
        print("It runs in torch; `deadpan export` makes a faster copy.")
