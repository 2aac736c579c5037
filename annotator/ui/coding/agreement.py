"""The agreement between coders, for the open session or a whole study."""

from collections.abc import Callable
from html import escape
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDoubleSpinBox, QPushButton, QTextBrowser

from annotator.agreement import coder_report
from annotator.agreement.coders import LONGEST_TOLERANCE_S, USUAL_TOLERANCE_S
from annotator.errors import AnnotatorError
from annotator.model.annotation import Kind
from annotator.model.codebook import Codebook
from annotator.model.coding import CONSENSUS, coders, coding_of
from annotator.model.session import Session
from annotator.progress import Progress
from annotator.storage.codings import read_files
from annotator.storage.locate import coding_files
from annotator.ui.coding.codebook import study_of
from annotator.ui.coding.coder import Coder, ask_for_codings
from annotator.ui.coding.consensus import ConsensusWalk
from annotator.ui.compare.tables import as_html
from annotator.ui.controls import button, column, counted, label, row
from annotator.ui.shell.messages import ask, ask_save_path, showing
from annotator.ui.shell.window import Window
from annotator.ui.tasks import BackgroundTask
from annotator.workflow.agreement import (
    CodedSession,
    StudyAgreement,
    agreement_of,
    read_sessions,
    write_agreement,
)
from annotator.workflow.coding import bring_together, recordings_in

type Sessions = tuple[dict[str, CodedSession], list[str]]
UNNAMED = "(no name)"
EXPLANATION = (
    "Kappa and ICC are 1 for full agreement, and 0 for no more than chance. A dash means that "
    "there is too little, or too little variety, to tell."
)


def show_for_session(window: Window, coder: Coder, walk: ConsensusWalk) -> None:
    """Show the agreement, after making sure that a coder who is not finished means to see it."""
    workspace, saver = window.workspace, window.saver
    assert saver.path
    others = set(coding_files(workspace.session.files[0], [saver.path])) - {saver.coding_path}
    annotation = workspace.annotation
    if (
        others
        and coder.name not in ("", CONSENSUS)
        and coders(annotation)
        and not annotation.finished
    ):
        text = "The agreement shows what the others coded, so you will no longer be blind."
        choices = done, _ = "I Have Finished", "Show It Anyway"
        if not (choice := ask(window, "You have not said that you are finished", text, choices)):
            return
        if choice == done:
            coder.toggle_finished()
    AgreementDialog(window, study_of(window), walk).show()


class AgreementDialog(QDialog):
    """With a `walk` it starts on the open session, and otherwise it shows only the study."""

    def __init__(self, window: Window, study: Path, walk: ConsensusWalk | None = None) -> None:
        super().__init__(window)
        self.setWindowTitle("Agreement between coders")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, min(760, window.height() - 50))
        self._window, self._study, self._walk = window, study, walk
        self._sessions: Sessions = {}, []
        self.found: StudyAgreement | None = None
        self._task: BackgroundTask | None = None
        self.scope = QComboBox()
        self.scope.addItems([*["This session"] * bool(walk), f"Every session in “{study.name}”"])
        self.tolerance = QDoubleSpinBox(suffix=" s", decimals=1, maximum=LONGEST_TOLERANCE_S)
        self.tolerance.setValue(USUAL_TOLERANCE_S)
        self.tolerance.setKeyboardTracking(False)
        self.text, self.said = QTextBrowser(), label(wrap=True)
        self.text.document().setDocumentMargin(14)
        self._save = self._button("Save the table…", self._write)
        self._settle = self._button("Settle the disagreements", self._start_walk, "primary")
        top = row(self.scope, None, label("Episodes match if they start within"), self.tolerance)
        adding = self._button("Add coders' files…", self._add_files)
        foot = row(adding, self._save, None, self._settle, button("Close", self.close))
        if path := walk and window.saver.coding_path:
            ((text, show),) = showing(path.parent, "Show my file").items()
            foot.insertWidget(1, button(text, show))
        self.setLayout(column(top, self.text, self.said, foot, margin=14))
        self.scope.currentIndexChanged.connect(self._read)
        self.tolerance.valueChanged.connect(lambda: self._compute(lambda _: self._sessions))
        self.finished.connect(self._cancel)
        window.workspace.closing.connect(self.close)
        self._read()

    @property
    def _is_session(self) -> bool:
        return self._walk is not None and self.scope.currentIndex() == 0

    def _button(self, text: str, run: Callable[[], None], role: str = "") -> QPushButton:
        def attempt() -> None:
            try:
                run()
            except AnnotatorError as error:
                self.said.setText(str(error))

        return button(text, attempt, role)

    def _read(self) -> None:
        saver = self._window.saver
        saver.save_now()
        if self._is_session and saver.shared and saver.path:
            book = self._window.workspace.session
            state = saver.shared, saver.path, Codebook(book.codebook, book.scales)
            self._compute(lambda _: _of_session(*state))
        else:
            self._compute(lambda progress: read_sessions([self._study], progress))

    def _compute(self, read: Callable[[Progress], Sessions]) -> None:
        tolerance_s = self.tolerance.value()

        def work(progress: Progress) -> tuple[Sessions, StudyAgreement]:
            sessions = read(progress)
            found = agreement_of(sessions[0], tolerance_s, sessions[1])
            _ = found.pooled, found.by_session
            return sessions, found

        self._cancel()
        self._show(None, "Working it out…")
        self._task = self._window.tasks.start(
            "Comparing the coders",
            work,
            lambda result: self._take(*result),
            failed=lambda error: self._show(None, escape(str(error))),
        )

    def _cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def _take(self, sessions: Sessions, found: StudyAgreement) -> None:
        self._sessions = sessions
        if found.sessions:
            self._show(found, _page(found))
            return
        names = sorted({name for each in sessions[0].values() for name in each.codings})
        here = f"Here is the work of {', '.join(names)}." if names else "Nobody has coded here yet."
        text = (
            f"Agreement needs two coders on the same recording. {here}",
            "Each coder's work is one small file beside the recording, named like "
            "RECORDING.NAME.coding.json. In a shared folder it appears by itself. From another "
            "computer, have it sent to you, and choose “Add coders' files”.",
            "On this computer, the second coder gives their name under Codes > Who Is Coding.",
            *found.failed,
        )
        self._show(None, "".join(f"<p>{escape(each)}</p>" for each in text))

    def _show(self, found: StudyAgreement | None, page: str) -> None:
        self.found = found
        self.text.setHtml(page)
        self._save.setEnabled(found is not None)
        self._settle.setVisible(self._is_session)
        self._settle.setEnabled(found is not None)

    def _add_files(self) -> None:
        if paths := ask_for_codings(self, self._study):
            window = self._window
            own = [window.workspace.session.files] if self._walk else []
            known = (
                own if self._is_session and len(paths) == 1 else [*recordings_in(self._study), *own]
            )
            said = bring_together(paths, known, window.saver.path)
            problems = [each for each in said if "was not added" in each]
            brief = [
                f"{counted(len(said) - len(problems), 'file')} added or up to date.",
                *problems[:3],
            ]
            self.said.setText(" ".join(said if len(said) <= 3 else brief))
            self._read()

    def _write(self) -> None:
        window = self._window
        proposed = (
            window.export_path(".coders.csv")
            if self._is_session
            else self._study / "study.coders.csv"
        )
        if self.found and (
            path := ask_save_path(self, "Save the table", proposed, "CSV", [".csv"])
        ):
            write_agreement(self.found, path)
            self.said.setText(f"Saved as {path}")

    def _start_walk(self) -> None:
        assert self._walk
        (session,) = self._sessions[0].values()
        self._walk.start(session.codings, session.scored, self.tolerance.value())
        self.close()


def _of_session(shared: Session, home: Path, codebook: Codebook) -> Sessions:
    """Read the coders' files, and any codes that the session file holds itself."""
    held = shared.annotation
    codings = {name or UNNAMED: coding_of(held, name) for name in coders(held)}
    copies = read_files(coding_files(shared.files[0], [home]))
    codings |= {name: copy.session.annotation for name, copy in copies.items()}
    return {shared.stem: CodedSession.of(codings, held.time_of(Kind.EXCLUDED), codebook)}, []


def _page(found: StudyAgreement) -> str:
    pooled, several = found.pooled, len(found.sessions) > 1
    *others, last = pooled["coders"]
    where = f"{len(found.sessions)} sessions, pooled" if several else next(iter(found.sessions))
    parts = [f"<h3>{escape(', '.join(others))} and {escape(last)}: {escape(where)}</h3>"]
    parts += [f"<p>{escape(note)}</p>" for note in (*found.failed, *found.notes)]
    parts += map(as_html, coder_report.summary_tables(pooled))
    parts.append(f"<p>{EXPLANATION}</p>")
    for title, key in (("Episodes", "confusion_events"), ("Seconds", "confusion_s")):
        if tables := coder_report.confusion_tables(pooled, key):
            parts += [
                f"<h4>{title} by each coder's code</h4>",
                *(as_html(t, diagonal=True) for t in tables),
            ]
    if several:
        parts += ["<h4>Each session</h4>", as_html(coder_report.session_table(found.by_session))]
    return "".join(parts)
