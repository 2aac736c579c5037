"""Who is given a person's laughs, sobs, breaths and coughs?

    non_verbal.py SPEECH ESC_50 SEED...

The sounds are those clips of ESC-50 (Piczak) that the training leaves out for their licence. One is
made from a speaker's seat in most pauses of a second or more. Prints, for each kind, how many went
to their maker, to nobody and to the partner.
"""

import csv
import re
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

import numpy as np
import scenes
import soundfile as sf
import soxr
from diarization_accuracy import matched_lanes
from scenes import RATE, SCENES, SPEECH_RMS

from annotator.audio.recording import open_recording
from annotator.model import spans
from annotator.model.settings import DiarizationSettings
from annotator.workflow.diarize import automatic_session

KINDS = {"laughing": 0, "crying_baby": -3, "breathing": -15, "coughing": 0}  # dB against speech
SCENE_NAMES = ("lapel-live", "lapel-wireless", "table-pair")
SOUND_S = 0.8


def unheard_clips(folder):
    """Return the loudest part of each clip, by kind. Crying is slowed, towards an adult's."""
    free = set(re.findall(r"\[(\S+)\.ogg\].*\[CC(?:0|-BY)\]", (folder / "LICENSE").read_text()))
    clips = defaultdict(list)
    for row in csv.DictReader((folder / "meta/esc50.csv").read_text().splitlines()):
        if (kind := row["category"]) in KINDS and row["filename"].rpartition("-")[0] not in free:
            audio, rate_hz = sf.read(folder / "audio" / row["filename"])
            audio = soxr.resample(audio, rate_hz * (0.65 if kind == "crying_baby" else 1), RATE)
            length = int(SOUND_S * RATE)
            energy = np.cumsum(audio**2)
            audio = audio[(energy[length:] - energy[:-length]).argmax() :][:length]
            clips[kind].append(
                scenes.faded(audio / audio.std()) * SPEECH_RMS * 10 ** (KINDS[kind] / 20)
            )
    return clips


def verdicts(name, speech, clips, rng):
    """Yield the kind of each sound in one scene, and who was given it."""
    therapy, said, made = scenes.therapy, [], []

    def script(*arguments):
        said.extend(therapy(*arguments))
        talk = spans.union([(start, start + len(audio) / RATE) for _, start, audio in said])
        for start, end in talk.ravel()[1:-1].reshape(-1, 2):
            if end - start > SOUND_S + 0.5:
                kind = rng.choice(sorted(clips))
                made.append((kind, (rng.integers(2), start + 0.3, rng.choice(clips[kind]))))
        return [*said, *(event for _, event in made)]

    with mock.patch.object(scenes, "therapy", script), tempfile.TemporaryDirectory() as folder:
        sf.write(
            path := Path(folder, "scene.wav"),
            scenes.render(SCENES[name], 240, speech, rng)[0].T,
            RATE,
        )
        found = automatic_session(open_recording([path]), DiarizationSettings()).annotation
    own = [[(at, at + len(audio) / RATE) for who, at, audio in said if who == i] for i in (0, 1)]
    lanes = matched_lanes([spans.union(each) for each in own], found)
    for kind, (who, start, _) in made:
        window = spans.as_spans([start, start + SOUND_S])
        given = {i for i, t in enumerate(found.tiers) if spans.covered_s(t.spans, window) > 0.1}
        yield kind, "partner" if given - {lanes[who]} else "maker" if given else "nobody"


if __name__ == "__main__":
    sounds, counts = unheard_clips(Path(sys.argv[2])), defaultdict(Counter)
    for seed in map(int, sys.argv[3:]):
        for number, scene in enumerate(SCENE_NAMES):
            generator = np.random.default_rng([seed, number])
            for sound, verdict in verdicts(scene, Path(sys.argv[1]), sounds, generator):
                counts[sound][verdict] += 1
    for sound, tally in sorted(counts.items()):
        print(f"{sound:12}", *(f"{who} {tally[who]:3} " for who in ("maker", "nobody", "partner")))
