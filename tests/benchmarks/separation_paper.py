#!/usr/bin/env python3
"""Repeat the Max-Corr paper's comparison (its tables 2 and 3, at 550 ms and 5% activity).

    separation_paper.py WORK_DIR --speech DIR [--seeds 101-120] [--ilrma-iterations 20]

The three estimators and the ideal mask feed the paper's own beamformer and postfilter. Every method
is told that there are four speakers, and is timed in processor seconds on one thread. Needs the
`bench` extra.
"""

import argparse
import time
from functools import partial

import numpy as np
import pyroomacoustics
from separation import add_clip_options, bss_eval, clips, paired
from threadpoolctl import threadpool_limits

from annotator.diarization.diarizer import detect
from annotator.diarization.merge import adopt
from annotator.model.settings import DiarizationSettings, Method, Scheme
from annotator.separation import lcmv
from annotator.separation.separator import Separator
from annotator.spatial.ratios import HOP, SIZE
from annotator.spatial.stft import istft, stft
from annotator.workflow.diarize import automatic_session
from annotator.workflow.opening import new_session, open_checked

SPEAKERS = 4


def analysed(samples):
    return stft(np.pad(samples.astype(np.float32), ((0, 0), (SIZE, SIZE))), SIZE, HOP)


def synthesised(spectra):
    return istft(spectra.astype(np.complex64), HOP)[:, SIZE:]


def published(method, clip):
    """Run `separate --pipeline published`, short of writing the tracks."""
    recording, _ = open_checked([clip.path])
    settings = DiarizationSettings(speaker_count=SPEAKERS, pipeline="published", method=method)
    session = new_session(recording, settings=settings)
    found = detect(recording, session, workers=1)
    separator = Separator(
        recording,
        adopt(session, found).annotation,
        scheme=Scheme.PUBLISHED,
        probabilities=found.activity,
    )
    return separator.read(0, recording.duration_s, [0] * SPEAKERS)


def ideal(clip):
    mixture, images = clip.mixture(), clip.images(0)
    sources = analysed(np.vstack([images, mixture[0] - images.sum(axis=0)]))
    mask = np.abs(sources).argmax(axis=0)
    return synthesised(lcmv.beamform(analysed(mixture), mask, [0] * SPEAKERS))


def ilrma(iterations, clip):
    """Separate by ILRMA, which needs exactly as many microphones as speakers."""
    np.random.seed(0)
    spectra = analysed(clip.mixture()[:SPEAKERS]).transpose(1, 2, 0).astype(np.complex128)
    return synthesised(pyroomacoustics.bss.ilrma(spectra, n_iter=iterations).transpose(2, 0, 1))


def ours(clip, *, diarize):
    recording, _ = open_checked([clip.path])
    settings = DiarizationSettings(speaker_count=SPEAKERS)
    annotation = automatic_session(recording, settings).annotation if diarize else clip.annotation()
    return Separator(recording, annotation).read(0, recording.duration_s)


def measure(methods, clip):
    """Return each method's SIR and SDR for the infrequent speaker and the others, and its time."""
    tracks, taken_s = [], []
    for method in methods:
        start_s = time.process_time()
        tracks.append(method(clip))
        taken_s.append(time.process_time() - start_s)
    scores_db = bss_eval(clip.images(0), [track for each in tracks for track in each])
    ends = np.cumsum([len(each) for each in tracks])
    return [
        [*each[:, 0], *each[:, 1:].mean(axis=1), seconds]
        for each, seconds in zip(
            map(paired, np.split(scores_db, ends[:-1], 2)), taken_s, strict=True
        )
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_clip_options(parser)
    parser.add_argument("--ilrma-iterations", type=int, default=20, help="20 is its default")
    parser.add_argument("--only", nargs="+", metavar="METHOD")
    args = parser.parse_args()

    methods = {
        "ideal": ideal,
        **{method.value: partial(published, method) for method in Method},
        "ilrma": partial(ilrma, args.ilrma_iterations),
        "annotator": partial(ours, diarize=True),
        "annotator-true-annotation": partial(ours, diarize=False),
    }
    names = args.only or list(methods)
    rows = [
        measure([methods[name] for name in names], clip) for clip in clips("paper-infrequent", args)
    ]
    print(f"{'SIR / SDR in dB':28}{'infrequent':>14}{'others':>14}{'seconds':>9}")
    for name, means in zip(names, np.mean(rows, axis=0), strict=True):
        print(f"{name:28}" + "{:7.1f} /{:5.1f}{:7.1f} /{:5.1f}{:9.2f}".format(*means))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
