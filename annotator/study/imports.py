"""Taking an annotation that a lab already has into a recording's session.

The session's ancestry notes each import under a digest of the files. So a later run can tell
whether the files have changed since, and whether a person has worked on the session.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.annotations import file_matches, read_annotation
from annotator.formats.session_file import Ancestry, content_digest, digest
from annotator.measures.fit import require_fitting
from annotator.model.annotation import Annotation
from annotator.model.session import Session
from annotator.model.transcript import is_only_transcribed
from annotator.storage.ancestry import Copy, merged
from annotator.storage.paths import EXPORTS, named_after
from annotator.study.entries import ANNOTATION_SUFFIXES, Entry, StudySettings, annotations_of
from annotator.workflow.importing import import_into
from annotator.workflow.opening import Opened, new_session, snapshot

IMPORTED, HEARD = "imported-", "heard-"
"""How the steps start that a study itself adds to an ancestry: imports and transcriptions."""
CERTAIN_SUFFIXES = ANNOTATION_SUFFIXES[:3]
"""Files that can only be annotations. A table or text that is no annotation is passed over."""


@dataclass(frozen=True)
class LabAnnotation:
    paths: tuple[Path, ...]
    annotation: Annotation
    step: str
    """What an ancestry calls the import of these files as they now are."""

    @property
    def name(self) -> str:
        return "; ".join(path.name for path in self.paths)


def find_annotation(
    entry: Entry, settings: StudySettings, copies: Sequence[Copy], notes: list[str]
) -> LabAnnotation | None:
    """Read the manifest's annotation, or else the first beside the recording that has speakers.

    What this program exported is none of the lab's. Why a file is passed over goes into `notes`.
    """
    layout = settings.layout.for_recording(entry.paths[0].name)

    def read(paths: tuple[Path, ...], *, named: bool) -> LabAnnotation:
        annotation = read_annotation(paths, layout=layout, need_speakers=named)
        content = digest(ascii((layout, [*map(content_digest, paths)])).encode())
        return LabAnnotation(paths, annotation, IMPORTED + content)

    paths = annotations_of(entry, settings)
    if paths and entry.listing.annotation:
        return read(paths, named=True)
    exports = {named_after(c.home, suffix) for c in copies if c.exports for suffix in EXPORTS}
    for path in (path for path in paths if path not in exports):
        try:
            found = read((path,), named=False)
        except AnnotatorError as error:
            if path.suffix.lower() in CERTAIN_SUFFIXES:
                raise
            notes.append(f"{path.name} was not used as its annotation. {error}")
            continue
        automatic = (c.session.diarization.annotation for c in copies if c.session.diarization)
        if not any(tier.segments for tier in found.annotation.speakers):
            notes.append(f"{path.name} does not say who speaks, so it was not used for that.")
        elif not (path.suffix in EXPORTS and any(file_matches(path, each) for each in automatic)):
            return found
    return None


def last_import(ancestry: Ancestry) -> str:
    """Return the step of the latest import, or nothing."""
    return max(
        (s for s in ancestry if s.startswith(IMPORTED)), key=ancestry.__getitem__, default=""
    )


def is_replaceable(copy: Copy) -> bool:
    """Tell whether a corrected session holds nothing but an import or a recogniser's words."""
    ours = all(step.startswith((IMPORTED, HEARD)) for step in copy.ancestry)
    return is_only_transcribed(copy.session) or (ours and bool(last_import(copy.ancestry)))


def imported(lab: LabAnnotation, opened: Opened, entry: Entry) -> tuple[Session, Ancestry]:
    """Return a new session with the annotation, if it fits, and its place in the work's history."""
    if overwritten := {*lab.paths} & {*entry.exports}:
        raise AnnotatorError(
            f"The results would replace {overwritten.pop()}. Choose another folder for them."
        )
    require_fitting(opened.recording, snapshot(opened, lab.annotation, None).annotation)
    session = import_into(new_session(opened.recording), lab.annotation, checked=False)
    ancestry = merged(copy.ancestry for copy in opened.work.copies)
    return session, ancestry | {lab.step: ancestry.get(last_import(ancestry), 0) + 1}
