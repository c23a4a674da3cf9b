"""A predictor with no model, for tests of the machinery around one. Workers import it by name."""

import os
import signal
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

from deadpan.apps.score.bulk import score_tables
from deadpan.apps.score.inputs import open_sources
from deadpan.apps.score.runners import InProcess
from deadpan.prediction import Prediction


@dataclass(frozen=True)
class ScriptedScorer:
    """Logs the first text of each shard, and kills its own process on first meeting `fatal`."""

    log: str = ""
    fatal: str = ""
    fingerprint, heads, has_labels, is_slow = "scripted", set(), False, False

    def judge(self, samples):
        has_died = Path(f"{self.log}.died")
        if any(sample.text == self.fatal for sample in samples) and not has_died.exists():
            has_died.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        with Path(self.log).open("a") as log:
            log.write(f"{samples[0].text}\n")
        chances = [zlib.crc32(sample.text.encode()) % 1000 / 1000 for sample in samples]
        return [Prediction(chance >= 0.5, chance, ("text",)) for chance in chances]


def run(table, output, log, fatal="", runner=None):
    scorer = ScriptedScorer(log=str(log), fatal=fatal)
    sources = open_sources([str(table)], {}, Path(output))
    return score_tables(sources, Path(output), scorer, runner or InProcess())


if __name__ == "__main__":
    run(*sys.argv[1:])
