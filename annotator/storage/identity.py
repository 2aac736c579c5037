"""Knowing a recording by its sound. Names cannot tell: recorders reuse them, and people rename.

Reading the sound of a long video takes seconds, so a session also stores the file's size and a
fingerprint of three stretches of its bytes. While those agree, and are not silence, the file is
the same and its sound need not be read again.
"""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from annotator.audio.decode.readers import open_file
from annotator.audio.recording import Recording, open_recording
from annotator.errors import AnnotatorError
from annotator.file_names import FileState, name_key, place_of
from annotator.formats.session_file import read_recording_files, session_path
from annotator.model.session import RecordingFile
from annotator.progress import Progress, silent

STRETCH_BYTES = 2**16
PROBE_BYTES = 2**11
EXCERPTS, EXCERPT_FRAMES, FRAME_S = 30, 20, 0.1
CONVERSION_CORRELATION = 0.5


def identify(
    path: Path, known: Iterable[RecordingFile] = (), progress: Progress = silent
) -> RecordingFile:
    """Describe a file. If it is one of the `known` files, its sound is not read again."""
    size_bytes, fingerprint, telling = _sample(path)
    same = (f.sound for f in known if (f.size_bytes, f.fingerprint) == (size_bytes, fingerprint))
    sound = (telling and next(filter(None, same), "")) or open_file(path, progress).fingerprint()
    return RecordingFile(place_of(path), size_bytes, fingerprint, sound)


def describe(path: Path, sound: str) -> RecordingFile:
    """Describe a file whose sound is known already."""
    return RecordingFile(place_of(path), *_sample(path)[:2], sound)


def same_sound(stored: RecordingFile, file: RecordingFile) -> bool:
    """Tell whether a file that was just identified is one that a session names."""
    return stored.sound == file.sound if stored.sound else matches_fingerprint(stored, file.path)


def matches_fingerprint(stored: RecordingFile, path: Path) -> bool:
    """Tell whether `path` holds the recording that a session names."""
    with suppress(AnnotatorError):
        if stored.sound:
            return _cached_sound(FileState.of(path), stored) == stored.sound
        # Format 1 knew only the bytes. A tag at the end leaves them in place, and one at the start
        # moves them all along. A greater change of size would be a cut, which moves the times.
        grown = FileState.of(path).size_bytes - stored.size_bytes
        if not stored.fingerprint or abs(grown) > max(2**12, stored.size_bytes // 10_000):
            return grown == 0
        for shift in {0, grown}:
            _, fingerprint, telling = _sample(path, stored.size_bytes, shift)
            if fingerprint == stored.fingerprint and (telling or not grown):
                return True
    return False


def is_in_place(stored: RecordingFile) -> bool:
    """Tell whether a session's recording is still where the session says."""
    return matches_fingerprint(stored, stored.path)


def same_place(one: Path, other: Path) -> bool:
    """Compare two paths in resolved folders as Windows and macOS do."""
    return name_key(str(one)) == name_key(str(other))


def same_file(one: Path, other: Path) -> bool:
    """Tell whether two places are the same, or one is a link to the other."""
    pairs = (one, other), (one.resolve(), other), (one, other.resolve())
    return any(same_place(*pair) for pair in pairs)


def may_be_conversion(recording: Recording, other: Path) -> bool:
    """Tell whether a file of about the recording's length gets loud and quiet when it does.

    Where that cannot be heard, it may.
    """
    with suppress(AnnotatorError):
        both = recording, open_recording([other])
        last_s = min(each.duration_s for each in both) - EXCERPT_FRAMES * FRAME_S
        ours, theirs = (_levels(each, np.linspace(0, max(last_s, 0), EXCERPTS)) for each in both)
        if ours.any() and theirs.any():
            return bool((ours @ theirs.T).max() > CONVERSION_CORRELATION)
    return True


def stored_order(stored: Sequence[RecordingFile], files: Sequence[RecordingFile]) -> list[int]:
    """Return the index among `files` of each file of a session that is there."""
    order: list[int] = []
    for each in stored:
        fitting = (at for at, f in enumerate(files) if at not in order and same_sound(each, f))
        order += [*fitting][:1]
    return order


def session_file_for(first: Path, folder: Path | None = None) -> Path:
    """Return where a recording's session belongs, by default beside its first file.

    That is STEM.session.json, or NAME.EXT.session.json where a different recording with the same
    stem had a session first.
    """
    folder = folder or first.parent
    usual, own = session_path(folder, first.stem), session_path(folder, first.name)
    if any(name_key(f.path.name) == name_key(first.name) for f in read_recording_files(own)[:1]):
        return own
    taken = any(
        not same_place(owner.path, place_of(first))
        and is_in_place(owner)
        and not matches_fingerprint(owner, first)
        for owner in read_recording_files(usual)[:1]
    )
    return own if taken else usual


def _levels(recording: Recording, starts_s: np.ndarray) -> np.ndarray:
    """Return the level of each frame of some excerpts, as a unit vector for each channel."""
    rate_hz, excerpts = 16_000, []
    for start_s in starts_s:
        sound = recording.read(start_s, start_s + EXCERPT_FRAMES * FRAME_S, rate_hz=rate_hz)
        edges = np.arange(0, sound.shape[1], round(FRAME_S * rate_hz))
        excerpts.append(np.add.reduceat(np.square(sound, dtype=float), edges, axis=1) ** 0.25)
    levels = np.hstack(excerpts)
    levels -= levels.mean(axis=1, keepdims=True)
    return levels / np.linalg.norm(levels, axis=1, keepdims=True).clip(1e-9)


@lru_cache(256)
def _cached_sound(state: FileState, stored: RecordingFile) -> str:
    return identify(state.path, [stored]).sound


def _sample(path: Path, size_bytes: int | None = None, shift: int = 0) -> tuple[int, str, bool]:
    """Return a file's size, the fingerprint of its bytes, and whether those hold any sound."""
    digest, telling = hashlib.sha256(), False
    try:
        if path.exists() and not path.is_file():
            open_file(path, silent)  # This raises, and says what it is instead.
        size_bytes = path.stat().st_size if size_bytes is None else size_bytes
        with path.open("rb") as file:
            for quarter in (1, 2, 3):
                start = size_bytes * quarter // 4
                file.seek(max(start + shift, 0))
                digest.update(stretch := file.read(min(STRETCH_BYTES, size_bytes - start)))
                telling = telling or len(zlib.compress(stretch[:PROBE_BYTES], 1)) > PROBE_BYTES / 4
    except OSError as error:
        raise AnnotatorError(f"Cannot read {path}: {error.strerror or error}.") from error
    return size_bytes, digest.hexdigest()[:16], telling
