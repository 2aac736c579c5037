"""Render random training scenes: python -m training.render SPEECH OUT FIRST LAST

SPEECH has a folder of FLAC files per reader. Each seed gives OUT/SEED.wav and OUT/SEED.npy, which
says for each speaker and 10 ms step whether they are silent (0), pausing (1) or sounding (2).
"""

import sys
from pathlib import Path

import damage
import numpy as np
import soundfile as sf
from damage import RATE
from scenes import over_radio, rustle
from scipy import signal

from training.rooms import LAYOUTS, Room, coloured, tone
from training.talk import CONTEXT, STEP, Spurt, Voice, converse, read_spurts

LONG = range(900, 940)  # the seeds of scenes that last up to half an hour
CROWDED = {*range(940, 1200), *range(1400, 1700)}  # brief, with many people talking at once
MONOLOGUES = range(1200, 1400)  # one restless person says nearly everything
DAMAGE = {
    damage.automatic_gain: 0.12,
    damage.noise_gate: 0.08,
    damage.knocked: 0.05,
    damage.clipped: 0.04,
    damage.narrow_band: 0.05,
    damage.lossy: 0.12,
}


def disturbance(rng: np.random.Generator) -> np.ndarray:
    """Make the sound of cloth, paper, a door, typing or a beep, at unit level."""
    kind, time_s = rng.random(), np.arange(int(rng.uniform(0.15, 1.5) * RATE)) / RATE
    if kind < 0.6:
        band_hz = (rng.uniform(50, 600), rng.uniform(900, 7500))
        return rustle(rng, band_hz, time_s[-1], rough=rng.random() < 0.8)
    if kind < 0.92:
        knocks = (rng.random(len(time_s)) < rng.uniform(0, 8) / RATE) | (time_s == 0)
        ring = rng.standard_normal(2000) * np.exp(-np.arange(2000) / rng.uniform(20, 500))
        ring = coloured(signal.lfilter([1], [1, -rng.uniform(0, 0.98)], ring), tone(rng, 8, 65))
        sound = signal.oaconvolve(knocks * rng.lognormal(0, 0.5, len(time_s)), ring)
    else:
        sound = np.sin(2 * np.pi * rng.uniform(300, 3000) * time_s) * np.exp(-time_s * 2)
    return sound / sound.std()


def background(response: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """Make a fan, hiss and sometimes hum, at unit level in each channel."""
    fan = signal.lfilter([1], [1, -rng.uniform(0.7, 0.98)], rng.standard_normal(length))
    noise = signal.oaconvolve(fan.astype(np.float32)[None], response, axes=1)[:, :length]
    noise /= noise.std(axis=1, keepdims=True)
    time_s = np.arange(length, dtype=np.float32) / RATE
    if rng.random() < 0.25:
        noise *= np.exp(rng.uniform(0, 0.7) * np.sin(time_s * rng.uniform(0.05, 1)))
    if rng.random() < 0.15:
        buzz = np.sin(2 * np.pi * rng.choice([50, 60]) * time_s)
        noise += rng.uniform(0.5, 4) * np.clip(3 * buzz, -1, 0.7)
    hiss = rng.uniform(0.05, 0.5) * np.where(rng.random((len(noise), 1)) < 0.1, 6, 1)
    return noise + (hiss * rng.standard_normal(noise.shape, np.float32)).astype(np.float32)


def render(readers: list[list[Spurt]], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a random scene, shaped (channels, samples), and its labels, (speakers, steps)."""
    rng, crowded = np.random.default_rng(seed), seed in CROWDED
    layout = rng.choice(list(LAYOUTS), p=list(LAYOUTS.values()))
    many = [1, 2, 2, 2, 3, 3, 4, 5, 6, 6]
    count = rng.choice(many if layout in ("ring", "line", "spread") else [1, *[2] * 9, 3, 3])
    length = int(rng.choice([22, 60, 100, 100, 150, 300]) * (6 if seed in LONG else 1) * RATE)
    if crowded:
        layout, count = rng.choice(["ring", "line", "spread"]), rng.integers(3, 7)
        length = int(rng.uniform(18, 45) * RATE)
    if seed in MONOLOGUES:
        layout = rng.choice(["lapel", "lapel", "lapel", "apart", "pair", "ring"])
        count, length = rng.choice([1, 2, 2]), int(rng.uniform(200, 400) * RATE)
    chosen = rng.choice(len(readers), count, replace=False)
    if rng.random() < 0.1:
        chosen[-1] = chosen[0]
    natural_edges = rng.random() < 0.5
    voices = [Voice(readers[reader], natural_edges, rng) for reader in chosen]
    said = converse(
        voices, length, 0.6 if crowded else 0.25, 1 if seed in MONOLOGUES else 0.15, rng
    )
    levels = 10 ** (-rng.uniform(0, rng.choice([3, 12]), count) / 20)

    room = Room(layout, count, rng)
    if seed in MONOLOGUES:
        room.move_m = rng.uniform(0.1, 0.18)
    first = before = responses = room.pose()
    audio = np.zeros((first.shape[1], length), np.float32)
    labels = np.zeros((count, length // STEP), np.int8)

    def add(at: int, heard: np.ndarray) -> None:
        audio[:, at : at + heard.shape[1]] += heard[:, : length - at]

    def through(sound: np.ndarray, response: np.ndarray) -> np.ndarray:
        return signal.oaconvolve(sound.astype(np.float32)[None], response, axes=1)

    next_move, breaths = rng.uniform(10, 50) * RATE, rng.uniform(0, 0.4)
    reseat = length // 2 if count < 3 and length > 90 * RATE and rng.random() < 0.08 else length
    for utterance in sorted(said, key=lambda utterance: utterance.start):
        who, start = utterance.who, utterance.start
        if start > reseat:
            room.move_away(rng.integers(count))
            before = responses = room.pose()
            reseat = length
        elif room.move_m and start > next_move:
            before, responses = responses, room.pose()
            next_move = start + rng.uniform(10, 60) * RATE
        dry = utterance.audio * levels[who]
        heard = through(dry, responses[who])
        if room.realism and rng.random() < 0.3:  # moving while speaking
            swing = np.arange(heard.shape[1]) / RATE * rng.uniform(0.5, 3) + rng.uniform(0, 7)
            heard = heard * np.cos(swing) ** 2 + through(dry, before[who]) * np.sin(swing) ** 2
        add(start - CONTEXT, heard)
        at = round(start / STEP)
        labels[who, at : at + len(utterance.sounding)] = 1 + utterance.sounding
        if rng.random() < breaths and start > RATE:
            band_hz, seconds = (
                (rng.uniform(300, 900), rng.uniform(2500, 6000)),
                rng.uniform(0.2, 0.5),
            )
            breath = rustle(rng, band_hz, seconds, False) * 10 ** (rng.uniform(-36, -22) / 20)
            at = start - len(breath) - int(rng.uniform(0.05, 0.45) * RATE)
            add(at, through(breath * levels[who], responses[who]))

    gains = np.sqrt((first**2).sum(axis=2).max(axis=1))
    quietest = 0.5 * min(gains[:count] * levels)
    for _ in range(int(rng.uniform(0, 10) * length / RATE / 60)):
        sound, where = disturbance(rng) * quietest * 10 ** (rng.uniform(-18, 5) / 20), rng.random()
        if where < 0.4:
            source = rng.integers(count + 2)
            heard = through(sound, responses[source] / gains[source])
        else:
            touched = np.arange(len(audio)) == rng.integers(len(audio))
            heard = np.outer(touched | (where < 0.7 and layout != "lapel"), sound)
        add(rng.integers(length), heard)
    noise_rms = quietest * 10 ** (-rng.uniform(12, 42) / 20)
    audio += noise_rms * background(first[-1], length, rng)

    if layout == "apart" and rng.random() < 0.4:
        audio[1] = over_radio(audio[1], noise_rms, rng)
    if room.realism:
        shared = tone(rng, 4, 65)
        audio = np.array([coloured(row, shared * tone(rng, 1.5, 65)) for row in audio])
    audio *= 10 ** (rng.uniform(-10, 0, (len(audio), 1)) / 20)
    for harm, chance in DAMAGE.items():
        if rng.random() < chance:
            audio = harm(audio * 0.7 / np.abs(audio).max(), rng)
    return audio * 0.8 / np.abs(audio).max(), labels


if __name__ == "__main__":
    speech, out = map(Path, sys.argv[1:3])
    out.mkdir(parents=True, exist_ok=True)
    readers = [read_spurts(folder) for folder in sorted(speech.iterdir()) if folder.is_dir()]
    for seed in range(int(sys.argv[3]), int(sys.argv[4]) + 1):
        audio, labels = render(readers, seed)
        sf.write(out / f"{seed}.wav", audio.T, RATE, "PCM_16")
        np.save(out / f"{seed}.npy", labels)
