"""Making a copy of a recording and its work to pass on, without what is private."""

import hashlib
import secrets
import textwrap
from dataclasses import replace
from pathlib import Path

from annotator.audio.decode.readers import open_file
from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError, Cancelled
from annotator.file_names import place_of
from annotator.formats.annotations import file_content
from annotator.formats.session_file import (
    SESSION_SUFFIX,
    Exports,
    StoredSession,
    content_digest,
    digest,
    encode_session,
)
from annotator.formats.tier_mapping.vocabulary import is_person
from annotator.model import spans
from annotator.model.annotation import SPEECH, Annotation
from annotator.model.clock import ClockPiece
from annotator.model.disclosure import disclosed, disclosed_code, disclosed_scale
from annotator.model.exclusion import Redacted, redact
from annotator.model.names import Names
from annotator.model.session import Camera, RecordingFile, Session
from annotator.model.settings import DiarizationSettings
from annotator.model.transcript import has_transcript
from annotator.progress import Progress, part, silent
from annotator.safe_write import FileSet, make_folder, replacing
from annotator.storage.codebooks import codebook_for
from annotator.storage.identity import describe
from annotator.storage.locate import read_copy
from annotator.video.encoding import CONTAINERS, Cut, write_cut
from annotator.workflow.diarize import automatic_session
from annotator.workflow.material import Material, Written
from annotator.workflow.opening import unchanged

RECOGNISABLE = (
    "This copy is not anonymous. Voices and faces can still be recognised, and what is said can "
    "identify people. Listen to it before you pass it on, and keep it as safe as the recording."
)
SHARED = "shared-"
"""How the copy's files are named, and its entry in the session's ancestry."""
MEDIA = (".wav", ".mp4", ".camera.mp4")
TEXTS = (".TextGrid", ".transcript.txt", ".vtt", ".README.txt")


def copy_name(recording: Recording) -> str:
    """Return a name that is always the same for one recording, and tells nothing about it."""
    number = hashlib.sha256(f"{SHARED}{recording.fingerprint}".encode()).hexdigest()
    return f"{SHARED}{int(number, 16) % 10**8:08}"


def personal_names(annotation: Annotation) -> list[str]:
    """Return the speakers' names that are more than a role or a number."""
    return [tier.name for tier in annotation.speakers if not is_person(tier.name)]


def with_speakers(
    material: Material, settings: DiarizationSettings, progress: Progress
) -> Material:
    """Diarize a recording that has no speech marked yet. One that cannot be is left as it is."""
    shown = material.shown
    if any(tier.kind in SPEECH for tier in shown.tiers):
        return material
    try:
        found = automatic_session(material.recording, settings, progress=progress)
    except Cancelled:
        raise
    except AnnotatorError as error:
        return replace(material, notes=(*material.notes, f"The copy has no speakers. {error}"))
    both = replace(shown, tiers=(*found.annotation.tiers, *shown.tiers))
    return replace(material, shown=redact(both), notes=(*material.notes, *found.doubts))


def write_copy(
    material: Material,
    out: Path,
    *,
    names: Names | None = None,
    picture: bool = True,
    progress: Progress,
) -> Written:
    """Write the copy into a folder, in place of any earlier one that nobody has worked on."""
    names, stem = names or Names(), copy_name(material.recording)
    warnings = material.warnings(names)
    # Without a transcript no name can be chosen, so the speakers' own go unasked.
    unnamed = [] if has_transcript(material.shown) else personal_names(material.shown)
    shown = disclosed(material.coded, names, unnamed)
    codebook = codebook_for(material.session)
    cut, notes = material.cut((0.0, material.recording.duration_s), names, picture=picture)
    make_folder(out)
    earlier = _earlier_copy(out, stem, material)
    with replacing() as files, unchanged(material.recording):
        recording, cameras = _write_media(cut, out / stem, files, progress)
        session = Session(
            files=(recording,),
            annotation=shown,
            codebook=tuple(disclosed_code(code, names) for code in codebook.codes),
            scales=tuple(disclosed_scale(scale, names) for scale in codebook.scales),
            cameras=cameras,
        )
        texts = _texts(session, shown, cut, names, out / stem)
        for path, content in texts.items():
            files.write_bytes(path, content)
        for path in earlier:
            files.remove(path)
        _earlier_copy(out, stem, material)  # Someone may have opened it meanwhile.
    if named := [name for name in personal_names(shown) if name in personal_names(material.shown)]:
        notes.append(f"The speakers' names were not chosen, and remain: {', '.join(named)}.")
    if any(not path.name.startswith((SHARED, ".")) for path in out.iterdir()):
        notes.append(f"{out} holds other files too. Pass on only those named {stem}.")
    media = [out / file.path.name for file in (recording, *(each.file for each in cameras))]
    return Written((*media, *texts), (*warnings, *notes, RECOGNISABLE))


def _write_media(
    cut: Cut, base: Path, files: FileSet, progress: Progress
) -> tuple[RecordingFile, tuple[Camera, ...]]:
    """Write one file, or two where a video cannot hold all of the channels."""

    def write(ending: str, step: Progress) -> RecordingFile:
        path = base.with_name(base.name + ending)
        write_cut(cut, staged := files.stage(path), CONTAINERS[path.suffix], step)
        return replace(
            describe(staged, open_file(staged, silent).fingerprint()), path=place_of(path)
        )

    if not cut.filmed:
        return write(".wav", progress), ()
    if len(cut.recording.channels) <= CONTAINERS[".mp4"].most_channels:
        return write(".mp4", progress), ()
    sound = write(".wav", part(progress, 0, 0.05))
    camera = write(".camera.mp4", part(progress, 0.05, 1))
    return sound, (Camera(camera, (ClockPiece(*cut.span, 0.0, 0.0),)),)


def _texts(
    session: Session, shown: Redacted, cut: Cut, names: Names, base: Path
) -> dict[Path, bytes]:
    """Return the session file, its exports and the note for whoever gets the copy."""
    grid, readable, subtitles, note, file = (
        base.with_name(base.name + ending) for ending in (*TEXTS, SESSION_SUFFIX)
    )
    exports = [grid] * bool(shown.tiers)
    if has_transcript(shown):
        exports += [readable, *[subtitles] * bool(cut.filmed)]
    texts = {path: file_content(shown, path, base.name) for path in exports}
    ancestry = {SHARED + secrets.token_hex(8): 1}
    record = Exports.after(None, map(digest, texts.values()), ancestry)
    content = encode_session(StoredSession(session, ancestry, record), file)
    return {file: content, **texts, note: _note(session, cut, names).encode()}


def _note(session: Session, cut: Cut, names: Names) -> str:
    excluded = spans.intersect(cut.blanked, spans.as_spans(cut.span))
    ranges = ", ".join(f"{spans.clock(a)} to {spans.clock(b)}" for a, b in excluded.tolist())
    paragraphs = [
        RECOGNISABLE,
        f"To open it, keep these files together and open {session.files[0].path.name} in "
        "annotator. That file also plays in any media player, and the TextGrid opens in Praat.",
        f"These ranges were excluded, and are silent and blank: {ranges}."
        if ranges
        else "No range was excluded.",
        "Chosen names were replaced in the text, and muted wherever the transcript has them."
        if names
        else "No names were replaced or muted.",
        "Notes, comments, coders' names, and the original files' names, places and metadata were "
        "left out.",
    ]
    if cut.filmed:
        paragraphs.append("The video was compressed again, to at most 720 lines.")
    return "\n\n".join(textwrap.fill(paragraph, 80) for paragraph in paragraphs) + "\n"


def _earlier_copy(out: Path, stem: str, material: Material) -> list[Path]:
    """List the files of an earlier copy, which may hold what is now private.

    Refuse if anyone has worked on it.
    """
    found = sorted(out.glob(f"{stem}.*"))
    file, sources = out / f"{stem}{SESSION_SUFFIX}", [*filter(Path.exists, material.sources)]
    ours = {stem + ending for ending in (*MEDIA, *TEXTS, SESSION_SUFFIX, f"{SESSION_SUFFIX}.bak")}
    changed = [path for path in found if path.name not in ours or any(map(path.samefile, sources))]
    if file.exists():
        copy = read_copy(file, file)
        if not (copy.traced and copy.exports and all(k.startswith(SHARED) for k in copy.ancestry)):
            changed.append(file)
        else:
            exports = (path for path in found if path.name.endswith(TEXTS[:3]))
            changed += (p for p in exports if content_digest(p) not in copy.exports.digests)
    if changed:
        raise AnnotatorError(
            f"{out} has an earlier copy of this recording, and {changed[0].name} shows that it is "
            "in use. Nothing was written. Choose another folder."
        )
    return found
