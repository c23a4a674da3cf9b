"""Builds a run's Config from the defaults, a preset, a file and single settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from deadpan.config import Config
from deadpan.config.presets import DEFAULTS, PRESETS, SMALL_TEXT
from deadpan.config.settings import merge, read_config_file, split_names
from deadpan.config.streams import modality_of
from deadpan.errors import InputError, warn
from deadpan.files import PathLike
from deadpan.models.registry import canonical_name, find_architecture
from deadpan.sample import Sample
from deadpan.store.folder import locate, original_of, read_manifest
from deadpan.store.manifest import Manifest

ConfigSource = PathLike | Mapping[str, Any] | Config

# The speaker is never taken unasked: it predicts the label without any understanding.
_TAKEN_IF_PRESENT = ("text", "image", "tags", "audio", "video", "context")


def build_config(
    architecture: str | None = None,
    preset: str | None = None,
    config: ConfigSource | None = None,
    modalities: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Config:
    """Later layers win: defaults, preset, architecture, the detector that it starts from,
    `config`, the arguments, `settings`."""
    if isinstance(config, Config):
        config = config.model_dump()
    asked = merge({}, config if isinstance(config, Mapping) else {})
    if config is not None and not isinstance(config, Mapping):
        asked = merge({}, read_config_file(config))
    given = {"architecture": architecture, "preset": preset, "modalities": modalities}
    asked = merge(asked | {k: v for k, v in given.items() if v is not None}, settings or {})
    if isinstance(asked.get("modalities"), str):
        asked["modalities"] = split_names(asked["modalities"])

    preset = str(asked.pop("preset", "default"))
    if preset not in PRESETS:
        raise InputError(f"no preset {preset!r}; choose from {', '.join(PRESETS)}")
    origin = _inherited(str(asked["start_from"]), preset) if asked.get("start_from") else {}
    name = canonical_name(str((origin | asked).get("architecture", "dmmd")))
    asked["architecture"] = name
    model = find_architecture(name)
    general = dict(PRESETS[preset])
    particular = general.pop("models", {}).get(name, {})
    values = DEFAULTS
    for layer in (general, model.defaults, particular, origin, asked):
        values = merge(values, layer)
    built = Config.parse(values)
    # Stored in full, so that a later change of a default cannot alter a saved detector.
    return built.changed({"model": model.Options.parse(built.model, "model.").model_dump()})


def trainable(name: str) -> tuple[Path, Manifest]:
    """The folder and the manifest of the torch detector that `name` is, or holds."""
    folder = original_of(locate(name))
    if (manifest := read_manifest(folder)).backend != "torch":
        raise InputError(f"{name} is an export; start from the detector that it came from")
    if manifest.config is None:
        raise InputError(f"{name} is made of other detectors; start from one of those")
    return folder, manifest


def _inherited(name: str, preset: str) -> dict[str, Any]:
    """What a network must share with the one that it starts from. A preset may tune it its way."""
    config = trainable(name)[1].config
    assert config is not None
    values = config.model_dump(exclude={"train", "seed", "start_from", "language"})
    for stream, encoder in values["encoders"].items():
        encoder["start_from"] = None
        if "tune" in PRESETS[preset].get("encoders", {}).get(stream, {}):
            del encoder["tune"]
    return values


def supplies(sample: Sample, stream: str) -> bool:
    modality = modality_of(stream)
    if modality == "audio" and not sample.has("audio") and sample.has("video"):
        from deadpan.io.media.audio import sound_of

        try:
            return sound_of(sample) is not None
        except InputError:
            return True  # the check of the files reports it, with its row
    return sample.has(modality)


def choose_modalities(config: Config, samples: Sequence[Sample]) -> Config:
    """`config` with its modalities settled: those named, or those that most samples have."""

    def count(stream: str) -> int:
        return sum(supplies(sample, stream) for sample in samples)

    if config.modalities is not None:
        for stream in config.modalities:
            if not count(stream) and not config.start_from:
                raise InputError(
                    f"no training sample has {modality_of(stream)}, which {config.architecture} "
                    "was asked to use; supply it, or choose others with `modalities`"
                )
        return _with_streams(config, config.modalities)
    counts = {stream: count(stream) for stream in _TAKEN_IF_PRESENT}
    chosen = [stream for stream, found in counts.items() if 2 * found >= max(counts.values()) > 0]
    if not chosen:
        raise InputError("the training data has no text and no media; name them with `columns`")
    for stream, found in counts.items():
        if found and stream not in chosen:
            warn(
                f"{stream} is not used, as only {found:,} of {len(samples):,} training samples "
                "have it; name it in `modalities` to use it"
            )
    return _with_streams(config, chosen)


def _with_streams(config: Config, modalities: Sequence[str]) -> Config:
    streams = find_architecture(config.architecture).streams_for(modalities)
    config = config.changed({"modalities": streams})
    # Each of these numbers the words of the text, so all must cut it alike.
    for stream in {"parse", "lexicon"}.intersection(streams):
        if (text := config.encoders["text"]).pooling != "word_means":
            raise InputError(
                f"{stream} needs a vector for each word; set encoders.text.pooling=word_means"
            )
        config = config.changed({f"encoders.{stream}.normaliser": text.normaliser})
    if "lexicon" in streams:
        # Its words are compared with the names of things, which regions read with the default.
        things = config.encoders["tag_lexicon"].name if "tag_lexicon" in streams else SMALL_TEXT
        if config.encoders["lexicon"].name != things:
            raise InputError(
                f"the picture is named in the lexicon {things}; set encoders.lexicon.name to it"
            )
    return config
