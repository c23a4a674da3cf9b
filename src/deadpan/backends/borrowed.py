"""Weights that an ONNX graph leaves out, and takes from the pretrained model that they are from."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from deadpan.errors import DeadpanError
from deadpan.files import check_version
from deadpan.store import downloads
from deadpan.store.folder import BORROWED

FORMAT_VERSION = 1


class Borrowing:
    """A session that is given weights as inputs. As initialisers they would be held twice."""

    def __init__(self, session: Any, weights: dict[str, np.ndarray]) -> None:
        self._session, self._weights, self.get_outputs = session, weights, session.get_outputs

    def run(self, outputs: None, inputs: dict[str, np.ndarray]) -> Any:
        return self._session.run(outputs, inputs | self._weights)


def stored_weights(name: str, revision: str | None) -> dict[str, Path]:
    """The file of each of a pretrained model's weights."""
    files = sorted(downloads.fetch(name, revision).glob("model*.safetensors"))
    return {key: file for file in files for key in safe_open(file, "np").keys()}  # noqa: SIM118


def read_weight(file: Path, key: str, transposed: bool) -> np.ndarray:
    weight = safe_open(file, "np").get_tensor(key)
    return np.ascontiguousarray(weight.T if transposed else weight, np.float32)


def borrowed_by(graph: Path) -> dict[str, np.ndarray]:
    """By their names in the graph. Most graphs borrow none."""
    if not (listing := graph.with_suffix(BORROWED)).is_file():
        return {}
    loan = json.loads(listing.read_bytes())
    check_version(listing, loan["format_version"], FORMAT_VERSION)
    files, weights = stored_weights(loan["model"], loan["revision"]), {}
    for name, (key, transposed, checksum) in loan["weights"].items():
        if key in files:
            weights[name] = read_weight(files[key], key, transposed)
        if name not in weights or zlib.crc32(weights[name].data) != checksum:
            raise DeadpanError(
                f"{loan['model']} is not the model that {graph} was made from; restore its files, "
                "or delete them from the Hugging Face cache so that they download again"
            )
    return weights
