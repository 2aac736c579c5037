"""Gathering the public corpora into one small folder: python -m training.corpora SOURCES DATA

resources/models/README.md says where each comes from and how SOURCES is laid out. DATA gets an Opus
file for each voice in speech/, and for each clip in vocal/, noises/ and music/, and copies of
rooms/ and timings/.
"""

import csv
import json
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import soundfile as sf
import soxr
from damage import RATE

UNHEARD_READERS = {"1320", "3570", "5105", "7127"}  # kept for the benchmarks
LONGEST_CALLER_S = 100
LEARNERS = 50
VOCAL = {"laughing", "crying_baby", "breathing", "coughing", "sneezing", "drinking_sipping"}
NOISES = {
    *("door_wood_knock", "door_wood_creaks", "keyboard_typing", "mouse_click", "footsteps"),
    *("can_opening", "clock_tick", "pouring_water", "chirping_birds", "car_horn", "siren"),
}
CLIPS_PER_NOISE = 10

type Named = Iterator[tuple[str, np.ndarray]]


def read(path: Path) -> np.ndarray:
    audio, rate_hz = sf.read(path, dtype="float32", always_2d=True)
    return soxr.resample(audio.mean(axis=1), rate_hz, RATE)


def joined(clips: Iterable[np.ndarray]) -> np.ndarray:
    """Join one voice's clips, with a pause after each."""
    return np.concatenate([np.pad(clip, (0, RATE // 4)) for clip in clips])


def librispeech(folder: Path) -> Named:
    """Yield English read calmly."""
    for reader in sorted(folder.iterdir()):
        if reader.is_dir() and reader.name not in UNHEARD_READERS:
            yield f"speech/reader-{reader.name}", joined(map(read, sorted(reader.rglob("*.flac"))))


def emodb(folder: Path) -> Named:
    """Yield German acted in seven emotions, with shouts and sad murmurs."""
    paths = sorted(folder.glob("wav/*.wav"))
    for actor in sorted({path.name[:2] for path in paths}):
        yield f"speech/actor-{actor}", joined(read(p) for p in paths if p.name.startswith(actor))


def speechocean(folder: Path) -> Named:
    """Yield English read by learners, children among them, into mobile phones."""
    learners = sorted(folder.glob("WAVE/SPEAKER*"))
    for learner in learners[::3][:LEARNERS]:
        clips = map(read, sorted(learner.glob("*.WAV")))
        yield f"speech/learner-{learner.name[-4:]}", joined(map(_trimmed, clips))


def _trimmed(audio: np.ndarray) -> np.ndarray:
    loud = np.flatnonzero(np.abs(audio) > 0.08 * np.abs(audio).max())
    return audio[max(loud[0] - RATE // 4, 0) : loud[-1] + RATE // 3]


def harper_valley(folder: Path) -> Named:
    """Yield role-played telephone calls, with their hesitations, laughs and short answers."""
    said: dict[int, list[np.ndarray]] = defaultdict(list)
    for path in sorted(folder.glob("data/metadata/*.json")):
        for role in "agent", "caller":
            clips = said[json.loads(path.read_text())[role]["speaker_id"]]
            if sum(map(len, clips)) > LONGEST_CALLER_S * RATE:
                continue
            audio = read(folder / f"data/audio/{role}/{path.stem}.wav")
            audio /= np.percentile(np.abs(audio), 99.9) + 1e-4
            for turn in json.loads((folder / "data/transcript" / path.name).read_text()):
                if turn["speaker_role"] == role and "[noise]" not in turn["human_transcript"]:
                    first = max(turn["offset_ms"] - 150, 0) * RATE // 1000
                    clips.append(audio[first:][: (turn["duration_ms"] + 350) * RATE // 1000])
    for caller, clips in said.items():
        if sum(map(len, clips)) > LONGEST_CALLER_S * RATE / 3:
            yield f"speech/caller-{caller}", joined(clips)


def esc_50(folder: Path) -> Named:
    """Yield the clips of bodies and rooms whose makers allow any use of them."""
    terms = (folder / "LICENSE").read_text()
    free = set(re.findall(r"\[(\S+)\.ogg\].*\[CC(?:0|-BY)\]", terms))
    taken: dict[str, int] = defaultdict(int)
    for row in csv.DictReader((folder / "meta/esc50.csv").read_text().splitlines()):
        kind, clip = row["category"], row["filename"].rpartition("-")[0]
        if clip in free and (kind in VOCAL or (kind in NOISES and taken[kind] < CLIPS_PER_NOISE)):
            taken[kind] += 1
            name = f"{'vocal' if kind in VOCAL else 'noises'}/{kind}-{clip}"
            yield name, read(folder / "audio" / row["filename"])


def music(folder: Path) -> Named:
    for path in sorted(folder.rglob("*.wav")):
        yield f"music/{path.stem}", read(path)[10 * RATE : 130 * RATE]


def gather(sources: Path, data: Path) -> None:
    for copied in "rooms", "timings":
        shutil.copytree(sources / copied, data / copied, dirs_exist_ok=True)
    for corpus in librispeech, emodb, speechocean, harper_valley, esc_50, music:
        for name, audio in corpus(sources / corpus.__name__):
            path = data / f"{name}.opus"
            path.parent.mkdir(parents=True, exist_ok=True)
            audio *= 0.9 / np.abs(audio).max()
            sf.write(path, audio, RATE, "OPUS", format="OGG", compression_level=0.915)


if __name__ == "__main__":
    gather(*map(Path, sys.argv[1:]))
