"""Saving each snapshot on a thread of its own, so that a slow disk never holds up an edit."""

import threading
from collections.abc import Callable
from pathlib import Path

from annotator.model.session import Session
from annotator.storage.store import Outcome, Store

REST_S = 0.25
"""A save waits this long, so that the edit is drawn first and quick edits are saved as one."""
RETRY_S = 2.0


class Autosave:
    """`report` is called after every save, on the thread that saved. See `outcome` then."""

    def __init__(self, store: Store, report: Callable[[], None]) -> None:
        self.store = store
        self.session: Session | None = None
        self.outcome = Outcome(store.places.path)
        self._turn = threading.RLock()
        self._report = report
        self._changed = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="autosave", daemon=True)
        self._thread.start()

    def keep(self, session: Session) -> None:
        self.session = session
        self._changed.set()

    def save_now(self) -> Outcome:
        """Save the latest snapshot on the caller's thread."""
        with self._turn:
            if self.session is not None:
                try:
                    self.outcome = self.store.save(self.session)
                except Exception as error:  # Autosave must never end unnoticed.
                    self.outcome = Outcome(None, f"Saving failed unexpectedly: {error!r}.")
                self._report()
            return self.outcome

    def set_aside(self, session: Session) -> Path:
        with self._turn:
            return self.store.set_aside(session, "earlier")

    def keep_mine(self) -> Path | None:
        """Replace a file that another program changed. Returns where its version is kept."""
        with self._turn:
            aside = self.store.set_file_aside("other")
            self.save_now()
            return aside

    def take_theirs(self) -> Path | None:
        """Go on from a file that another program changed. Returns where our version is kept."""
        with self._turn:
            if self.session is None:
                return None
            self.session, aside = self.store.give_way(self.session)
            self.save_now()
            return aside

    def close(self) -> None:
        """End the thread and release the session file, without saving again."""
        self._stopped.set()
        self._changed.set()
        self._thread.join()
        self.store.close()

    def _run(self) -> None:
        while not self._stopped.is_set():
            if changed := self._changed.wait(RETRY_S):
                self._stopped.wait(REST_S)
                self._changed.clear()
            if (changed or self.outcome.problem) and not self._stopped.is_set():
                self.save_now()
