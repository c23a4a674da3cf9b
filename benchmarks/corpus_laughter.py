"""How well laughter is found: hits on real laughs and on mixes, false alarms without an audience.

Run from the repository's root: python -m benchmarks.corpus_laughter DATA_DIR
"""

import argparse
from itertools import cycle
from pathlib import Path

import numpy as np

from deadpan.apps.corpus.ingest.laughter import RATE, find_laughter
from deadpan.io.media.audio import load_audio
from recipes.figures import write_rows
from tests.support.episodes import LAUGHS, as_loud_as, lengthened, real_laughs


def score(sound, marks):
    """A mark is hit when a found laugh overlaps it; one that overlaps no mark is a false alarm."""
    found = find_laughter([sound])
    overlaps = np.array(
        [[laugh.start < end and start < laugh.end for start, end in marks] for laugh in found], bool
    ).reshape(len(found), len(marks))
    return {
        "seconds": round(len(sound) / RATE),
        "laughs": len(marks),
        "hits": int(overlaps.any(axis=0).sum()),
        "false_alarms": int((~overlaps.any(axis=1)).sum()),
    }


def total(scores):
    return {key: sum(each[key] for each in scores) for key in scores[0]}


def mix(speeches, inserts):
    """Each speech followed by a `(sound, marks)` of `inserts(speech)`, as one recording."""
    pieces, marks, elapsed = [], [], 0.0
    for speech in speeches:
        sound, own_marks = inserts(speech)
        elapsed += len(speech) / RATE
        marks += [(elapsed + start, elapsed + end) for start, end in own_marks]
        pieces += [speech, sound, np.zeros(RATE // 4, np.float32)]
        elapsed += len(sound) / RATE + 0.25
    return np.concatenate(pieces), marks


def spliced(laughs, decibels):
    turns = cycle(laughs)

    def insert(speech):
        laugh = next(turns)
        return as_loud_as(laugh, speech, decibels), [(0, len(laugh) / RATE)]

    return insert


def measure(data):
    def sounds(folder):
        return [load_audio(path, RATE) for path in sorted((data / folder).iterdir())]

    recordings = [(load_audio(data / "untrimmed" / name, RATE), LAUGHS[name]) for name in LAUGHS]
    utterances, contexts = sounds("house/utterance"), sounds("house/context")
    whole, short = cycle(recordings), real_laughs(data, RATE)
    long = [lengthened(laugh, 2.0, RATE) for laugh in short]
    report = {
        "Sitcom clips with laughs, on which the thresholds were set": total(
            [score(*each) for each in recordings]
        ),
        "Drama clips on which they were set": total([score(each, []) for each in contexts]),
        "Other drama clips, one by one": total([score(each, []) for each in utterances]),
        "The same, joined": score(np.concatenate(utterances), []),
        "The sitcom clips between those drama clips": score(
            *mix(utterances, lambda _: next(whole))
        ),
    }
    for name, laughs in (("The laughs alone", short), ("The laughs drawn out to 2 s", long)):
        for decibels in (6, 0, -6):
            sound, marks = mix(utterances, spliced(laughs, decibels))
            report[f"{name} after each drama clip, at {decibels:+d} dB"] = score(sound, marks)
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds house/ and untrimmed/")
    rows = [
        [
            sound,
            f"{s['seconds']:,}",
            f"{s['hits']} of {s['laughs']}" * bool(s["laughs"]),
            str(s["false_alarms"]),
        ]
        for sound, s in measure(parser.parse_args().data).items()
    ]
    write_rows("corpus-laughter", ["Sound", "Seconds", "Laughs found", "False alarms"], rows)
