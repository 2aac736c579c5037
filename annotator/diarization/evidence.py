"""For each speaker and frame, the evidence that they are speaking.

Each bin is shared out among the speakers and the background by its direction. Levels are relative
to the speaker's usual level, so the evidence means the same in every room and on every recorder.
"""

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.diarization import chunks
from annotator.diarization.chunks import BIN_HZ, CHUNK, CHUNK_S, HOP, RATE_HZ, SIZE, pooling
from annotator.diarization.cues import Cues, envelope, onset_weights
from annotator.diarization.delay import MAX_LAG, Delays
from annotator.diarization.profiles import LOADING, Profiles, of_unit_trace
from annotator.diarization.voicing import harmonicity
from annotator.spatial.covariance import distances, outer_products, precisions, trace, weighted_sums
from annotator.spatial.stft import Floats

MARGIN_FRAMES = 56
BANDS = pooling([60, 200, 350, 550, 800, 1100, 1500, 2000, 2600, 3300, 4200, 5400, 7000])
THIRDS = pooling([60, 800, 2600, 7000])
SEAT_WEIGHT = 6.0  # how many clear frames the profile's seat counts for in a chunk
STEADY_FRAMES = 9


def chunk_evidence(
    recording: Recording, index: int, delays: Delays, cues: Cues, profiles: Profiles
) -> Floats:
    """Shaped (speakers, inputs, frames), with MARGIN_FRAMES on both sides of the chunk.

    Frame i of the recording is centred on the middle of its hop, at (i + 0.5) * HOP.
    """
    first = index * CHUNK - MARGIN_FRAMES * HOP - (SIZE - HOP) // 2
    samples = _aligned(recording, first, CHUNK + 2 * MARGIN_FRAMES * HOP + SIZE - HOP, delays)
    spectra = chunks.spectra_of(samples)
    products = outer_products(spectra * cues.gains[:, None])
    channels = cues.channels
    products[:, :channels] += np.float32(0.02)  # digital silence points nowhere
    level = trace(products) / np.float32(channels)
    onsets = onset_weights(level)

    seats = profiles.seats((index + 0.5) * CHUNK_S)
    background = distances(precisions(cues.background[:, None], loading=0.1), products)
    usual_distance = distances(precisions(seats, loading=LOADING), products)
    usual = _shares(usual_distance, background)
    usual *= onsets[:, None]

    # People move, so the seats are fitted again to the frames that each clearly holds here.
    clear = usual * _holding(usual.sum(axis=0))
    mass = clear.sum(axis=2, keepdims=True)
    clear /= usual_distance
    seats = of_unit_trace(
        of_unit_trace(weighted_sums(products, clear)) * mass + SEAT_WEIGHT * seats
    )
    distance = distances(precisions(seats, loading=LOADING), products)
    present = _shares(distance, background)

    steered = distances(seats, products)
    own = steered * present
    own *= present
    present *= onsets[:, None]
    onset_mass = BANDS @ onsets + 0.05 * BANDS.sum(axis=1, keepdims=True)
    steered_bands = _pooled(BANDS, steered)
    by_band = [
        _log(steered_bands / (profiles.spectra @ BANDS.T + 1)[..., None], 1e-5),
        np.sqrt(_pooled(BANDS, own) / steered_bands) * 3 - 1,
        _pooled(BANDS, usual) / onset_mass * 4 - 1,
        _pooled(BANDS, present) / onset_mass * 4 - 1,
        _log(_pooled(BANDS, distance) / (channels * (BANDS @ level)), 1e-3) * 2,
    ]
    return np.concatenate(
        [
            *by_band,
            *(_level_and_voicing(power, cues, profiles) for power in (steered, own)),
            _voice_match(level, profiles)[:, None],
            np.broadcast_to(
                BANDS[::2] @ onsets / onset_mass[::2], (seats.shape[1], 6, level.shape[1])
            ),
            np.repeat(_conditions(cues, profiles)[..., None], level.shape[1], axis=2),
        ],
        axis=1,
        dtype=np.float32,
    )


def _aligned(recording: Recording, first: int, length: int, delays: Delays) -> Samples:
    """Samples from `first` on, with the link's delay taken out of the last channel."""
    wide = chunks.read(recording, first - MAX_LAG, first + length + MAX_LAG)
    samples = wide[:, MAX_LAG:-MAX_LAG].copy()
    starts = np.clip(delays.starts_s[1:] * RATE_HZ - first, 0, length).astype(int)
    for start, end, delay in zip([0, *starts], [*starts, length], delays.samples, strict=True):
        samples[-1, start:end] = wide[-1, MAX_LAG + delay :][start:end]
    return samples


def _shares(distance: Floats, background: Floats) -> Floats:
    """Each speaker's share of each bin, shaped (bins, speakers, frames)."""
    likelihood = np.divide(background, distance)
    np.square(likelihood, out=likelihood)
    likelihood *= 1 / (likelihood.sum(axis=1, keepdims=True) + 1)
    return likelihood


def _holding(shares: Floats) -> Floats:
    """From 0 to 1, how clearly each speaker leads around each frame: (speakers, frames)."""
    steady = np.array([np.convolve(row, np.ones(STEADY_FRAMES), "same") for row in shares])
    lead = (steady / (steady.max(axis=0) + 1e-9)) ** 6
    return np.clip(4 * lead / (lead.sum(axis=0) + 1e-9) - 2.6, 0, 1).astype(np.float32)


def _pooled(bands: Floats, values: Floats) -> Floats:
    """(bins, speakers, frames) to (speakers, bands, frames)."""
    bins, speakers, frames = values.shape
    return (bands @ values.reshape(bins, -1)).reshape(-1, speakers, frames).swapaxes(0, 1)


def _log(ratio: Floats, floor: float) -> Floats:
    return np.log(ratio + np.float32(floor)) / 3


def _level_and_voicing(power: Floats, cues: Cues, profiles: Profiles) -> Floats:
    """Loudness, voicing at any pitch, and voicing at the speaker's own: (speakers, 3, frames)."""
    unwhiten = 1 / np.square(cues.gains / cues.gains.mean(axis=1, keepdims=True)).mean(axis=0)
    unwhiten[:3] = 0
    level = _pooled(unwhiten[None], power)[:, 0] / (profiles.spectra @ unwhiten + 1e-9)[:, None]
    harmonics = harmonicity(power.transpose(1, 2, 0) + np.float32(0.5), BIN_HZ)
    at_own_pitch = harmonics * profiles.pitches[:, None]
    return np.stack(
        [_log(level, 1e-5) + 1, 3 * harmonics.max(axis=2) - 1, 3 * at_own_pitch.max(axis=2) - 1], 1
    )


def _voice_match(level: Floats, profiles: Profiles) -> Floats:
    """How much better the envelope fits each speaker than the best of the others."""
    scores = profiles.voice_weights @ envelope(level.T).T + profiles.voice_offsets[:, None]
    ranked = np.sort(scores, axis=0)
    rival = np.where(scores == ranked[-1], ranked[max(-2, -len(scores))], ranked[-1])
    return np.tanh((scores - rival) / 8)


def _conditions(cues: Cues, profiles: Profiles) -> Floats:
    """What holds for a speaker throughout: their level above the noise, and the channel count."""
    above_noise = _log(profiles.spectra @ THIRDS.T / THIRDS.sum(axis=1), 1) - 1.5
    layout = [cues.channels == 1, cues.channels > 2, len(above_noise) == 1]
    return np.c_[above_noise, np.tile(layout, (len(above_noise), 1))]
