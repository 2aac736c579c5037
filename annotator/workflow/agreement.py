"""From coders' files, a recording or a whole study to the coders' agreement."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from annotator.agreement import coder_report
from annotator.agreement.coder_report import Figures
from annotator.agreement.coders import (
    USUAL_TOLERANCE_S,
    CoderAgreement,
    Codings,
    agree,
    pool,
    tiers_of,
)
from annotator.errors import AnnotatorError
from annotator.file_names import name_key, natural_order, place_of
from annotator.formats.session_file import is_session, read_recording_files, read_session
from annotator.formats.table_files import write_csv
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind
from annotator.model.codebook import Codebook
from annotator.model.coding import CONSENSUS
from annotator.model.edits.codes import renamed
from annotator.model.exclusion import redact
from annotator.model.session import RecordingFile
from annotator.model.spans import Spans
from annotator.progress import Progress, silent
from annotator.storage.codebooks import study_codebook
from annotator.storage.codings import read_files
from annotator.storage.identity import identify, is_in_place, same_sound, session_file_for
from annotator.storage.locate import coding_files, locate
from annotator.storage.paths import is_coding
from annotator.storage.work import Exclusions

POOLED = "(pooled)"
COLUMNS = (
    *("recording", "row", "name", "code", "coder_a", "coder_b"),
    *("kappa", "agreed_fraction", "coded_agreed_fraction", "scored_s"),
    *("event_kappa", "events", "events_agreed", "alpha"),
    *("windows", "icc_2_1", "icc_2_1_low", "icc_2_1_high", "icc_2_k"),
    *("same_fraction", "within_one_fraction"),
)


@dataclass(frozen=True, eq=False)
class CodedSession:
    """The independent codings of one recording, without anything from its excluded ranges."""

    codings: Codings
    scored: Spans

    @classmethod
    def of(cls, codings: Codings, excluded: Spans, codebook: Codebook) -> CodedSession:
        kept = {
            name: redact(renamed(coding, codebook), excluded)
            for name, coding in sorted(codings.items(), key=lambda item: name_key(item[0]))
            if name != CONSENSUS
        }
        whole = spans.union([(0, coding.end_s) for coding in kept.values()])
        return cls(kept, spans.subtract(whole, excluded))

    @property
    def unfinished(self) -> list[str]:
        return [name for name, coding in self.codings.items() if not coding.finished]


@dataclass(frozen=True, eq=False)
class StudyAgreement:
    sessions: Mapping[str, CoderAgreement]
    """By the name of each recording that has two coders or more."""
    notes: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()

    @cached_property
    def by_session(self) -> dict[str, Figures]:
        return {name: coder_report.figures(each) for name, each in self.sessions.items()}

    @cached_property
    def pooled(self) -> Figures:
        agreement = pool(list(self.sessions.values()))
        return {"coders": list(agreement.coders)} | coder_report.figures(agreement)


def agreement_of(
    sessions: Mapping[str, CodedSession],
    tolerance_s: float = USUAL_TOLERANCE_S,
    failed: Iterable[str] = (),
) -> StudyAgreement:
    """Compare the coders of each session, on every group of codes that any session has."""
    shared = {name: each for name, each in sessions.items() if len(each.codings) > 1}
    tiers = tiers_of(coding for each in shared.values() for coding in each.codings.values())
    notes = []
    if alone := [name for name, each in sessions.items() if len(each.codings) == 1]:
        notes.append(f"Left out, with only one coder: {_few(alone)}.")
    begun = [
        f"{', '.join(each.unfinished)} in {n}" for n, each in shared.items() if each.unfinished
    ]
    if begun:
        notes.append(f"Not marked as finished: {_few(begun)}. Uncoded time counts as no code.")
    spelling = {name_key(coder): coder for each in shared.values() for coder in each.codings}
    found = {
        name: agree(
            {spelling[name_key(coder)]: coding for coder, coding in each.codings.items()},
            each.scored,
            tiers,
            tolerance_s,
        )
        for name, each in shared.items()
    }
    return StudyAgreement(found, tuple(notes), tuple(failed))


def read_sessions(
    paths: Sequence[Path], progress: Progress = silent
) -> tuple[dict[str, CodedSession], list[str]]:
    """Read the codings in folders, beside recordings, or in these files, and name what failed."""
    by_sound: dict[str, list[Path]] = {}
    failed = []
    for path in dict.fromkeys(each for given in paths for each in _codings_at(given)):
        try:
            files = read_recording_files(path) or read_session(path).files  # This names the cause.
            by_sound.setdefault(files[0].sound, []).append(path)
        except AnnotatorError as error:
            failed.append(str(error))
    codebook_in = cache(study_codebook)
    found = {}
    for index, same in enumerate(by_sound.values()):
        progress(index / len(by_sound), "Reading the codes")
        try:
            if copies := read_files(same):
                codings = {name: copy.session.annotation for name, copy in copies.items()}
                places = {(copy.session.files, copy.home.parent) for copy in copies.values()}
                excluded = spans.union(*(excluded_time(*place) for place in places))
                codebook = codebook_in(same[0].parent) or Codebook()
                name = same[0].parent / next(iter(copies.values())).session.stem
                while name in found:  # visit.mp4 beside another recording, visit.wav
                    name = name.with_name(f"{name.name}+")
                found[name] = CodedSession.of(codings, excluded, codebook)
        except AnnotatorError as error:
            failed.append(str(error))
    stems_differ = len({place.name for place in found}) == len(found)
    top = Path() if stems_differ else Path(os.path.commonpath(list(found)))
    named = {
        (p.name if stems_differ else p.relative_to(top).as_posix()): s for p, s in found.items()
    }
    return dict(sorted(named.items(), key=lambda item: natural_order(item[0]))), failed


def excluded_time(files: Sequence[RecordingFile], folder: Path) -> Spans:
    """Return what is excluded from a coded recording, even where only its session file is left."""
    if all(map(is_in_place, files)):
        work = locate([file.path for file in files])
        found = [*map(Exclusions.of, work.latest), *work.other_exclusions]
        return spans.union(*(each.time for each in found if same_sound(each.clock, work.files[0])))
    home = session_file_for(files[0].path, folder)
    annotation = read_session(home).annotation if home.is_file() else Annotation(0.0)
    return annotation.time_of(Kind.EXCLUDED)


def write_agreement(found: StudyAgreement, path: Path) -> None:
    """Write the rows of each session, and then those of all of them together."""
    sessions = found.by_session | ({POOLED: found.pooled} if len(found.sessions) > 1 else {})
    rows = (
        {"recording": name} | row
        for name, figures in sessions.items()
        for row in coder_report.rows(figures)
    )
    write_csv(path, COLUMNS, ([rounded(row.get(key)) for key in COLUMNS] for row in rows))


def rounded(value: object) -> object:
    return round(value, 6) if isinstance(value, float) else value


def _codings_at(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(filter(is_coding, path.resolve().rglob("*.json")))
    if is_coding(path):
        return [place_of(path)]
    first = read_session(path).files[0] if is_session(path) else identify(path)
    return coding_files(first, [path] * is_session(path))


def _few(names: list[str]) -> str:
    return "; ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
