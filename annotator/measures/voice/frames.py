"""The frames in which a voice is measured, and the energy of frames in bands of frequency."""

import numpy as np
from numpy.typing import NDArray

from annotator.audio.source import Samples
from annotator.measures.tables import Numbers

PitchRange = tuple[float, float]

RATE_HZ = 16_000
STEP_S = 0.01
WINDOW = 400
FFT_SIZE = 512
LOW_HZ, SPLIT_HZ, VOICE_TOP_HZ = 80, 500, 4000
SILENCE_DB = -200.0

PIECE_FIELDS = ("hnr_db", "jitter_local", "shimmer_local", "cpps_db")
"""Voice quality. Praat gives it for a whole piece of speech, so its frames have one value."""

FRAME = np.dtype(
    [
        ("time_s", "f8"),
        ("f0_hz", "f4"),  # NaN where unvoiced
        ("intensity_db", "f4"),
        ("low", "f4"),  # spectral magnitude summed from LOW_HZ to SPLIT_HZ
        ("high", "f4"),  # and above that
        ("nucleus", "?"),  # of a syllable
        ("separated", "?"),  # from a partner's voice, which leaves no voice quality to trust
        ("sounding", "?"),  # not in a pause
        *((name, "f4") for name in PIECE_FIELDS),
    ]
)
Frames = NDArray[np.void]

_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / RATE_HZ)


def magnitudes(samples: Samples, times_s: Numbers) -> Samples:
    """The spectrum around each time, shaped (channels, times, frequencies)."""
    padded = np.pad(samples, ((0, 0), (WINDOW // 2, WINDOW // 2)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, WINDOW, axis=1)
    chosen = windows[:, np.round(times_s * RATE_HZ).astype(int)]
    chosen -= chosen.mean(axis=2, keepdims=True)
    return np.abs(np.fft.rfft(chosen * np.hanning(WINDOW).astype(np.float32), FFT_SIZE))


def low_and_high(spectra: Samples) -> tuple[Samples, Samples]:
    low = (_HZ >= LOW_HZ) & (_HZ <= SPLIT_HZ)
    return spectra[..., low].sum(axis=-1), spectra[..., _HZ > SPLIT_HZ].sum(axis=-1)


def levels_db(spectra: Samples) -> Samples:
    """The level in the band of speech, shaped (times, channels)."""
    power = np.square(spectra[..., (_HZ >= LOW_HZ) & (_HZ <= VOICE_TOP_HZ)]).sum(axis=-1)
    return 10 * np.log10(power.T + np.float32(10 ** (SILENCE_DB / 10)))
