"""How often a cut through a recording is recognised, and whether a false joint ever is.

python -m tests.benchmarks.audio_joints RECORDING... [--cuts 100] [--seed 0]

A false joint puts together two random places of one recording, so both have the same room,
microphones and voices. A faded one also has 20 ms of fade on each side, and a coded one has each
side in a file of its own, as MP3, AAC, AC-3 or Opus.
"""

import argparse
import tempfile
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from annotator.audio.recording import open_recording
from annotator.audio.source import Source
from annotator.audio.sync.continuity import LEAST_MARGIN, continuity
from tests.audio.sounds import encode

CODECS = {"mp3": "libmp3lame", "m4a": "aac", "aac": "aac", "ts": "ac3", "ogg": "libopus"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Held(Source):
    samples: np.ndarray

    def fill(self, out, first, channels):
        out[:] = self.samples[list(channels), first : first + out.shape[1]]


def margin(recording, end_s, start_s, fade_s=0.0):
    rate_hz = recording.rate_hz
    ramp = np.minimum(np.arange(1, rate_hz + 1) / max(fade_s * rate_hz, 1), 1)
    sides = (
        recording.read(end_s - 1, end_s) * ramp[::-1],
        recording.read(start_s, start_s + 1) * ramp,
    )
    return continuity(
        *(
            Held(name="", rate_hz=rate_hz, channel_count=len(x), frames=x.shape[1], samples=x)
            for x in sides
        )
    )


def coded_margin(recording, end_s, start_s, suffix):
    with tempfile.TemporaryDirectory() as folder:
        sides = []
        for name, at_s in ("a", end_s - 1), ("b", start_s):
            rate_hz = 16_000 if suffix == "mp3" else 48_000
            sound = recording.read(at_s, at_s + 1, rate_hz=rate_hz)[:2]
            path = encode(Path(folder, f"{name}.{suffix}"), sound, CODECS[suffix], rate=rate_hz)
            sides.append(open_recording([path]).tracks[0].source)
        return continuity(*sides)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--cuts", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print(f"The margin needed is {LEAST_MARGIN:g} nats.")
    for path in args.recordings:
        recording, rng = open_recording([path]), np.random.default_rng(args.seed)
        ends_s, starts_s = rng.uniform(1, recording.duration_s - 1, (2, args.cuts)).round(2)
        true = np.array([margin(recording, at_s, at_s) for at_s in ends_s])
        false = np.array(
            [
                (
                    margin(recording, end_s, start_s),
                    margin(recording, end_s, start_s, 0.02),
                    coded_margin(recording, end_s, start_s, suffix),
                )
                for end_s, start_s, suffix in zip(ends_s, starts_s, cycle(CODECS))
                if end_s != start_s
            ]
        )
        print(
            f"{path.name}: {np.mean(true > LEAST_MARGIN):.0%} of {len(true)} cuts recognised, "
            f"{np.sum(false > LEAST_MARGIN)} of {false.size} false joints taken "
            f"(largest margin {false.max():.1f})"
        )


if __name__ == "__main__":
    main()
