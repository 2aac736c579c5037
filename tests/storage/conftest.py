import errno
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from annotator.errors import Cancelled
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.session import Session
from annotator.storage import paths as storage_paths
from annotator.storage.identity import identify
from annotator.workflow.open_session import open_session


class Desk:
    """A person's folders and windows. They give the answers they were told to, and no others."""

    def __init__(self, root):
        self.root = root
        self.data_folder = root / "data"
        self.unwritable = []
        self.stores = []
        self.questions = []

    def record(self, name, seed=0, seconds=2):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(seed).normal(0, 0.1, (seconds * 8000, 2))
        soundfile.write(path, noise, 8000)
        return path

    def open(self, *paths, answers=(), **options):
        self._answers = list(answers)
        opening = open_session(paths, user=self, **options)
        self.stores.append(opening.store)
        assert not self._answers, "a question was not asked"
        return opening

    def edit(self, opening, text):
        """The opened session with one segment that says `text`."""
        session = opening.session or Session(
            files=tuple(map(identify, opening.paths)), annotation=Annotation(2.0)
        )
        tier = Tier("Client", segments=(Segment(0.5, 1.0, text, checked=True),))
        return replace(session, annotation=replace(session.annotation, tiers=(tier,)))

    def work(self, *paths, text, answers=()):
        """Open, edit, save and close."""
        opening = self.open(*paths, answers=answers)
        outcome = opening.store.save(self.edit(opening, text))
        opening.store.close()
        return outcome

    def reopen(self, *paths, answers=()):
        """The text that opening shows, or None for a fresh start."""
        opening = self.open(*paths, answers=answers)
        opening.store.close()
        return opening.session and opening.session.annotation.tiers[0].segments[0].text

    def holders(self, text):
        """The names of the session files that hold this text."""
        files = self.root.rglob("*.session.json")
        return sorted(path.name for path in files if f'"{text}"'.encode() in path.read_bytes())

    def choose(self, question):
        self.questions.append(question)
        assert self._answers, f"unexpected question: {question.title}"
        answer = self._answers.pop(0)
        if answer is None:
            raise Cancelled
        assert answer in question.choices
        return answer

    def locate(self, file):
        return self._answers.pop(0)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """Folders in `desk.unwritable` act as a full disk, which takes half of what is written."""
    desk = Desk(tmp_path)
    monkeypatch.setattr(storage_paths, "user_data_path", lambda *_, **__: desk.data_folder)
    write_bytes = Path.write_bytes

    def write_if_room(path, content):
        if any(path.is_relative_to(folder) for folder in desk.unwritable):
            write_bytes(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_if_room)
    yield desk
    for store in desk.stores:
        store.close()


@pytest.fixture
def wav(desk):
    return desk.record("clinic/a.wav")


@pytest.fixture
def stored(desk, wav):
    """The session file of `wav`, holding the text "first"."""
    desk.work(wav, text="first")
    return wav.with_name("a.session.json")
