"""Sounds that are nobody's speech: breaths, knocks, fans, and what a loudspeaker plays."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile as sf
import soxr
from damage import RATE
from scipy import signal

from training.rooms import coloured, tone
from training.talk import CONTEXT, STEP, Spurt, Voice, read_spurts

VOICED_KINDS = ("laughing", "crying")


@cache
def clips(data: Path, folder: str, *, voiced: bool = False) -> list[Spurt]:
    """Return the recorded sounds of a folder. Laughs and sobs are `voiced`."""
    paths = sorted((data / folder).iterdir())
    return [s for p in paths if p.name.startswith(VOICED_KINDS) == voiced for s in read_spurts(p)]


def recorded(among: list[Spurt], rng: np.random.Generator) -> np.ndarray:
    """Return up to two seconds of one clip, faster or slower, at unit level."""
    audio = among[rng.integers(len(among))][0][: int(rng.uniform(0.5, 2) * RATE)]
    audio = soxr.resample(audio, RATE * rng.uniform(0.7, 1.2), RATE, "MQ")
    return audio * signal.windows.tukey(len(audio), 0.1) / (audio.std() + 1e-6)


def hiss(rng: np.random.Generator, band_hz: tuple, seconds: float, roughness: float) -> np.ndarray:
    """Make a burst of noise at unit level: smooth as a breath, or rough as cloth."""
    band = signal.butter(2, band_hz, "bandpass", fs=RATE, output="sos")
    noise = signal.sosfilt(band, rng.standard_normal(int(seconds * RATE)))
    bumps = rng.lognormal(0, roughness, len(noise) // 300 + 2)
    noise *= np.interp(np.arange(len(noise)) / 300, np.arange(len(bumps)), bumps)
    return noise * signal.windows.tukey(len(noise), 0.5) / noise.std()


def breath(data: Path, rng: np.random.Generator) -> np.ndarray:
    """Make a breath, sigh, cough or swallow, at the level that it has beside unit speech."""
    if rng.random() < 0.5:
        return recorded(clips(data, "vocal"), rng) * 10 ** (rng.uniform(-34, -12) / 20)
    band_hz = (rng.uniform(300, 900), rng.uniform(2500, 6000))
    return hiss(rng, band_hz, rng.uniform(0.2, 0.7), 0) * 10 ** (rng.uniform(-36, -20) / 20)


def disturbance(data: Path, rng: np.random.Generator) -> np.ndarray:
    """Return a brief noise of a room, recorded or made up, at unit level."""
    return recorded(clips(data, "noises"), rng) if rng.random() < 0.35 else made_up_noise(rng)


def made_up_noise(rng: np.random.Generator) -> np.ndarray:
    """Make the sound of cloth, paper, a door, typing or a beep, at unit level."""
    kind, time_s = rng.random(), np.arange(int(rng.uniform(0.15, 1.5) * RATE)) / RATE
    if kind < 0.69:
        band_hz = (rng.uniform(50, 600), rng.uniform(900, 7500))
        return hiss(rng, band_hz, time_s[-1], rng.choice([0, 0.8, 0.8, 1.1]))
    if kind < 0.91:
        knocks = (rng.random(len(time_s)) < rng.uniform(0, 8) / RATE) | (time_s == 0)
        ring = rng.standard_normal(2000) * np.exp(-np.arange(2000) / rng.uniform(20, 500))
        ring = coloured(signal.lfilter([1], [1, -rng.uniform(0, 0.98)], ring), tone(rng, 8))
        sound = signal.oaconvolve(knocks * rng.lognormal(0, 0.5, len(time_s)), ring)
    else:
        sound = np.sin(2 * np.pi * rng.uniform(300, 3000) * time_s) * np.exp(-time_s * 2)
    return sound / sound.std()


def background(response: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """Make a fan, hiss and sometimes hum, at about unit level in each channel."""
    white = rng.standard_normal((len(response), length), np.float32)
    if rng.random() < 0.2:
        return white
    fan = signal.lfilter([1], [1, -rng.uniform(0.7, 0.98)], rng.standard_normal(length))
    noise = signal.oaconvolve(fan.astype(np.float32)[None], response, axes=1)[:, :length]
    noise /= noise.std(axis=1, keepdims=True)
    time_s = np.arange(length, dtype=np.float32) / RATE
    if rng.random() < 0.25:
        noise *= np.exp(rng.uniform(0, 0.7) * np.sin(time_s * rng.uniform(0.05, 1)))
    if rng.random() < 0.15:
        buzz = np.sin(2 * np.pi * rng.choice([50, 60]) * time_s)
        noise += rng.uniform(0.5, 4) * np.clip(3 * buzz, -1, 0.7)
    return noise + rng.uniform(0.05, 0.5) * white


def programme(
    data: Path, hosts: list[Voice], length: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return talk or music at unit level, and for each step whether it sounds."""
    kind, sounding = rng.random(), np.ones(length // STEP, bool)
    if kind < 0.5:
        audio, at, host = np.zeros(length + 30 * RATE, np.float32), 0, 0
        steps, pause_s = np.zeros(len(audio) // STEP, bool), rng.choice([0, 0.1, 0.3])
        while at < length:
            said, loud = hosts[host].say(8)
            audio[at : at + len(said)] += said
            steps[(at + CONTEXT) // STEP :][: len(loud)] = True
            at += len(said) - 2 * CONTEXT + int(pause_s * rng.lognormal(0, 0.5) * RATE)
            host = rng.integers(len(hosts)) if rng.random() < 0.1 else host
        audio, sounding = audio[:length], steps[: len(sounding)]
    elif kind < 0.75:
        piece = _music(rng.choice(sorted((data / "music").iterdir())))
        piece = soxr.resample(piece, RATE * rng.uniform(0.7, 1.6), RATE, "LQ")
        audio = np.resize(np.roll(piece, rng.integers(len(piece))), length)
    else:
        audio = _instrument(length, rng)
    audio = coloured(audio, tone(rng, 4))
    return audio / (audio.std() + 1e-9), sounding


@cache
def _music(path: Path) -> np.ndarray:
    return sf.read(path, dtype="float32")[0]


def _instrument(length: int, rng: np.random.Generator) -> np.ndarray:
    """Play random notes with a random timbre, attack, decay and vibrato."""
    time_s = np.arange(int(rng.uniform(0.4, 2) * RATE)) / RATE
    shape = np.exp(-rng.uniform(0.3, 8) * time_s) * np.minimum(time_s / rng.uniform(0.001, 0.1), 1)
    shape *= np.minimum((time_s[-1] - time_s) / 0.03, 1)
    warped_s = time_s + rng.choice([0, 0, 4e-4]) * np.sin(2 * np.pi * 5.5 * time_s)
    partials = np.arange(1, rng.integers(4, 14))
    heights = partials ** -rng.uniform(0.5, 2) * rng.lognormal(0, 0.4, len(partials))
    notes = [
        (heights * (partials * hz < 7000)) @ np.sin(2 * np.pi * hz * partials[:, None] * warped_s)
        for hz in rng.uniform(70, 180) * 2 ** (rng.choice(38, 14, replace=False) / 12)
    ]
    audio = np.zeros(length + len(shape), np.float32)
    for at in rng.integers(length, size=int(rng.uniform(1.5, 8) * length / RATE)):
        audio[at : at + len(shape)] += notes[rng.integers(len(notes))] * shape
    return audio[:length]
