"""Making and correcting session files as the window does, and as version 0.2.0 did."""

import json
from dataclasses import replace

from annotator.formats.session_file import StoredSession, encode_session
from annotator.model.annotation import Kind
from annotator.model.edits import lanes, segments
from annotator.safe_write import write_bytes
from annotator.storage.locate import read_copy
from annotator.storage.store import Store

FORMAT_2_NAMES = {"ancestry", "exports", "checksum", "sound", "named_by", "origin", "locked"}
FORMAT_2_NAMES |= {"ratings", "own_microphones", "in_channel_order"}


def write_session(session, path, *, after=()):
    """Save as a window would that had opened this file, and had seen those `after`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    store = Store(path) if not locked(path) else None
    if store is None:
        seen = read_copy(path, path).ancestry
        write_bytes(path, encode_session(StoredSession(session, {**seen, "outside": 1}), path))
        return
    try:
        store.supersede([*filter(None, [store.read()]), *(read_copy(p, p) for p in after)])
        assert not (problem := store.save(session).problem), problem
    finally:
        store.close()
    path.with_name(f"{path.name}.bak").unlink(missing_ok=True)


def locked(path):
    return path.with_name(f".{path.name}.lock").exists()


def write_format_1(session, path):
    def older(pairs):
        return {name: value for name, value in pairs if name not in FORMAT_2_NAMES}

    document = json.loads(encode_session(StoredSession(session), path), object_pairs_hook=older)
    write_bytes(path, json.dumps(document | {"version": 1}).encode())


def excluding(session, span, reason=""):
    annotation, lane = lanes.with_lane(session.annotation, Kind.EXCLUDED, lanes.EXCLUDED)
    return replace(session, annotation=segments.add(annotation, lane, span, reason))
