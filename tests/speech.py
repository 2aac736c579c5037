"""Sessions with words, and the real `tiny` recogniser."""

import filelock
import pytest

from annotator.errors import AnnotatorError
from annotator.inference.fetching import install
from annotator.inference.models import MODELS
from annotator.model.annotation import Annotation, Origin, Segment, Tier, Word
from annotator.model.text import with_words


def said(start_s, end_s, text, confidence=0.9):
    """Return a segment as a recogniser leaves it, with an equal time for each word."""
    texts = text.split()
    step_s = (end_s - start_s) / max(len(texts), 1)
    words = (
        Word(start_s + at * step_s, start_s + (at + 1) * step_s, each, confidence, Origin.PROGRAM)
        for at, each in enumerate(texts)
    )
    heard = Segment(start_s, end_s, confidence=0.9, recogniser="tiny", language="en")
    return with_words(heard, words)


TALK = Annotation(
    20.0,
    (
        Tier(
            "Therapist",
            segments=(said(1, 3, "How was your week?"), said(7, 7.5, "Mm-hm."), said(9, 9.25, "")),
        ),
        Tier(
            "Client",
            segments=(
                said(4, 8, "My mother called on Tuesday and I froze."),
                said(8.5, 10.5, "It was very strange."),
                said(15, 17, "I never told anyone."),
            ),
        ),
    ),
)


@pytest.fixture
def tiny(request, monkeypatch):
    """Make `tiny` the only model. It is downloaded once, into pytest's cache."""
    folder = request.config.cache.mkdir("models")
    monkeypatch.setenv("ANNOTATOR_MODELS", str(folder))
    with filelock.FileLock(folder / "tests.lock"):
        try:
            return install(MODELS["tiny"])
        except AnnotatorError as error:
            if not str(error).startswith("Cannot download"):
                raise
            pytest.skip(str(error))
