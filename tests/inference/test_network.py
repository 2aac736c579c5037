import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from annotator.audio.recording import open_recording
from annotator.diarization.adaptive.activity import ACTIVITY_NETWORK
from annotator.diarization.adaptive.merge_model import MERGE_NETWORK
from annotator.errors import AnnotatorError
from annotator.inference.network import Network, stacked
from tests.diarization.talks import DEMO, diarized

NETWORKS = [ACTIVITY_NETWORK, MERGE_NETWORK]
RUN_A_MODEL = """
import os, sys, numpy, psutil
from pathlib import Path
from annotator.inference.network import open_model

def threads():
    return psutil.Process().num_threads()

def stop_before_telemetry(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

sys.addaudithook(stop_before_telemetry)
before = threads()
session = open_model(Path(sys.argv[1]))
session.run(None, {"evidence": numpy.zeros((2, *session.get_inputs()[0].shape[1:]), "float32")})
print(threads() - before)
"""


@pytest.fixture(scope="module")
def inputs():
    """What the diarizer last gave each network while it worked on the demo."""
    given, run = {}, Network.run

    def noting(network, measures):
        given[network] = measures
        return run(network, measures)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Network, "run", noting)
        diarized(open_recording([DEMO]))
    return given


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("change", ["order", "name", "version"])
def test_a_model_made_for_other_inputs_is_refused(network, change, inputs):
    given = inputs[network]
    assert np.isfinite(network.run(given)[-1]).all()
    first, measures = next(iter(given.items()))
    if change == "order":
        given = given | {first: dict(reversed(measures.items()))}
    elif change == "name":
        given = given | {first: {name.upper(): values for name, values in measures.items()}}
    else:
        network = replace(network, version=network.version + 1)
    with pytest.raises(AnnotatorError, match="made for another version"):
        network.run(given)


@pytest.mark.parametrize("content", [None, b"", b"not a model"])
def test_a_missing_or_damaged_model_is_named(content, tmp_path):
    path = tmp_path / "broken.onnx"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(AnnotatorError, match=r"broken\.onnx is missing or damaged"):
        Network(path, 1).run({})


def test_measures_are_broadcast_and_stacked_in_order():
    array = stacked({"b": np.array([[1], [2]]), "a": np.array([3, 4]), "c": np.array(True)})
    assert array.dtype == np.float32
    assert array.tolist() == [[[1, 3, 1], [1, 4, 1]], [[2, 3, 1], [2, 4, 1]]]


def test_the_activity_network_treats_every_speaker_alike(inputs):
    rng = np.random.default_rng(0)
    given = inputs[ACTIVITY_NETWORK]["evidence"]
    evidence = {name: rng.normal(size=(3, stacked(given).shape[1])) for name in given}
    rotated = {name: values[[1, 2, 0]] for name, values in evidence.items()}
    (logits,), (again,) = (ACTIVITY_NETWORK.run({"evidence": e}) for e in (evidence, rotated))
    assert again == pytest.approx(logits[[1, 2, 0]], abs=1e-4)


@pytest.mark.parametrize("network", NETWORKS)
def test_a_model_holds_no_trace_of_the_computer_that_made_it(network):
    content = network.path.read_bytes()
    assert not [trace for trace in (b"stack_trace", b"site-packages", b'.py"') if trace in content]


def test_running_a_model_writes_no_file_and_starts_no_thread(tmp_path):
    """ONNX Runtime's telemetry would do both."""
    places = ("HOME", "USERPROFILE", "LOCALAPPDATA", "XDG_CACHE_HOME", "TMPDIR", "TEMP")
    environment = os.environ | dict.fromkeys(places, str(tmp_path))
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    command = [sys.executable, "-c", RUN_A_MODEL, ACTIVITY_NETWORK.path]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, check=True)
    assert done.stdout.split() == [b"0"]
    assert not done.stderr
    assert not list(tmp_path.iterdir())
