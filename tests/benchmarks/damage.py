"""What real equipment does to a recording. Audio is shaped (channels, samples), at 16 kHz."""

import io

import numpy as np
import soundfile as sf
from scipy import ndimage, signal

RATE = 16_000
STEP = 160


def _envelope(audio):
    steps = audio[:, : audio.shape[1] // STEP * STEP].reshape(len(audio), -1, STEP)
    return np.sqrt(np.mean(steps**2, axis=2)) + 1e-9


def _with_gain(audio, gain):
    at = np.arange(audio.shape[1]) / STEP - 0.5
    return audio * np.array([np.interp(at, np.arange(len(row)), row) for row in gain], np.float32)


def automatic_gain(audio, rng):
    """Pull each channel towards one level: quickly down, slowly up."""
    level = _envelope(audio)
    release = np.exp(-STEP / RATE / rng.uniform(0.5, 4))
    for step in range(1, level.shape[1]):
        level[:, step] = np.maximum(level[:, step], level[:, step - 1] * release)
    target = np.percentile(level, 90, axis=1, keepdims=True)
    gain = np.minimum(target / level, 10 ** (rng.uniform(8, 18) / 20))
    return _with_gain(audio, ndimage.uniform_filter1d(gain, 3, axis=1))


def noise_gate(audio, rng):
    """Turn each channel down, or off, while it is quiet."""
    level = _envelope(audio)
    threshold = np.percentile(level, 5, axis=1, keepdims=True) * rng.uniform(2, 4)
    hold = int(rng.uniform(8, 25))
    is_open = ndimage.maximum_filter1d(level > threshold, hold, axis=1, origin=(hold - 1) // 2 - 1)
    gain = np.where(is_open, 1, rng.choice([0, 0.03, 0.2]))
    return _with_gain(audio, ndimage.uniform_filter1d(gain, 2, axis=1))


def lossy(audio, rng):
    """Pass the audio through MP3 at a low bit rate, two channels at a time."""
    level, decoded = rng.uniform(0.6, 0.9), []
    for at in range(0, len(audio), 2):
        file = io.BytesIO()
        sf.write(file, audio[at : at + 2].T, RATE, format="MP3", compression_level=level)
        file.seek(0)
        decoded += list(sf.read(file, dtype="float32", always_2d=True)[0].T[:, : audio.shape[1]])
    return np.array(decoded)


def narrow_band(audio, rng):
    """Limit the band as if the audio were recorded at 8 kHz."""
    halved = signal.resample_poly(audio, 1, 2, axis=1)
    return signal.resample_poly(halved, 2, 1, axis=1)[:, : audio.shape[1]]


def clipped(audio, rng):
    limit = np.abs(audio).max() * rng.uniform(0.08, 0.4)
    return np.clip(audio, -limit, limit)


def knocked(audio, rng):
    """Add a thump halfway, after which one microphone is quieter, duller and further away."""
    audio, channel, at = audio.copy(), rng.integers(len(audio)), audio.shape[1] // 2
    after = signal.lfilter([0.55], [1, -0.45], np.roll(audio[channel, at:], rng.integers(1, 4)))
    audio[channel, at:] = after * 10 ** (-rng.uniform(3, 9) / 20)
    thump = np.sin(np.arange(3000) * 0.04) * np.exp(-np.arange(3000) / 600)
    audio[channel, at : at + 3000] += thump * np.abs(audio).max()
    return audio


def dying(audio, rng):
    """Replace one microphone by faint hiss from halfway on."""
    audio, channel, at = audio.copy(), rng.integers(len(audio)), audio.shape[1] // 2
    audio[channel, at:] = rng.standard_normal(audio.shape[1] - at) * rng.choice([0, 3e-5])
    return audio


def whispered(speech, rng):
    """Replace the harmonics of one channel of speech by noise under the same envelope."""
    transform = signal.ShortTimeFFT(signal.windows.hann(320, sym=False), 80, RATE)
    spectra = transform.stft(speech)
    envelope = np.sqrt(ndimage.uniform_filter1d(np.abs(spectra) ** 2, 7, axis=0).clip(1e-12))
    envelope *= np.minimum(transform.f / 700, 1)[:, None] ** 2
    noise = transform.stft(rng.standard_normal(len(speech)))
    whisper = transform.istft(envelope * noise, k1=len(speech))
    return whisper * 0.3 * speech.std() / whisper.std()
