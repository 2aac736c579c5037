"""Each job's time from the command line and from Python, side by side.

    python tests/benchmarks/every_front.py RECORDING...

A command's time includes starting Python. A function is called in this process, after the imports.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

from annotator import api


def command(*arguments):
    subprocess.run([sys.executable, "-m", "annotator", *arguments], check=True, capture_output=True)


def jobs(wav, out):
    """Each job's arguments as a command, and the same as a call."""
    grid, rttm, session = (out / f"{wav.stem}.{e}" for e in ("TextGrid", "rttm", "session.json"))
    study, results = wav.parent, out / "study"
    yield ["diarize", wav, "--out", out], lambda: api.diarize(wav, out)
    yield (
        ["features", wav, "--annotation", grid, "--out", out],
        lambda: api.features(wav, grid, out),
    )
    yield (
        ["separate", wav, "--annotation", grid, "--out", out],
        lambda: api.separate(wav, out, annotation=grid),
    )
    yield ["compare", grid, rttm], lambda: api.compare(grid, rttm)
    yield ["convert", session, out / "x.eaf"], lambda: api.convert(session, out / "x.eaf")
    for _ in ("from nothing", "with nothing new"):
        yield (
            ["batch", study, "--out", results],
            lambda: api.run_study(api.find_study(study, results)),
        )


def seconds(run, *arguments):
    started_s = time.perf_counter()
    run(*arguments)
    return time.perf_counter() - started_s


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recordings", type=Path, nargs="+")
    warnings.simplefilter("ignore", api.AnnotatorWarning)
    for recording in parser.parse_args().recordings:
        with tempfile.TemporaryDirectory() as scratch:
            wav, out = Path(scratch, "study", recording.name), Path(scratch, "out")
            wav.parent.mkdir()
            wav.symlink_to(recording.resolve())
            commands = [(words[0], seconds(command, *words)) for words, _ in jobs(wav, out)]
            shutil.rmtree(out)
            calls = [seconds(call) for _, call in jobs(wav, out)]
        print(f"{recording.name:28} command s  Python s")
        for (name, command_s), call_s in zip(commands, calls, strict=True):
            print(f"  {name:26}{command_s:10.2f}{call_s:10.2f}", flush=True)
    for words in ([], ["diarize"], ["features"], ["separate"], ["compare"], ["convert"], ["batch"]):
        best_s = min(seconds(command, *words, "--help") for _ in range(3))
        print(f"{' '.join(['annotator', *words, '--help']):28}{best_s:10.2f}")


if __name__ == "__main__":
    main()
