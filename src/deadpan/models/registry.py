"""Architectures by name: built in, from an entry point, or as `module:Class`."""

from __future__ import annotations

import sys
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from deadpan.errors import InputError

if TYPE_CHECKING:
    from deadpan.models.base import Model

ENTRY_POINT_GROUP = "deadpan.architectures"

_BUILT_IN = {
    "dmmd": "dmmd.model:DMMD",
    "anchored": "anchored:Anchored",
    "majority": "trivial:Majority",
    "random": "trivial:Random",
    "svm": "svm:SVM",
    "tensor-fusion": "fusion:TensorFusion",
    "cca-fusion": "fusion:CCAFusion",
    "additive": "additive:Additive",
    "image": "baselines.image:Image",
    "vit": "baselines.vit:ViT",
    "textcnn": "baselines.textcnn:TextCNN",
    "bilstm": "baselines.bilstm:BiLSTM",
    "siarn": "baselines.siarn:SIARN",
    "smsd": "baselines.smsd:SMSD",
    "bert": "baselines.bert:BERT",
    "roberta": "baselines.roberta:RoBERTa",
    "hfm": "baselines.hfm:HFM",
    "res-bert": "baselines.res_bert:ResBERT",
    "att-bert": "baselines.att_bert:AttBERT",
    "dr-net": "graphs.dr_net:DRNet",
    "incrossmgs": "graphs.incrossmgs:InCrossMGs",
    "cmgcn": "graphs.cmgcn:CMGCN",
    "hke": "graphs.hke:HKE",
    "milnet": "graphs.milnet:MILNet",
    "multiview": "graphs.multiview:MultiView",
    "mult": "baselines.mult:MulT",
    "mult-kd": "baselines.mult_kd:MulTWithDistillation",
}


def architecture_names() -> list[str]:
    return [*_BUILT_IN, *installed_architectures()]


def installed_architectures() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


def canonical_name(name: str) -> str:
    """`Res_BERT` and `ResBERT` are both `res-bert`."""
    return next((known for known in _BUILT_IN if _letters(known) == _letters(name)), name)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def find_architecture(name: str, *, may_import: bool = True) -> type[Model]:
    """The class called `name`.

    A name read from a stored detector passes `may_import=False`: a file from outside must not
    choose a module to run.
    """
    from deadpan.models.base import Model

    installed = {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)}
    module, colon, _ = name.partition(":")
    if canonical_name(name) in _BUILT_IN:
        return resolve_name(f"deadpan.models.{_BUILT_IN[canonical_name(name)]}")
    if name not in installed and not colon:
        raise InputError(f"no architecture {name!r}; choose from {', '.join(architecture_names())}")
    if colon and not may_import and module not in sys.modules:
        raise InputError(
            f"this detector needs the architecture {name}; import {module} first, name it with "
            f"`architecture`, or install it with an entry point in {ENTRY_POINT_GROUP}"
        )
    try:
        found = resolve_name(installed.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"the architecture {name} cannot be imported: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise InputError(f"{name} is not a subclass of deadpan.models.base.Model")
    return found
