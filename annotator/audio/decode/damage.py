"""What people are told about a file that cannot be read in full, whatever its format."""

from pathlib import Path

from annotator.audio.decode.signatures import container_name, foreign_format
from annotator.audio.issue import Issue
from annotator.errors import AnnotatorError
from annotator.model.spans import clock

TRUST_S = 1.0
"""A compressed file may differ this much from its header's length without being damaged."""


def unfinished(name: str, duration_s: float) -> Issue:
    return Issue(
        f"{name} holds more sound than its header says, as when a recorder loses power or a WAV "
        f"file passes 4 GB. All {clock(duration_s)} of it is read.",
        "Use fresh batteries, and stop the recorder before switching it off.",
    )


def cut_short(name: str, duration_s: float, claimed_s: float) -> Issue:
    return Issue(
        f"{name} holds only {clock(duration_s)} of the {clock(claimed_s)} that its "
        "header promises.",
        "If part of the session is missing, copy the file from the recorder again.",
    )


def not_audio(path: Path) -> AnnotatorError:
    """Only a file that begins as one of the readable formats is called damaged."""
    if foreign := foreign_format(path):
        return AnnotatorError(f"{path.name} is {foreign}")
    if container := container_name(path):
        return AnnotatorError(
            f"{path.name} begins as {container}, but is damaged or was never finished."
        )
    return AnnotatorError(
        f"{path.name} is not an audio or video file in a format that annotator reads. "
        "If another program plays it, export it from there as WAV."
    )


def undecodable(name: str, codec: str | None) -> AnnotatorError:
    coding = f"coded as {codec}, which" if codec else "in a coding that"
    return AnnotatorError(
        f"The sound of {name} is {coding} annotator cannot decode here. "
        "If another program plays it, export it from there as WAV."
    )


def changes(name: str, at_s: float, how: str = "format") -> AnnotatorError:
    return AnnotatorError(
        f"The sound of {name} changes {how} at {clock(at_s)}, as when recordings are run together. "
        "Open the originals, or convert it to WAV."
    )


def unreadable(name: str, at_s: float) -> AnnotatorError:
    return AnnotatorError(
        f"{name} cannot be read at {clock(at_s)}: it is damaged, or has been changed or "
        "moved since it was opened."
    )
