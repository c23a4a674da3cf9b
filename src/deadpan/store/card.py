"""The model card that every saved detector carries."""

from deadpan.store.manifest import Adaptation, Manifest

_SHOWN = ("accuracy", "precision", "recall", "f1", "macro_f1", "auc", "calibration_error")
_FRONT = (
    *("---", "library_name: deadpan", "pipeline_tag: text-classification"),
    *("tags: [sarcasm-detection]", "---", ""),
)
_COMPOSED = "It is made of the detectors in its folders, each of which has its own card.\n"


def write_card(manifest: Manifest) -> str:
    if (config := manifest.config) is None:
        return "\n".join(
            [*_FRONT, f"# A sarcasm detector: a {manifest.steps[0]['step']}", "", _COMPOSED]
        )
    data = manifest.data
    encoders = config.streams | ({"tagger": config.tagger} if config.tagger else {})
    lines = [
        *_FRONT,
        f"# A sarcasm detector: {config.architecture} on {', '.join(config.streams)}",
        "",
        f"Trained with deadpan on `{data.name}` ({data.sizes.get('train', 0):,} samples, seed "
        f"{config.seed}). It is for research: it has learned that data's idea of sarcasm, and may "
        "do much worse on other sources. Load it with `deadpan.Detector.load`.",
        "",
        "| Input | Encoder | Tuned |",
        "|---|---|---|",
        *(f"| {name} | {e.name or e.kind} | {e.tune} |" for name, e in encoders.items()),
    ]
    if splits := [split for split in ("valid", "test") if split in manifest.metrics]:
        lines += [
            "",
            f"| Split | Samples | {' | '.join(_SHOWN)} |",
            "|---" * (len(_SHOWN) + 2) + "|",
        ]
    for split in splits:
        scores = (manifest.metrics[split].get(name) for name in _SHOWN)
        cells = " | ".join("" if score is None else f"{score:.3f}" for score in scores)
        lines.append(f"| {split} | {data.sizes.get(split, 0):,} | {cells} |")
    if (recall := manifest.metrics.get("test", {}).get("sentiment_macro_recall")) is not None:
        lines += [
            "",
            f"Its intended sentiment has a macro recall of {recall:.3f} on the test split.",
        ]
    if "valid" in splits:
        lines += ["", "The validation split chose the epoch and the calibration, so it flatters."]
    return "\n".join(lines) + "\n"


def adaptation_rows(record: Adaptation) -> list[tuple[str, str, str]]:
    """Each metric's name, and its value and interval before and after."""

    def shown(score: tuple[float, float, float] | None) -> str:
        return "{:.3f} ({:.3f} to {:.3f})".format(*score) if score else ""

    rows = [(name, shown(record.before[name]), shown(record.after[name])) for name in record.after]
    if felt := record.sentiment:
        before, after = (
            "" if each is None else f"{each:.3f}" for each in (felt.before, felt.after)
        )
        rows.append(("sentiment's macro recall", before, after))
    return rows


def adaptation_card(manifest: Manifest, earlier: str) -> str:
    """The card of the detector that it started from, with what `adapt` did put first."""
    record = manifest.adaptation
    assert record is not None
    lines = [
        "# An adapted sarcasm detector",
        "",
        f"It was adapted to {record.rows:,} rows of `{record.data}`, which changed the "
        f"{record.level}. Probabilities assume a share of sarcasm of "
        f"{manifest.base_rate or 0.5:.1%}, and the threshold is {manifest.threshold:.2f}. What "
        "follows the table is the card from before.",
        "",
        "| Metric | Before | After, cross-validated |",
        "|---|---|---|",
        *(f"| {' | '.join(row)} |" for row in adaptation_rows(record)),
    ]
    front, title, rest = earlier.partition("\n# ")
    return "\n".join([front, *lines, title + rest])
