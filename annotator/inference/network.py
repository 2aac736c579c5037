"""Running a trained network through ONNX Runtime, on inputs that are known by name.

A network's measures are named where they are computed. Training stores those names and the
network's version in the model file, and a file made for other inputs is refused: it would run, and
give wrong answers.
"""

import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from annotator.errors import AnnotatorError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

SIGNATURE_KEY = "annotator.signature"
"""The entry of a model's metadata that holds `Network.signature`."""

type NamedArrays = dict[str, np.ndarray]
"""The measures that make up one input of a network, in order. They broadcast to one shape."""


@dataclass(frozen=True)
class Network:
    """A model file, which is loaded when it first runs. Any number of threads may run it."""

    path: Path
    version: int
    """It goes up whenever an input keeps its name but changes its meaning."""

    def signature(self, inputs: dict[str, NamedArrays]) -> str:
        """Return the version and the names of each input's measures, as JSON."""
        names = {name: list(measures) for name, measures in inputs.items()}
        return json.dumps({"version": self.version, "inputs": names})

    def run(self, inputs: dict[str, NamedArrays]) -> list[NDArray[np.float32]]:
        """Return the network's outputs. It runs on the calling thread alone."""
        session = _load(self.path, self.signature(inputs))
        return session.run(None, {name: stacked(measures) for name, measures in inputs.items()})


def stacked(measures: NamedArrays) -> NDArray[np.float32]:
    """Join measures into one array, along a new last axis."""
    return np.stack(np.broadcast_arrays(*measures.values()), axis=-1, dtype=np.float32)


@cache
def _load(path: Path, signature: str) -> InferenceSession:
    """Open a model, and check that it was trained on the inputs in `signature`."""
    session = open_model(path)
    if session.get_modelmeta().custom_metadata_map.get(SIGNATURE_KEY) != signature:
        raise AnnotatorError(
            f"The model {path} was made for another version of annotator. Install annotator again."
        )
    return session


def open_model(path: Path) -> InferenceSession:
    """Open an ONNX file with no telemetry and no threads of its own.

    Nothing else may import onnxruntime. Unless the variable below is set first, it stores an
    identifier on the disk and reports to Microsoft, which its own switch comes too late to stop.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for builds that use Windows' event tracing instead
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3  # errors only
    try:
        return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except MemoryError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise AnnotatorError(
            f"The model {path} is missing or damaged. Install annotator again. ({error})"
        ) from error
