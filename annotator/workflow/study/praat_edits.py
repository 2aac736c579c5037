"""Taking in the corrections that someone made in Praat, to a TextGrid among a study's results."""

from annotator.errors import AnnotatorError
from annotator.formats.annotations import holds, read_annotation
from annotator.formats.session_file import write_session
from annotator.workflow.importing import with_edits
from annotator.workflow.keeping.corrections import stored_session
from annotator.workflow.keeping.identity import same_recording, session_file_for
from annotator.workflow.results import set_aside
from annotator.workflow.study.entries import Entry


def take_in_edits(entry: Entry) -> tuple[str, ...]:
    """Make the session say what its TextGrid says by now. Returns notes for the user."""
    grid, file = entry.result("TextGrid"), session_file_for(entry.paths, entry.out)
    session = stored_session(file)
    if session is None or not grid.exists() or not same_recording(session, entry.paths):
        return ()
    if any(holds(grid, annotation) for annotation in session.annotations):
        return ()
    try:
        edited = with_edits(session, read_annotation(grid, need_speakers=True))
    except AnnotatorError as error:
        raise AnnotatorError(
            f"{grid} was changed, and cannot be used as it is. Import it in the window, or delete "
            f"it. {error}"
        ) from error
    note = f"The changes made to {grid.name} are now part of its session."
    if session.corrected:
        note += f" The session as it was is kept as {set_aside(file).name}."
    write_session(edited, file)
    return (note,)
