"""Keeps the import paths of released modules working after they moved."""

import sys
import warnings
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "corpus.add": "corpus.ingest.add",
    "corpus.add_recording": "corpus.ingest.add_recording",
    "corpus.add_table": "corpus.ingest.add_table",
    "corpus.added": "corpus.ingest.added",
    "corpus.agreement": "corpus.labelling.agreement",
    "corpus.card": "corpus.export.card",
    "corpus.cuts": "corpus.ingest.cuts",
    "corpus.import_labels": "corpus.labelling.import_labels",
    "corpus.labels": "corpus.labelling.labels",
    "corpus.laughter": "corpus.ingest.laughter",
    "corpus.layout": "corpus.export.layout",
    "corpus.ordering": "corpus.labelling.ordering",
    "corpus.people": "corpus.labelling.people",
    "corpus.playable": "corpus.ingest.playable",
    "corpus.rounds": "corpus.labelling.rounds",
    "corpus.selection": "corpus.export.selection",
    "data.kinship": "data.grouping",
    "data.sources": "data.dataset",
    "detector.engine": "runtime.engine",
    "detector.explain": "explain",
    "detector.explain.page": "explain.page",
    "detector.explain.result": "explain.result",
    "detector.export": "export.onnx_copy",
    "detector.network": "runtime.network",
    "detector.onnx_engine": "runtime.onnx_engine",
    "detector.onnx_graphs": "export.graphs",
    "detector.onnx_int8": "export.int8",
    "detector.probes": "export.probes",
    "detector.torch_engine": "runtime.torch_engine",
    "detector.transcribe": "enrich.transcriber",
    "detector.whisper": "runtime.whisper",
    "encoders.acoustic": "encoders.audio.acoustic",
    "encoders.context": "encoders.dialogue.context",
    "encoders.glove": "encoders.text.glove",
    "encoders.image": "encoders.vision.image",
    "encoders.prosody": "encoders.audio.prosody",
    "encoders.sound": "encoders.audio.sound",
    "encoders.speaker": "encoders.dialogue.speaker",
    "encoders.speech": "encoders.audio.speech",
    "encoders.transformer": "encoders.text.transformer",
    "encoders.turns": "encoders.dialogue.turns",
    "encoders.video": "encoders.vision.video",
    "encoders.word_table": "encoders.text.word_table",
    "encoders.words": "encoders.text.words",
    "scoring.lines": "scan.lines",
    "scoring.scan": "scan.verdicts",
    "scoring.scan_output": "scan.output",
}


class _OldPaths(MetaPathFinder, Loader):
    def find_spec(self, name: str, *details: object) -> ModuleSpec | None:
        package, _, path = name.partition(".")
        return ModuleSpec(name, self) if package == "deadpan" and path in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        new = f"deadpan.{_MOVED[module.__name__.removeprefix('deadpan.')]}"
        warnings.warn(f"{module.__name__} is now {new}", DeprecationWarning, stacklevel=2)
        sys.modules[module.__name__] = import_module(new)


def keep_old_paths() -> None:
    # First, or a submodule of a moved package would be found, and run, a second time.
    sys.meta_path.insert(0, _OldPaths())
