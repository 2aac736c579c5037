"""Synchrony is found where it is put into a scene, and is at chance between independent voices.

    python tests/benchmarks/synchrony.py planted LIBRISPEECH_DIR [--minutes 15] [--seeds 2]
    python tests/benchmarks/synchrony.py independent SCENES_DIR
    python tests/benchmarks/synchrony.py drifting TIMINGS_DIR

`planted` renders scenes in which each turn's pitch and level follow those of the turn before.
`independent` takes what `scenes.py` wrote, where they do not. Both have the room's crosstalk.
`drifting` needs no sound: it gives independent, drifting values to the segments of real RTTM files.
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import scenes
import soundfile
import soxr

from annotator.formats.annotations import read_annotation
from annotator.measures.entrainment import IN_BINS, MEASURES, STATISTICS, pairs_of
from annotator.measures.pipeline import measure, measure_timing
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import means, numbers, prefixes, rows_of
from annotator.measures.voice.analyser import Analyser
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.exclusion import redact
from annotator.workflow.opening import open_checked

COUPLING = 0.8
SPREAD_ST, SPREAD_DB = 3.0, 5.0
PLANTED = ("f0", "intensity", "arousal")


def following(therapy):
    """Return the same script, with an excitement that passes from each turn to the next."""

    def script(scene, voices, seconds, rng):
        events, holder, excitement = [], None, 0.0
        for who, start, audio in sorted(therapy(scene, voices, seconds, rng), key=lambda e: e[1]):
            if who != holder and len(audio) > 0.6 * scenes.RATE:
                holder = who
                excitement = COUPLING * excitement + (1 - COUPLING**2) ** 0.5 * rng.normal()
            faster = 2 ** (excitement * SPREAD_ST / 12)
            shifted = soxr.resample(audio, scenes.RATE * faster, scenes.RATE)[: len(audio)]
            events.append((who, start, scenes.faded(shifted) * 10 ** (excitement * SPREAD_DB / 20)))
        return events

    return script


def planted(args, analyser):
    for name in "lapel-soft", "table-pair":
        for seed in range(1, args.seeds + 1):
            scene, seconds = scenes.SCENES[name], args.minutes * 60
            with patch.object(scenes, "therapy", following(scenes.therapy)):
                mix, _, events = scenes.render(
                    scene, seconds, args.folder, np.random.default_rng(seed)
                )
            said = [(who, Segment(at, at + len(audio) / scenes.RATE)) for who, at, audio in events]
            tiers = tuple(
                Tier(speaker, segments=tuple(segment for who, segment in said if who == index))
                for index, speaker in enumerate(scene.names)
            )
            with tempfile.TemporaryDirectory() as folder:
                soundfile.write(path := Path(folder, "scene.wav"), mix.T, scenes.RATE)
                recording = open_checked([path])[0]
                dyads = measure(recording, redact(Annotation(seconds, tiers)), analyser=analyser)[
                    "dyads"
                ]
            found = (
                "{} r {:.2f} (p {:.3f})".format(
                    each, *(dyads[f"{each}_synchrony{end}"][0] for end in ("", "_p"))
                )
                for each in PLANTED
            )
            print(f"{name}-{seed}, {dyads['exchanges'][0]} exchanges:", *found, flush=True)


def independent(args, analyser):
    found = [
        measure(open_checked([wav])[0], redact(read_annotation(rttm)), analyser=analyser)["dyads"]
        for rttm in sorted(args.folder.glob("*.rttm"))
        if (wav := rttm.with_suffix(".wav")).exists()
    ]

    def pooled(*columns):
        values = numbers(cell for dyads in found for name in columns for cell in dyads[name])
        return values[~np.isnan(values)]

    for each in PLANTED:
        r = pooled(f"{each}_synchrony")
        error = r.std(ddof=1) / len(r) ** 0.5
        print(f"{each} synchrony: mean r {r.mean():+.3f} +- {error:.3f} over {len(r)} pairs")
    for statistic in STATISTICS:
        p = pooled(*(f"{each}_{statistic}_p" for each in MEASURES))
        print(f"{statistic}: p < 0.05 in {np.mean(p < 0.05):.1%} of {len(p)} tests")


def drifts(random, times):
    """Return one person's values at these shares of a session, for each kind of drift."""
    noise, walk = random.normal(size=len(times)), random.normal(size=len(times)).cumsum()
    return {
        "none": noise,
        "random walk": noise + 0.3 * walk,
        "pure walk": walk,
        "trend": noise + random.normal(0, 5) * times,
        "waves": noise + 2 * np.sin(2 * np.pi * (random.uniform(0.5, 4) * times + random.random())),
        "step": noise + 3 * (times > random.random()),
    }


def drifting(args, _):
    random, found = np.random.default_rng(0), defaultdict(list)
    for rttm in sorted(args.folder.glob("*.rttm")) * args.seeds:
        annotation = redact(read_annotation(rttm))
        silence = SimpleNamespace(duration_s=annotation.end_s, stem="", channels=())
        tables = replace(measure_timing(silence, annotation), provenance=vars(MeasureSettings()))
        segments, turns, bins = (tables[name] for name in ("segments", "turns", "bins"))
        start_s, names = numbers(segments["start_s"]), tables["speakers"]["speaker"]
        for kind in drifts(random, start_s):
            for column in {*MEASURES.values(), *IN_BINS.values()}:
                values = np.zeros(len(start_s))
                for name, prefix in zip(names, prefixes(names), strict=True):
                    own = rows_of(segments, name)
                    values[own] = drifts(random, start_s[own] / annotation.end_s)[kind]
                    at = np.searchsorted(start_s[own], bins["end_s"]) - 1
                    heard = values[own][at] + random.normal(size=len(at))
                    speaks = numbers(bins[f"{prefix}speech_fraction"]) > 0.1
                    bins[prefix + column] = np.where(speaks, heard, np.nan)
                turn = np.nan_to_num(numbers(segments["turn"])).astype(int) - 1
                segments[column], turns[column] = values, means(values, turn, len(turns["turn"]))
            for (statistic, follower), estimate in pairs_of(tables)[0].estimates().items():
                found[statistic + " one way" * bool(follower), kind] += [*estimate.p]
    for statistic in dict.fromkeys(name for name, _ in found):
        shares = (
            f"{kind} {np.sum(np.array(p) < 0.05) / np.isfinite(p).sum():.1%}"
            for (name, kind), p in found.items()
            if name == statistic
        )
        print(f"{statistic:26}", ", ".join(shares))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=["planted", "independent", "drifting"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--seeds", type=int, default=2)
    args = parser.parse_args()
    with Analyser() as analyser:
        {"planted": planted, "independent": independent, "drifting": drifting}[args.kind](
            args, analyser
        )


if __name__ == "__main__":
    main()
