"""The work that was located for a recording, and what may leave the program because of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from annotator.audio.recording import Recording
from annotator.audio.source import Joined, combined_fingerprint
from annotator.errors import AnnotatorError
from annotator.formats.session_file import content_digest
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind
from annotator.model.exclusion import Redacted, redact, with_exclusions
from annotator.model.session import RecordingFile, Session
from annotator.model.spans import Spans
from annotator.storage.ancestry import Copy, latest
from annotator.storage.identity import may_be_conversion, same_sound, stored_order

SAME_LENGTH_S = 1.0
"""A namesake that is as long as the recording, within this, may be a conversion of it."""


@dataclass(frozen=True)
class Misfit:
    """Work that lies by a recording and cannot be used. It is never passed over in silence."""

    path: Path
    problem: str
    copy: Copy | None = None
    """None if it cannot be read."""


@dataclass(frozen=True)
class Exclusions:
    """The ranges that one file excludes."""

    path: Path
    clock: RecordingFile
    """The file whose clock they are on."""
    time: Spans
    length_s: float | None = None

    @classmethod
    def of(cls, copy: Copy) -> Self:
        annotation = copy.session.annotation
        excluded = annotation.time_of(Kind.EXCLUDED)
        return cls(copy.path, copy.session.files[0], excluded, annotation.end_s)


@dataclass(frozen=True)
class Work:
    files: tuple[RecordingFile, ...]
    """The recording's files, in the order in which they were given."""
    copies: tuple[Copy, ...] = ()
    misfits: tuple[Misfit, ...] = ()
    other_exclusions: tuple[Exclusions, ...] = ()
    """From files that are not this recording's work, such as a blind coding of it."""
    notes: tuple[str, ...] = ()
    unclear: tuple[str, ...] = ()
    """Why it is not known what some file excludes. No output is made meanwhile."""
    apart: frozenset[Path] = frozenset()
    """The session files that were found and are not this recording's work."""
    digests: Mapping[Path, str] = field(default_factory=dict)
    """The content of the files that were looked at."""
    codings: tuple[Path, ...] = ()
    """The coders' own files."""

    def is_current(self) -> bool:
        """Tell whether none of the files that were looked at has changed since."""
        return all(content_digest(path) == was for path, was in self.digests.items())

    @property
    def fingerprints(self) -> set[str]:
        """What marks a track or table as this recording's: its sound, or before 0.4 its bytes."""
        stored = [file for copy in self.copies for file in copy.session.files]
        by_bytes = {file.fingerprint for file in (*self.files, *stored)}
        return {combined_fingerprint(file.sound for file in self.files), *by_bytes}

    @property
    def stems(self) -> set[str]:
        """The names under which its results may have been written, now or before a renaming."""
        stored = [file for copy in self.copies for file in copy.session.files]
        former = [file for file in stored if not file.path.exists()]
        return {file.path.stem for file in (*self.files, *former)}

    @cached_property
    def latest(self) -> list[Copy]:
        """The copies that no other includes. Two or more have diverged."""
        return latest(self.copies)

    def corrected(self) -> Copy | None:
        """Return the latest copy if it holds a person's work. Refuse if that is not certain."""
        if self.misfits:
            raise AnnotatorError(f"{self.misfits[0].problem} Nothing was written.")
        if len(self.latest) > 1:
            raise AnnotatorError(
                f"{self.latest[0].path} and {self.latest[1].path} hold different corrections of "
                "this recording, and neither was made from the other. Nothing was written. Open "
                f"{self.latest[0].home} in the window to choose one, or delete the one that you "
                "do not want."
            )
        return next((copy for copy in self.latest if copy.session.corrected), None)

    def relinked(self, session: Session) -> Session:
        """Return a session of this recording with its files as they are now, in its own order."""
        order = stored_order(session.files, self.files)
        return replace(session, files=tuple(self.files[at] for at in order))

    def for_output(
        self, annotation: Annotation, recording: Recording
    ) -> tuple[Redacted, list[str]]:
        """Apply all of the recording's exclusions to an annotation. Every output starts here.

        Also returns notes on the ranges that the annotation itself did not exclude.
        """
        if self.unclear:
            raise AnnotatorError(self.unclear[0])
        notes = list(self.notes)
        for each in (*map(Exclusions.of, self.latest), *self.other_exclusions):
            if len(each.time) and (time := self._on_clock(each, recording)) is not None:
                before, annotation = annotation, with_exclusions(annotation, time)
                if annotation is not before:
                    notes.append(f"The ranges that {each.path} excludes are left out.")
        for misfit in self.misfits:
            if misfit.copy:
                each = Exclusions.of(misfit.copy)
                if same_sound(each.clock, self._first(recording)):
                    annotation = with_exclusions(annotation, each.time)
            if not misfit.copy or with_exclusions(annotation, each.time) is not annotation:
                raise AnnotatorError(
                    f"{misfit.problem} It may exclude private passages, so nothing was written."
                )
            notes.append(misfit.problem)
        return redact(annotation), notes

    def _first(self, recording: Recording) -> RecordingFile:
        return next((f for f in self.files if f.sound == recording.sounds[0]), self.files[0])

    def _on_clock(self, exclusions: Exclusions, recording: Recording) -> Spans | None:
        """Return the ranges on the recording's clock, or None if they are another recording's."""
        file = next((f for f in self.files if same_sound(exclusions.clock, f)), None)
        if file is None:
            as_long = abs((exclusions.length_s or 0) - recording.duration_s) < SAME_LENGTH_S
            is_conversion = as_long and may_be_conversion(recording, exclusions.clock.path)
            return exclusions.time if is_conversion else None
        if file == self._first(recording):
            return exclusions.time
        for track in recording.tracks:
            first = track.source.parts[0] if isinstance(track.source, Joined) else track.source
            if first.fingerprint() == file.sound:
                # Where the recorder lost time, the range covers every place that it may mean.
                clocks: list[Callable[[float], float]] = [
                    each.session_s for each in track.pieces
                ] or [float]
                return spans.as_spans(
                    [
                        (min(f(start_s) for f in clocks), max(f(end_s) for f in clocks))
                        for start_s, end_s in exclusions.time
                    ]
                )
        raise AnnotatorError(
            f"{exclusions.path} excludes ranges of these files in another order. Nothing was "
            f"written. Give {file.path.name} first."
        )
