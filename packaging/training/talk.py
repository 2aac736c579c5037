"""Random conversations, varied in voice, pace, level, pitch, tone and overlap."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile as sf
import soxr
from damage import RATE, whispered
from scipy import ndimage, signal

from training.rooms import coloured, tone

STEP = 160
CONTEXT = 10 * STEP
SHORT_S = 0.8

type Spurt = tuple[np.ndarray, np.ndarray]
"""The `audio` and `sounding` of an `Utterance`."""


@dataclass
class Utterance:
    who: int
    start: int
    audio: np.ndarray  # begins and ends with CONTEXT samples that are not speech
    sounding: np.ndarray  # for each STEP between the contexts


@cache
def read_spurts(path: Path) -> list[Spurt]:
    """Cut a file into stretches with no pause over 0.2 s, each with its context."""
    audio = signal.sosfilt(signal.butter(4, 80, "high", fs=RATE, output="sos"), sf.read(path)[0])
    power = np.mean(audio[: len(audio) // STEP * STEP].reshape(-1, STEP) ** 2, axis=1)
    recorded = power[power > 1e-7 * power.max()]  # without the silence between joined clips
    peak = np.percentile(recorded, 95)
    loud = power > max(peak * 10**-2.8, min(8 * np.percentile(recorded, 5), peak / 100))
    joined = ndimage.binary_closing(np.pad(loud, 20), np.ones(21))[20:-20]
    audio = np.pad(audio / np.sqrt(peak), CONTEXT).astype(np.float32)
    return [
        (audio[run.start * STEP : run.stop * STEP + 2 * CONTEXT], loud[run])
        for (run,) in ndimage.find_objects(ndimage.label(joined)[0])
        if run.stop - run.start >= 12 and power[run].max() > peak / 30
    ]


class Voice:
    """One person's speech, with a pace, tone and level that change from turn to turn."""

    def __init__(
        self,
        spurts: list[Spurt],
        laughs: list[Spurt],
        natural_edges: bool,
        rng: np.random.Generator,
    ) -> None:
        self.spurts, self.laughs, self.natural_edges, self.rng = spurts, laughs, natural_edges, rng
        self.short = [spurt for spurt in spurts if len(spurt[1]) * STEP < SHORT_S * RATE] or spurts
        self.speed = np.exp(rng.uniform(-0.2, 0.15)) if rng.random() < 0.75 else 1.0
        self.mood = rng.choice([0.0, 0.03, 0.06, 0.12])
        self.level_spread_db = rng.uniform(1.5, 5)
        self.tone = tone(rng, rng.uniform(0, 4))
        self.laughter = rng.choice([0, 0.02, 0.08])
        self.new_turn()

    def new_turn(self) -> None:
        rng = self.rng
        self.turn_speed = self.speed * np.exp(rng.normal(0, self.mood))
        self.turn_tone = self.tone * tone(rng, 30 * self.mood)
        self.turn_db = rng.normal(0, self.level_spread_db)
        self.whisper = rng.random() < 0.015

    def say(self, longest_s: float, among: list[Spurt] | None = None) -> Spurt:
        """Return a random stretch of speech, or a laugh or sob, cut short if need be."""
        rng, speed = self.rng, self.turn_speed
        if among is None and rng.random() < self.laughter:
            among, speed = self.laughs, speed * rng.uniform(0.6, 1)
        among = among or self.spurts
        audio, sounding = among[rng.integers(len(among))]
        steps = min(len(sounding), max(int(longest_s * speed * RATE / STEP), 12))
        cut = steps < len(sounding)
        if cut and rng.random() < 0.6:  # stop where the voice does
            ends = np.flatnonzero(sounding[: steps - 1] & ~sounding[1:steps]) + 1
            steps = ends[-1] if len(ends) and ends[-1] > 15 else steps
        lead, body, tail = np.split(audio, [CONTEXT, CONTEXT + steps * STEP])
        body = soxr.resample(body, RATE * speed, RATE, "MQ")
        sounding = sounding[(np.arange(len(body) // STEP) * speed).astype(int) % steps]
        ramp = np.linspace(0, 1, CONTEXT, dtype=np.float32) * self.natural_edges
        fade = signal.windows.tukey(len(body), 320 / len(body)).astype(np.float32)
        if self.natural_edges:
            fade[: len(fade) // 2 if cut else None] = 1
        audio = np.concatenate([lead * ramp, body * fade, tail[:CONTEXT] * ramp[::-1] * (not cut)])
        audio = coloured(audio, self.turn_tone / self.turn_tone[1:8].mean())
        if self.whisper:
            audio = whispered(audio, rng)
        return audio * 10 ** ((self.turn_db + rng.normal(0, 1.5)) / 20), sounding

    def murmur(self) -> Spurt:
        """Return a backchannel: short, quiet and sometimes hummed."""
        rng = self.rng
        audio, sounding = self.say(
            rng.uniform(0.22, 0.7), self.short if rng.random() < 0.5 else None
        )
        if rng.random() < 0.25:
            hum = signal.butter(2, rng.uniform(400, 900), fs=RATE, output="sos")
            audio = signal.sosfilt(hum, audio) + 0.05 * audio
        level = 0.5 * 10 ** (rng.uniform(-12, 0) / 20)
        return audio * level / (audio[CONTEXT:-CONTEXT].std() + 1e-6), sounding


class Script:
    """What has been said so far. Nobody says two things at once."""

    def __init__(self, voices: list[Voice], length: int, rng: np.random.Generator) -> None:
        self.voices, self.length, self.rng = voices, length, rng
        self.said: list[Utterance] = []
        self._free_s = np.zeros(len(voices))
        self.pause_s = rng.uniform(0.1, 0.6)

    def add(self, who: int, at_s: float, audio: np.ndarray, sounding: np.ndarray) -> float:
        """Add an utterance as soon after `at_s` as can be, and return when it ends."""
        at_s = max(at_s, self._free_s[who], 0.2)
        end_s = at_s + (len(audio) - 2 * CONTEXT) / RATE
        self._free_s[who] = end_s + 0.22
        if at_s * RATE + len(audio) < self.length:
            self.said.append(Utterance(who, int(at_s * RATE), audio, sounding))
        return end_s

    def pause(self) -> float:
        return 0.22 + self.pause_s * self.rng.lognormal(0, 0.9)


def follow(timings: Path, script: Script) -> None:
    """Let two voices talk at the times of a real consultation, from a random point in it."""
    rows = [line.split() for line in timings.read_text().splitlines()]
    names = sorted({row[7] for row in rows})
    skipped_s = script.rng.uniform(0, max(float(rows[-1][3]) - script.length / RATE, 0))
    for row in rows:
        who, now, length_s = names.index(row[7]), float(row[3]) - skipped_s, float(row[4])
        if not 0 < now < script.length / RATE:
            continue
        voice, turn_end = script.voices[who], now + length_s
        voice.new_turn()
        if length_s < 1.1:
            script.add(who, now, *voice.murmur())
            continue
        while now < turn_end - 0.3:
            now = script.add(who, now, *voice.say(turn_end - now)) + script.pause()


def converse(script: Script, two_talks: float, monologue: float) -> None:
    """Fill a script with talk, given the chances of two talks at once and of a monologue."""
    rng, voices, length_s = script.rng, script.voices, script.length / RATE
    count = len(voices)
    turn_s = np.exp(rng.uniform(np.log(2), np.log(14), count)) * min(1, length_s / count / 20)
    if count == 2 and rng.random() < monologue:
        turn_s = np.array([length_s / 5, 1.2])
    murmurs_per_s = rng.uniform(1, 14) / 60
    for _ in range(2 if count > 3 and rng.random() < two_talks else 1):
        now, first_turns = rng.uniform(0.2, 2), list(rng.permutation(count))
        who = first_turns.pop()
        while now < length_s:
            others = [other for other in range(count) if other != who] or [who]
            turn_end = now + turn_s[who] * rng.lognormal(0, 0.7)
            voices[who].new_turn()
            while True:
                end = script.add(who, now, *voices[who].say(max(turn_end - now + 0.5, 0.6)))
                if count > 1 and rng.random() < murmurs_per_s * (end - now + 0.8):
                    listener = rng.choice(others)
                    at_s = rng.uniform(max(now, end - 2), end + 0.3)
                    script.add(listener, at_s, *voices[listener].murmur())
                if end >= min(turn_end, length_s):
                    break
                now = end + script.pause()
            now = end + (rng.uniform(2, 10) if rng.random() < 0.07 else rng.normal(0.25, 0.7))
            who = first_turns.pop() if first_turns else rng.choice(others)
