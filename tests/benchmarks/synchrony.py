"""Synchrony is found where it is put into a scene, and is at chance between independent voices.

    python tests/benchmarks/synchrony.py planted LIBRISPEECH_DIR [--minutes 15] [--seeds 2]
    python tests/benchmarks/synchrony.py independent SCENES_DIR

`planted` renders scenes in which each turn's pitch and level follow those of the turn before.
`independent` takes what `scenes.py` wrote, where they do not. Both have the room's crosstalk.
"""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import scenes
import soundfile
import soxr

from annotator.formats.annotations import read_annotation
from annotator.measures.entrainment import MEASURES, STATISTICS
from annotator.measures.pipeline import measure
from annotator.measures.tables import numbers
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
                "{} r {:.2f} (shuffled {:+.2f}, p {:.3f})".format(
                    each, *(dyads[f"{each}_synchrony{end}"][0] for end in ("", "_shuffled", "_p"))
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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=["planted", "independent"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--seeds", type=int, default=2)
    args = parser.parse_args()
    with Analyser() as analyser:
        (planted if args.kind == "planted" else independent)(args, analyser)


if __name__ == "__main__":
    main()
