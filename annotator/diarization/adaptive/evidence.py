"""For each speaker and frame, the evidence that they are speaking.

Each bin is shared out among the speakers and the background by its direction. Levels are relative
to the speaker's usual level, so the evidence means the same in every room and on every recorder.

These are the inputs of the network in activity.py. Whoever changes one must raise that network's
version and train it again.
"""

import numpy as np
from scipy import ndimage

from annotator.audio.source import Samples
from annotator.diarization.adaptive import chunks, transfer
from annotator.diarization.adaptive.chunks import (
    BIN_HZ,
    CHUNK,
    HOP,
    RATE_HZ,
    SIZE,
    harmonicity,
    pooling,
)
from annotator.diarization.adaptive.delay import MAX_LAG, Delays
from annotator.diarization.adaptive.features import MomentFeatures, onset_weights
from annotator.diarization.adaptive.sound import Sound
from annotator.diarization.adaptive.speaker_models import (
    LOADING,
    SpeakerModels,
    of_unit_trace,
    timbre,
)
from annotator.inference.network import NamedArrays
from annotator.spatial.covariance import distances, outer_products, precisions, trace, weighted_sums
from annotator.spatial.stft import Floats

MARGIN_FRAMES = 56
BAND_EDGES_HZ = [60, 200, 350, 550, 800, 1100, 1500, 2000, 2600, 3300, 4200, 5400, 7000]
THIRD_EDGES_HZ = BAND_EDGES_HZ[::4]
BANDS, THIRDS = pooling(BAND_EDGES_HZ), pooling(THIRD_EDGES_HZ)
SEAT_WEIGHT = 6.0  # how many clear frames the speaker model's seat counts for in a chunk
STEADY_FRAMES = 9
LONG_REACH = (transfer.SIZE - transfer.HOP - SIZE + HOP) // 2  # beyond the short frames


def chunk_evidence(
    sound: Sound,
    index: int,
    seated_s: float,
    delays: Delays,
    features: MomentFeatures,
    models: SpeakerModels,
) -> NamedArrays:
    """Measure a chunk and MARGIN_FRAMES on each side. Measures broadcast to (speakers, frames).

    Frame i of the recording is centred on the middle of its hop, at (i + 0.5) * HOP. People are
    taken to sit as they do at the time `seated_s`.
    """
    first = index * CHUNK - MARGIN_FRAMES * HOP - (SIZE - HOP) // 2
    length = CHUNK + 2 * MARGIN_FRAMES * HOP + SIZE - HOP
    samples = _aligned(sound, first - LONG_REACH, length + 2 * LONG_REACH, delays)
    spectra = chunks.spectra_of(samples[:, LONG_REACH:-LONG_REACH])
    products = outer_products(spectra * features.gains[:, None])
    channels = features.channels
    products[:, :channels] += np.float32(0.02)  # digital silence points nowhere
    level = trace(products) / np.float32(channels)
    onsets = onset_weights(level)

    seats, anchors = models.seats(seated_s)
    background = distances(precisions(features.background[:, None], loading=0.1), products)
    usual_distance = distances(precisions(seats, loading=LOADING), products)
    usual = _shares(usual_distance, background)
    usual *= onsets[:, None]

    # People move, so the seats are fitted again to the frames that each clearly holds here.
    holding = _holding(usual.sum(axis=0))
    clear = usual * holding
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
    by_band = {
        "level": _log(steered_bands / (models.spectra @ BANDS.T + 1)[..., None], 1e-5),
        "share_of_power": np.sqrt(_pooled(BANDS, own) / steered_bands) * 3 - 1,
        "share_by_usual_seat": _pooled(BANDS, usual) / onset_mass * 4 - 1,
        "share_by_present_seat": _pooled(BANDS, present) / onset_mass * 4 - 1,
        "seat_distance": _log(_pooled(BANDS, distance) / (channels * (BANDS @ level)), 1e-3) * 2,
    }
    above_noise = _log(models.spectra @ THIRDS.T / THIRDS.sum(axis=1), 1) - 1.5
    evidence: NamedArrays = {}
    for name, values in by_band.items():
        evidence |= _each_band(name, values, BAND_EDGES_HZ)
    evidence |= {
        **_level_and_voicing("steered", steered, features, models),
        **_level_and_voicing("masked", own, features, models),
        **_max_corr(samples, anchors, holding, features),
        **_voice_match(level, models),
        **_each_band("onsets", (BANDS[::2] @ onsets / onset_mass[::2])[None], BAND_EDGES_HZ[::2]),
        **_each_band("usual_above_noise", above_noise[..., None], THIRD_EDGES_HZ),
        "one_channel": np.array(channels == 1),
        "over_two_channels": np.array(channels > 2),
        "one_speaker": np.array(len(above_noise) == 1),
        "loudspeaker": models.loudspeakers[:, None],
    }
    return evidence


def _each_band(name: str, values: Floats, edges_hz: list[int]) -> NamedArrays:
    """Split values shaped (speakers, bands, frames), and name each band by its lower edge."""
    return {f"{name}_{hz}_hz": values[:, band] for band, hz in enumerate(edges_hz[:-1])}


def _aligned(sound: Sound, first: int, length: int, delays: Delays) -> Samples:
    """Read samples from `first` on, with the link's delay taken out of the last channel."""
    wide = sound.read(first - MAX_LAG, first + length + MAX_LAG)
    samples = wide[:, MAX_LAG:-MAX_LAG].copy()
    starts = np.clip(delays.starts_s[1:] * RATE_HZ - first, 0, length).astype(int)
    for start, end, delay in zip([0, *starts], [*starts, length], delays.samples, strict=True):
        samples[-1, start:end] = wide[-1, MAX_LAG + delay :][start:end]
    return samples


def _max_corr(
    samples: Samples, anchors: Floats, holding: Floats, features: MomentFeatures
) -> NamedArrays:
    """Measure Max-Corr's probabilities, by the usual anchors and by those of this chunk."""
    frames = transfer.transfer_features(transfer.long_spectra(samples), features.scaling)
    frames *= features.channels > 1
    usual = transfer.max_corr_shares(frames, anchors)
    present = transfer.max_corr_shares(frames, 0.3 * anchors + holding[:, ::2] @ frames)
    measures = {
        "max_corr_probability": 3 * usual.probabilities.clip(-0.5, 1.5) - 1,
        "max_corr_present_probability": 3 * present.probabilities.clip(-0.5, 1.5) - 1,
        "max_corr_correlation": 3 * usual.correlations - 1,
        "max_corr_distinctness": 3 * usual.distinctness - 1,
    }
    names = [*(f"{hz}_hz" for hz in transfer.BAND_EDGES_HZ[:-1]), "overall"]
    return {
        f"{name}_{names[band]}": values[:, band].repeat(2, axis=1)
        for name, values in measures.items()
        for band in range(len(names))
    } | {"max_corr_weight": 3 * usual.weights[:, -1].repeat(2, axis=1) - 1}


def _shares(distance: Floats, background: Floats) -> Floats:
    """Return each speaker's share of each bin, shaped (bins, speakers, frames)."""
    likelihood = np.divide(background, distance)
    np.square(likelihood, out=likelihood)
    likelihood *= 1 / (likelihood.sum(axis=1, keepdims=True) + 1)
    return likelihood


def _holding(shares: Floats) -> Floats:
    """Rate from 0 to 1 how clearly each speaker leads around each frame: (speakers, frames)."""
    steady = np.array([np.convolve(row, np.ones(STEADY_FRAMES), "same") for row in shares])
    lead = (steady / (steady.max(axis=0) + 1e-9)) ** 6
    return np.clip(4 * lead / (lead.sum(axis=0) + 1e-9) - 2.6, 0, 1).astype(np.float32)


def _pooled(bands: Floats, values: Floats) -> Floats:
    """Sum bins into bands, from (bins, speakers, frames) to (speakers, bands, frames)."""
    bins, speakers, frames = values.shape
    return (bands @ values.reshape(bins, -1)).reshape(-1, speakers, frames).swapaxes(0, 1)


def _log(ratio: Floats, floor: float) -> Floats:
    return np.log(ratio + np.float32(floor)) / 3


def _level_and_voicing(
    name: str, power: Floats, features: MomentFeatures, models: SpeakerModels
) -> NamedArrays:
    """Measure the loudness and voicing of a power shaped (bins, speakers, frames)."""
    unwhiten = 1 / np.square(features.gains / features.gains.mean(axis=1, keepdims=True)).mean(
        axis=0
    )
    unwhiten[:3] = 0
    level = _pooled(unwhiten[None], power)[:, 0] / (models.spectra @ unwhiten + 1e-9)[:, None]
    harmonics = harmonicity(power.transpose(1, 2, 0) + np.float32(0.5), BIN_HZ)
    at_own_pitch = harmonics * models.pitches[:, None]
    # Two voices have two series of harmonics. One voice that is split between seats has one.
    pitches = harmonics.argmax(axis=2)
    speakers, frames = pitches.shape
    at_each_pitch = harmonics[:, np.arange(frames), pitches]
    at_each_pitch[range(speakers), range(speakers)] = 0
    return {
        f"{name}_loudness": _log(level, 1e-5) + 1,
        f"{name}_voicing": 3 * harmonics.max(axis=2) - 1,
        f"{name}_voicing_at_own_pitch": 3 * at_own_pitch.max(axis=2) - 1,
        f"{name}_voicing_at_other_pitch": 3 * at_each_pitch.max(axis=1) - 1,
    }


def _voice_match(level: Floats, models: SpeakerModels) -> NamedArrays:
    """Measure how much better the timbre fits each speaker than the best of the others."""
    steady = ndimage.uniform_filter1d(level, STEADY_FRAMES, axis=1).clip(0)
    measures = {}
    for name, spectra in ("voice_match", level), ("steady_voice_match", steady):
        scores = models.voice_weights @ timbre(spectra) + models.voice_offsets[:, None]
        ranked = np.sort(scores, axis=0)
        rival = np.where(scores == ranked[-1], ranked[max(-2, -len(scores))], ranked[-1])
        measures[name] = np.arcsinh((scores - rival) / 4)
    return measures
