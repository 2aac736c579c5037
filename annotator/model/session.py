"""A session: all the work on one recording. It is what is saved, and what undo steps through."""

from dataclasses import dataclass, field
from pathlib import Path

from annotator.model.annotation import Annotation
from annotator.model.clock import ClockPiece
from annotator.model.codebook import Code, Scale
from annotator.model.settings import DiarizationSettings


@dataclass(frozen=True)
class RecordingFile:
    """One file of the recording, with what tells it from another of the same name."""

    path: Path
    size_bytes: int
    fingerprint: str = ""
    """A digest of a few stretches of its bytes, or empty if unknown."""
    sound: str = ""
    """A digest of its sound, which no tag or name changes. Empty in a session of format 1."""


@dataclass(frozen=True)
class Camera:
    """A video that was attached for its picture. Its sound only served to align it."""

    file: RecordingFile
    clock: tuple[ClockPiece, ...]
    """Where it lies in the session, in order."""


@dataclass(frozen=True)
class DoubtfulStretch:
    """A part of the recording in which the automatic result is less reliable throughout."""

    start_s: float
    end_s: float
    cause: str
    """A few words for a label, such as "Both channels are the same"."""


@dataclass(frozen=True)
class Diarization:
    """The latest automatic result, before anyone changed it."""

    annotation: Annotation
    version: str
    doubts: tuple[str, ...] = ()
    """Reasons to distrust the result, in plain sentences."""
    own_microphones: bool | None = None
    """Whether each speaker plainly has a microphone of their own, or None if that is not known."""
    in_channel_order: bool = False
    """The speakers are listed by channel, as they are if that is even likely."""
    stretches: tuple[DoubtfulStretch, ...] = ()
    """They are sorted by their starts, and `doubts` says more about each."""


@dataclass(frozen=True, kw_only=True)
class Session:
    files: tuple[RecordingFile, ...]
    annotation: Annotation
    channels: tuple[int, ...] | None = None
    """The channels that the user chose, counted from 0, or None for every usable one."""
    settings: DiarizationSettings = field(default_factory=DiarizationSettings)
    diarization: Diarization | None = None
    codebook: tuple[Code, ...] = ()
    scales: tuple[Scale, ...] = ()
    cameras: tuple[Camera, ...] = ()

    def __repr__(self) -> str:
        return f"<Session of {self.stem if self.files else 'no file'}: {self.annotation!r}>"

    @property
    def stem(self) -> str:
        return self.files[0].path.stem

    @property
    def doubts(self) -> tuple[str, ...]:
        return self.diarization.doubts if self.diarization else ()

    @property
    def annotations(self) -> tuple[Annotation, ...]:
        """Its own annotation and any automatic one."""
        return (self.annotation, *([self.diarization.annotation] if self.diarization else []))

    @property
    def corrected(self) -> bool:
        """Whether the annotation holds a person's work, which must never be written over."""
        if self.diarization is None:
            return any(tier.segments for tier in self.annotation.tiers)
        return self.annotation != self.diarization.annotation
