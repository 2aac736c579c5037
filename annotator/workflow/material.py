"""What a clip or a shared copy is made from, and what is kept out of both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError
from annotator.formats.tier_mapping.layout import Layout
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind
from annotator.model.exclusion import Redacted, redact, with_exclusions
from annotator.model.names import SPOKEN, Names
from annotator.model.session import Session
from annotator.model.settings import Files
from annotator.model.spans import Span
from annotator.progress import Progress, part
from annotator.storage.codings import with_codings
from annotator.storage.locate import locate
from annotator.storage.work import Work
from annotator.video.encoding import Cut
from annotator.workflow.cameras import aligned_cameras, find_footage
from annotator.workflow.opening import (
    Annotated,
    annotation_of,
    new_session,
    open_annotated,
    open_located,
    snapshot,
)

UNWRITTEN_S = 2.0
"""Speech without text that is longer than this is more than an “mm-hm”, and may hold a name."""


@dataclass(frozen=True)
class Written:
    paths: tuple[Path, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Material:
    recording: Recording
    session: Session
    """Its annotation is not redacted, and serves only to find when names are said."""
    shown: Redacted
    work: Work
    notes: tuple[str, ...] = ()

    @property
    def sources(self) -> list[Path]:
        return [*self.recording.paths, *(camera.file.path for camera in self.session.cameras)]

    @property
    def coded(self) -> Redacted:
        """The annotation with every coder's codes and ratings."""
        return with_codings(self.shown, self.work)

    def cut(self, span: Span, names: Names, *, picture: bool) -> tuple[Cut, list[str]]:
        """Return a stretch with excluded ranges silent and blank and names muted, and notes."""
        excluded = self.shown.time_of(Kind.EXCLUDED)
        muted = spans.union(excluded, names.times(self.session.annotation))
        footage, notes = find_footage(self.recording, self.session.cameras) if picture else ([], [])
        cut = Cut(
            recording=self.recording, footage=footage, span=span, muted=muted, blanked=excluded
        )
        return cut, notes

    def warnings(self, names: Names) -> list[str]:
        return [*self.notes, *doubts_about(names, self.session.annotation, self.shown)]


def doubts_about(names: Names, annotation: Annotation, shown: Redacted) -> list[str]:
    """Say where a name may still be heard. Refuse if nothing tells where any is said."""
    if not names:
        return []
    if not any(s.text for tier in annotation.tiers if tier.kind in SPOKEN for s in tier.segments):
        raise AnnotatorError(
            "Names are found in the transcript, and this recording has none, so they would "
            "still be heard. Transcribe it first, or exclude the places where they are said "
            "and choose no names."
        )
    said = names.mentions(annotation)
    doubts = [
        f"“{name}” is nowhere in the transcript, so it is muted nowhere."
        for name in names.stand_ins
        if not said[name]
    ]
    if similar := names.lookalikes(shown):
        doubts.append(f"These are spelt like a chosen name, and remain: {', '.join(similar)}.")
    unwritten = [
        each
        for each in annotation.speech_to_check()
        if not each.text and each.duration_s > UNWRITTEN_S
    ]
    if unwritten:
        doubts.append(
            f"{spans.clock(sum(each.duration_s for each in unwritten))} of speech has no text, "
            f"first at {spans.clock(min(each.start_s for each in unwritten))}. A name that is "
            "said there is not muted."
        )
    return doubts


def open_material(
    paths: Sequence[Path],
    *,
    annotation: Annotated | None = None,
    layout: Layout | None = None,
    cameras: Sequence[Path] = (),
    excluded: Sequence[Span] = (),
    files: Files | None = None,
    channels: Sequence[int] | None = None,
    progress: Progress,
) -> Material:
    """Open a recording with `annotation`, or else with its work, which may be none.

    `cameras` take the place of any that are attached, and `excluded` adds to the excluded ranges.
    """
    for start_s, end_s in excluded:
        if not 0 <= start_s < end_s:
            raise AnnotatorError("An excluded range must end after it starts.")
    opening = part(progress, 0, 0.4 if cameras else 1)
    if annotation is None:
        work = locate(paths, progress=part(opening, 0, 0.5))
        copy = work.corrected() or next(iter(work.latest), None)
        stored = copy.session if copy else None
        opened = open_located(
            paths, work, stored, files=files, channels=channels, progress=part(opening, 0.5, 1)
        )
        session = work.relinked(stored) if stored else new_session(opened.recording)
        taken = snapshot(opened, session.annotation, session)
    else:
        taken = open_annotated(
            paths, annotation, None, layout=layout, files=files, channels=channels, progress=opening
        )
        opened = taken.opened
        given = annotation_of(annotation, (layout or Layout()).for_recording(paths[0].name))
        session = replace(taken.session or new_session(opened.recording), annotation=given)
        if opened.work.latest and not session.cameras:
            session = replace(session, cameras=opened.work.latest[0].session.cameras)
    if cameras:
        aligned = aligned_cameras(opened.recording, cameras, part(progress, 0.4, 1))
        session = replace(session, cameras=aligned)
    shown = redact(with_exclusions(taken.annotation, excluded))
    return Material(opened.recording, session, shown, opened.work, (*opened.notes, *taken.notes))
