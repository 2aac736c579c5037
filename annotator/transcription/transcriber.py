"""Transcribing some segments at a time, and putting the words onto them.

The work goes in rounds, each planned from the annotation as it is by then. So it can follow the
cursor, go on beside a person's edits, and stop and resume anywhere.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation, Kind, Segment, Tier, Word
from annotator.model.edits.splicing import within
from annotator.model.spans import Span
from annotator.model.text import fitted, is_written, with_words
from annotator.progress import Progress, part, silent
from annotator.transcription.languages import LANGUAGES
from annotator.transcription.windows import Piece, Window, next_round, packed, pieces_of, unpacked

if TYPE_CHECKING:
    from annotator.transcription.recogniser import Recogniser
    from annotator.transcription.voices import Voices

STEP = "Transcribing"
MOST_THREADS = 8
SKIPPED_S = 1.5
"""Speech this long that got no word is heard once more, apart from what was around it."""
LANGUAGE_WINDOWS = 3
MOST_WORDS_A_SECOND = 9.0
LEAST_FILLED = 0.1
LEAST_CONFIDENCE = 0.15
"""A piece's words are invented if they are faster, fill less of it, or are less sure than this."""


@dataclass(frozen=True)
class Choice:
    """A recogniser that is on this computer, and the language that it is to listen for."""

    name: str
    folder: Path
    language: str = ""
    """Empty to detect it."""


@dataclass(frozen=True)
class Round:
    """Some segments to transcribe. It is small, and can be sent to another process."""

    recording: Recording
    annotation: Annotation
    """Only its times, without any text."""
    segments: tuple[tuple[int, Span], ...]
    choice: Choice
    threads: int

    @property
    def speech_s(self) -> float:
        return sum(end_s - start_s for _, (start_s, end_s) in self.segments)


@dataclass(frozen=True)
class Heard:
    """What a recogniser heard in the segment with these times."""

    lane: int
    span: Span
    words: tuple[Word, ...]
    recogniser: str
    language: str


def plan(
    recording: Recording,
    annotation: Annotation,
    choice: Choice,
    *,
    windows: int,
    threads: int,
    from_s: float = 0.0,
) -> Round | None:
    """Return the next round from a time onwards, or None if every segment has been heard."""
    if not (segments := next_round(annotation, from_s, windows)):
        return None
    timing = tuple(
        Tier(tier.name, tier.kind, tuple(Segment(*span) for span in tier.spans.tolist()))
        for tier in annotation.tiers
    )
    choice = replace(choice, language=choice.language or language_of(annotation))
    return Round(recording, Annotation(annotation.end_s, timing), tuple(segments), choice, threads)


def language_of(annotation: Annotation) -> str:
    """Return the language of most of the recognised words, or nothing if there are none."""
    counts: Counter[str] = Counter()
    for tier in annotation.tiers:
        for segment in tier.segments:
            if segment.recogniser and segment.words:
                counts[segment.language] += len(segment.words)
    return max(counts, key=counts.__getitem__, default="")


def hear(job: Round, progress: Progress = silent) -> list[Heard]:
    """Transcribe a round. The model stays loaded for the next, until `unload`."""
    from annotator.transcription.voices import Voices

    progress(0, STEP)
    recogniser, language = _loaded(job.choice.folder, job.threads), job.choice.language
    if language and not recogniser.knows(language):
        raise AnnotatorError(f"The model “{job.choice.name}” does not know {LANGUAGES[language]}.")
    pieces = [*pieces_of(job.recording, job.annotation, job.segments)]
    with threadpool_limits(1, "blas"):
        voices = Voices(job.recording, job.annotation)
        windows = packed(pieces)
        found, language = _listen(recogniser, voices, windows, language, part(progress, 0, 0.95))
        skipped = [
            piece
            for window in windows
            for piece in window
            if len(window) > 1 and not found[piece] and piece.length_s > SKIPPED_S
        ]
        again = [[piece] for piece in skipped]
        found |= _listen(recogniser, voices, again, language, part(progress, 0.95, 1))[0]
    words: dict[tuple[int, Span], list[Word]] = defaultdict(list)
    for piece in pieces:
        words[piece.lane, piece.segment] += fitted(found[piece], piece.speech)
    return [Heard(*key, tuple(words[key]), job.choice.name, language) for key in job.segments]


@lru_cache(1)
def _loaded(folder: Path, threads: int) -> Recogniser:
    from annotator.transcription.recogniser import Recogniser

    return Recogniser(folder, threads)


unload = _loaded.cache_clear


def _listen(
    recogniser: Recogniser, voices: Voices, windows: list[Window], language: str, progress: Progress
) -> tuple[dict[Piece, list[Word]], str]:
    """Return each piece's words, and the language."""
    found: dict[Piece, list[Word]] = {piece: [] for window in windows for piece in window}
    sounding, sounds, encoded = [], [], []
    prepared = recogniser.in_parallel(
        lambda window: (sound := voices.read(window), recogniser.encode(sound)), windows
    )
    with closing(prepared):  # Cancelling drops the windows that have not been started.
        for done, (window, (sound, frames)) in enumerate(zip(windows, prepared, strict=True), 1):
            progress(0.6 * done / len(windows), STEP)
            if sound.any():
                sounding.append(window)
                sounds.append(sound)
                encoded.append(frames)
    if not sounding:
        return found, language
    if not language:
        longest = sorted(encoded, key=len)[-LANGUAGE_WINDOWS:]
        votes = sum(map(Counter, recogniser.in_parallel(recogniser.languages, longest)), Counter())
        language = max(votes, key=votes.__getitem__)
    for window, words in zip(sounding, recogniser.decode(sounds, encoded, language), strict=True):
        found |= {p: w for p, w in unpacked(window, words).items() if w and _is_credible(w, p)}
    return found, language


def _is_credible(words: Sequence[Word], piece: Piece) -> bool:
    length_s = piece.speech[1] - piece.speech[0]
    spoken_s = spans.covered_s(
        spans.as_spans(piece.speech), spans.as_spans([(w.start_s, w.end_s) for w in words])
    ).sum()
    if length_s > SKIPPED_S and spoken_s < LEAST_FILLED * length_s:
        return False
    confidences = [word.confidence or 0 for word in words]
    # “Thank you” over music has one unlikely word, and then a sure one.
    sure = geometric_mean(c + 0.01 for c in confidences) if len(words) <= 3 else fmean(confidences)
    return len(words) <= 2 + MOST_WORDS_A_SECOND * length_s and sure >= LEAST_CONFIDENCE


def with_heard(annotation: Annotation, heard: Iterable[Heard]) -> Annotation:
    """Put words onto the segments that still wait for them, on whichever lane those are by now.

    A segment whose times have changed gets none, and waits for a later round.
    """
    lanes = {at: tier for at, tier in enumerate(annotation.tiers) if tier.kind in SPEECH}
    excluded = annotation.time_of(Kind.EXCLUDED)
    filled: dict[int, dict[int, Segment]] = defaultdict(dict)
    for each in heard:
        places = (
            (lane, index, lanes[lane].segments[index])
            for lane in sorted(lanes, key=lambda lane: lane != each.lane)
            for index in within(lanes[lane], each.span)
        )
        for lane, index, segment in places:
            if (segment.start_s, segment.end_s) == each.span:
                if not (segment.recogniser or is_written(segment)):
                    times = spans.as_spans([(word.start_s, word.end_s) for word in each.words])
                    hidden_s = spans.covered_s(excluded, times)
                    words = (w for w, s in zip(each.words, hidden_s, strict=True) if s < 1e-6)
                    marked = replace(segment, recogniser=each.recogniser, language=each.language)
                    filled[lane][index] = with_words(marked, words)
                break
    for lane, new in filled.items():
        segments = tuple(new.get(index, old) for index, old in enumerate(lanes[lane].segments))
        annotation = annotation.with_tier(lane, replace(lanes[lane], segments=segments))
    return annotation


def to_hear_again(annotation: Annotation, chosen: Callable[[Segment], bool]) -> Annotation:
    """Make segments wait again. Their words stay until new ones come, and corrections for good."""

    def waits(segment: Segment) -> bool:
        return bool(segment.recogniser) and not is_written(segment) and chosen(segment)

    for lane, tier in enumerate(annotation.tiers):
        if any(map(waits, tier.segments)):
            segments = tuple(replace(s, recogniser="") if waits(s) else s for s in tier.segments)
            annotation = annotation.with_tier(lane, replace(tier, segments=segments))
    return annotation
