"""The one answer to “where is the work on this recording?”

`find_sessions` reads only the heads of session files, and sorts them by the recording that they
name. `locate` reads the ones that matter, with their TextGrids, and applies the conflict rule. The
window, every command and Python all go through it.
"""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.file_names import FileState, name_key, place_of
from annotator.formats.annotations import AmbiguousLayout, excluded_time, session_beside
from annotator.formats.session_file import (
    Exports,
    content_digest,
    decode_session,
    digest,
    read_content,
    read_recording_files,
    session_path,
)
from annotator.formats.tier_mapping.mapping import Role
from annotator.model.session import RecordingFile
from annotator.progress import Progress, part, silent
from annotator.storage.ancestry import Copy, descends, latest
from annotator.storage.identity import identify, is_in_place, same_file, same_place, stored_order
from annotator.storage.paths import (
    BLIND_SUFFIX,
    CODING_SUFFIX,
    RESULTS,
    SessionPaths,
    is_blind,
    is_coding,
    is_set_aside,
    named_after,
    remembered,
    spare_folder,
)
from annotator.storage.praat_edits import edited_copy, is_untouched
from annotator.storage.work import Exclusions, Misfit, Work


class Relation(Enum):
    """How a session file stands to a recording."""

    OWN = auto()  # It holds the work on these files, in any order.
    TWIN = auto()  # It is on the same sound, but belongs to another copy of it or to a blind coder.
    NAMESAKE = auto()  # It has the recording's name, and belongs to another that is in place.
    MISFIT = auto()  # It has the recording's name or some of its files, and does not fit.


@dataclass(frozen=True)
class Found:
    path: Path
    """A session file or its spare copy."""
    home: Path
    relation: Relation
    is_named: bool
    """It lies beside the recording or in the output folder, under the recording's name."""


def find_sessions(
    paths: Sequence[Path],
    out: Path | None = None,
    *,
    nearby: Iterable[Path] | None = None,
    also: Iterable[Path] = (),
    progress: Progress = silent,
) -> tuple[tuple[RecordingFile, ...], list[Found]]:
    """Identify a recording's files, and list the session files that bear on it.

    These may lie in `out`, beside any of the files or what they link to, among a study's results,
    or wherever this computer saved one. A study has read all its folders already, and passes what
    is `nearby`. `also` are further session files to consider.
    """
    places = [*dict.fromkeys(each for path in paths for each in (place_of(path), path.resolve()))]
    folders = [*dict.fromkeys([*([out.resolve()] if out else []), *(p.parent for p in places)])]
    named = [session_path(f, name) for f in folders for p in places for name in (p.stem, p.name)]
    near = [
        *named,
        *(named_after(session_path(p.parent, p.stem), BLIND_SUFFIX) for p in places),
        *(each for place in places for each in _among_results(place)),
        *(sessions_in(*folders) if nearby is None else nearby),
        *also,
    ]
    heads = _read_heads(near)
    known = [file for stored in heads.values() for file in stored]
    files = tuple(
        identify(path, known, part(progress, at / len(paths), (at + 1) / len(paths)))
        for at, path in enumerate(paths)
    )
    far = _read_heads({each for file in files for each in remembered(file)} - {*near})
    names = {name_key(str(path)) for path in named}
    found = []
    for (path, home), stored in (heads | dict(sorted(far.items()))).items():
        is_named = name_key(str(home)) in names
        relation = _relation(stored, files, is_named=is_named, is_blind=is_blind(home))
        is_near = (path, home) in heads
        if relation is not Relation.OWN and not is_named and stored:
            # A copy or conversion beside the recording shares its exclusions, wherever they are.
            theirs = stored[0].path
            if not relation and _is_conversion(stored[0], places[0]):
                relation = Relation.NAMESAKE
            is_beside = nearby is None and same_place(theirs.parent, places[0].parent)
            is_near = is_near or (is_beside and relation is not Relation.MISFIT)
        if relation and (relation is Relation.OWN or is_near):
            found.append(Found(path, home, relation, is_named))
    return files, found


def locate(
    paths: Sequence[Path],
    out: Path | None = None,
    *,
    nearby: Iterable[Path] | None = None,
    given: Sequence[Path] = (),
    progress: Progress = silent,
) -> Work:
    """Find all the work on a recording, as `find_sessions` does.

    The work beside `given` annotations and session files counts too. The caller reads those itself.
    """
    given = [*map(place_of, given)]
    homes = [*map(session_beside, given)]
    also = [*homes, *(session_path(home.parent, path.stem) for home in homes for path in paths)]
    files, found = find_sessions(paths, out, nearby=nearby, also=also, progress=progress)
    codings = coding_files(files[0], _homes(found), many=nearby is not None)
    watched = [
        *watched_files(paths, out, found),
        *codings,
        *(named_after(h, ".TextGrid") for h in homes),
    ]
    copies: list[Copy] = []
    apart: list[Copy] = []
    misfits: list[Misfit] = []
    digests = {path: content_digest(path) for path in watched}
    read: list[tuple[Found, Copy]] = []
    for each in found:
        try:
            read.append((each, read_copy(each.path, each.home)))
        except AnnotatorError as error:
            if each.relation in (Relation.OWN, Relation.MISFIT):
                misfits.append(Misfit(each.path, str(error)))
    diarized = any(f.relation is Relation.OWN and c.session.diarization for f, c in read)
    grids = {grid for grid in digests if grid.suffix == ".TextGrid" and digests[grid]}
    for each, copy in read:
        grid = named_after(each.home, ".TextGrid")
        versions = [copy]
        if each.path == each.home and grid in grids and _is_export(copy):
            grids.remove(grid)
            try:
                versions += [] if is_untouched(grid, copy) else [edited_copy(grid, copy)]
            except AnnotatorError as error:
                if each.relation is Relation.OWN and grid not in given:
                    misfits.append(Misfit(grid, str(error)))
        if each.relation is Relation.OWN and not (diarized and _is_second_coding(each, copy)):
            copies += versions
        elif each.relation is Relation.MISFIT:
            misfits += [_misfit(v, files) for v in latest(versions) if v.session.corrected]
        else:
            apart += latest(versions)
    # Someone has said that work which did not fit goes on in a copy that does.
    misfits = [
        misfit
        for misfit in misfits
        if not (misfit.copy and any(descends(c.ancestry, misfit.copy.ancestry) for c in copies))
    ]
    exclusions = [*map(Exclusions.of, apart)]
    namesakes = {each.path for each in found if each.relation is Relation.NAMESAKE}
    notes = [
        f"{copy.path} holds corrections for {copy.session.files[0].path.name}, which is another "
        "recording, so they were not used."
        for copy in apart
        if copy.home in namesakes and copy.session.corrected
    ]
    unclear = []
    for grid in sorted(grid for grid in grids - {*given} if grid.stem == files[0].path.stem):
        try:  # Someone's own TextGrid is no copy of the work, but what it excludes is private.
            exclusions.append(Exclusions(grid, files[0], excluded_time(grid)))
        except AmbiguousLayout as error:
            tiers = zip(error.tiers.source.tiers, error.tiers.uses, strict=True)
            unclear += [
                f"The tier “{tier.name}” of {grid} may mark private passages, so nothing was "
                "written. Name it Excluded if it does, or else add “ (notes)” to its name."
                for tier, use in tiers
                if use.doubt and use.role is Role.EXCLUDED
            ]
        except AnnotatorError as error:
            notes.append(f"Any ranges that {grid} excludes are not known. {error}")
    return Work(
        files,
        tuple(copies),
        tuple(misfits),
        tuple(exclusions),
        tuple(notes),
        tuple(unclear),
        frozenset(copy.home for copy in apart),
        digests,
        tuple(codings),
    )


def watched_files(
    paths: Sequence[Path],
    out: Path | None,
    found: Sequence[Found],
    files: Sequence[RecordingFile] = (),
) -> list[Path]:
    """Return the files whose content decides what `locate` finds."""
    folders = [path.parent.resolve() for path in paths[:1]] + ([out.resolve()] if out else [])
    homes = [session_path(folder, paths[0].stem) for folder in folders]
    grids = [named_after(home, ".TextGrid") for home in (*homes, *(f.home for f in found))]
    codings = coding_files(files[0], _homes(found), many=True) if files else []
    return [*dict.fromkeys([*homes, *(each.path for each in found), *grids, *codings])]


def coding_folder(recording: Path, session_file: Path) -> Path:
    """Return where the coders' files go: beside the recording, unless its folder is read-only."""
    return (recording if os.access(recording.parent, os.W_OK) else session_file).parent


def coding_files(
    first: RecordingFile, homes: Iterable[Path] = (), *, many: bool = False
) -> list[Path]:
    """List the coders' files for the recording that starts with this file, known by its sound.

    `homes` are its session files. With `many` recordings to go through, an unchanged folder is
    read only once.
    """
    folders = {first.path.parent, first.path.resolve().parent}
    folders |= {coding_folder(first.path, home) for home in homes}
    listed = _codings_in if many else _codings_in.__wrapped__
    found = [p for f in folders for p in listed(FileState.of(f)).get(first.sound, ())]
    for spare in filter(is_coding, spare_folder().glob(f"*/*{CODING_SUFFIX}")):
        if any(file.sound == first.sound for file in read_recording_files(spare)[:1]):
            places = (folder / spare.name for folder in folders)
            found += [place for place in places if SessionPaths(place).spare == spare]
    named = listed(FileState.of(first.path.parent)).get("", ())  # These are damaged.
    return sorted({*found, *(p for p in named if p.name.startswith(f"{first.path.stem}."))})


@lru_cache(16)
def _codings_in(folder: FileState) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    with suppress(OSError):
        for path in filter(is_coding, folder.path.glob("*.json")):
            sound = next((file.sound for file in read_recording_files(path)), "")
            found.setdefault(sound, []).append(path)
    return found


def _homes(found: Iterable[Found]) -> list[Path]:
    return [each.home for each in found if each.relation is Relation.OWN]


def sessions_in(*folders: Path) -> list[Path]:
    """List the session files in some folders, with those that a syncing service has renamed."""
    found = []
    for folder in folders:
        with suppress(OSError):
            found += [folder / name for name in os.listdir(folder) if is_session_name(name)]  # noqa: PTH208
    return sorted(found)


def is_session_name(name: str) -> bool:
    return (
        name.endswith(".json")
        and ".session" in name
        and not (name.startswith("._") or is_coding(Path(name)))
    )


def read_copy(path: Path, home: Path) -> Copy:
    return as_copy(read_content(path), path, home)


def as_copy(content: bytes, path: Path, home: Path) -> Copy:
    """Decode the content of a session file, its spare copy or its backup."""
    stored = decode_session(content, path)
    copy = Copy(path, home, stored.session, stored.ancestry, stored.exports, stored.traced)
    return copy if stored.traced or stored.exports else _with_format_1_record(copy, digest(content))


def _read_heads(homes: Iterable[Path]) -> dict[tuple[Path, Path], tuple[RecordingFile, ...]]:
    """Read which recording each session file names, and its spare copy if it has one."""
    heads = {}
    for home in dict.fromkeys(homes):
        if not is_set_aside(home):
            paths = SessionPaths(home)
            for path in filter(os.path.lexists, (paths.path, paths.spare)):
                heads[path, paths.path] = read_recording_files(path)
    return heads


def _among_results(recording: Path) -> list[Path]:
    """Return where the window puts a study's results, whichever folder above is the study's."""
    return [
        session_path(study / RESULTS / recording.parent.relative_to(study), recording.stem)
        for study in recording.parents
        if os.path.lexists(study / RESULTS)
    ]


def _relation(
    stored: Sequence[RecordingFile],
    files: Sequence[RecordingFile],
    *,
    is_named: bool,
    is_blind: bool,
) -> Relation | None:
    if not stored:
        return Relation.MISFIT if is_named else None  # It is damaged.
    order = stored_order(stored, files)
    same = same_file if order else same_place
    names_ours = any(same(each.path, file.path) for each in stored for file in files)
    if not (order or is_named or names_ours):
        return None
    belongs_elsewhere = not names_ours and is_in_place(stored[0])
    if len(order) == len(stored) == len(files):
        is_twin = is_blind or (belongs_elsewhere and not is_named)
        return Relation.TWIN if is_twin else Relation.OWN
    if is_blind or (belongs_elsewhere and not is_named):
        return None
    return Relation.NAMESAKE if belongs_elsewhere and not order else Relation.MISFIT


def _is_conversion(stored: RecordingFile, place: Path) -> bool:
    """Tell whether a session's file lies beside a recording, and only its ending differs."""
    return same_place(stored.path.with_suffix(""), place.with_suffix("")) and is_in_place(stored)


def _is_export(copy: Copy) -> bool:
    """Tell whether the TextGrid beside a session file was written from it, and not by hand.

    Format 1 kept no record of that, but only `diarize` and `batch` wrote an RTTM as well.
    """
    return bool(copy.exports) or (not copy.traced and named_after(copy.home, ".rttm").exists())


def _is_second_coding(found: Found, copy: Copy) -> bool:
    """Tell whether a session was started from empty lanes and deliberately saved elsewhere."""
    session = copy.session
    return not found.is_named and session.diarization is None and is_in_place(session.files[0])


def _misfit(copy: Copy, files: Sequence[RecordingFile]) -> Misfit:
    stored = copy.session.files
    names = ", ".join(file.path.name for file in stored)
    if stored_order(stored, files):
        problem = f"{copy.path} holds corrections for {names}. Give those files as one session."
    else:
        problem = (
            f"{copy.path} holds corrections for a different recording, which was then at "
            f"{stored[0].path}. If this one was only converted or cleaned up, open it in the "
            "window and say so. Otherwise rename that session after its recording."
        )
    return Misfit(copy.path, problem, copy)


def _with_format_1_record(copy: Copy, own_digest: str) -> Copy:
    """Complete a session of format 1 from the record of the study run that last wrote it.

    That record has digests of the session, its exports, and the other copies that the run saw.
    """
    with suppress(OSError, ValueError, TypeError, KeyError):
        record = json.loads(named_after(copy.path, ".batch.json").read_bytes())
        stamps = record["stamps"] or record["before_failing"]
        seen = dict.fromkeys(stamps["beside"], 1)
        unchanged = stamps["saved"] == own_digest
        ancestry = {**seen, **copy.ancestry}
        exports = Exports(tuple(stamps["exported"]), ancestry if unchanged else seen)
        return replace(copy, ancestry=ancestry, exports=exports, is_mirror=unchanged and bool(seen))
    return copy
