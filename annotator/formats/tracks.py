"""A mono WAV per speaker: its name, and writing it without ever replacing a recording."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import soundfile

from annotator.audio.source import Samples
from annotator.errors import AnnotatorError
from annotator.file_names import name_key
from annotator.safe_write import atomic_path

MARK = "A voice separated by annotator"
"""How the comment in every track begins. The fingerprint of its recording follows."""
LONGEST_NAME_BYTES = 255
LONGEST_SPEAKER_BYTES = 80
MOST_WAV_SAMPLES = 2**30 - 2**10
"""RIFF counts bytes in 32 bits. A longer track is written as RF64."""


def track_paths(folder: Path, stem: str, speakers: Sequence[str]) -> list[Path]:
    """STEM.SPEAKER.wav for each speaker, valid and distinct on Windows, macOS and Linux."""
    room_bytes = min(
        LONGEST_SPEAKER_BYTES, LONGEST_NAME_BYTES - len(os.fsencode(f"{stem}.-99.wav"))
    )
    safe = [_safe(speaker, max(room_bytes, 0)) for speaker in speakers]
    names: dict[int, str] = {}
    # A name that needs no change keeps its file, whoever else comes to resemble it.
    for index in sorted(range(len(safe)), key=lambda index: safe[index] != speakers[index]):
        taken = set(map(name_key, names.values()))
        numbered = (safe[index] + (f"-{number}" if number > 1 else "") for number in count(1))
        names[index] = next(name for name in numbered if name_key(name) not in taken)
    return [folder / f"{stem}.{names[index]}.wav" for index in range(len(safe))]


def _safe(name: str, most_bytes: int) -> str:
    kept = "".join(
        "_" if letter in '<>:"/\\|?*' or unicodedata.category(letter).startswith("C") else letter
        for letter in name
    )
    return kept.encode()[:most_bytes].decode(errors="ignore").strip() or "_"


def require_replaceable(paths: Iterable[Path], recording: Sequence[Path], fingerprint: str) -> None:
    """Refuse to write over anything but an earlier track of this recording."""
    for path in filter(Path.exists, paths):
        if any(map(path.samefile, recording)) or not is_track(path):
            raise AnnotatorError(
                f"{path} already exists and may be a recording, so no track was written. "
                "Choose another folder."
            )
        if _comment(path) not in (MARK, f"{MARK} {fingerprint}"):
            raise AnnotatorError(
                f"{path} is the track of another recording with the same name, so no track was "
                "written. Choose another folder, or delete it."
            )


def is_track(path: Path) -> bool:
    return _comment(path).startswith(MARK)


def _comment(path: Path) -> str:
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            return str(sound.comment)
    except (OSError, soundfile.LibsndfileError):
        return ""


def write_tracks(
    paths: Sequence[Path], pieces: Iterable[Samples], *, rate_hz: int, length: int, fingerprint: str
) -> None:
    """Write row j of consecutive pieces, `length` samples in all, to path j.

    Samples are 32-bit floats, so that neither a faint recording nor one past full scale loses
    anything. No file appears until all are complete.
    """
    container = "WAV" if length <= MOST_WAV_SAMPLES else "RF64"
    with ExitStack() as stack:
        partials = [stack.enter_context(atomic_path(path)) for path in paths]
        try:
            with ExitStack() as open_files:
                tracks = []
                for partial in partials:
                    # libsndfile would not say why a folder cannot be written.
                    file = open_files.enter_context(partial.open("w+b")).fileno()
                    track = soundfile.SoundFile(
                        file, "w", rate_hz, 1, "FLOAT", format=container, closefd=False
                    )
                    open_files.enter_context(track).comment = f"{MARK} {fingerprint}"
                    tracks.append(track)
                for piece in pieces:
                    for track, samples in zip(tracks, piece, strict=True):
                        track.write(samples)
        except soundfile.LibsndfileError as error:
            raise AnnotatorError(
                f"Cannot write the tracks in {paths[0].parent}. The disk may be full: each needs "
                f"{4 * length / 1e6:,.0f} MB."
            ) from error
