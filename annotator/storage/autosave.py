"""Saving each snapshot on a thread of its own, so that a slow disk never holds up an edit."""

import threading
from collections.abc import Callable
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.model.exclusion import keeping_exclusions
from annotator.model.session import Session
from annotator.storage.store import SaveResult, Store

REST_S = 0.25
"""A save waits this long, so that the edit is drawn first and quick edits are saved as one."""
RETRY_S = 2.0


class Autosave:
    """Saves the latest snapshot. After each save it calls `report`, which may read `result`."""

    def __init__(self, store: Store, report: Callable[[], None]) -> None:
        self.store = store
        self.session: Session | None = None
        self.result = SaveResult(store.paths.path)
        self._turn = threading.RLock()
        self._report = report
        self._changed = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="autosave", daemon=True)
        self._thread.start()

    def keep(self, session: Session) -> None:
        self.session = session
        self._changed.set()

    def save_now(self) -> SaveResult:
        """Save the latest snapshot on the caller's thread."""
        with self._turn:
            if self.session is not None:
                try:
                    self.result = self.store.save(self.session)
                except Exception as error:  # Autosave must never end unnoticed.
                    self.result = SaveResult(None, f"Saving failed unexpectedly: {error!r}.")
                self._report()
            return self.result

    def set_aside(self, session: Session) -> Path:
        with self._turn:
            return self.store.set_aside(session, "earlier")

    def save_as(self, session: Session, path: Path) -> Store:
        with self._turn:
            return self.store.save_as(session, path)

    def note_export(self, path: Path, session: Session) -> None:
        """Record that a snapshot was exported, so that later edits of that file in Praat show."""
        with self._turn:
            if self._stopped.is_set():
                return
            self.save_now()
            self.store.note_export(path, is_current=session is self.session)
            self.save_now()

    def settle(self, *, keep_mine: bool) -> Path | None:
        """Choose between our work and a file that another program changed.

        The ranges that either excludes stay excluded. Returns where the other version is kept.
        """
        with self._turn:
            if (mine := self.session) is None:
                return None
            self.store.look_again()
            try:
                theirs = self.store.read()
            except AnnotatorError:
                if not keep_mine:
                    raise
                theirs = None
            if keep_mine or theirs is None:
                chosen, other = mine, theirs.session if theirs else mine
                aside = self.store.set_file_aside("other")
            else:
                chosen, other = theirs.session, mine
                aside = self.store.set_aside(mine, "mine")
            self.store.supersede([theirs] if theirs else [], decided=True)
            self.session = keeping_exclusions(chosen, [other])
            self.save_now()
            return aside

    def close(self) -> None:
        """End the thread and release the session file, without saving again."""
        self._stopped.set()
        self._changed.set()
        self._thread.join()
        with self._turn:
            self.store.close()

    def _run(self) -> None:
        while not self._stopped.is_set():
            if changed := self._changed.wait(RETRY_S):
                self._stopped.wait(REST_S)
                self._changed.clear()
            if (changed or self.result.problem) and not self._stopped.is_set():
                self.save_now()
