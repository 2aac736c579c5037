"""A mono WAV per speaker: its name, and writing it without ever replacing a recording."""

import os
import shutil
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from itertools import count
from math import ceil
from pathlib import Path
from tempfile import TemporaryFile

import soundfile

from annotator.audio.source import Samples
from annotator.errors import AnnotatorError
from annotator.file_names import name_key
from annotator.model.spans import Spans
from annotator.safe_write import FileSet

MARK = "A voice separated by annotator"
"""How the comment in every track begins. The fingerprint of its recording follows."""
LONGEST_NAME_BYTES = 255
LONGEST_SPEAKER_BYTES = 80
MOST_WAV_SAMPLES = 2**30 - 2**10
"""RIFF counts bytes in 32 bits. A longer track is written as RF64."""


def track_paths(folder: Path, stem: str, speakers: Sequence[str]) -> list[Path]:
    """Name each track STEM.SPEAKER.wav, in a way that is valid and distinct on every system."""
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


def require_replaceable(
    paths: Iterable[Path], recording: Sequence[Path], fingerprints: Collection[str]
) -> None:
    """Refuse to write over anything but an earlier track with one of these fingerprints."""
    for path in filter(Path.exists, paths):
        if any(map(path.samefile, recording)) or not is_track(path):
            raise AnnotatorError(
                f"{path} already exists and may be a recording, so no track was written. "
                "Choose another folder."
            )
        if _comment(path) != MARK and not _is_of(path, fingerprints):
            raise AnnotatorError(
                f"{path} is the track of another recording with the same name, so no track was "
                "written. Choose another folder, or delete it."
            )


def earlier_tracks(folder: Path, stems: Iterable[str], fingerprints: Collection[str]) -> list[Path]:
    """List a recording's tracks in a folder, among the files that start with one of the stems."""
    starts = tuple(map(name_key, stems))
    named = (path for path in folder.glob("*.wav") if name_key(path.name).startswith(starts))
    return sorted(path for path in named if _is_of(path, fingerprints))


def has_sound_in(path: Path, ranges: Spans) -> bool:
    """Tell whether a track holds anything but silence within some ranges of time."""
    with path.open("rb") as file, soundfile.SoundFile(file) as track:
        for first, last in (ranges * track.samplerate).clip(0, track.frames):
            track.seek(ceil(first))
            if any(
                block.any() for block in track.blocks(2**16, frames=max(int(last) - ceil(first), 0))
            ):
                return True
    return False


def _is_of(path: Path, fingerprints: Collection[str]) -> bool:
    return _comment(path) in [f"{MARK} {fingerprint}" for fingerprint in fingerprints]


def is_track(path: Path) -> bool:
    return _comment(path).startswith(MARK)


def _comment(path: Path) -> str:
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            return str(sound.comment)
    except OSError, soundfile.LibsndfileError:
        return ""


def write_tracks(
    paths: Sequence[Path],
    pieces: Iterable[Samples],
    files: FileSet,
    *,
    rate_hz: int,
    length: int,
    fingerprint: str,
) -> None:
    """Write row j of consecutive pieces, `length` samples in all, to path j of a set of files.

    Samples are 32-bit floats, so that neither a faint recording nor one past full scale loses
    anything. Until they are complete the tracks have no name, so a kill leaves no audio behind.
    """
    container = "WAV" if length <= MOST_WAV_SAMPLES else "RF64"
    with ExitStack() as stack:
        nameless = [stack.enter_context(TemporaryFile(dir=files.stage(p).parent)) for p in paths]
        try:
            with ExitStack() as open_tracks:
                tracks = [
                    open_tracks.enter_context(
                        soundfile.SoundFile(
                            file.fileno(), "w", rate_hz, 1, "FLOAT", format=container, closefd=False
                        )
                    )
                    for file in nameless
                ]
                for track in tracks:
                    track.comment = f"{MARK} {fingerprint}"
                for piece in pieces:
                    for track, samples in zip(tracks, piece, strict=True):
                        track.write(samples)
        except soundfile.LibsndfileError as error:
            raise AnnotatorError(
                f"Cannot write the tracks in {paths[0].parent}. The disk may be full: each needs "
                f"{4 * length / 1e6:,.0f} MB."
            ) from error
        for path, file in zip(paths, nameless, strict=True):
            with file, files.stage(path).open("wb") as named:
                file.seek(0)
                shutil.copyfileobj(file, named, 2**20)
