"""What the user may be asked while a session opens. The first choice is the safest."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from annotator.errors import AnnotatorError
from annotator.model.session import RecordingFile
from annotator.model.settings import Files
from annotator.storage.ancestry import Copy


class Choice(StrEnum):
    TRY_AGAIN = "Try Again"
    WORK_ON_COPY = "Work on a Copy"
    START_SEPARATE = "Start a Separate Session"
    RESTORE = "Restore the Backup"
    START_AFRESH = "Start Afresh"
    SAME_RECORDING = "It Is the Same Recording"
    LOCATE = "Find the Recording…"
    LATER_WORK = "Continue the Later Work"
    FIRST_VERSION = "Continue Version 1"
    SECOND_VERSION = "Continue Version 2"
    THIS_FILE = "Open the Earlier Work"
    GO_ON_BLIND = "Continue the Blind Coding"
    OWN_SESSION = "Open the Recording's Own Session"
    MICROPHONES = "Recorded at the Same Time"
    PARTS = "One After the Other"


FILES = {Choice.MICROPHONES: Files.MICROPHONES, Choice.PARTS: Files.PARTS}


@dataclass(frozen=True)
class Question:
    title: str
    text: str
    choices: tuple[Choice, ...]


class User(Protocol):
    """Both methods raise `Cancelled` if the user gives up."""

    def choose(self, question: Question) -> Choice: ...

    def locate(self, file: RecordingFile) -> Path: ...


def arrangement(cause: str, *, may_be_parts: bool = True) -> Question:
    return Question(
        "Say how these files belong together",
        f"{cause}\n\nIf they are different sessions, cancel and open one at a time.".strip(),
        tuple(FILES) if may_be_parts else (Choice.MICROPHONES,),
    )


def in_use(path: Path) -> Question:
    return Question(
        "This session is already open",
        f"{path.name} is open in another window, on this computer or another. Switch to that "
        "window, or close it and try again.\n\nYou can also work on a copy, which is saved under "
        "its own name and leaves the other window's work alone. To code or rate, work on a "
        "copy: your codes are saved under your own name either way.",
        (Choice.TRY_AGAIN, Choice.WORK_ON_COPY),
    )


def newer(error: AnnotatorError) -> Question:
    return Question(
        "This session needs a newer version",
        f"{error}\n\nUntil then you can start a separate session on the same recording. The newer "
        "file stays as it is.",
        (Choice.START_SEPARATE,),
    )


def damaged(error: AnnotatorError, backup: Copy | None) -> Question:
    if backup is None:
        way, choice = "There is no backup of it here, but you can start again.", Choice.START_AFRESH
    else:
        way, choice = f"Its backup is whole: {_summary(backup)}.", Choice.RESTORE
    return Question(
        "The session file is damaged",
        f"{error}\n\n{way} The damaged file will be kept under another name.",
        (choice,),
    )


def replaced(recording: Path, path: Path) -> Question:
    return Question(
        "This recording has changed",
        f"The work in {path.name} was done on a file that differs from {recording.name}.\n\nIf "
        "this is another recording, start afresh: the earlier work will be kept under another "
        "name. If it was only converted or cleaned up, and nothing was cut, the work still fits.",
        (Choice.START_AFRESH, Choice.SAME_RECORDING),
    )


def missing(file: RecordingFile) -> Question:
    return Question(
        "The recording is not where it was",
        f"This session's recording was at {file.path}. It may have been moved or renamed, or its "
        "drive may be unplugged. Your work is safe.",
        (Choice.LOCATE, Choice.TRY_AGAIN),
    )


def differs(path: Path) -> Question:
    return Question(
        "This is not the file that was annotated",
        f"{path} differs from the file that this session was made on. If it was only converted "
        "or cleaned up, and nothing was cut, the work still fits.",
        (Choice.LOCATE, Choice.SAME_RECORDING),
    )


def later_work(later: Copy, opened: Copy) -> Question:
    return Question(
        "There is later work on this recording",
        f"It is in {later.path}: {_summary(later)}. The file that you opened has "
        f"{_summary(opened)}.\n\nBoth are kept, whichever you open.",
        (Choice.LATER_WORK, Choice.THIS_FILE),
    )


def blind_coding(path: Path, *, asked_for: bool) -> Question:
    other_way = (
        "Another coder should start afresh: this coding will be kept under another name."
        if asked_for
        else "The recording's own session has the automatic result and any corrections. A coder "
        "who has seen it is no longer blind."
    )
    return Question(
        "This recording is being coded blind",
        f"The coding is in {path.name}, saved on {saved_on(path)}.\n\n{other_way}",
        (Choice.GO_ON_BLIND, Choice.START_AFRESH if asked_for else Choice.OWN_SESSION),
    )


def diverged(first: Copy, second: Copy) -> Question:
    return Question(
        "There are two versions of this session",
        "Each has changes that the other lacks.\n\n"
        f"Version 1 is in {first.path}: {_summary(first)}.\n\n"
        f"Version 2 is in {second.path}: {_summary(second)}.\n\n"
        "The other will be kept under another name. What either excludes stays excluded.",
        (Choice.FIRST_VERSION, Choice.SECOND_VERSION),
    )


def _summary(copy: Copy) -> str:
    checked = [segment.checked for segment in copy.session.annotation.speech_to_check()]
    return f"{sum(checked):,} of {len(checked):,} segments checked, saved on {saved_on(copy.path)}"


def saved_on(path: Path) -> str:
    return f"{datetime.fromtimestamp(path.stat().st_mtime):%d %B %Y at %H:%M}"
