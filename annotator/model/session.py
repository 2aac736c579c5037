"""A session: all the work on one recording. It is what is saved, and what undo steps through."""

from dataclasses import dataclass, field
from pathlib import Path

from annotator.model.annotation import Annotation
from annotator.model.settings import DiarizationSettings


@dataclass(frozen=True)
class RecordingFile:
    """One file of the recording. Its size and fingerprint tell it from another of the same name."""

    path: Path
    size_bytes: int
    fingerprint: str = ""
    """A digest of a few stretches of its content, or empty if unknown."""


@dataclass(frozen=True)
class Code:
    """An entry of a lab's codebook."""

    name: str
    tier: str = "Codes"
    colour: str = ""
    """As #rrggbb, or empty to let the window choose."""
    key: str = ""
    description: str = ""


@dataclass(frozen=True)
class Diarization:
    """The latest automatic result, before anyone changed it."""

    annotation: Annotation
    version: str
    doubts: tuple[str, ...] = ()
    """Reasons to distrust the result, in plain sentences."""


@dataclass(frozen=True, kw_only=True)
class Session:
    files: tuple[RecordingFile, ...]
    annotation: Annotation
    channels: tuple[int, ...] | None = None
    """The channels that the user chose, counted from 0, or None for every usable one."""
    settings: DiarizationSettings = field(default_factory=DiarizationSettings)
    diarization: Diarization | None = None
    codebook: tuple[Code, ...] = ()

    @property
    def stem(self) -> str:
        return self.files[0].path.stem

    @property
    def doubts(self) -> tuple[str, ...]:
        return self.diarization.doubts if self.diarization else ()

    @property
    def annotations(self) -> tuple[Annotation, ...]:
        """Its own and any automatic one. A file that says either holds nothing more."""
        return (self.annotation, *([self.diarization.annotation] if self.diarization else []))

    @property
    def corrected(self) -> bool:
        """Whether the annotation holds a person's work, which must never be written over."""
        if self.diarization is None:
            return any(tier.segments for tier in self.annotation.tiers)
        return self.annotation != self.diarization.annotation
