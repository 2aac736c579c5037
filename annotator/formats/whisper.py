"""The JSON transcripts of Whisper, WhisperX, whisper.cpp and Hugging Face's pipeline."""

import json
from pathlib import Path
from typing import Any

from annotator.errors import AnnotatorError
from annotator.formats.raw_annotation import RawAnnotation
from annotator.formats.reading import read_text
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.times import in_seconds, is_whole, read_time
from annotator.formats.transcript import Cue, speaker_tiers
from annotator.model.annotation import Segment

_LISTS = ("speakers", "segments", "transcription", "chunks")
"""Where each program puts its segments. The first also has the speakers."""


def read_whisper(path: Path, layout: Layout) -> RawAnnotation:
    """Read a transcript with `json`, which accepts the NaN that Python programs may write."""
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise AnnotatorError(f"{path} is cut short, or is not JSON: {error}.") from error
    found = [document.get(key) for key in _LISTS] if isinstance(document, dict) else [document]
    lists = [each for each in found if isinstance(each, list)]
    entries = next((each for each in lists if each and isinstance(each[0], dict)), None)
    if entries is None and (not lists or any(lists)):
        raise AnnotatorError(f"{path} is neither a session nor a Whisper transcript.")
    cues = []
    for number, entry in enumerate(entries or (), 1):
        try:
            cues.append(_cue(entry))
        except (AnnotatorError, LookupError, TypeError, ValueError) as error:
            cause = error if isinstance(error, AnnotatorError) else "It lacks a start or an end."
            raise AnnotatorError(f"{path}, segment {number}: {cause}") from error
    source = RawAnnotation.around(
        speaker_tiers([cue for cue in cues if cue.segment.text or cue.name])
    )
    stated = any("offsets" in entry for entry in entries or ())
    return in_seconds(source, layout, path) if is_whole(source) and not stated else source


def _cue(entry: dict[str, Any]) -> Cue:
    if "offsets" in entry:
        times = entry["offsets"]["from"] / 1000, entry["offsets"]["to"] / 1000
    else:
        times = entry["timestamp"] if "timestamp" in entry else (entry["start"], entry["end"])
    if None in times:
        raise ValueError
    start_s, end_s = (read_time(str(time)) for time in times)
    if end_s < start_s:
        raise AnnotatorError("It ends before it starts.")
    speaker = entry.get("speaker")
    name = "" if speaker in (None, "?") else str(speaker).strip()
    segment = Segment(start_s, end_s, str(entry.get("text") or "").strip())
    return Cue(segment, f"Speaker {name}" if name.isdecimal() else name, stated=True)
