#!/usr/bin/env python3
"""Score `annotator separate` on simulated scenes, by BSS-Eval against each speaker's image.

    separation.py SCENE WORK_DIR --speech DIR [--seeds 101-120] [--true-annotation] [--scheme NAME]
                  [--pipeline NAME] [--method NAME]

Scenes are rendered into WORK_DIR once. A table or array scene is scored at the first microphone and
a lapel scene at each speaker's own. Needs the `bench` extra.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import fast_bss_eval
import numpy as np
import soundfile
from scenes import RATE, SCENES
from scipy.optimize import linear_sum_assignment

from annotator.formats.annotations import read_annotation
from annotator.model import spans
from annotator.model.settings import DiarizationSettings, Method, Pipeline, Scheme
from annotator.workflow.diarize import automatic_session
from annotator.workflow.opening import open_checked
from annotator.workflow.separate import separate_to_folder

FRAME_S = 512 / RATE


class Clip(NamedTuple):
    path: Path
    names: tuple[str, ...]

    def mixture(self):
        return soundfile.read(self.path, dtype="float32")[0].T

    def images(self, microphone):
        paths = [self.path.with_suffix(f".{name}.wav") for name in self.names]
        return np.array([soundfile.read(path)[0][:, microphone] for path in paths])

    def annotation(self):
        return read_annotation(self.path.with_suffix(".rttm"))

    def speaking(self, times_s):
        tiers = {tier.name: tier for tier in self.annotation().speakers}
        return np.array([spans.contains(tiers[name].spans, times_s) for name in self.names])


def add_clip_options(parser):
    parser.add_argument("work", type=Path)
    parser.add_argument("--speech", type=Path, required=True, help="a folder of FLACs per reader")
    parser.add_argument("--seeds", default="101-120", metavar="FIRST-LAST")
    parser.add_argument("--minutes", default="3", help="of a scene whose length is not fixed")


def clips(scene, args):
    first, last = map(int, args.seeds.split("-"))
    for seed in range(first, last + 1):
        path = args.work / f"{scene}-{seed}.wav"
        if not path.with_suffix(".rttm").exists():
            command = [sys.executable, Path(__file__).with_name("scenes.py"), scene, args.work]
            options = ["--seed", str(seed), "--minutes", args.minutes, "--speech", args.speech]
            subprocess.run([*command, *options, "--images"], check=True)
        yield Clip(path, SCENES[scene].names)


def bss_eval(images, estimates):
    """Return SIR and SDR in dB of each estimate as each image, shaped (2, images, estimates)."""
    estimates = np.array([each[: images.shape[1]] for each in estimates], np.float64)
    target, speech = fast_bss_eval.numpy.metrics.square_cosine_metrics(images, estimates)
    return 10 * np.log10(target / np.maximum([speech - target, 1 - target], 1e-12) + 1e-12)


def paired(scores_db):
    """Pair the images with the estimates that give the highest SIR, giving (2, images)."""
    return scores_db[:, *linear_sum_assignment(scores_db[0], maximize=True)]


def separate(clip, args):
    """Return the tracks that the command writes, and the annotation that guided them."""
    given = clip.annotation() if args.true_annotation else None
    settings = DiarizationSettings(pipeline=args.pipeline, method=args.method)
    result = separate_to_folder(
        [clip.path], args.work / "tracks", annotation=given, settings=settings, scheme=args.scheme
    )
    tracks = np.array([soundfile.read(path)[0] for path in result.paths])
    for path in result.paths:
        path.unlink()
    return tracks, given or automatic_session(open_checked([clip.path])[0], settings).annotation


def frames_right(clip, annotation):
    """Return the fraction of speaker-frames that are right, under the best pairing of speakers."""
    times_s = np.arange(0, soundfile.info(clip.path).duration, FRAME_S)
    true = clip.speaking(times_s)
    found = [spans.contains(tier.spans, times_s) for tier in annotation.speakers]
    count = max(len(true), len(found))
    true, found = (np.pad(rows, ((0, count - len(rows)), (0, 0))) for rows in (true, found))
    wrong = (true[:, None] != found).sum(axis=2)
    return 1 - wrong[linear_sum_assignment(wrong)].sum() / (len(clip.names) * len(times_s))


def at_first_microphone(clip, tracks):
    """Score the tracks at the first microphone. A speaker who was not found gets the mixture."""
    missing = [clip.mixture()[0]] * max(len(clip.names) - len(tracks), 0)
    sir_db, sdr_db = paired(bss_eval(clip.images(0), [*tracks, *missing]))
    groups = {"all": slice(None)}
    if SCENES[clip.path.stem.rpartition("-")[0]].script == "infrequent":
        groups = {"infrequent": slice(1), "others": slice(1, None)}
    return {
        f"{group}: {measure}": values[rows].mean()
        for group, rows in groups.items()
        for measure, values in (("SIR", sir_db), ("SDR", sdr_db))
    }


def at_own_microphones(clip, tracks):
    """Score each track at its own lapel: by BSS-Eval, while the partner speaks, and in overlaps."""
    mixture = clip.mixture()
    speaking = clip.speaking(np.arange(mixture.shape[1]) / RATE)
    overlap = speaking.all(axis=0)
    figures = {}
    for own, name in enumerate(clip.names):
        images, raw, track = clip.images(own), mixture[own], tracks[own]
        before, after = bss_eval(images, [raw, track])[:, own].T
        partner = speaking[1 - own] & ~speaking[own]
        errors = [(each - images[own])[overlap] for each in (raw, track)]
        figures |= {
            f"{name}: SIR gained": after[0] - before[0],
            f"{name}: SDR raw": before[1],
            f"{name}: SDR gained": after[1] - before[1],
            f"{name}: level lost while only the partner speaks": _db(raw[partner], track[partner]),
            f"{name}: error lost in overlaps": _db(*errors),
        }
    return figures


def _db(louder, fainter):
    return 10 * np.log10(np.sum(louder**2) / np.sum(fainter**2))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scene", choices=SCENES)
    add_clip_options(parser)
    parser.add_argument("--true-annotation", action="store_true")
    parser.add_argument("--pipeline", type=Pipeline, default=Pipeline.ADAPTIVE)
    parser.add_argument("--method", type=Method, default=Method.MAX_CORR)
    parser.add_argument("--scheme", type=Scheme, choices=Scheme, default=Scheme.AUTO)
    args = parser.parse_args()

    score = at_own_microphones if SCENES[args.scene].mics == "lapel" else at_first_microphone
    rows = []
    for clip in clips(args.scene, args):
        tracks, annotation = separate(clip, args)
        rows.append(
            score(clip, tracks)
            | {
                "count right, %": 100 * (len(tracks) == len(clip.names)),
                "speaker-frames right, %": 100 * frames_right(clip, annotation),
            }
        )
        print(clip.path.stem, *(f"{value:6.1f}" for value in rows[-1].values()), flush=True)
    print(f"{'':56}  mean  worst")
    for name in rows[0]:
        values = [row[name] for row in rows]
        print(f"{name:56}{np.mean(values):6.1f} {min(values):6.1f}")


if __name__ == "__main__":
    main()
