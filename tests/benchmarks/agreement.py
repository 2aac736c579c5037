#!/usr/bin/env python3
"""Time comparing two annotations beside pyannote.metrics, and reading and writing each format.

    python tests/benchmarks/agreement.py

The annotations are random: two speakers, a segment a second, and a copy with shifted boundaries
and some swapped speakers.
"""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from pyannote import core
from pyannote.metrics.diarization import DiarizationErrorRate

from annotator.agreement.comparison import compare
from annotator.agreement.report import figures
from annotator.formats.annotations import FORMATS, read_annotation, write_annotation
from annotator.model import spans
from annotator.model.annotation import Annotation, Segment, Tier

USUAL = 3000


def random_pair(count):
    random = np.random.default_rng(0)
    times_s = np.arange(count)[:, None] + random.uniform([0.1, 0.5], [0.3, 0.95], (count, 2))
    who = random.integers(0, 2, count)
    moved_s = times_s + random.uniform(-0.04, 0.04, times_s.shape)
    confused = np.where(random.random(count) < 0.05, 1 - who, who)
    return annotation(times_s, who), annotation(moved_s, confused)


def annotation(times_s, who):
    lanes = [spans.union(times_s[who == speaker].round(3)).tolist() for speaker in (0, 1)]
    tiers = (
        Tier(f"Speaker {number}", segments=tuple(Segment(*span) for span in lane))
        for number, lane in enumerate(lanes, 1)
    )
    return Annotation(float(len(who)), tuple(tiers))


def for_pyannote(ours):
    theirs = core.Annotation()
    for tier in ours.speakers:
        for start_s, end_s in tier.spans.tolist():
            theirs[core.Segment(start_s, end_s), tier.name] = tier.name
    return theirs


def all_figures(pair):
    """Compute every figure from fresh tiers, so that no array is left from an earlier run."""
    return figures(compare(*(replace(a, tiers=tuple(map(replace, a.tiers))) for a in pair)))


def timed(repeats, run, *arguments):
    """Return the median time in milliseconds, and the result."""
    times_ms = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = run(*arguments)
        times_ms.append(1000 * (time.perf_counter() - began))
    return np.median(times_ms), result


def main():
    for count in (USUAL, 10 * USUAL):
        pair = random_pair(count)
        ours_ms, found = timed(9, all_figures, pair)
        print(f"{count} segments\n  every figure      {ours_ms:8.1f} ms  der {found['der']:.9f}")
        if count == USUAL:
            whole = core.Timeline([core.Segment(0, count)])
            metric = partial(DiarizationErrorRate(), uem=whole)
            theirs_ms, der = timed(3, metric, *map(for_pyannote, pair))
            print(f"  pyannote.metrics  {theirs_ms:8.1f} ms  der {der:.9f}")
        with tempfile.TemporaryDirectory() as folder:
            for each in (each for each in FORMATS if each.text):
                path = Path(folder, f"visit{each.suffixes[0]}")
                write_ms, _ = timed(3, write_annotation, pair[0], path)
                read_ms, _ = timed(3, read_annotation, path)
                print(f"  {each.name:16} write {write_ms:5.0f} ms  read {read_ms:5.0f} ms")


if __name__ == "__main__":
    main()
