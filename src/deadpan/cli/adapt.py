from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from deadpan.cli import options
from deadpan.cli.output import print_json, print_table, printable
from deadpan.errors import InputError
from deadpan.progress import note

if TYPE_CHECKING:
    from deadpan.data.labelled import Dataset


def command(
    data: options.Data,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where to write.")],
    model: Annotated[str, Option(help="A bundled detector, a folder or a hub id.")] = "auto",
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
    """Fit a detector to your own source, from a review or any number of labelled rows."""
    from deadpan.store.card import adaptation_rows
    from deadpan.store.folder import as_model_name
    from deadpan.training.adapt import adapt

    columns = options.where(column, sheet, records, encoding)
    labelled = _of_review(Path(data), columns) or data
    detector = adapt(
        labelled,
        output,
        model=model,
        precision=precision,
        columns=columns,
        device=device,
        seed=seed,
    )
    record = detector.manifest.adaptation
    assert record is not None
    if json:
        stored = {"threshold": detector.threshold, "base_rate": detector.base_rate}
        print_json({"output": str(output), **stored, **record.model_dump(exclude={"fingerprint"})})
        return
    title = f"{record.rows:,} rows, {record.sarcastic:,} sarcastic; changed: the {record.level}"
    print_table(("metric", "before", "after, cross-validated"), adaptation_rows(record), title)
    aim = f", for a precision of {record.precision:g}" if record.precision else ""
    print(f"\nThe threshold is {detector.threshold:.2f}{aim}. Intervals are of 95%.")
    print("The scores after are on rows held out. The labelled rows themselves keep their labels.")
    print(printable(f"Wrote {output}. Use it with --model {as_model_name(output)}"))
    if detector.manifest.backend == "torch":
        print("It runs in torch; `deadpan export` makes a faster copy.")


def _of_review(data: Path, columns: dict[str, str]) -> Dataset | None:
    """The labels of the review that `data` is, or that lies beside it."""
    from deadpan.apps.review.store import Review, is_review, review_folder
    from deadpan.data.labelled import Dataset

    if "label" in columns or not data.name or not is_review(folder := review_folder(data)):
        return None
    with Review(folder) as review:
        samples = review.samples()
    if not samples:
        raise InputError(f"{folder} has no labels yet; give some with: deadpan review {data}")
    note(f"The labels are those of {folder}")
    return Dataset(str(folder), {"all": samples})
