"""Split a scene between two simulated recorders, and measure how well they are aligned again.

    python tests/benchmarks/audio_alignment.py SCENE.wav

SCENE.wav is a lapel scene from scenes.py, of ten minutes or more.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

from annotator.audio.recording import open_recording

RATE_HZ, SECOND_RATE_HZ = 16_000, 44_100


def clocks(end_s: float) -> dict[str, list[tuple[float, float, float]]]:
    """Return each case's spans that the second recorder captures, with its drift in ppm."""
    half_s, steps_s = end_s // 2, np.linspace(0, end_s, 31).round()
    return {
        "5 minutes late, 150 ppm": [(300, end_s, 150)],
        "drift that changes halfway": [(10, half_s, -150), (half_s, end_s, -100)],
        "drift that wanders by 10 ppm": [
            (*steps_s[n : n + 2], 60 + 10 * np.sin(n / 4)) for n in range(30)
        ],
        "50 ms lost halfway": [(10, half_s, 100), (half_s + 0.05, end_s, 100)],
        "paused for 2 minutes": [(10, half_s, 100), (half_s + 120, end_s, 100)],
    }


def main() -> None:
    scene = open_recording([Path(sys.argv[1])])
    ours, theirs = scene.read(0, scene.duration_s, rate_hz=RATE_HZ)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / "a.wav", Path(folder) / "b.wav"]
        soundfile.write(paths[0], ours, RATE_HZ)
        for name, spans in clocks(scene.duration_s).items():
            truth = []
            with soundfile.SoundFile(paths[1], "w", SECOND_RATE_HZ, 1) as file:
                for start_s, end_s, ppm in spans:
                    own_s, speed = file.frames / SECOND_RATE_HZ, 1 + ppm * 1e-6
                    truth += [
                        (t, own_s + (t - start_s) * speed) for t in np.arange(start_s + 0.5, end_s)
                    ]
                    heard = theirs[round(start_s * RATE_HZ) : round(end_s * RATE_HZ)]
                    file.write(soxr.resample(heard, RATE_HZ, SECOND_RATE_HZ * speed))
            start = time.process_time()
            pieces = open_recording(paths).tracks[1].pieces
            took_s = time.process_time() - start
            errors_ms = 1000 * np.array(
                [
                    min(
                        (abs(s.own_s(t) - own_s) for s in pieces if s.start_s <= t < s.end_s),
                        default=1,
                    )
                    for t, own_s in truth
                ]
            )
            print(
                f"{name:30} median {np.median(errors_ms):.2f} ms, worst {errors_ms.max():.2f} ms, "
                f"over 1 ms for {np.sum(errors_ms > 1)} s, found in {took_s:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
