"""Harder relatives of the scenes in scenes.py, written in the same form for score.py.

    hard_scenes.py SPEECH OUT_DIR SEED... [--only NAME,NAME]

It borrows noises from the training, so packaging/ must be on PYTHONPATH.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import damage
import numpy as np
import scenes
import soundfile as sf
from scenes import RATE, SCENES, Scene
from training.noises import made_up_noise

LAPEL, PAIR, RING = (SCENES[name] for name in ("lapel-live", "table-pair", "table-ring"))


@dataclass(frozen=True)
class Hard:
    """A scene, and what is done to its sound, voices, room or script to make it hard."""

    scene: Scene
    harm: Callable = lambda audio, rng: audio
    seconds: float = 360
    voices: Callable = lambda voices, rng: voices
    room: type = scenes.Room
    kept: Callable = lambda who, start_s: True


class SixteenMicrophones(scenes.Room):
    def __init__(self, scene, rng):
        super().__init__(scene, rng)
        turns = np.arange(16) * np.pi / 8
        self.table = self.table.mean(axis=0) + 0.08 * np.c_[np.cos(turns), np.sin(turns), turns * 0]


def change_seats(audio, rng):
    """Exchange the channels midway, which for people on either side of a pair swaps seats."""
    at = int(audio.shape[1] * rng.uniform(0.35, 0.65))
    return np.c_[audio[:, :at], audio[::-1, at:]]


def doors(audio, rng):
    """Add loud knocks, beeps and paper from one place, twelve a minute."""
    audio, lags = audio.copy(), rng.integers(0, 5, len(audio))
    for _ in range(audio.shape[1] // RATE // 5):
        sound = made_up_noise(rng) * audio.std() * rng.uniform(0.5, 2)
        at = rng.integers(audio.shape[1] - len(sound) - 5)
        for channel, lag in zip(audio, lags, strict=True):
            channel[at + lag : at + lag + len(sound)] += sound
    return audio


def one_reader(voices, rng):
    return [voices[0]] * len(voices)


def client_whispers(voices, rng):
    """Make the client whisper about a third of what they say."""

    def sometimes(voice):
        for spurt in voice:
            yield damage.whispered(spurt, rng) if rng.random() < 0.33 else spurt

    return [sometimes(voices[0]), *voices[1:]]


def group(count):
    names = tuple(f"person{index + 1}" for index in range(count))
    return replace(RING, names=names, turn_s=(6.0,) * count, level_db=(0.0,) * count)


HARD = {
    "automatic-gain": Hard(LAPEL, damage.automatic_gain),
    "noise-gate": Hard(LAPEL, damage.noise_gate),
    "mp3-lapel": Hard(LAPEL, damage.lossy),
    "mp3-table": Hard(PAIR, damage.lossy),
    "knocked": Hard(LAPEL, damage.knocked),
    "dying-lapel": Hard(LAPEL, damage.dying),
    "dying-ring": Hard(RING, damage.dying),
    "changed-seats": Hard(PAIR, change_seats),
    "same-voice": Hard(PAIR, voices=one_reader),
    "same-voice-changed-seats": Hard(PAIR, change_seats, voices=one_reader),
    "whisper": Hard(LAPEL, voices=client_whispers),
    "long-silence": Hard(LAPEL, seconds=420, kept=lambda who, start_s: not 90 <= start_s < 330),
    "doors": Hard(RING, doors),
    "twenty-seconds": Hard(replace(LAPEL, turn_s=(4.0, 3.0)), seconds=20),
    "sixteen-microphones": Hard(RING, room=SixteenMicrophones, seconds=180),
    "alone-lapel": Hard(LAPEL, kept=lambda who, start_s: who == 0),
    "alone-ring": Hard(RING, kept=lambda who, start_s: who == 0),
    **{f"group-of-{count}": Hard(group(count)) for count in (4, 5, 6)},
}


def render(hard, speech, rng):
    therapy = scenes.therapy

    def script(scene, voices, seconds, rng):
        events = therapy(scene, hard.voices(voices, rng), seconds, rng)
        return [event for event in events if hard.kept(*event[:2])]

    with mock.patch.multiple(scenes, therapy=script, Room=hard.room):
        audio, _, events = scenes.render(hard.scene, hard.seconds, speech, rng)
    audio = hard.harm(audio, rng)
    return audio * 0.8 / np.abs(audio).max(), events


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--only", default=",".join(HARD))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for seed in args.seeds:
        for kind in args.only.split(","):
            name, hard = f"{kind}-{seed}", HARD[kind]
            audio, events = render(hard, args.speech, np.random.default_rng([seed, *kind.encode()]))
            sf.write(args.out / f"{name}.wav", audio.T, RATE, "PCM_24")
            (args.out / f"{name}.rttm").write_text(
                "".join(
                    f"SPEAKER {name} 1 {start:.3f} {len(said) / RATE:.3f} <NA> <NA> "
                    f"{hard.scene.names[who]} <NA> <NA>\n"
                    for who, start, said in events
                )
            )


if __name__ == "__main__":
    main()
