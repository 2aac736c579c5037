"""Writing a session and its exports into a folder, without ever writing over a person's work."""

from collections.abc import Collection
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.annotations import annotation_stem, file_matches, write_annotation
from annotator.formats.session_file import SESSION_SUFFIX, write_session
from annotator.model.exclusion import redact
from annotator.model.session import Session
from annotator.safe_write import write_bytes
from annotator.storage.identity import is_at, same_recording, session_file_for
from annotator.storage.locate import stored_session
from annotator.storage.paths import unused_name

EXPORTS = (".TextGrid", ".rttm")


def write_results(session: Session, out: Path, *, ours: Collection[Path] = ()) -> list[str]:
    """Write STEM.TextGrid, STEM.rttm and STEM.session.json, and say what was set aside for them.

    Only a corrected session takes the place of someone's work. `ours` are exports that are known
    to be as this program left them.
    """
    paths = [file.path for file in session.files]
    file = session_file_for(paths, out)
    exports = [out / (annotation_stem(file) + suffix) for suffix in EXPORTS]
    earlier = stored_session(file)
    if earlier and not same_recording(earlier, paths):
        _require_abandoned(earlier, file, paths[0])
    known = [*(earlier.annotations if earlier else ()), *session.annotations]
    changed = [
        export
        for export in exports
        if export.exists()
        and export not in ours
        and not any(file_matches(export, a) for a in known)
    ]
    if earlier and earlier.corrected and earlier.annotation != session.annotation:
        changed.insert(0, file)
    if changed and not session.corrected:
        raise AnnotatorError(
            f"{changed[0]} differs from what this program wrote, so it may hold someone's "
            "corrections. Nothing was written. Move it, or choose another folder."
        )
    notes = [
        f"{path.name} differs from the session that is used, and is kept as {set_aside(path)}."
        for path in changed
    ]
    for export in exports:
        write_annotation(redact(session.annotation), export, recording=session.stem)
    if earlier != session:
        write_session(session, file)
    return notes


def _require_abandoned(other: Session, file: Path, first: Path) -> None:
    owner = other.files[0]
    if other.corrected or (is_at(owner, owner.path) and not is_at(owner, first)):
        what = "corrections" if other.corrected else "results"
        names = ", ".join(str(each.path) for each in other.files)
        raise AnnotatorError(
            f"{file} holds the {what} for a different recording, which was then at {names}. "
            "Nothing was written. Rename that session after its recording, or choose another "
            "folder."
        )


def set_aside(path: Path) -> Path:
    """Copy a file that is about to be replaced to a name of its own, and return that."""
    suffix = SESSION_SUFFIX if path.name.endswith(SESSION_SUFFIX) else path.suffix
    aside = unused_name(path, "earlier", suffix)
    write_bytes(aside, path.read_bytes())
    return aside
