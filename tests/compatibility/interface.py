"""What a program can depend on: commands, flags, routes and the documented Python names."""

import inspect
from pkgutil import resolve_name

import typer

from deadpan import Detector
from deadpan.cli.main import build_app
from deadpan.corpus.store import Corpus
from deadpan.detector.auto import Detectors
from deadpan.web import annotation, prediction

# Those of the docs, and those that the released recipes and benchmarks import.
NAMES = """
deadpan:DeadpanError deadpan:DeadpanWarning deadpan:Detector deadpan:InputError deadpan:Prediction
deadpan:Sample deadpan:Turn deadpan:evaluate deadpan:train deadpan.config:Config
deadpan.config:Settings deadpan.config:EncoderConfig deadpan.config:TrainConfig
deadpan.estimator:SarcasmClassifier deadpan.evaluation.audit:audit
deadpan.evaluation.evaluate:Evaluation deadpan.evaluation.metrics:compute_metrics
deadpan.models.base:Model deadpan.models.base:Output deadpan.models.base:Loss
deadpan.models.base:Targets deadpan.encoders.network:Stream deadpan.data.dataset:Dataset
deadpan.data.dataset:load_dataset deadpan.data.normalise:normalise deadpan.detector.auto:Detectors
deadpan.detector.explain:Explanation deadpan.detector.explain:explain
deadpan.detector.export:export deadpan.detector.transcribe:Transcriber
deadpan.training.configure:build_config deadpan.training.crossval:cross_validate
deadpan.training.fit:fit deadpan.scoring.scan:scan deadpan.corpus.store:Corpus
deadpan.web.prediction:create_app
""".split()  # noqa: SIM905


def describe(detector_folder, corpus_folder):
    """One line for each thing that is offered."""
    lines = set(_commands(typer.main.get_command(build_app()), "deadpan"))
    detector = Detector.load(detector_folder)
    lines |= {f"detector.{name}" for name in ("card", "log", "manifest", "threshold", "calibration")
              if hasattr(detector, name)}  # fmt: skip
    lines |= set(_routes("serve", prediction.create_app(Detectors(str(detector_folder)))))
    with Corpus(corpus_folder) as corpus:
        lines |= set(_routes("annotate", annotation.create_app(corpus)))
    for name in NAMES:
        lines |= set(_members(name, resolve_name(name)))
    return sorted(lines)


def _commands(command, path):
    yield path
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    yield from (f"{path} argument {place}" for place in range(len(arguments)))
    options = [p for p in command.params if p not in arguments]
    yield from (f"{path} {flag}" for p in options for flag in (*p.opts, *p.secondary_opts))
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{path} {name}")


def _routes(site, app):
    listed = {path: list(map(str.upper, verbs)) for path, verbs in app.openapi()["paths"].items()}
    unlisted = {r.path: r.methods for r in app.routes if getattr(r, "methods", None)}
    yield from (f"{site} {v} {path}" for path, verbs in (unlisted | listed).items() for v in verbs)


def _members(name, value):
    yield name
    if hasattr(value, "model_rebuild"):  # its signature waits for its first use
        value.model_rebuild()
    yield from _parameters(name, value)
    owners = [kind for kind in getattr(value, "__mro__", ()) if "deadpan" in kind.__module__]
    for member in {member for kind in owners for member in vars(kind)}:
        if not member.startswith(("_", "model_")):
            yield f"{name}.{member}"
            yield from _parameters(f"{name}.{member}", getattr(value, member, None))


def _parameters(name, value):
    if not callable(value) or name.endswith(("Error", "Warning")):
        return
    for place, parameter in enumerate(inspect.signature(value).parameters.values()):
        yield f"{name}({parameter.name})"
        if parameter.kind == parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}({parameter.name} at {place})"
        if parameter.default is not parameter.empty:
            yield f"{name}({parameter.name} is optional)"
