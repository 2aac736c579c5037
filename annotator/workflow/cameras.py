"""Attaching a camera's files to a session, and finding all of a session's picture again."""

from collections.abc import Sequence
from pathlib import Path

from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError
from annotator.model.session import Camera
from annotator.progress import Progress
from annotator.storage.identity import describe, matches_fingerprint
from annotator.video.footage import Footage, align_camera, footage_of, own_footage


def aligned_cameras(
    recording: Recording, paths: Sequence[Path], progress: Progress
) -> tuple[Camera, ...]:
    """Place videos of the same session on the recording's clock, by their sound."""
    placed = zip(paths, align_camera(recording, paths, progress), strict=True)
    return tuple(
        Camera(describe(path, each.fingerprint()), clock) for path, (each, clock) in placed
    )


def find_footage(
    recording: Recording, cameras: Sequence[Camera]
) -> tuple[list[Footage], list[str]]:
    """Return the attached pictures and then the recording's own, with a note on any that is lost.

    A camera's file is looked for where it was, and beside the recording.
    """
    footage, notes = [], []
    for camera in cameras:
        places = camera.file.path, recording.paths[0].absolute().with_name(camera.file.path.name)
        if path := next((each for each in places if matches_fingerprint(camera.file, each)), None):
            footage.append(footage_of(path, camera.clock))
        else:
            notes.append(
                f"The camera's file is no longer at {camera.file.path}, so its picture is missing. "
                "Put it beside the recording, or attach it again."
            )
    try:
        footage += own_footage(recording)
    except AnnotatorError as error:
        notes.append(str(error))
    return footage, notes
