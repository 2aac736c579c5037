"""The bundled sample: synthetic voices on two lapel microphones, and their true annotation."""

from pathlib import Path

from annotator.bundled import resource
from annotator.safe_write import write_bytes

RECORDING = "synthetic-demo.flac"
TRUTH = "synthetic-demo-truth.TextGrid"


def demo_recording() -> Path:
    """Return the user's own copy of the sample, in `Annotator demo` in their home folder.

    A session is saved beside its recording, and an installed program's folder is no place for one.
    """
    folder = Path.home() / "Annotator demo"
    for name in (RECORDING, TRUTH, "README.txt"):
        if not (folder / name).exists():
            write_bytes(folder / name, (resource("demo") / name).read_bytes())
    return folder / RECORDING
