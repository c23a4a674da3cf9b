"""What a threshold trades, and ways to choose one."""

import numpy as np

SHOWN = (0.1, 0.3, 0.5, 0.7, 0.9)
_FEWEST_FLAGGED = 5  # a precision on fewer rows is luck


def at_thresholds(
    labels: np.ndarray, probabilities: np.ndarray, own: float
) -> list[dict[str, float | None]]:
    """For some round thresholds and `own`: the rows flagged, precision, recall and false alarms."""

    def share(part: np.ndarray) -> float | None:
        return float(part.mean()) if len(part) else None

    return [
        {
            "threshold": threshold,
            "flagged": int((flagged := probabilities >= threshold).sum()),
            "precision": share(labels[flagged]),
            "recall": share(flagged[labels == 1]),
            "false_alarms": share(flagged[labels == 0]),
        }
        for threshold in sorted({*SHOWN, own})
    ]


def threshold_for_f1(probabilities: np.ndarray) -> float:
    """The best F1 that calibrated `probabilities` expect, which varies less than a counted one."""
    ranked = np.sort(probabilities)[::-1]
    expected = 2 * ranked.cumsum() / (np.arange(1, len(ranked) + 1) + ranked.sum())
    return float(ranked[expected.argmax()])


def threshold_for_precision(
    labels: np.ndarray, probabilities: np.ndarray, wanted: float
) -> tuple[float | None, float]:
    """The lowest threshold that reaches `wanted`, or None; and the best precision of any."""
    order = np.argsort(-probabilities, kind="stable")
    ranked, counts = probabilities[order], np.arange(1, len(order) + 1)
    precisions = labels[order].cumsum() / counts
    # A threshold cannot part equal probabilities.
    possible = np.append(ranked[1:] < ranked[:-1], True) & (counts >= _FEWEST_FLAGGED)
    reaching = ranked[possible & (precisions >= wanted)]
    best = float(precisions[possible].max(initial=0))
    return (float(reaching.min()) if len(reaching) else None), best
