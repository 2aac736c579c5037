"""Working as one coder: what they see, which file each part of their work goes to, and exchange."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.session_file import read_recording_files
from annotator.model.annotation import Annotation
from annotator.model.codebook import Codebook
from annotator.model.coding import coders, coding_of, signed, with_coding, without_coding
from annotator.model.edits.codes import renamed
from annotator.model.session import RecordingFile, Session
from annotator.storage.ancestry import Copy
from annotator.storage.codings import CodingStore, coding_path, take_in, versions
from annotator.storage.identity import is_in_place
from annotator.storage.locate import coding_files, coding_folder, is_session_name, read_copy
from annotator.storage.paths import is_coding


@dataclass(frozen=True)
class CoderView:
    """A session as one coder sees it: everyone's speakers and transcript, and their own codes.

    The coder "" works on the codes without a name, which stay in the session file.
    """

    stored: Session
    """What the session file held when this coder began."""
    coder: str
    coding: Session | None = None
    """What their own file held."""

    def shown(self, codebook: Codebook | None) -> Session:
        """Return what the coder sees, with the study's codebook or else the latest copy of one."""
        source, annotation = self.coding or self.stored, self.stored.annotation
        book = codebook or Codebook(source.codebook, source.scales)
        if self.coding or coders(annotation) not in ([], [self.coder]):
            own = signed(self.coding.annotation, self.coder) if self.coding else annotation
            annotation = with_coding(without_coding(annotation), coding_of(own, self.coder))
        annotation = renamed(annotation, book)
        return replace(self.stored, annotation=annotation, codebook=book.codes, scales=book.scales)

    def shared(self, view: Session) -> Session:
        """Return what the session file holds. A named coder's coding leaves that as it was."""
        before, annotation = self.stored.annotation, view.annotation
        if self.coder:
            annotation = without_coding(without_coding(annotation, self.coder), "")
            hidden = coding_of(before)
        else:
            hidden = without_coding(coding_of(before), "")
        for imported in coders(annotation):
            hidden = without_coding(hidden, imported)
        if coders(hidden):
            annotation = with_coding(annotation, hidden)
        if _codes(annotation) != _codes(before):
            return replace(view, annotation=annotation)
        if without_coding(annotation) == without_coding(before):
            annotation = before
        stored = self.stored
        return replace(view, annotation=annotation, codebook=stored.codebook, scales=stored.scales)

    def own(self, view: Session) -> Session:
        """Return what a named coder's file holds. Only looking at it changes nothing."""
        mine = with_coding(coding_of(view.annotation, self.coder), coding_of(view.annotation, ""))
        mine = _codes(signed(mine, self.coder))
        if self.coding and replace(mine, end_s=0) == replace(self.coding.annotation, end_s=0):
            return replace(self.coding, files=view.files)
        return Session(
            files=view.files, annotation=mine, codebook=view.codebook, scales=view.scales
        )


def _codes(annotation: Annotation) -> Annotation:
    coding = coding_of(annotation)
    return replace(coding, tiers=tuple(t for t in coding.tiers if t.segments or t.rejected))


def open_coding(
    session: Session, home: Path, coder: str, choose: Callable[[Sequence[Copy]], Copy]
) -> tuple[CodingStore, Session | None, list[str]]:
    """Lock a coder's file, and return it with their latest work and notes for them.

    `home` is the session file. `choose` picks among versions that have diverged.
    """
    first = session.files[0]
    folder = coding_folder(first.path, home)
    found = versions(coder, coding_files(first, [home]))
    latest = choose(found) if len(found) > 1 else next(iter(found), None)
    store = CodingStore(latest.home if latest else coding_path(folder, first, coder))
    try:
        notes = store.go_on_from(latest, [each for each in found if each is not latest])
    except BaseException:
        store.close()
        raise
    return store, latest.session if latest else None, notes


def bring_together(
    paths: Iterable[Path], recordings: Iterable[tuple[RecordingFile, ...]], home: Path | None = None
) -> list[str]:
    """Put coders' files beside the recordings that they belong to. Say what became of each."""
    by_sound = {files[0].sound: files for files in recordings}
    said = []
    for path in paths:
        try:
            copy = read_copy(path, path)
            names, made_on = coders(copy.session.annotation), copy.session.files[0]
            if len(names) != 1 or not names[0] or copy.session.annotation.speakers:
                raise AnnotatorError("It does not hold one coder's codes or ratings.")
            if not (files := by_sound.get(made_on.sound)):
                raise AnnotatorError(f"It was made on another recording, {made_on.path.name}.")
            added = take_in(copy, files, coding_folder(files[0].path, home or files[0].path))
            how = "was added" if added else "was here already"
            said.append(f"{names[0]}'s work on {files[0].path.name} {how}.")
        except AnnotatorError as error:
            said.append(f"{path.name} was not added. {error}")
    return said


def recordings_in(study: Path) -> list[tuple[RecordingFile, ...]]:
    """List the recordings under a folder that have been opened, coded or run."""
    known = (p for p in study.rglob("*.json") if is_session_name(p.name) or is_coding(p))
    named = dict.fromkeys(filter(None, map(read_recording_files, sorted(known))))
    return [files for files in named if is_in_place(files[0])]


def carry_over(old: RecordingFile, files: tuple[RecordingFile, ...], home: Path) -> list[str]:
    """Move the coders' work along with a session that now belongs to a converted recording."""
    notes: list[str] = []
    for path in coding_files(replace(old, path=files[0].path), [home]) if old.sound else ():
        try:
            store = CodingStore(path)
            try:
                if copy := store.read():
                    store.continue_from(copy)
                    store.supersede([copy], decided=True)
                    notes += filter(None, [store.save(replace(copy.session, files=files)).problem])
            finally:
                store.close()
        except AnnotatorError as error:
            notes.append(f"{path.name} still belongs to the earlier file. {error}")
    return notes
