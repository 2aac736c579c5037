"""Octave errors in acted emotion and in calm reading, against an independent pitch tracker.

    python tests/benchmarks/emotional_pitch.py VOICES_DIR...

Each folder has a subfolder of FLAC files for each speaker. It needs `pip install swift-f0`, a
tracker that shares nothing with Praat. "usual" holds each speaker below their usual ceiling.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import scenes
import soundfile
from swift_f0 import SwiftF0

import annotator

SECONDS, CONFIDENT, OFF = 120, 0.6, 1.4


def errors(voice, path):
    """Return the count of frames that both find voiced, too high and too low, for both ranges."""
    spurts = scenes.spurts(voice, np.random.default_rng(0))
    edges_s = np.cumsum([0, *map(len, spurts)]) / scenes.RATE
    edges_s = edges_s[edges_s < SECONDS]
    samples = np.concatenate(spurts[: len(edges_s) - 1])
    soundfile.write(path, samples, scenes.RATE, "FLOAT")
    segments = tuple(map(annotator.Segment, edges_s[:-1], edges_s[1:], strict=True))
    annotation = annotator.Annotation(edges_s[-1], (annotator.Tier("A", segments=segments),))
    theirs, usual, counts = SwiftF0().detect(samples, scenes.RATE), None, []
    for _ in "whole", "usual":
        settings = annotator.MeasureSettings(frames=True, pitch_range_hz=usual)
        tables = annotator.features(path, annotation, settings=settings, jobs=1)
        usual = tuple(tables.speakers.loc[0, ["pitch_floor_hz", "pitch_usual_ceiling_hz"]])
        known_hz = np.where(theirs.confidence > CONFIDENT, theirs.pitch_hz, np.nan)
        ratio = tables.frames["f0_hz"] / np.interp(
            tables.frames["time_s"], theirs.timestamps, known_hz
        )
        counts.append([ratio.notna().sum(), (ratio > OFF).sum(), (ratio < 1 / OFF).sum()])
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--speakers", type=int, default=4)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for folder in args.folders:
            voices = sorted(path for path in folder.iterdir() if path.is_dir())[: args.speakers]
            counts = np.sum([errors(voice, Path(scratch, "voice.wav")) for voice in voices], axis=0)
            for name, (frames, high, low) in zip(("whole", "usual"), counts, strict=True):
                print(f"{folder.name}, {name}: {high / frames:.2%} high, {low / frames:.2%} low")


if __name__ == "__main__":
    main()
