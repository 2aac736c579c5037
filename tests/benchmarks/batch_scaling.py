"""How `annotator batch` scales with cores, and what its memory does as a study grows.

    python tests/benchmarks/batch_scaling.py RECORDING [--recordings 20] [--jobs 1 2]

The study is made of links to the one recording, each in a folder of its own, five to a dyad.
A run is held to as many cores as it has jobs, where the system allows.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def make_study(recording, count, folder):
    rows = ["file,dyad,session,speakers"]
    for index in range(count):
        link = folder / f"visit-{index}" / recording.name
        link.parent.mkdir(parents=True)
        link.symlink_to(recording.resolve())
        rows.append(f"{link.relative_to(folder)},{index // 5},{index % 5 + 1},client|therapist")
    (folder / "manifest.csv").write_text("\n".join(rows), encoding="utf-8")


def batch(folder, out, jobs):
    """The seconds taken, and the peak MB of the main process and of all processes together."""
    command = [sys.executable, "-m", "annotator", "batch", folder, "--out", out, f"--jobs={jobs}"]
    started_s, main_mb, all_mb = time.perf_counter(), 0, 0
    process = psutil.Popen(command, stderr=subprocess.DEVNULL)
    if hasattr(process, "cpu_affinity"):
        process.cpu_affinity(process.cpu_affinity()[:jobs])
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [each.memory_info().rss / 1e6 for each in (process, *process.children())]
            main_mb, all_mb = max(main_mb, sizes[0]), max(all_mb, sum(sizes))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    return time.perf_counter() - started_s, main_mb, all_mb


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording", type=Path)
    parser.add_argument("--recordings", type=int, nargs="+", default=[20])
    parser.add_argument("--jobs", type=int, nargs="+", default=[1, 2])
    args = parser.parse_args()
    print("recordings  jobs  seconds  speed-up  main MB  all MB  seconds again")
    for count in args.recordings:
        with tempfile.TemporaryDirectory() as scratch:
            folder, first_s = Path(scratch, "study"), None
            make_study(args.recording, count, folder)
            for jobs in args.jobs:
                out = Path(scratch, f"out-{jobs}")
                seconds, main_mb, all_mb = batch(folder, out, jobs)
                first_s = first_s or seconds
                print(
                    f"{count:10}{jobs:6}{seconds:9.1f}{first_s / seconds:10.2f}{main_mb:9.0f}"
                    f"{all_mb:8.0f}{batch(folder, out, jobs)[0]:15.1f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
