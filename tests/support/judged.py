"""What `score` hands to a detector's network."""

from contextlib import closing, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from deadpan.apps.score.bulk import score_tables
from deadpan.apps.score.inputs import open_sources
from deadpan.apps.score.runners import InProcess
from deadpan.apps.score.threads import Threads
from deadpan.io.tables import read_table
from tests.support.scripted_detector import scripted_detector


def scored(*files, thread=False, **columns):
    """The samples that reached the network, the rows that were written, and their counts."""
    detector, samples = scripted_detector(), []
    items = detector.backend.inputs.items
    detector.backend.inputs.items = lambda given, *more: (
        samples.extend(given) or items(given, *more)
    )
    sources = open_sources(list(map(str, files)), columns, None)
    with TemporaryDirectory() as scratch:
        output = Path(scratch, "scored.jsonl")
        with closing(Threads(sources, columns)) if thread else nullcontext() as threads:
            counts = score_tables(sources, output, detector, InProcess(), threads=threads)
        return samples, [row.cells for row in read_table(output, records="")], counts


def judged(*files, **options):
    """Each row's text and context. No row may be in error, or have another modality."""
    samples, rows, counts = scored(*files, **options)
    assert not counts.errors, counts.first_error
    assert len(rows) == len(samples)
    assert {name for sample in samples for name in sample.modalities} <= {"text", "context"}
    return [(s.text.strip(), tuple(turn.text for turn in s.context)) for s in samples]
