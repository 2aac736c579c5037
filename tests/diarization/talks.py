"""The demo's voices, seated anew around microphones in a simple room."""

from functools import cache

import numpy as np
import soundfile
import soxr
from scipy import signal

from annotator.agreement.comparison import compare
from annotator.audio.recording import open_recording
from annotator.bundled import resource
from annotator.diarization.diarizer import detect
from annotator.formats.annotations import read_annotation
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.settings import DiarizationSettings
from annotator.model.spans import covered_s
from annotator.workflow.diarize import automatic_session
from annotator.workflow.opening import new_session

RATE = 16_000
DEMO = resource("demo/synthetic-demo.flac")
PAIR = [[0, 6], [6, 0]]
RING = [[0, 3, 6, 3], [6, 3, 0, 3], [3, 0, 3, 6], [3, 6, 3, 0]]


@cache
def demo():
    """Return the demo's samples, shaped (channels, samples), and its true annotation."""
    samples, rate = soundfile.read(DEMO, dtype="float32")
    truth = read_annotation(resource("demo/synthetic-demo-truth.TextGrid"))
    return soxr.resample(samples, rate, RATE).T, truth


def utterances(voice):
    samples, truth = demo()
    own, other = truth.speakers[voice].spans, truth.speakers[1 - voice].spans
    clear = own[(covered_s(other, own) == 0) & (np.diff(own)[:, 0] > 0.8)]
    return [samples[voice, round(start * RATE) : round(end * RATE)] for start, end in clear]


def talk(lags, turns, *, gains=1, pause_s=1 / 3, seed=0):
    """Return the samples and the true annotation of people who speak in the order of `turns`.

    Person i reaches the microphones `lags[i]` samples late, and scaled by `gains[i]`.
    """
    rng = np.random.default_rng(seed)
    responses = rng.standard_normal((*np.shape(lags), 3000)) * np.exp(-np.arange(3000) / 600) * 0.03
    responses[..., :100] = 0
    np.put_along_axis(responses, np.array(lags)[..., None], 1, axis=2)
    responses *= np.broadcast_to(gains, np.shape(lags))[..., None]
    pieces, tiers = [np.zeros((responses.shape[1], RATE))], [[] for _ in lags]
    for who in turns:
        choices = utterances(who % 2)
        said = choices[rng.integers(len(choices))]
        start_s = sum(piece.shape[1] for piece in pieces) / RATE
        tiers[who].append(Segment(start_s, start_s + len(said) / RATE))
        dry = np.pad(said * 0.03 / said.std(), (0, int(pause_s * RATE)))
        pieces.append(signal.oaconvolve(dry[None], responses[who], axes=1))
    samples = np.concatenate(pieces, axis=1)
    samples += 1e-3 * rng.standard_normal(samples.shape)
    tiers = (Tier(f"P{who}", segments=tuple(said)) for who, said in enumerate(tiers))
    return samples, Annotation(samples.shape[1] / RATE, tuple(tiers))


def recorded(samples, folder):
    soundfile.write(folder / "talk.wav", samples.T, RATE, "FLOAT")
    return open_recording([folder / "talk.wav"])


def diarized(recording, **settings):
    return automatic_session(recording, DiarizationSettings(**settings))


def detected(recording, *, force_count=True, **settings):
    session = new_session(recording, settings=DiarizationSettings(**settings))
    return detect(recording, session, force_count=force_count)


def error(truth, session):
    return compare(truth, session.annotation).agreement.errors.der
