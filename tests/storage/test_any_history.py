"""Whatever people do to their files, the latest work is found, or the conflict is.

Every edit excludes a range of its own, so a copy of the work shows which edits it has. The model
knows all that were made, and whether one was made to an outdated copy.
"""

import os
import random
import shutil
import struct
import unicodedata
from itertools import count

import pytest

from annotator.errors import AnnotatorError
from annotator.formats.annotations import read_annotation, write_annotation
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.exclusion import with_exclusions
from annotator.model.session import Diarization, Session
from annotator.storage.identity import identify
from annotator.storage.locate import locate
from annotator.workflow.diarize import ancestry_to_write, save
from annotator.workflow.opening import open_located
from annotator.workflow.questions import Choice
from tests.sessions import excluding

AUTOMATIC = Annotation(2.0, (Tier("Client", segments=(Segment(1.9, 2.0, confidence=0.9),)),))


def span_of(edit):
    return edit / 50, edit / 50 + 0.01


def edits_in(annotation):
    return {round(start_s * 50) for start_s, _ in annotation.time_of(Kind.EXCLUDED)}


class History:
    def __init__(self, desk, seed):
        self.desk, self.random, self.numbers = desk, random.Random(seed), count(1)
        self.project = desk.root / "project"
        self.name = "Müller.wav"
        desk.record("project/recordings/Müller.wav")
        desk.choose = self.choose
        self.made = set()
        self.diverged = False
        self.edit_in_the_window()

    @property
    def wav(self):
        return self.project / "recordings" / self.name

    @property
    def out(self):
        return self.project / "results"

    def choose(self, question):
        assert question.choices == (Choice.FIRST_VERSION, Choice.SECOND_VERSION), question
        assert self.diverged, "a needless question"
        self.asked = True
        return self.random.choice(question.choices)

    def open(self):
        self.asked = False
        opening = self.desk.open(self.wav)
        assert self.asked == self.diverged
        self.diverged = False
        return opening

    def new_edit(self):
        self.made.add(edit := next(self.numbers))
        return span_of(edit)

    def edit_in_the_window(self):
        opening = self.open()
        session = opening.session or Session(
            files=(identify(self.wav),),
            annotation=AUTOMATIC,
            diarization=Diarization(AUTOMATIC, ""),
        )
        for _ in range(self.random.randint(1, 2)):
            session = excluding(session, self.new_edit(), "private")
            assert not opening.store.save(session).problem
        opening.store.close()

    def look_in_the_window(self):
        opening = self.open()
        assert not opening.store.save(opening.session).problem
        opening.store.close()

    def export(self):
        work = locate([self.wav], self.out)
        if not self.diverged:
            session = work.relinked(work.corrected().session)
            opened = open_located([self.wav], work, session)
            save(opened, session, ancestry_to_write(opened, work.corrected()), self.out)

    def edit_in_praat(self):
        for grid in self.out.glob(f"{self.wav.stem}.TextGrid"):
            exported = read_annotation(grid)
            self.diverged |= edits_in(exported) != self.made
            write_annotation(with_exclusions(exported, [self.new_edit()]), grid)

    def let_a_sync_keep_a_copy(self):
        for path in self.wav.parent.glob(f"{self.wav.stem}.session.json"):
            shutil.copy(path, path.with_name(f"{path.stem} (copy {next(self.numbers)}).json"))

    def copy_the_project(self):
        self.project = shutil.copytree(self.project, self.desk.root / f"copy {next(self.numbers)}")

    def move_the_project(self):
        self.project = self.project.rename(self.desk.root / f"moved {next(self.numbers)}")

    def rename(self):
        self.name = self.wav.rename(self.wav.with_stem(f"Zoë {next(self.numbers)}")).name

    def respell(self):
        form = "NFD" if unicodedata.is_normalized("NFC", self.name) else "NFC"
        self.name = self.wav.rename(self.wav.with_name(unicodedata.normalize(form, self.name))).name

    def retag(self):
        content = self.wav.read_bytes()
        tag = b"LIST" + struct.pack("<I", 16) + b"INFOINAM" + struct.pack("<I", 4) + b"abc\0"
        size = struct.pack("<I", len(content) + len(tag) - 8)
        self.wav.write_bytes(b"RIFF" + size + content[8:36] + tag + content[36:])

    def shuffle_the_dates(self):
        for path in sorted(self.project.rglob("*")):
            os.utime(path, (self.random.uniform(1e9, 2e9),) * 2)

    def check(self):
        work = locate([self.wav], self.out)
        opened = open_located([self.wav], work, None)
        assert edits_in(work.for_output(AUTOMATIC, opened.recording)[0]) == self.made
        if self.diverged:
            with pytest.raises(AnnotatorError, match="different corrections"):
                work.corrected()
        else:
            assert edits_in(work.corrected().session.annotation) == self.made


STEPS = [
    *[History.edit_in_the_window, History.export] * 3,
    *[History.edit_in_praat] * 2,
    History.look_in_the_window,
    History.let_a_sync_keep_a_copy,
    History.copy_the_project,
    History.move_the_project,
    History.rename,
    History.respell,
    History.retag,
    History.shuffle_the_dates,
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", 25))))
def test_the_latest_work_is_found_and_only_a_true_conflict_is_asked_about(desk, seed):
    history = History(desk, seed)
    for step in history.random.choices(STEPS, k=16):
        print(step.__name__)  # shown if the test fails
        step(history)
        history.check()
