"""An export's data card: its statistics, the agreement, the splits and the audit's findings."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from deadpan import __version__
from deadpan.apps.corpus.export.selection import DEPENDENT, Splits, describe_left_out
from deadpan.apps.corpus.labelling.agreement import agreement_by_round, agreement_tables
from deadpan.apps.corpus.labelling.ordering import RANKED_BY
from deadpan.apps.corpus.labelling.rounds import Standing
from deadpan.apps.corpus.store import Corpus
from deadpan.data.labelled import Dataset
from deadpan.errors import DeadpanWarning, warn
from deadpan.evaluation.audit import audit
from deadpan.sample import Sample

_MOST_ROWS = 15
_MARKUP = re.compile(r"[\\`*\[\]<>|&]")


def data_card(
    corpus: Corpus,
    kept: list[Standing],
    samples: list[Sample],
    left_out: dict[str, int],
    splits: Splits,
    seed: int,
) -> str:
    blocks = [
        f"# Data card: {_plain(corpus.name)}",
        f"Exported by deadpan {__version__} with seed {seed}. In `samples.csv`, a `label` of 1 "
        "means sarcastic. The text and media belong to their owners.",
        "## Statistics",
        *_statistics(samples),
        f"Left out: {describe_left_out(left_out) or 'nothing'}.",
        "## Labels and agreement",
        *_labelling(corpus, kept),
        "## Splits",
        *_splits(samples, splits),
        "## Audit",
        *_audit(samples, splits),
    ]
    return "\n\n".join(blocks) + "\n"


def _statistics(samples: list[Sample]) -> list[str]:
    present = Counter(modality for sample in samples for modality in sample.modalities)
    sarcastic = sum(sample.label == 1 for sample in samples)
    words = fmean(len((sample.text or "").split()) for sample in samples)
    turns = fmean(len(sample.context) for sample in samples)
    blocks = [
        f"{len(samples):,} items, of which {sarcastic:,} ({sarcastic / len(samples):.1%}) are "
        f"sarcastic. On average an item has {words:.1f} words and {turns:.1f} turns of context.",
        _table(["part", "items that have it"], present.items()),
        _breakdown("source", [sample.group for sample in samples], samples),
    ]
    if present["speaker"]:
        blocks.append(_breakdown("speaker", [sample.speaker for sample in samples], samples))
    return blocks


def _labelling(corpus: Corpus, kept: list[Standing]) -> list[str]:
    def how(standing: Standing) -> str:
        if len(set(standing.labels.values())) != 1:
            return "a majority" if standing.ruling is None else "an adjudicator"
        return "one annotator alone" if len(standing.labels) == 1 else "all its annotators"

    blocks = [_table(["settled by", "items"], Counter(map(how, kept)).most_common())]
    if detector := corpus.setting(RANKED_BY):
        blocks.append(
            f"The queue was ordered by the score of {_plain(detector)}. Unless all of it was "
            "labelled, these items are a biased sample: they lean towards what that detector "
            "finds likely or doubts, so they measure neither it nor how common sarcasm is."
        )
    rounds = agreement_by_round(corpus)
    if not any(each.overall.pairs for each in rounds):
        return [*blocks, "No item has two labels in one round, so kappa and alpha are unknown."]
    return [
        *blocks,
        "Cohen's kappa and Krippendorff's alpha, over every labelled item, exported or not:",
        *(_table(columns, rows) for columns, rows in agreement_tables(rounds)),
    ]


def _splits(samples: list[Sample], splits: Splits) -> list[str]:
    blocks = []
    for column, note in splits.notes.items():
        blocks.append(f"`{column}`. {note}")
        if parts := splits.columns.get(column):
            blocks.append(_breakdown("part", [parts[sample.id] for sample in samples], samples))
    return blocks


def _audit(samples: list[Sample], splits: Splits) -> list[str]:
    parts: dict[str, list[Sample]] = {}
    for sample in samples:
        parts.setdefault(splits.columns.get(DEPENDENT, {}).get(sample.id, "all"), []).append(sample)
    with warnings.catch_warnings(record=True) as caveats:
        warnings.simplefilter("always", DeadpanWarning)
        report = audit(Dataset("the export", parts))
    blocks = [f"Note: {_plain(c.message)}." for c in caveats if c.category is DeadpanWarning]
    if serious := [finding.cue for finding in report.findings if finding.serious]:
        warn(f"the audit has serious findings ({', '.join(serious)}); see the data card")
    if not report.findings:
        return [f"The audit probed {len(report.probed)} cues and has no findings.", *blocks]
    rows = (
        (
            finding.cue,
            "yes" if finding.serious else "no",
            *(
                "" if share is None else f"{share:.1%}"
                for share in (finding.accuracy, finding.majority)
            ),
            finding.evidence,
            finding.remedy,
        )
        for finding in report.findings
    )
    return [
        _table(["finding", "serious", "accuracy", "majority", "evidence", "remedy"], rows),
        *blocks,
    ]


def _breakdown(title: str, values: Sequence[str | None], samples: list[Sample]) -> str:
    """Each label's count for the commonest of the samples' `values`."""
    names = [value or "(unnamed)" for value in values]
    largest = sorted(name for name, _ in Counter(names).most_common(_MOST_ROWS))
    counts = Counter(
        (name if name in largest else None, sample.label)
        for name, sample in zip(names, samples, strict=True)
    )
    rows = [(name or "(others)", counts[name, 1], counts[name, 0]) for name in [*largest, None]]
    return _table([title, "sarcastic", "not sarcastic"], [row for row in rows if any(row[1:])])


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join(f"| {' | '.join(map(_plain, line))} |" for line in lines)


def _plain(value: object) -> str:
    """`value` on one line, with nothing that Markdown would take for markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
