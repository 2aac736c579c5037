"""Open and read damaged copies of audio files, each in a process with capped memory and time.

    python tests/benchmarks/audio_damage.py FILE... [--copies 100]

Give it files of a few seconds. Each copy must be read or refused with a plain message: any other
ending is printed, and makes the exit status 1. Needs Linux.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import warnings
from collections import Counter
from importlib import import_module
from pathlib import Path

import numpy as np

from annotator.errors import AnnotatorError
from annotator.workflow.opening import open_checked

MOST_BYTES = 1 << 30
MOST_S = 5
READ, REFUSED = 0, 10
ABSURD = (b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\0\x40\0\0")


def damaged(content: bytes, rng: np.random.Generator) -> bytes:
    """Overwrite a few bytes, mostly at the two ends, where the headers and indexes lie."""
    copy = bytearray(content)
    for _ in range(rng.integers(1, 6)):
        at = int(rng.integers(min(rng.choice([64, 1500, len(copy)]), len(copy) - 4)))
        at = at if rng.random() < 0.6 else len(copy) - 4 - at
        copy[at : at + 4] = (
            ABSURD[rng.integers(len(ABSURD))] if rng.random() < 0.6 else rng.bytes(4)
        )
    return bytes(copy[: rng.integers(len(copy))] if rng.random() < 0.15 else copy)


def read_capped(path: Path) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_S, MOST_S))
    warnings.simplefilter("error")
    try:
        recording, _ = open_checked([path])
        assert np.isfinite(recording.read(0, min(recording.duration_s, 60), rate_hz=16_000)).all()
    except AnnotatorError:
        sys.exit(REFUSED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--copies", type=int, default=100)
    args = parser.parse_args()
    for reader in ("compressed", "lossless"):  # once, instead of in every process
        import_module(f"annotator.audio.decode.{reader}")
    endings = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for file in args.files:
            path = Path(folder) / file.name
            for seed in range(args.copies):
                path.write_bytes(damaged(file.read_bytes(), np.random.default_rng(seed)))
                process = multiprocessing.get_context("fork").Process(
                    target=read_capped, args=[path]
                )
                process.start()
                process.join()
                ending = {READ: "read", REFUSED: "refused"}.get(process.exitcode, "failed")
                endings[ending] += 1
                if ending == "failed":
                    print(f"{file.name}, copy {seed}: exit status {process.exitcode}", flush=True)
    print(", ".join(f"{endings[ending]} {ending}" for ending in ("read", "refused", "failed")))
    sys.exit(endings["failed"] > 0)


if __name__ == "__main__":
    main()
