"""Taking in the corrections that someone made in Praat, to a TextGrid among a study's results."""

from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.formats.annotations import annotation_stem, file_matches, read_tiers
from annotator.formats.session_file import read_session, write_session
from annotator.formats.tier_mapping.layout import Layout
from annotator.model import spans
from annotator.model.annotation import Annotation
from annotator.storage.elsewhere import remember
from annotator.storage.identity import describe, same_recording, session_file_for
from annotator.storage.locate import corrected_session
from annotator.storage.paths import user_data_folder
from annotator.storage.results import set_aside
from annotator.study.cache import content_digest, last_stamps
from annotator.study.entries import Entry
from annotator.workflow.importing import with_edits
from annotator.workflow.questions import saved_on


def take_in_edits(entry: Entry, beside: tuple[str, ...]) -> tuple[str, ...]:
    """Make the session say what its TextGrid says, if that is the latest work. Returns notes.

    `beside` is as in `Stamps`. The results may still lie under the recording's former name.
    """
    own = session_file_for(entry.paths, entry.out)
    former = (stray for stray in entry.strays if last_stamps(stray))
    for file in [own] if own.exists() else former:
        grid = file.with_name(annotation_stem(file) + ".TextGrid")
        if grid.exists() and _edited_last(grid, file, entry, beside if file == own else ()):
            return _take_in(grid, file, entry)
    return ()


def _edited_last(grid: Path, file: Path, entry: Entry, beside: tuple[str, ...]) -> bool:
    """Whether the TextGrid may have been edited, and no session has been corrected since."""
    then = last_stamps(file)
    if then and content_digest(grid) in then.exported:
        return False
    unchanged = then and then.saved == content_digest(file) and {*beside} <= {*then.beside}
    return bool(unchanged) or not corrected_session(entry.paths, entry.out, entry.strays)


def _take_in(grid: Path, file: Path, entry: Entry) -> tuple[str, ...]:
    session = read_session(file)
    if not same_recording(session, entry.paths) or file_matches(grid, session.annotation):
        return ()
    try:
        known = Layout(tiers={tier.name: "speaker" for tier in session.annotation.speakers})
        tiers = read_tiers([grid], known, strict=False)
        edited = with_edits(session, tiers.annotation(need_speakers=True))
    except AnnotatorError as error:
        raise AnnotatorError(
            f"{grid} was changed, and cannot be used as it is. Import it in the window, or delete "
            f"it. {error}"
        ) from error
    note = f"The changes made to {grid.name} on {saved_on(grid)} are now part of its session."
    if _undoes(session.annotation, edited.annotation):
        note += " They also change earlier corrections."
    if session.corrected:
        note += f" The session as it was is kept as {set_aside(file).name}."
    write_session(edited, file)
    remember(describe(entry.paths[0]), file, user_data_folder())
    return (note,)


def _undoes(before: Annotation, after: Annotation) -> bool:
    """Whether checked speech went or removed speech came back, as from an outdated copy."""
    kept = {segment for tier in after.speakers for segment in tier.segments}
    lost = any(s.checked and s not in kept for tier in before.speakers for s in tier.segments)
    return lost or any(
        len(spans.intersect(spans.as_spans(old.rejected), new.spans))
        for old, new in zip(before.speakers, after.speakers, strict=False)
    )
