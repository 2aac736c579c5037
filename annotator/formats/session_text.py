"""Laying a session out as JSON that people can read and compare: a segment per line."""

import json
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

import numpy as np

from annotator.model.annotation import Segment, Word

type Segments = tuple[Segment, ...]

_DEFAULTS = {
    kind: [(field.name, field.default) for field in fields(kind)] for kind in (Segment, Word)
}


def _plain(value: Any) -> Any:
    """Return a segment or word without its defaults, or the number in one of NumPy's scalars."""
    if isinstance(value, np.generic):
        return value.item()
    defaults = _DEFAULTS[type(value)]
    return {name: own for name, default in defaults if (own := getattr(value, name)) != default}


_inline = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain).encode


class _Laid(NamedTuple):
    segments: Segments  # held so that no other object can take these ids
    lines: list[str]
    block: bytes


class SessionEncoder:
    """Lays out one snapshot after another, working only on the segments that are new.

    Snapshots share what an edit did not touch, so identity tells what can be reused. This keeps
    autosave from competing with the window's thread for the interpreter.
    """

    def __init__(self) -> None:
        self._laid: dict[tuple[str, ...], _Laid] = {}

    def encode(self, document: dict[str, Any]) -> bytes:
        """Return UTF-8 for a tree of dicts, dataclasses, tuples and plain values."""
        earlier, self._laid = self._laid, {}
        return b"".join([*self._pieces(document, (), earlier), b"\n"])

    def _pieces(
        self, value: Any, trail: tuple[str, ...], earlier: dict[tuple[str, ...], _Laid]
    ) -> Iterator[bytes]:
        if is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in fields(value)}
        outer = "\n" + "  " * len(trail)
        inner = outer + "  "
        if isinstance(value, dict):
            for index, (name, item) in enumerate(value.items()):
                yield f'{"," if index else "{"}{inner}"{name}": '.encode()
                yield from self._pieces(item, (*trail, name), earlier)
            yield (outer + "}").encode()
        elif not isinstance(value, tuple) or not value or isinstance(value[0], str | int):
            yield _utf8(_inline(value))
        elif isinstance(value[0], Segment):
            laid = self._laid[trail] = _lay_segments(value, inner, earlier.get(trail))
            yield from (f"[{inner}".encode(), laid.block, f"{outer}]".encode())
        elif isinstance(value[0], tuple):
            yield f"[{inner}{f',{inner}'.join(map(_inline, value))}{outer}]".encode()
        else:
            for index, item in enumerate(value):
                yield f"{',' if index else '['}{inner}".encode()
                yield from self._pieces(item, (*trail, str(index)), earlier)
            yield f"{outer}]".encode()


def _lay_segments(segments: Segments, line_start: str, earlier: _Laid | None) -> _Laid:
    if earlier and earlier.segments is segments:
        return earlier
    known = dict(zip(map(id, earlier.segments), earlier.lines, strict=True)) if earlier else {}
    lines = [known.get(id(segment)) or _inline(_plain(segment)) for segment in segments]
    return _Laid(segments, lines, _utf8(f",{line_start}".join(lines)))


def _utf8(text: str) -> bytes:
    # Half a surrogate pair, as in an undecodable file name, becomes JSON's own \uXXXX escape.
    return text.encode("utf-8", "backslashreplace")
