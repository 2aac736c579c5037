"""Random conversations of read speech, varied in pace, level, pitch, tone and overlap."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile as sf
import soxr
from damage import RATE, whispered
from scipy import ndimage, signal

STEP = 160
CONTEXT = 10 * STEP

Spurt = tuple[np.ndarray, np.ndarray]
"""The `audio` and `sounding` of an `Utterance`."""


@dataclass
class Utterance:
    who: int
    start: int
    audio: np.ndarray  # begins and ends with CONTEXT samples that are not speech
    sounding: np.ndarray  # for each STEP between the contexts

    @property
    def length(self) -> int:
        return len(self.audio) - 2 * CONTEXT


def read_spurts(folder: Path) -> list[Spurt]:
    """Cut a reader's files into stretches with no pause over 0.2 s, each with its context."""
    found = []
    for path in sorted(folder.glob("**/*.flac")):
        audio = signal.sosfilt(
            signal.butter(4, 80, "high", fs=RATE, output="sos"), sf.read(path)[0]
        )
        power = np.mean(audio[: len(audio) // STEP * STEP].reshape(-1, STEP) ** 2, axis=1)
        peak = np.percentile(power, 95)
        loud = power > max(peak * 10**-2.8, 8 * np.percentile(power, 5))
        joined = ndimage.binary_closing(np.pad(loud, 20), np.ones(21))[20:-20]
        audio = np.pad(audio / np.sqrt(peak), CONTEXT).astype(np.float32)
        for (run,) in ndimage.find_objects(ndimage.label(joined)[0]):
            if run.stop - run.start >= 15 and power[run].max() > peak / 15:
                found.append((audio[run.start * STEP : run.stop * STEP + 2 * CONTEXT], loud[run]))
    return found


class Voice:
    """One reader's speech, with a pace, tone and level that change from turn to turn."""

    def __init__(self, spurts: list[Spurt], natural_edges: bool, rng: np.random.Generator) -> None:
        self.spurts, self.natural_edges, self.rng = spurts, natural_edges, rng
        self.speed = np.exp(rng.uniform(-0.17, 0.17)) if rng.random() < 0.7 else 1.0
        self.mood = rng.choice([0.0, 0.03, 0.08])
        self.level_spread_db = rng.uniform(1.5, 5)
        self.new_turn()

    def new_turn(self) -> None:
        rng = self.rng
        self.turn_speed = self.speed * np.exp(rng.normal(0, self.mood))
        self.tilt = np.clip(rng.normal(0, 4 * self.mood), -0.7, 0.7)
        self.turn_db = rng.normal(0, self.level_spread_db)
        self.whisper = rng.random() < 0.02

    def say(self, longest_s: float) -> Spurt:
        """Return a random stretch of speech, cut short if need be."""
        rng = self.rng
        audio, sounding = self.spurts[rng.integers(len(self.spurts))]
        steps = min(len(sounding), int(longest_s * RATE / STEP))
        cut = steps < len(sounding)
        if cut and rng.random() < 0.6:  # stop where the voice does
            ends = np.flatnonzero(sounding[: steps - 1] & ~sounding[1:steps]) + 1
            steps = ends[-1] if len(ends) and ends[-1] > 15 else steps
        lead, body, tail = np.split(audio, [CONTEXT, CONTEXT + steps * STEP])
        body = soxr.resample(body, RATE * self.turn_speed, RATE)
        sounding = sounding[(np.arange(len(body) // STEP) * self.turn_speed).astype(int) % steps]
        ramp = np.linspace(0, 1, CONTEXT) * self.natural_edges
        fade = signal.windows.tukey(len(body), 320 / len(body))
        if self.natural_edges:
            fade[: len(fade) // 2 if cut else None] = 1
        audio = np.concatenate([lead * ramp, body * fade, tail[:CONTEXT] * ramp[::-1] * (not cut)])
        audio = signal.lfilter([1 - abs(self.tilt) / 2], [1, -self.tilt], audio)
        if self.whisper:
            audio = whispered(audio, rng)
        return audio * 10 ** ((self.turn_db + rng.normal(0, 1.5)) / 20), sounding

    def murmur(self) -> Spurt:
        """Return a backchannel: short, quiet and sometimes hummed."""
        audio, sounding = self.say(self.rng.uniform(0.22, 0.7))
        if self.rng.random() < 0.25:
            hum = signal.butter(2, self.rng.uniform(400, 900), fs=RATE, output="sos")
            audio = signal.sosfilt(hum, audio) + 0.05 * audio
        level = 0.5 * 10 ** (self.rng.uniform(-12, 0) / 20)
        return audio * level / audio[CONTEXT:-CONTEXT].std(), sounding


def converse(
    voices: list[Voice], length: int, two_talks: float, monologue: float, rng: np.random.Generator
) -> list[Utterance]:
    """Fill `length` samples with talk, given the chances of two talks at once and a monologue."""
    count = len(voices)
    turn_s = np.exp(rng.uniform(np.log(2), np.log(14), count)) * min(1, length / RATE / count / 20)
    if count == 2 and rng.random() < monologue:
        turn_s = np.array([length / RATE / 5, 1.2])
    murmurs_per_s, pause_s = rng.uniform(1, 14) / 60, rng.uniform(0.15, 0.6)
    said, free_at = [], np.zeros(count)

    def add(who: int, at_s: float, audio: np.ndarray, sounding: np.ndarray) -> float:
        at_s = max(at_s, free_at[who], 0.2)
        utterance = Utterance(who, int(at_s * RATE), audio, sounding)
        free_at[who] = at_s + utterance.length / RATE + 0.26
        if utterance.start + len(audio) < length:
            said.append(utterance)
        return at_s + utterance.length / RATE

    for _ in range(2 if count > 3 and rng.random() < two_talks else 1):
        now, first_turns = rng.uniform(0.2, 2), list(rng.permutation(count))
        who = first_turns.pop()
        while now < length / RATE:
            others = [other for other in range(count) if other != who] or [who]
            turn_end = now + turn_s[who] * rng.lognormal(0, 0.7)
            voices[who].new_turn()
            while True:
                end = add(who, now, *voices[who].say(max(turn_end - now + 0.5, 0.6)))
                if count > 1 and rng.random() < murmurs_per_s * (end - now + 0.8):
                    listener = rng.choice(others)
                    at_s = rng.uniform(max(now, end - 2), end + 0.3)
                    add(listener, at_s, *voices[listener].murmur())
                if end >= turn_end:
                    break
                now = end + 0.26 + pause_s * rng.lognormal(0, 0.9)
            now = end + (rng.uniform(2, 10) if rng.random() < 0.07 else rng.normal(0.25, 0.7))
            who = first_turns.pop() if first_turns else rng.choice(others)
    return said
