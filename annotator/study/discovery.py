"""Finding a study's recordings: which files belong together, and where their results go."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from annotator.audio.decode.readers import is_recording
from annotator.errors import AnnotatorError
from annotator.file_names import FileState, name_key, natural_order, place_of
from annotator.formats.clips import is_clip
from annotator.formats.manifest import Listing, read_manifest
from annotator.formats.session_file import SESSION_SUFFIX, read_recording_files, session_path
from annotator.formats.tracks import is_track
from annotator.model.session import RecordingFile
from annotator.storage.identity import identify, is_in_place, session_file_for
from annotator.storage.locate import is_session_name
from annotator.storage.paths import is_side_file
from annotator.study.entries import ANNOTATION_SUFFIXES, STUDY_STEM, Entry, Study

SKIPPED = (".", "$RECYCLE.BIN", "System Volume Information")
SPARE_SUFFIXES = {
    **dict.fromkeys((".bak", ".old", ".orig"), "it is a backup copy"),
    **dict.fromkeys((".part", ".partial", ".crdownload", ".tmp"), "it is an unfinished copy"),
    **dict.fromkeys((".lrv", ".lrf"), "it is a camera's small copy of a video"),
}
MANIFESTS = ("manifest.csv", "manifest.xlsx")


def find_study(folder: Path | str, out: Path | str, *, manifest: Path | str | None = None) -> Study:
    """Find every recording under `folder`, grouped as the manifest and saved sessions say.

    Without `manifest`, a manifest.csv or manifest.xlsx in the folder is used.
    """
    if not Path(folder).is_dir():
        raise AnnotatorError(f"{folder} is not a folder.")
    folder, out = Path(folder).resolve(), Path(out).resolve()
    unreadable: list[OSError] = []
    found = {path: _why_left_out(path) for path in _recordings(folder, out, unreadable)}
    files = [path for path, reason in found.items() if not reason]
    if not files and not unreadable:
        raise AnnotatorError(f"There are no recordings in {folder} or the folders inside it.")
    manifest = Path(manifest).absolute() if manifest else _own_manifest(folder)
    listed = list(_listed(read_manifest(manifest), files, folder)) if manifest else []
    used = {path for entry in listed for path in entry.paths}
    if listed and used.isdisjoint(files):
        raise AnnotatorError(
            f"{manifest} lists none of the recordings in {folder}. Its first is “{listed[0].name}”."
        )
    others = (Entry("", paths, out) for paths in _grouped([f for f in files if f not in used]))
    sound = [entry for entry in (*listed, *others) if not entry.problem]
    homes = [folder, *([manifest.parent] if manifest else [])]
    entries = [
        *_with_sessions([*_with_annotations(_placed(sound, folder, out), homes)], [folder, out]),
        *(entry for entry in listed if entry.problem),
        *(
            Entry(name, (Path(name),), out, problem=f"Cannot list this folder: {cause}.")
            for name, cause in ((error.filename, error.strerror) for error in unreadable)
        ),
    ]
    entries.sort(key=lambda entry: natural_order(entry.name))
    left_out = ((path.relative_to(folder).as_posix(), why) for path, why in found.items() if why)
    return Study(folder, out, tuple(entries), manifest, tuple(left_out))


def _recordings(folder: Path, out: Path, unreadable: list[OSError]) -> Iterator[Path]:
    seen = {folder, out}  # links can lead to a folder twice, or round in a circle
    for parent, folders, names in os.walk(folder, onerror=unreadable.append, followlinks=True):
        inside = sorted(Path(parent, name) for name in folders if not name.startswith(SKIPPED))
        folders.clear()
        for each in sorted(inside, key=Path.is_symlink):
            if (real := each.resolve()) not in seen:
                seen.add(real)
                folders.append(each.name)
        for path in sorted(Path(parent, name) for name in names if not name.startswith("._")):
            if (
                SESSION_SUFFIX not in path.name
                and is_recording(path)
                and not is_track(path)
                and not is_clip(path)
            ):
                yield path


def _why_left_out(path: Path) -> str:
    """Say why a file is not taken, if so. One that is still in the cloud is, to fail loudly."""
    if path.name.startswith(".") and path.suffix != ".icloud":
        return "it is hidden"
    return SPARE_SUFFIXES.get(path.suffix.lower(), "")


def _own_manifest(folder: Path) -> Path | None:
    found = [path for path in folder.iterdir() if path.name.lower() in MANIFESTS]
    if len(found) > 1:
        raise AnnotatorError(f"{folder} has two manifests. Remove one, or say which to use.")
    return found[0] if found else None


def _listed(listings: Iterable[Listing], files: list[Path], folder: Path) -> Iterator[Entry]:
    whole, endings = defaultdict(list), defaultdict(list)
    for file in files:
        for path in (file, file.with_suffix("")):
            whole[name_key(path.relative_to(folder).as_posix())].append(file)
            parts = name_key(path.as_posix()).split("/")
            for start in range(len(parts)):
                endings["/".join(parts[start:])].append(file)
    used: set[Path] = set()
    for listing in listings:
        paths, problems = [], []
        for text in listing.files:
            key = name_key(text.replace("\\", "/").removeprefix("./"))
            found = whole.get(key) or endings.get(key, [])
            if len(found) > 1:
                raise AnnotatorError(
                    f"The manifest's “{text}” could be {found[0]} or {found[1]}. "
                    "Give its folder and extension."
                )
            if used.intersection(found):
                raise AnnotatorError(f"The manifest lists {found[0]} twice.")
            if not found:
                problems.append(f"The manifest lists “{text}”, which is not among the recordings.")
            used.update(found)
            paths += found or [folder / text]
        yield Entry(listing.files[0], tuple(paths), folder, listing, " ".join(problems))


def _grouped(files: list[Path]) -> Iterator[tuple[Path, ...]]:
    """Group the files that a person opened together in the window."""
    left = {_spelling(file): file for file in files}
    for file in files:
        together = [_spelling(each.path) for each in read_recording_files(session_file_for(file))]
        if len(set(together)) > 1 and all(key in left for key in together):
            yield tuple(map(left.pop, together))
    yield from ((file,) for file in left.values())


def _placed(entries: Sequence[Entry], folder: Path, out: Path) -> Iterator[Entry]:
    """Mirror the folder tree in the results. A recording whose stem is taken gets its own folder.

    That happens to visit.mp4 beside visit.wav. Whichever had results first keeps its place.
    """
    rivals = defaultdict(list)
    for entry in entries:
        first = entry.paths[0]
        plain = (first.parent / first.stem).relative_to(folder)
        rivals[name_key(plain.as_posix())].append((plain, entry))
    for key, claims in rivals.items():
        for plain, entry in claims:
            own = plain.with_name(entry.paths[0].name.replace(".", "_")) / plain.name
            usual = session_path(out / plain.parent, plain.name)
            taken = key == STUDY_STEM or session_file_for(entry.paths[0], usual.parent) != usual
            if len(claims) > 1:
                owners = [file.path.name for file in read_recording_files(usual)[:1]]
                taken = taken or owners != [entry.paths[0].name]
            place = own if taken or (out / own).parent.is_dir() else plain
            yield replace(entry, name=place.as_posix(), out=out / place.parent)


def _with_annotations(entries: Iterable[Entry], homes: Sequence[Path]) -> Iterator[Entry]:
    """Give each entry the annotation that the manifest names, or the files named after it.

    The manifest's paths start at one of the `homes`, or beside the recording.
    """

    @cache
    def names_in(folder: Path) -> dict[str, str]:
        with suppress(OSError):
            return {name_key(name): name for name in os.listdir(folder)}  # noqa: PTH208
        return {}

    def existing(folder: Path, name: str) -> list[Path]:
        return [folder / found] if (found := names_in(folder).get(name_key(name))) else []

    for entry in entries:
        first, found = entry.paths[0], []
        for text in entry.listing.annotation:
            places = (home / text.replace("\\", "/") for home in (*homes, first.parent))
            if own := [path for each in places for path in existing(each.parent, each.name)]:
                found.append(own[0])
            else:
                entry = replace(
                    entry,
                    problem=f"The manifest's annotation “{text}” is not there. If that column "
                    "does not name files, head it “manifest_annotation”.",
                )
        if not entry.listing.annotation:
            beside, starts = names_in(first.parent), [*map(name_key, (first.stem, first.name))]
            keys = (start + end for end in ANNOTATION_SUFFIXES for start in starts)
            found = [first.parent / beside[key] for key in keys if key in beside]
            if entry.out == first.parent and existing(entry.out, first.stem + SESSION_SUFFIX):
                found = [path for path in found if path not in entry.exports]
        yield replace(entry, annotations=tuple(dict.fromkeys(found)))


def _with_sessions(entries: Sequence[Entry], folders: Sequence[Path]) -> Iterator[Entry]:
    """Give each entry the sessions that name its files, or that were left behind by them."""
    by_place: dict[str, list[Path]] = defaultdict(list)
    left_behind: dict[str, list[Path]] = defaultdict(list)
    known: dict[int, set[RecordingFile]] = defaultdict(set)
    for path in _session_files(folders):
        for file in read_recording_files(path):
            known[file.size_bytes].add(replace(file, path=Path()))
            if is_in_place(file):
                by_place[_spelling(file.path)].append(path)
            else:
                left_behind[file.sound or file.fingerprint].append(path)
    for entry in entries:
        found = [session for path in entry.paths for session in by_place.get(_spelling(path), ())]
        for path in entry.paths if left_behind else ():
            with suppress(AnnotatorError):  # Its job will say what is wrong with it.
                file = identify(path, known.get(FileState.of(path).size_bytes, ()))
                found += [*left_behind.get(file.sound, ()), *left_behind.get(file.fingerprint, ())]
        yield replace(entry, sessions=tuple(dict.fromkeys(found)))


def _session_files(folders: Sequence[Path]) -> list[Path]:
    found = {
        Path(parent, name)
        for folder in folders
        for parent, _, names in os.walk(folder)
        for name in filter(is_session_name, names)
    }
    return sorted(path for path in found if not is_side_file(path))


def _spelling(path: Path) -> str:
    """Return a file's place in one Unicode spelling, where macOS has two."""
    return unicodedata.normalize("NFC", str(place_of(path)))
