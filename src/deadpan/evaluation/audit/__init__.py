"""Whether a data set can be trusted: shortcuts to the label, repeats, and unreadable files."""

import warnings
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from deadpan.data.corpora import CORPORA, read_corpus
from deadpan.data.dataset import DataSource, load_dataset
from deadpan.data.labelled import Dataset
from deadpan.errors import InputError, warn
from deadpan.evaluation.audit.cues import table_cues
from deadpan.evaluation.audit.duplicates import duplicate_findings, leaked_texts, overlap_finding
from deadpan.evaluation.audit.files import file_cues, file_findings, inspect_media
from deadpan.evaluation.audit.findings import AuditReport, Finding
from deadpan.evaluation.audit.shortcuts import check_cue
from deadpan.progress import track
from deadpan.sample import MODALITIES, Sample

__all__ = ["AuditReport", "Finding", "audit", "quick_warnings"]

_FEW_ROWS = 50
_KINDS = ("shortcut", "overlap", "duplicates", "conflict", "files")


def audit(dataset: DataSource, against: DataSource | None = None) -> AuditReport:
    """Probe `dataset` for shortcuts and leaks.

    Args:
        dataset: A table, a folder, a public corpus, Samples or a data frame, with labels.
        against: Data to seek overlap with. Default: any other public corpus in the same folder.

    Returns:
        The findings, and the cues that were probed.

    Raises:
        InputError: The data cannot be read.
    """
    data = load_dataset(dataset)
    others = _neighbours(data) if against is None else [load_dataset(against, need_labels=False)]
    samples = data.samples
    labels, splits, positions = _layout(data, samples)
    if labels.min() == labels.max():
        warn(f"{data.name}: every row has the label {labels[0]}, so no shortcut can be measured")
    elif len(samples) < _FEW_ROWS:
        warn(f"{data.name}: {len(samples)} rows are too few to show any but a perfect shortcut")
    media = inspect_media(samples)
    cues = [*table_cues(samples, positions), *file_cues(media)]
    findings = [
        found
        for cue in track(cues, "Looking for shortcuts")
        if (found := check_cue(cue, labels, splits))
    ]
    findings += duplicate_findings(data, splits, media)
    findings += file_findings(data, media)
    for other in others:
        findings += overlap_finding(data, media, other, inspect_media(other.samples, decode=False))
    sizes = {name: len(rows) for name, rows in splits.items()}
    return AuditReport(data.name, sizes, sorted(findings, key=_gravity), [c.name for c in cues])


def quick_warnings(dataset: Dataset, modalities: Collection[str]) -> list[str]:
    """One line for each grave finding of the probes that open no file.

    Any modality in `modalities` whose mere presence predicts the label is among them.
    """
    samples = dataset.samples
    labels, splits, positions = _layout(dataset, samples)
    heard = {*modalities, "video"} if "audio" in modalities else set(modalities)
    lines, unseen = [], []
    for cue in table_cues(samples, positions):
        subject, _, aspect = cue.name.partition(".")
        if aspect and subject in MODALITIES and subject not in heard:
            continue
        found = check_cue(cue, labels, splits, thorough=False)
        if found is None or not (found.serious or aspect == "present"):
            continue
        score = f"{found.accuracy:.1%} (majority {found.majority:.1%})"
        if subject in ("id", "row", "column") or aspect == "name":
            unseen.append(f"{found.cue} {score}")
        elif aspect == "present":
            lines.append(
                f"the mere presence of {subject} predicts the label: {score}; {found.evidence}. "
                f"{found.remedy}"
            )
        else:
            lines.append(f"{found.cue} alone predicts the label: {score}. {found.remedy}")
    if unseen:
        lines.append(
            f"the label is also predicted by {', '.join(unseen)}, which the model is not given; "
            "see deadpan audit"
        )
    leaks = (found for found in leaked_texts(dataset, splits) if found.serious)
    return lines + [f"{found.evidence}. {found.meaning}" for found in leaks][:1]


def _layout(
    dataset: Dataset, samples: Sequence[Sample]
) -> tuple[np.ndarray, dict[str, np.ndarray], list[int]]:
    """The labels, each split's indices into `samples`, and each sample's place in its split."""
    if not samples or any(sample.label is None for sample in samples):
        raise InputError(f"{dataset.name}: an audit needs a label on every row")
    free: dict[int, list[int]] = {}  # one Sample object may be listed several times
    for index in reversed(range(len(samples))):
        free.setdefault(id(samples[index]), []).append(index)
    splits = {
        name: np.array([free[id(sample)].pop() for sample in split])
        for name, split in dataset.splits.items()
        if split
    }
    positions = np.zeros(len(samples), int)
    for rows in splits.values():
        positions[rows] = np.arange(1, len(rows) + 1)
    return np.array([sample.label for sample in samples]), splits, positions.tolist()


def _neighbours(dataset: Dataset) -> Iterator[Dataset]:
    if dataset.folder is None:
        return
    for name in CORPORA:
        if name != dataset.name:
            try:
                with warnings.catch_warnings(action="ignore"):
                    neighbour = read_corpus(name, dataset.folder)
            except InputError:
                continue
            yield neighbour


def _gravity(finding: Finding) -> tuple[bool, int, float]:
    gain = (finding.accuracy or 0) - (finding.majority or 0)
    return not finding.serious, _KINDS.index(finding.kind), -gain
