"""The default scheme: the mixture model's masks, with a spatial filter chosen frame by frame.

It takes from the second paper that only those who talk in a frame need separating, and from the
first a beamformer followed by a mask. Someone who talks alone passes almost unchanged, with the
room's noise, so that their voice sounds and measures as it was recorded.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from annotator.model.spans import Flags, Indices, runs
from annotator.separation.excerpt import RATE_HZ, Excerpt, speaker_sets
from annotator.separation.filters import apply_filters, loaded
from annotator.separation.masks import estimate_masks
from annotator.spatial import covariance
from annotator.spatial.covariance import Matrices
from annotator.spatial.stft import Floats, Spectra

FRAME_SIZE = 4096
"""A frame as long as much of the reverberation separates 1 to 2 dB better than the papers' 2048."""
MASK_FLOOR = 0.25
HARMONICS_TOP_HZ = 2000
PITCH_RANGE_HZ = (70, 400)
VOICED_CORRELATION = 0.18


def separate(excerpt: Excerpt, microphones: Sequence[int]) -> Spectra:
    """Each speaker as heard at their microphone, shaped (speakers, wanted frames, bins)."""
    products = covariance.outer_products(excerpt.spectra)
    masks, present = estimate_masks(products, excerpt.activity)
    frame_counts = np.r_[present.sum(axis=1) + 1, present.shape[1]].astype(np.float32)
    covariances = covariance.weighted_sums(products, masks) / frame_counts[:, None]

    wanted = slice(excerpt.wanted)
    spectra, present = excerpt.spectra[:, wanted], present[:, wanted]
    gains = (masks[:, :-1, wanted] + masks[:, -1:, wanted]).transpose(1, 2, 0)
    voices = np.zeros(gains.shape, np.complex64)
    for speakers, frames in speaker_sets(present):
        where, heard_at = np.ix_(speakers, frames), np.take(microphones, speakers)
        if len(speakers) == 1:
            voices[where] = spectra[heard_at, frames] * gains[where]
        elif len(speakers):
            filtered = apply_filters(_wiener(covariances, speakers, heard_at), spectra[:, frames])
            voices[where] = filtered * (MASK_FLOOR + (1 - MASK_FLOOR) * gains[where])
    _drop_noises(voices, present & ~excerpt.activity.audible[:, wanted])
    return voices


def _wiener(covariances: Floats, speakers: Indices, microphones: Indices) -> Matrices:
    """The multichannel Wiener filters while these speakers talk: (bins, speakers, channels)."""
    total = covariance.unpack(covariances[:, speakers].sum(axis=1) + covariances[:, -1])
    rows = covariance.unpack(covariances[:, speakers])[:, range(len(speakers)), microphones]
    return rows @ np.linalg.inv(loaded(total))


def _drop_noises(voices: Spectra, unannotated: Flags) -> None:
    """Of the sounds from a speaker's place that the annotation lacks, keep only the voiced.

    Those are words that it missed. The others are breaths, and cloth on a microphone.
    """
    for voice, flags in zip(voices, unannotated, strict=True):
        for first, end in runs(flags):
            if not _voiced(voice[first:end]):
                voice[first:end] = 0


def _voiced(spectra: Spectra) -> bool:
    """Whether the frames' magnitudes repeat at the spacing of a pitch. Loud frames count most."""
    correlation = fft.irfft(np.abs(spectra[:, : HARMONICS_TOP_HZ * FRAME_SIZE // RATE_HZ + 1]))
    longest, shortest = (2 * HARMONICS_TOP_HZ // hz for hz in PITCH_RANGE_HZ)
    peaks = correlation[:, shortest : longest + 1].max(axis=1)
    return bool(peaks.sum() > VOICED_CORRELATION * correlation[:, 0].sum())
