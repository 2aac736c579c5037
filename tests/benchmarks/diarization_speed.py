"""Time `annotator diarize` as a whole process, beside one pass and, if given, beside Senko.

    diarization_speed.py RECORDING... [--senko PYTHON]

A pass only reads the file, resamples it to 16 kHz and takes one STFT. PYTHON is the interpreter of
a separate environment that has Senko, which is given a 16 kHz downmix made beforehand.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import soundfile as sf
import soxr

from annotator.spatial.stft import stft

SENKO = "import senko, sys; senko.Diarizer(device='cpu', warmup=False).diarize(sys.argv[1])"


def at_16_khz(path):
    info = sf.info(path)
    resampler = soxr.ResampleStream(info.samplerate, 16_000, info.channels)
    for block in sf.blocks(path, 20 * info.samplerate, dtype="float32", always_2d=True):
        yield resampler.resample_chunk(block)


def one_pass_s(path):
    start = time.perf_counter()
    for block in at_16_khz(path):
        if len(block) >= 512:
            stft(block.T, 512, 256)
    return time.perf_counter() - start


def timed(command):
    """Run a command, and return its seconds and its peak of resident memory in MB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        sys.exit(f"{command} failed.")
    return time.perf_counter() - start, peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--senko", metavar="PYTHON")
    args = parser.parse_args()
    for path in args.recordings:
        pass_s = min(one_pass_s(path) for _ in range(2))
        with tempfile.TemporaryDirectory() as out:
            command = [sys.executable, "-m", "annotator", "diarize", path, "--out", out]
            seconds, megabytes = sorted(timed(command) for _ in range(3))[1]
            print(
                f"{path.name}: {seconds:.1f} s, {megabytes:.0f} MB, "
                f"{seconds / pass_s:.1f} passes of {pass_s:.2f} s"
            )
            if args.senko:
                with sf.SoundFile(mono := Path(out, "mono.wav"), "w", 16_000, 1) as file:
                    for block in at_16_khz(path):
                        file.write(block.mean(axis=1))
                senko_s, megabytes = timed([args.senko, "-c", SENKO, mono])
                print(
                    f"  Senko: {senko_s:.1f} s, {megabytes:.0f} MB, {senko_s / seconds:.0f} times"
                )


if __name__ == "__main__":
    main()
