"""Writing a session and its exports into a folder, without ever writing over a person's work."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats import tracks
from annotator.formats.annotations import file_matches, render
from annotator.formats.raw_annotation import RawAnnotation
from annotator.formats.session_file import (
    Exports,
    StoredSession,
    content_digest,
    digest,
    encode_session,
    read_content,
    relative_path,
)
from annotator.model.annotation import Kind
from annotator.model.exclusion import Redacted
from annotator.model.session import Session
from annotator.safe_write import ESCAPE, FileSet, replacing
from annotator.storage.ancestry import Copy, descends
from annotator.storage.identity import session_file_for
from annotator.storage.locate import as_copy
from annotator.storage.paths import EXPORTS, named_after, remember, unused_name
from annotator.storage.praat_edits import is_untouched
from annotator.storage.transcripts import transcripts
from annotator.storage.work import Work


class ChangedMeanwhile(AnnotatorError):
    """Someone saved work on the recording after it was located."""


def write_results(
    stored: StoredSession, shown: Redacted, out: Path, work: Work
) -> tuple[Work, list[str]]:
    """Write STEM.session.json, and `shown` as STEM.TextGrid, .rttm and any transcript, as one set.

    Returns the work with the digests of these files, and notes on any that were set aside or
    removed. Only a corrected session may displace an export that someone changed.
    """
    session = stored.session
    file = session_file_for(session.files[0].path, out.resolve())
    content = read_content(file) if file.exists() else None
    earlier = None if content is None else as_copy(content, file, file)
    exports = [named_after(file, suffix) for suffix in EXPORTS]
    taken_in = {c.path for c in work.copies if descends(stored.ancestry, c.ancestry)}
    displaced = [
        export
        for export in filter(Path.exists, exports)
        if export not in taken_in
        and not (earlier and is_untouched(export, earlier))
        and not any(file_matches(export, each) for each in (shown, *session.annotations))
    ]
    if displaced and not session.corrected:
        raise AnnotatorError(
            f"{displaced[0]} differs from what this program wrote, so it may hold someone's "
            "corrections. Nothing was written. Move it, or choose another folder."
        )
    if earlier and _would_be_lost(earlier, stored):
        displaced.insert(0, file)
    new = {export: _export(shown, export, session) for export in exports}
    ours = earlier.exports.digests if earlier and earlier.exports else ()
    readable = transcripts(shown, file, session.stem, ours)
    new, displaced = new | readable.contents, displaced + readable.edited
    old = {export: content_digest(export) for export in new}
    changed = [export for export in new if digest(new[export]) != old[export]]
    digests = *map(digest, new.values()), *(old[export] for export in exports)
    edited = (c.home for c in work.copies if not c.traced and c.ancestry == stored.ancestry)
    source = next((relative_path(home, file.parent) for home in edited if home != file), "")
    record = Exports.after(earlier.exports if earlier else None, digests, stored.ancestry, source)
    encoded = encode_session(replace(stored, exports=record), file)
    with replacing() as files:
        notes = [_set_aside(path, files) for path in displaced]
        # The session goes first. If a kill parts it from its exports, it still knows the old ones.
        for path, data in ({file: encoded} | new).items():
            if path in changed or (path == file and data != content):
                files.write_bytes(path, data)
        for path in exposed_tracks(shown, work, out, [f"{stem}." for stem in work.stems]):
            files.remove(path)
            notes.append(f"{path.name} held a passage that is now excluded, and was removed.")
        if not work.is_current():
            raise ChangedMeanwhile("The session was corrected meanwhile, so nothing was written.")
    remember(session.files[0], file)
    written = {path: digest(data) for path, data in ({file: encoded} | new).items()}
    return replace(work, digests={**work.digests, **written}), notes


def exposed_tracks(shown: Redacted, work: Work, out: Path, stems: Iterable[str]) -> list[Path]:
    """List the recording's earlier tracks in a folder that hold a passage which is now excluded."""
    excluded = shown.time_of(Kind.EXCLUDED)
    earlier = tracks.earlier_tracks(out, stems, work.fingerprints) if len(excluded) else []
    return [path for path in earlier if tracks.has_sound_in(path, excluded)]


def _export(shown: Redacted, path: Path, session: Session) -> bytes:
    """Return an export's content. A file that says the same, as Praat saved it, stays as it is."""
    if path.exists() and file_matches(path, shown):
        return path.read_bytes()
    return render(RawAnnotation.of(shown), path, session.stem).encode(errors=ESCAPE)


def _would_be_lost(earlier: Copy, stored: StoredSession) -> bool:
    """Tell whether a session file is being replaced on any weaker ground than ancestry."""
    differs = earlier.session.corrected and earlier.session.annotation != stored.session.annotation
    return differs and not descends(stored.ancestry, earlier.ancestry)


def _set_aside(path: Path, files: FileSet) -> str:
    aside = unused_name(path, "earlier")
    files.write_bytes(aside, path.read_bytes())
    return f"{path.name} differs from the session that is used, and is kept as {aside}."
