"""The sound that the recogniser gets: one speaker's voice, alone and with little of the room."""

import numpy as np

from annotator.audio.recording import Recording
from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.settings import MAX_SPEAKERS
from annotator.separation.separator import Separator
from annotator.spatial.covariance import TINY
from annotator.spatial.stft import Floats
from annotator.transcription.dereverberation import LEAST_LEARNING_S, Dereverberated
from annotator.transcription.windows import RATE_HZ, Piece, Window, joined

LEVEL = 0.06
"""The RMS that each window is brought to."""
FRAME = 640
LEAST_SWING_DB = 3.0
"""Speech rises and falls from frame to frame. A piece that does less is silence, hiss or hum."""


class Voices:
    """Reads windows, from any number of threads."""

    def __init__(self, recording: Recording, annotation: Annotation) -> None:
        self._recording, self._annotation = recording, annotation
        lanes = [at for at, tier in enumerate(annotation.tiers) if tier.kind is Kind.SPEAKER]
        speaks = (annotation.time_of(Kind.SPEAKER)[:, 0] < recording.duration_s - 1).any()
        separable = len(recording.channels) > 1 and 1 < len(lanes) <= MAX_SPEAKERS and speaks
        self._separator = Separator(recording, annotation) if separable else None
        self._rows = {lane: row for row, lane in enumerate(lanes) if self._separator}
        self._microphones = self._separator.microphones if self._separator else ()

    def read(self, window: Window) -> Floats:
        """Return the window's samples at 16 kHz."""
        row = self._rows.get(window[0].lane)
        sounds = [self._recording.read(*piece.sound, rate_hz=RATE_HZ) for piece in window]
        wet = joined(window, sounds)
        own = int(wet.std(axis=1).argmax()) if row is None else self._microphones[row]
        source = self._recording
        if wet.shape[1] > LEAST_LEARNING_S * RATE_HZ:
            source = Dereverberated.learned(source, wet, own)
        voices = (
            (self._voice(piece, source, own), _is_steady(sound[own]))
            for piece, sound in zip(window, sounds, strict=True)
        )
        samples = joined(window, [voice * (not steady) for voice, steady in voices])
        return samples * np.float32(LEVEL / (samples.std() + TINY))

    def _voice(self, piece: Piece, source: Recording, own: int) -> Floats:
        """Return the speaker's microphone or, where someone else talks too, their voice in it."""
        others = (
            tier.spans
            for lane, tier in enumerate(self._annotation.tiers)
            if tier.kind in SPEECH and lane != piece.lane
        )
        (shared_s,) = spans.covered_s(spans.union(*others), spans.as_spans(piece.sound))
        if self._separator and piece.lane in self._rows and shared_s:
            return self._separator.request(*piece.sound).read(source)[self._rows[piece.lane]]
        if isinstance(source, Dereverberated) and piece.lane in self._rows:
            return source.read_voice(*piece.sound)
        return source.select([source.channels[own]]).read(*piece.sound, rate_hz=RATE_HZ)[0]


def _is_steady(samples: Floats) -> bool:
    slopes = np.diff(samples)  # without the rumble, whose level wanders
    powers = np.square(slopes[: len(slopes) // FRAME * FRAME]).reshape(-1, FRAME).mean(axis=1)
    return not len(powers) or bool(powers.max() <= powers.min() * 10 ** (LEAST_SWING_DB / 10))
