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
from scenes import RATE
from scipy.ndimage import uniform_filter1d
from separation import add_clip_options, bss_eval, clips, paired
from threadpoolctl import threadpool_limits

from annotator.model.settings import DiarizationSettings, Method
from annotator.separation import lcmv
from annotator.separation.separator import Separator
from annotator.spatial.covariance import TINY
from annotator.spatial.estimators import estimate, unit_rows
from annotator.spatial.stft import istft, power, stft
from annotator.workflow.diarize import automatic_session
from annotator.workflow.opening import open_checked

SIZE, HOP = 2048, 512
BAND = slice(1000 * SIZE // RATE, 3000 * SIZE // RATE + 1)
GUARD_FRAMES = 3
"""Frames that share samples are always each other's best match."""
SPEAKERS = 4


def ratio_features(spectra, smooth_frames=5):
    """Return r(l) of (4) and (7) at unit length: (channels, frames, bins) to (frames, features).

    Pass only the bins to use. The Max-Corr paper takes 1 to 3 kHz.
    """
    cross = uniform_filter1d(spectra[1:] * spectra[0].conj(), smooth_frames, axis=1)
    ratios = cross / (uniform_filter1d(power(spectra[0]), smooth_frames, axis=0) + TINY)
    flat = ratios.transpose(1, 0, 2).reshape(spectra.shape[1], -1)
    return unit_rows(np.concatenate([flat.real, flat.imag], axis=1))


def analysed(samples):
    return stft(np.pad(samples.astype(np.float32), ((0, 0), (SIZE, SIZE))), SIZE, HOP)


def synthesised(spectra):
    return istft(spectra.astype(np.complex64), HOP)[:, SIZE:]


def published(method, clip):
    spectra = analysed(clip.mixture())
    features = ratio_features(spectra[..., BAND])
    found = estimate(method, features, SPEAKERS, times=np.arange(len(features)), guard=GUARD_FRAMES)
    mask = lcmv.spectral_mask(spectra, found.probabilities.T.clip(0, 1))
    return synthesised(lcmv.beamform(spectra, mask, [0] * SPEAKERS))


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
