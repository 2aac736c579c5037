"""The transcript's files beside a session file, which are renewed whenever it is written."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from annotator.formats.session_file import content_digest, digest
from annotator.formats.transcript_files import WITH_RESULTS
from annotator.model.exclusion import Redacted
from annotator.model.transcript import has_transcript
from annotator.storage.paths import named_after


class Transcripts(NamedTuple):
    contents: dict[Path, bytes]
    edited: list[Path]
    """Those of the files that someone has changed, and that must be set aside first."""


def transcripts(
    shown: Redacted, session_file: Path, title: str, ours: Collection[str]
) -> Transcripts:
    """Return what to write, given the digests of what this program wrote before.

    Files that it wrote are renewed even if no word is left, since all may now be excluded.
    """
    forms = {named_after(session_file, ending): form for ending, form in WITH_RESULTS.items()}
    there = {path: content_digest(path) for path in forms if path.exists()}
    heard = any(segment.recogniser for tier in shown.tiers for segment in tier.segments)
    contents = {
        path: form.content(shown, title)
        for path, form in forms.items()
        if heard or has_transcript(shown) or there.get(path) in ours
    }
    edited = [p for p in contents if p in there and there[p] not in (*ours, digest(contents[p]))]
    return Transcripts(contents, edited)
