"""The session file: versioned JSON that holds a whole `Session`, and its ancestry.

The names in the file are those of the model's fields. A stored file must open in every later
release, so a change to those fields raises FORMAT_VERSION and gets a migration here.
"""

import hashlib
import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, field, is_dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self, get_args, get_type_hints

import msgspec
import numpy as np

from annotator.errors import AnnotatorError
from annotator.file_names import place_of
from annotator.formats.reading import read_bytes
from annotator.formats.session_text import SessionEncoder
from annotator.model import spans
from annotator.model.annotation import (
    Annotation,
    Kind,
    NamedBy,
    Tier,
    is_default_name,
)
from annotator.model.codebook import MOST_VALUES, SHORTEST_WINDOW_S
from annotator.model.session import RecordingFile, Session

SESSION_SUFFIX = ".session.json"
FORMAT_NAME = "annotator session"
FORMAT_VERSION = 2
MAX_SIZE_BYTES = 270_000_000
"""About two million segments."""
HEAD_BYTES = 2**16
EXPORTS_KNOWN = 40

type Ancestry = Mapping[str, int]
"""A version vector: for each sitting that led to this work, how many of its saves it includes."""

_CHECKSUM = re.compile(rb'"checksum": "([0-9a-f]{8})"')


class DamagedSession(AnnotatorError):
    """The file is not a whole, valid session."""


class NewerSession(AnnotatorError):
    """The file is in a later version of the format."""


@dataclass(frozen=True)
class Exports:
    """What this program last wrote beside a session file, so that edits in Praat show."""

    digests: tuple[str, ...]
    """Of the TextGrid and the RTTM, and then of earlier ones."""
    ancestry: Ancestry
    """That of the work which the TextGrid was made from."""
    source: str = ""
    """The way to the session file that this work was copied from, if another program edits it."""

    @classmethod
    def after(
        cls, earlier: Self | None, digests: Iterable[str], ancestry: Ancestry, source: str = ""
    ) -> Self:
        """Return the record of new exports, which still knows the earlier ones for its own."""
        known = dict.fromkeys(filter(None, (*digests, *(earlier.digests if earlier else ()))))
        return cls(tuple(known)[:EXPORTS_KNOWN], ancestry, source)


@dataclass(frozen=True)
class StoredSession:
    session: Session
    ancestry: Ancestry = field(default_factory=dict)
    exports: Exports | None = None
    traced: bool = True
    """False in format 1, and after another program's edit: part of the ancestry is then unknown."""


def session_path(folder: Path, stem: str) -> Path:
    return folder / f"{stem}{SESSION_SUFFIX}"


def is_session(path: Path) -> bool:
    """Tell a session file by its name or, under another ending in .json, by its start."""
    if path.suffix.lower() != ".json" or path.name.lower().endswith(SESSION_SUFFIX):
        return path.suffix.lower() == ".json"
    try:
        with path.open("rb") as file:
            return f'"{FORMAT_NAME}"'.encode() in file.read(HEAD_BYTES)
    except OSError:
        return True  # Reading it will say what is wrong.


def read_session(path: Path) -> Session:
    """Read the session in a file, with absolute paths to its recording."""
    return decode_session(read_content(path), path).session


def read_content(path: Path) -> bytes:
    return read_bytes(path, MAX_SIZE_BYTES)


def read_recording_files(path: Path) -> tuple[RecordingFile, ...]:
    """Read which recording a session file names, or nothing if that cannot be read.

    This is quick, and works on most damaged files and on newer ones.
    """
    with suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        text = head.decode(json.detect_encoding(head), "replace")
        _, listing = re.split(r'"files"\s*:\s*', text, maxsplit=1)
        files = from_json(json.JSONDecoder().raw_decode(listing)[0], tuple[RecordingFile, ...])
        return _anchored(files, path)
    return ()


def encode_session(
    stored: StoredSession, path: Path, encoder: SessionEncoder | None = None
) -> bytes:
    """Return the content of a session file that will lie at `path`."""
    session, folder = stored.session, path.parent.resolve()

    def placed(file: RecordingFile) -> dict[str, Any]:
        return vars(file) | {"path": relative_path(file.path, folder)}

    files = tuple(map(placed, session.files))
    cameras = tuple(vars(camera) | {"file": placed(camera.file)} for camera in session.cameras)
    exports = stored.exports and vars(stored.exports) | {
        "ancestry": _pairs(stored.exports.ancestry)
    }
    document = {
        "format": FORMAT_NAME,
        "version": FORMAT_VERSION,
        "files": files,
        "ancestry": _pairs(stored.ancestry),
        "exports": exports,
        "checksum": "0" * 8,
        **dict.fromkeys(
            ("cameras", "channels", "settings", "codebook", "scales")
        ),  # The short parts come first.
    }
    try:
        _check_session(session)
        content = (encoder or SessionEncoder()).encode(
            document | vars(session) | {"files": files, "cameras": cameras}
        )
    except ValueError as error:
        raise AnnotatorError(f"The session cannot be saved: {error}.") from error
    head, _, work = _CHECKSUM.split(content, maxsplit=1)
    return b'%s"checksum": "%08x"%s' % (head, zlib.crc32(work), work)


def decode_session(content: bytes, path: Path) -> StoredSession:
    """Return what the content of the session file at `path` holds, in today's format."""
    stored = _decoded(content, path)
    session = stored.session
    cameras = tuple(replace(c, file=_anchored((c.file,), path)[0]) for c in session.cameras)
    files = _anchored(session.files, path)
    return replace(stored, session=replace(session, files=files, cameras=cameras))


@lru_cache(maxsize=1)  # Finding the work reads a file, and then whoever opens it does.
def _decoded(content: bytes, path: Path) -> StoredSession:
    try:
        version, document = _parse(content, path)
        ancestry = dict(from_json(document.pop("ancestry", ()), list[tuple[str, int]]))
        exports = from_json(document.pop("exports", None), dict[str, Any] | None)
        if exports:
            exported = dict(from_json(exports.get("ancestry"), list[tuple[str, int]]))
            exports = from_json(exports | {"ancestry": exported}, Exports)
        session = from_json(_with_origins(document) if version == 1 else document, Session)
        _check_session(session)
    except NewerSession:
        raise
    except (ValueError, RecursionError, AnnotatorError) as error:
        cause = _cause(error, content).rstrip(".")
        raise DamagedSession(f"The session file {path} is damaged: {cause}.") from error
    mark = _CHECKSUM.search(content)
    traced = mark is not None and int(mark[1], 16) == zlib.crc32(content[mark.end() :])
    return StoredSession(
        session if traced else _with_name_evidence(session, is_format_1=version == 1),
        ancestry if traced else ancestry | {digest(content): 1},
        exports or None,
        traced,
    )


def from_json(value: Any, kind: Any) -> Any:
    """Make a `kind` from parsed JSON, or raise `ValueError` with the place that does not fit."""
    return msgspec.convert(value, kind, dec_hook=lambda kind, text: kind(text))


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def content_digest(path: Path) -> str:
    """Return a digest of a small file, or nothing if it cannot be read."""
    with suppress(OSError):
        return digest(path.read_bytes())
    return ""


def relative_path(file: Path, folder: Path) -> str:
    """Return the way from a resolved folder to a file, with `/`. It is absolute across drives."""
    file = place_of(file)
    on_same_drive = file.anchor == folder.anchor
    return (Path(os.path.relpath(file, folder)) if on_same_drive else file).as_posix()


def _pairs(ancestry: Ancestry) -> list[tuple[str, int]]:
    return sorted(ancestry.items())


def _anchored(files: tuple[RecordingFile, ...], path: Path) -> tuple[RecordingFile, ...]:
    folder = path.parent.resolve()
    return tuple(replace(file, path=Path(os.path.normpath(folder / file.path))) for file in files)


# Parsing


def _field_names(kind: Any) -> set[str]:
    """Return the names of all the fields that a value of this type can hold, at any depth."""
    if not is_dataclass(kind):
        return set().union(*map(_field_names, get_args(kind)))
    hints = get_type_hints(kind)
    return set(hints).union(*map(_field_names, hints.values()))


_NAMES = {"format", "version", "checksum", "exports"} | _field_names(Session | Exports)


def _parse(content: bytes, path: Path) -> tuple[int, dict[str, Any]]:
    """Return the format's version and the document, of which no part would be passed over."""
    problems = []

    def checked(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        named = dict(pairs)
        if len(named) < len(pairs):
            problems.append(f"{Counter(n for n, _ in pairs).most_common(1)[0][0]} is given twice")
        if not _NAMES.issuperset(named):
            problems.append(f"{min(named.keys() - _NAMES)} is not a known name")
        return named

    def refuse(constant: str) -> None:
        problems.append(f"{constant} is not a number")

    document = json.loads(content, object_pairs_hook=checked, parse_constant=refuse)
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT_NAME:
        raise ValueError("it does not hold a session of this program")
    version = document.pop("version", None)
    if type(version) is not int or version < 1:
        raise ValueError("its version is not a whole number from 1")
    if version > FORMAT_VERSION:
        raise NewerSession(
            f"{path} was saved by a newer version of annotator (format {version}; this version "
            f"reads up to {FORMAT_VERSION}). Update annotator to open it."
        )
    if problems:
        raise ValueError(problems[0])
    return version, document


def _cause(error: Exception, content: bytes) -> str:
    if not content.strip(b"\0 \r\n"):
        return "it is empty"
    if isinstance(error, json.JSONDecodeError):
        return f"it is cut short or garbled at line {error.lineno}"
    if isinstance(error, UnicodeError | RecursionError):
        return "it is not readable text"
    return str(error)


# The migration from format 1


def _with_origins(document: dict[str, Any]) -> dict[str, Any]:
    """Say where each segment came from. In format 1 only the diarizer's had a confidence."""
    with suppress(TypeError, KeyError, AttributeError):  # Validation will name the damage.
        for holder in filter(None, (document, document.get("diarization"))):
            for tier in holder["annotation"].get("tiers", ()):
                for segment in (*tier.get("segments", ()), *tier.get("too_short", ())):
                    if segment.get("confidence") is not None:
                        segment["origin"] = "program"
                    elif segment.get("checked"):
                        segment["origin"] = "person"
    return document


def _with_name_evidence(session: Session, *, is_format_1: bool) -> Session:
    """Tell a person's names from the program's, in format 1 or after another program's edit.

    A name is the program's while it stays with the speech that it was given to. In format 1,
    confirming the names in the window cleared them from the settings.
    """
    if session.diarization is None:
        return session
    found = {tier.name: tier for tier in session.diarization.annotation.speakers}

    def evidence(tier: Tier) -> NamedBy:
        given = found.get(tier.name)
        same_s = spans.total_s(spans.intersect(tier.spans, given.spans)) if given else -1
        if 2 * same_s < spans.total_s(tier.spans):
            return NamedBy.PERSON
        handed_out = is_format_1 and tier.name in session.settings.names
        return NamedBy.ORDER if handed_out else tier.named_by

    def marked(annotation: Annotation, named_by: Callable[[Tier], NamedBy]) -> Annotation:
        tiers = tuple(
            replace(tier, named_by=named_by(tier)) if tier.kind is Kind.SPEAKER else tier
            for tier in annotation.tiers
        )
        return replace(annotation, tiers=tiers)

    automatic = session.diarization.annotation
    if is_format_1:
        automatic = marked(
            automatic, lambda tier: tier.named_by if is_default_name(tier.name) else NamedBy.ORDER
        )
    return replace(
        session,
        annotation=marked(session.annotation, evidence),
        diarization=replace(session.diarization, annotation=automatic),
    )


# The rules that the model states and the program assumes, held on reading and on writing


def _check_session(session: Session) -> None:
    if not session.files or any("\0" in str(f.path) or not f.path.name for f in session.files):
        raise ValueError("it names no recording")
    channels = session.channels
    if channels is not None and (min(channels, default=-1) < 0 or len({*channels}) < len(channels)):
        raise ValueError("its channels are not different numbers from 0")
    for code in session.codebook:
        if not re.fullmatch(r"(#[0-9a-fA-F]{6})?", code.colour):
            raise ValueError(f"the colour of the code “{code.name}” is not like #rrggbb")
    for scale in session.scales:
        if not 2 <= len(scale.values) <= MOST_VALUES or (scale.window_s or 60) < SHORTEST_WINDOW_S:
            raise ValueError(f"the scale “{scale.name}” cannot be rated")
    for camera in session.cameras:
        pieces = np.array([astuple(piece) for piece in camera.clock]).reshape(-1, 4)
        if not (len(pieces) and np.isfinite(pieces).all() and np.abs(pieces[:, 3]).max() <= 0.01):
            raise ValueError("a camera has no usable clock")
    for annotation in session.annotations:
        if not -np.inf < annotation.start_s <= annotation.end_s < np.inf:
            raise ValueError("the annotation does not end after it starts")
        if len({tier.name for tier in annotation.speakers}) < len(annotation.speakers):
            raise ValueError("two speakers have the same name")
        for tier in annotation.tiers:
            _check_tier(tier)


def _check_tier(tier: Tier) -> None:
    _check_order(tier.spans, f"the segments of “{tier.name}”")
    _check_order(spans.as_spans(tier.rejected), f"the rejected ranges of “{tier.name}”")
    _check_order(spans.as_spans(tier.missed), f"the missed ranges of “{tier.name}”")
    if tier.kind is Kind.POINTS and np.any(tier.spans[:, 0] != tier.spans[:, 1]):
        raise ValueError(f"a point of “{tier.name}” has a length")
    if not all(0 <= (segment.confidence or 0) <= 1 for segment in tier.segments):
        raise ValueError(f"a confidence of “{tier.name}” is not from 0 to 1")


def _check_order(stretches: spans.Spans, what: str) -> None:
    times_s = stretches.ravel()
    if not np.isfinite(times_s).all():
        raise ValueError(f"a time of {what} is not a number")
    # Touching segments whose times were computed separately can differ by a rounding error.
    backwards = np.flatnonzero(np.diff(times_s) < -1e-9)
    if len(backwards):
        raise ValueError(f"{what} overlap or are out of order at {times_s[backwards[0]]:g} s")
