"""Voices of known pitch in a two-microphone room, and annotations written in a line."""

from pathlib import Path

import numpy as np
import soundfile

from annotator.audio.recording import open_recording
from annotator.measures.pipeline import measure
from annotator.measures.voice.analyser import Analyser
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.exclusion import redact

RATE_HZ = 16000


def vowel(pitch_hz, duration_s, *, syllables_hz=0.0, rate_hz=RATE_HZ):
    """Return harmonics under two formants, which may rise and fall as syllables do."""
    time_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    hz = np.arange(pitch_hz, 4000, pitch_hz)
    strengths = sum(1 / (1 + ((hz - formant) / 300) ** 2) for formant in (400, 1500)) + 0.02
    sound = strengths @ np.sin(2 * np.pi * hz[:, None] * time_s + hz[:, None] ** 2)
    if syllables_hz:
        sound *= 0.55 - 0.45 * np.cos(2 * np.pi * syllables_hz * time_s)
    return 0.05 * sound / sound.std()


def room(duration_s, *speakers, gains=(1.0, 1.0), crosstalk=0.2):
    """Return two channels, from each speaker's list of (start_s, samples)."""
    channels = np.random.default_rng(0).normal(0, 1e-4, (2, round(duration_s * RATE_HZ)))
    for own, sounds in enumerate(speakers):
        for start_s, samples in sounds:
            at = round(start_s * RATE_HZ)
            channels[own, at : at + len(samples)] += samples
            channels[1 - own, at + 40 : at + 40 + len(samples)] += crosstalk * samples
    return channels * np.array(gains)[:, None]


def recorded(folder, channels, rate_hz=RATE_HZ):
    soundfile.write(folder / "visit.wav", np.transpose(channels), rate_hz, "FLOAT")
    return open_recording([folder / "visit.wav"])


def tier(name, *spans, **fields):
    """Return a tier. Each span is (start_s, end_s) or (start_s, end_s, text)."""
    return Tier(name, segments=tuple(Segment(*span) for span in spans), **fields)


def measured(recording, *tiers, **options):
    annotation = Annotation(recording.duration_s, tiers)
    return measure(recording, redact(annotation), analyser=Analyser(workers=0), **options)


def hold(monkeypatch, name):
    """Make a file impossible to replace, as it is on Windows while Excel has it open."""
    replace = Path.replace

    def refusing(self, target):
        if Path(target).name == name:
            raise PermissionError(13, "Permission denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", refusing)


LOW = ((1, 2.5, 100), (5, 6.5, 110), (9, 10.5, 120), (13, 14.5, 105))
HIGH = ((3, 4.5, 200), (7, 8.5, 230), (11, 12.5, 215), (15, 16.5, 245))


def two_voices(folder):
    """Return a recording of a low and a high voice that take turns, and their two tiers."""
    voices = [[(a, vowel(hz, b - a, syllables_hz=4)) for a, b, hz in own] for own in (LOW, HIGH)]
    recording = recorded(folder, room(18, *voices))
    return recording, tier("low", *(s[:2] for s in LOW)), tier("high", *(s[:2] for s in HIGH))
