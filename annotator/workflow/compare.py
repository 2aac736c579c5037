"""Comparing annotation files: one pair, or two folders pair by pair, and their vocal measures."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.agreement import coder_report, coders
from annotator.agreement.coder_report import Figures
from annotator.agreement.comparison import Comparison, Scoring, SpeakerMeasures, compare
from annotator.agreement.metrics import pool
from annotator.agreement.report import VOICE_MEASURES, figures
from annotator.errors import AnnotatorError, Cancelled
from annotator.formats import annotations
from annotator.formats.annotations import SESSION, AmbiguousLayout, format_of
from annotator.formats.raw_annotation import OpenQuestion, UnknownRecording
from annotator.formats.reading import read_bytes
from annotator.formats.session_file import read_session
from annotator.formats.table_files import write_csv
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.tier_mapping.mapping import Role
from annotator.formats.times import UnknownUnit
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Tier
from annotator.model.coding import CONSENSUS, with_coding, without_coding
from annotator.model.coding import coders as names_in
from annotator.model.edits.codes import renamed
from annotator.model.exclusion import redact, with_exclusions
from annotator.model.session import Session
from annotator.model.settings import Files
from annotator.model.spans import Spans
from annotator.progress import Progress, part, silent
from annotator.storage.codebooks import codebook_for
from annotator.storage.codings import read_files
from annotator.storage.locate import coding_files, locate
from annotator.storage.paths import is_coding, is_side_file
from annotator.workflow.agreement import POOLED, excluded_time, rounded
from annotator.workflow.pairing import files_to_read, pair_up

_RECORDING_KEYS = ("with_collar", "kappa", "overlap", "boundaries", "scored_s")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How the two sides of a comparison are read."""

    layout: Layout = field(default_factory=Layout)
    """The reference's layout. Its `recording_id` holds for both sides."""
    other_layout: Layout = field(default_factory=Layout)
    automatic: bool = False
    """Whether to take the other session's automatic result, as it was before any correction."""
    prefer: str = ""
    """The extension to read where a folder holds an annotation in several formats."""


@dataclass(frozen=True)
class FolderComparison:
    pairs: dict[str, Comparison]
    files: dict[str, tuple[list[Path], list[Path]]]
    failed: dict[str, str]
    unpaired: list[Path]

    @property
    def pooled(self) -> Comparison:
        found = list(self.pairs.values())
        coding = coders.pool([each.coding for each in found])
        return Comparison(pool([each.agreement for each in found]), found[0].scoring, coding=coding)

    @property
    def rows(self) -> dict[str, Comparison]:
        return self.pairs | {POOLED: self.pooled}


def read_pair(
    reference: Sequence[Path], other: Sequence[Path], reading: Reading, *, strict: bool = True
) -> tuple[Annotation, Annotation]:
    """Read the reference and the other annotation, each with its excluded ranges.

    Unless `strict`, a layout may mention tiers and labels that only other recordings have.
    """

    def read(paths: Sequence[Path], layout: Layout, counterpart: Path) -> Annotation:
        wanted = reading.layout.recording_id or annotations.annotation_stem(counterpart)
        if is_coding(paths[0]):
            return _coding(paths[0])
        tiers = annotations.read_tiers(paths, layout.for_recording(wanted), strict=strict)
        excluded = spans.union(tiers.excluded_time(), *map(_excluded_by_its_session, paths))
        has_codes = any(use.role is Role.CODES for use in tiers.uses)
        annotation = tiers.annotation(need_speakers=not has_codes)
        if format_of(paths[0]) is SESSION:
            annotation = _with_codings(annotation, paths[0])
        return _excluding(annotation, excluded)

    ours = read(reference, reading.layout, other[0])
    if reading.automatic:
        return ours, _automatic_result(other[0])
    try:
        return ours, read(other, reading.other_layout, reference[0])
    except UnknownRecording:
        raise  # One option chooses the recording for both sides.
    except (AmbiguousLayout, OpenQuestion) as error:
        error.args = (f"{error} For this file, the options start with --other-.",)
        raise


def compare_as_read(pair: tuple[Annotation, Annotation], scoring: Scoring | None) -> Comparison:
    """Compare a pair, and note any corrections, which must not pass for automatic accuracy."""
    comparison = compare(*pair, scoring)
    if any(s.checked or s.locked for tier in pair[1].speakers for s in tier.segments):
        note = "The other annotation includes a person's corrections."
        return replace(comparison, notes=(*comparison.notes, note))
    return comparison


type Measuring = Callable[[str, Comparison, tuple[Annotation, Annotation], Progress], Comparison]
"""Adds the vocal measures to the comparison of the recording of that name."""


def compare_folders(
    reference: Path,
    other: Path,
    scoring: Scoring | None = None,
    *,
    reading: Reading | None = None,
    measuring: Measuring | None = None,
    asking: bool = False,
    progress: Progress = silent,
) -> FolderComparison:
    """Compare every pair that can be compared, and list the rest. Refuse if none can be.

    When `asking`, it stops at the first file about which a person could answer for its folder.
    """
    reading = reading or Reading()
    pairing = pair_up(reference, other)
    result = FolderComparison({}, {}, {}, pairing.unpaired)
    for index, (name, (ours, theirs)) in enumerate(pairing.pairs.items()):
        step = part(progress, index / len(pairing.pairs), (index + 1) / len(pairing.pairs))
        step(0.0, "Comparing")
        try:
            files = (
                files_to_read(ours, reading.prefer),
                files_to_read(theirs, SESSION.suffixes[0] if reading.automatic else reading.prefer),
            )
            pair = read_pair(*files, reading, strict=len(pairing.pairs) == 1)
            comparison = compare_as_read(pair, scoring)
            result.pairs[name] = (
                measuring(name, comparison, pair, step) if measuring else comparison
            )
            result.files[name] = files
        except Cancelled:
            raise
        except AnnotatorError as error:
            if asking and isinstance(error, AmbiguousLayout | UnknownUnit):
                raise
            result.failed[name] = str(error)
    if not result.pairs:
        name, problem = next(iter(result.failed.items()))
        raise AnnotatorError(f"No pair could be compared. {name}: {problem}")
    return result


def _coding(path: Path) -> Annotation:
    """Read a coder's file, with the ranges that its recording's session excludes."""
    session = read_session(path)
    return _excluding(_in_full(session), excluded_time(session.files, path.parent))


def _in_full(coding: Session) -> Annotation:
    """Return a coder's work with a tier for every group, since finding nothing is a finding."""
    book, annotation = codebook_for(coding), coding.annotation
    annotation = renamed(annotation, book)
    if not coders.who_coded({"": annotation}):
        return annotation
    unused = [tier for tier in book.tiers if tier not in coders.tiers_of([annotation])]
    empty = (Tier(tier, Kind.CODES, coder=name) for name in names_in(annotation) for tier in unused)
    return replace(annotation, tiers=(*annotation.tiers, *empty))


def _with_codings(annotation: Annotation, path: Path) -> Annotation:
    """Give a session the codes that it holds itself, or else those of the coders beside it."""
    session = read_session(path)
    annotation = with_coding(without_coding(annotation), session.annotation)
    if names_in(annotation) or is_side_file(path):
        return annotation
    for name, copy in read_files(coding_files(session.files[0], [path])).items():
        if copy.session.annotation.finished or name != CONSENSUS:
            annotation = with_coding(annotation, _in_full(copy.session))
    return annotation


def _automatic_result(path: Path) -> Annotation:
    """Return a session's automatic result, with the ranges that were excluded since."""
    session = read_session(path) if format_of(path) is SESSION else None
    if session is None or session.diarization is None:
        raise AnnotatorError(f"{path} is not a session file with an automatic result.")
    return _excluding(session.diarization.annotation, session.annotation.time_of(Kind.EXCLUDED))


def _excluded_by_its_session(path: Path) -> Spans:
    """Return the ranges that the session beside an export excludes, since RTTM cannot hold them."""
    session = annotations.session_beside(path)
    if session == path or not session.is_file():
        return spans.union()
    return read_session(session).annotation.time_of(Kind.EXCLUDED)


def _excluding(annotation: Annotation, ranges: Spans) -> Annotation:
    """Add excluded ranges, even after the last speech, where some formats end their time axis."""
    end_s = float(ranges.max(initial=annotation.end_s))
    return with_exclusions(replace(annotation, end_s=end_s), ranges)


def require_replaceable(path: Path) -> None:
    """Refuse to write over anything but earlier figures, since it may be an annotation."""
    if path.suffix.lower() != ".csv":
        raise AnnotatorError(f"The figures are written as CSV, so {path} must end in .csv.")
    if path.exists() and b"recording,row," not in read_bytes(path)[:20]:
        raise AnnotatorError(f"{path} exists and holds something else. Choose another name.")


def write_figures(comparisons: Mapping[str, Comparison], path: Path) -> None:
    """Write a CSV row for each recording, followed by a row for each of its speakers."""
    rows: list[Figures] = []
    for name, comparison in comparisons.items():
        found = figures(comparison)
        rows.append(
            {"recording": name, "row": "recording"}
            | dict.fromkeys(["speaker_reference", "speaker_other"])
            | found["without_collar"]
            | _flat({key: found[key] for key in _RECORDING_KEYS})
            | {"notes": " ".join(found["notes"])}
        )
        rows += [
            {"recording": name, "row": "speaker"}
            | _flat({"speaker": {key: each[key] for key in each if key != "measures"}})
            | _flat(each["measures"])
            for each in found["speakers"]
        ]
        rows += [{"recording": name} | row for row in coder_report.rows(found)]
    header = [key for key in dict.fromkeys(key for row in rows for key in row) if key != "collar_s"]
    write_csv(path, header, ([rounded(row.get(key)) for key in header] for row in rows))


def _flat(nested: Figures) -> Figures:
    flat: Figures = {}
    for key, value in nested.items():
        flat |= (
            {f"{key}_{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        )
    return flat


if TYPE_CHECKING:
    from annotator.audio.recording import Recording
    from annotator.measures.voice.analyser import Analyser


def with_voices(
    comparison: Comparison,
    recording: Recording,
    pair: tuple[Annotation, Annotation],
    *,
    analyser: Analyser,
    progress: Progress = silent,
) -> Comparison:
    """Add each annotation's vocal measures, over the scored time, to the comparison."""
    from annotator.measures.pipeline import measure
    from annotator.measures.settings import MeasureSettings

    unscored = spans.subtract(spans.as_spans((0, recording.duration_s)), comparison.scored)
    settings = MeasureSettings(excluded=tuple((start, end) for start, end in unscored.tolist()))

    def voices(side: int) -> SpeakerMeasures:
        if not any(speaker.speech.other_s for speaker in comparison.agreement.speakers) and side:
            return {}
        table = measure(
            recording,
            redact(pair[side]),
            settings=settings,
            progress=part(progress, side / 2, (side + 1) / 2),
            analyser=analyser,
        ).tables["speakers"]
        return {
            name: {column: table[column][row] for column in VOICE_MEASURES}
            for row, name in enumerate(table["speaker"])
        }

    return replace(comparison, voices=(voices(0), voices(1)))


@contextmanager
def measuring_from(recordings: list[Path], files: Files | None) -> Iterator[Measuring]:
    """Yield a function that measures these files, or a pair's namesake in this folder."""
    from annotator.audio.decode.signatures import AUDIO_SUFFIXES
    from annotator.measures.voice.analyser import Analyser
    from annotator.workflow.opening import open_checked

    folder = recordings[0] if recordings[0].is_dir() else None
    everything = sorted(folder.rglob("*")) if folder else []
    audio = [path for path in everything if path.suffix.lower() in AUDIO_SUFFIXES]
    served: set[str] = set()

    def measuring(
        name: str, comparison: Comparison, pair: tuple[Annotation, Annotation], progress: Progress
    ) -> Comparison:
        served.add(name)
        if folder is None and len(served) > 1:
            raise AnnotatorError("For several pairs, --recording must be a folder.")
        ending = f"/{name}".casefold()
        paths = [p for p in audio if f"/{p.with_suffix('').as_posix()}".casefold().endswith(ending)]
        if folder and len(paths) != 1:
            raise AnnotatorError(f"{folder} holds {len(paths)} recordings named {name}, not one.")
        recording, _ = open_checked(paths or recordings, files=files)
        work = locate(recording.paths)
        pair = work.for_output(pair[0], recording)[0], work.for_output(pair[1], recording)[0]
        return with_voices(comparison, recording, pair, analyser=analyser, progress=progress)

    with Analyser() as analyser:
        yield measuring
