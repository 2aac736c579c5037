"""Who is coding: their name, their saying that they have finished, and colleagues' files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QFileDialog, QLineEdit, QWidget

from annotator.errors import AnnotatorError, Cancelled
from annotator.file_names import name_key
from annotator.model.annotation import Annotation
from annotator.model.coding import (
    CONSENSUS,
    coders,
    coding_of,
    episodes,
    signed,
    with_coding,
    without_coding,
)
from annotator.storage.locate import coding_files
from annotator.storage.paths import CODING_SUFFIX
from annotator.ui import preferences
from annotator.ui.controls import button, column, label, ok_and_cancel, row
from annotator.ui.shell.messages import Choices
from annotator.ui.shell.session_saving import known_coders
from annotator.ui.shell.window import Window
from annotator.workflow.coding import bring_together

TOPIC = "coder"
LONGEST_NAME = 40


class Coder(QObject):
    """The person at the window. Their codes and ratings are the only ones that it shows."""

    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace, self._saver = window, window.workspace, window.saver
        self._workspace.opened.connect(self._greet)
        self._saver.codings_offered.connect(self.add_files)

    @property
    def name(self) -> str:
        return self._saver.coder

    @property
    def is_known(self) -> bool:
        return self._saver.person is not None or bool(self.name) or not self._saver.has_coders

    @property
    def unnamed(self) -> Annotation:
        """The codes and ratings that the session file holds under no name."""
        shared = self._saver.shared
        return coding_of(shared.annotation, "") if shared else Annotation(0.0)

    def then(self, work: Callable[[], object]) -> None:
        """Do something under the coder's name, which is asked for first if it is not known."""
        free_the_keys(self._window)
        work() if self.is_known else self.ask(work)

    def ask(self, afterwards: Callable[[], object] = lambda: None) -> None:
        shared = self._saver.shared
        held = coders(shared.annotation) if shared else []
        names = [name for name in dict.fromkeys([*known_coders(), *held]) if name]
        dialog = NameDialog(self._window, names, self.unnamed)

        def answered() -> None:
            self._become(dialog.name, claiming=dialog.claim.isChecked())
            afterwards()

        dialog.accepted.connect(lambda: self._window.commands.attempt(answered))
        dialog.open()

    def show_work_of(self, name: str) -> None:
        """Show and edit the work under a name, until another recording is opened."""
        if self._saver.has_coders and name_key(name) != name_key(self.name):
            try:
                self._workspace.start_from(self._saver.code_as(name))
            except Cancelled:
                raise AnnotatorError("No version was chosen, so nothing has changed.") from None
        self.changed.emit()

    def return_to_own(self) -> None:
        self.show_work_of(self._saver.person or "")

    def toggle_finished(self) -> None:
        def toggle() -> None:
            annotation = self._workspace.annotation
            finished = () if annotation.finished else (self.name,)
            self._workspace.edit("Mark as Finished", replace(annotation, finished=finished))

        self.then(toggle)

    def add_files(self, paths: list[Path] | None = None) -> None:
        """Put colleagues' files beside the recording, where the tables and agreement find them."""
        files = self._workspace.session.files
        if paths := paths or ask_for_codings(self._window, files[0].path.parent):
            said = bring_together(paths, [files], self._saver.path)
            agreement = {"Show the agreement": self._window.commands["codes.agreement"].trigger}
            self._window.notices.post(TOPIC, " ".join(said), choices=agreement)

    def _become(self, name: str, *, claiming: bool) -> None:
        workspace, claimed = self._workspace, signed(self.unnamed, name)
        if claiming and name:
            # Until the new file holds them, a copy that is set aside does.
            self.show_work_of("")
            self._saver.set_aside(workspace.session)
            before = workspace.session
            workspace.start_from(replace(before, annotation=without_coding(before.annotation, "")))
            try:
                self.show_work_of(name)
            except AnnotatorError:
                workspace.start_from(before)
                raise
            mine = with_coding(workspace.annotation, claimed)
            workspace.start_from(replace(workspace.session, annotation=mine))
        self.show_work_of(name)
        if name != CONSENSUS:
            self._saver.person = name
            # No name is a choice too, which is remembered until someone gives one.
            names = [each for each in dict.fromkeys([*known_coders(), name]) if each] or [""]
            preferences.store().setValue("coders", names)
        self._window.notices.dismiss(TOPIC)
        self.changed.emit()

    def _greet(self) -> None:
        """Say that there are codes which are not shown, so that nobody takes them for lost."""
        home, shared, notices = self._saver.path, self._saver.shared, self._window.notices
        if not (home and shared and self._saver.has_coders):
            return
        named = any(coders(shared.annotation))
        if not self.name and (
            named or (not self.is_known and coding_files(shared.files[0], [home]))
        ):
            text = "This recording has been coded. Each coder sees only their own codes."
            notices.post(TOPIC, text, choices={"Say who is coding…": self.ask})
        elif self.name and coders(self.unnamed):
            text = "This session has codes without a coder's name, which are hidden from you."
            choices: Choices = {
                "Show them": partial(self.show_work_of, ""),
                "They are mine…": self.ask,
            }
            notices.post(TOPIC, text, choices=choices)


def free_the_keys(window: Window) -> None:
    """Take the keyboard from a text field, which a click on a button would leave it in."""
    if isinstance(window.focusWidget(), QLineEdit):
        window.page.timeline.setFocus()


def ask_for_codings(parent: QWidget, folder: Path) -> list[Path]:
    kinds = f"Coders' files (*{CODING_SUFFIX} *.coding*.json);;All files (*)"
    names, _ = QFileDialog.getOpenFileNames(parent, "Add coders' files", str(folder), kinds)
    return list(map(Path, names))


class NameDialog(QDialog):
    def __init__(self, window: Window, known: list[str], unnamed: Annotation) -> None:
        super().__init__(window)
        self.setWindowTitle("Who is coding?")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(420)
        self._known, self.name = known, ""
        self.field = QLineEdit(placeholderText="Your name or initials", maxLength=LONGEST_NAME)
        self.field.setAccessibleName("Your name or initials")
        marks = len(episodes(unnamed)) + len(unnamed.ratings)
        self.claim = QCheckBox(f"The codes and ratings here that have no name ({marks:,}) are mine")
        buttons = ok_and_cancel(self)
        ok = buttons.button(buttons.StandardButton.Ok)
        ok.setEnabled(False)
        self.field.textChanged.connect(lambda text: ok.setEnabled(bool(text.strip())))
        text = (
            "Your codes and ratings are saved under your name, in a file of their own. You will "
            "not see anyone else's, and nobody can overwrite yours."
        )
        people = [button(f"I am {name}", partial(self._take, name)) for name in known[:8]]
        alone = button("I work alone, without a name", lambda: self._take(""), "link")
        fields = label(text, wrap=True), *people, self.field, self.claim
        self.setLayout(column(*fields, row(alone, None, buttons), margin=18, spacing=10))
        self.claim.setVisible(bool(marks))
        self.field.setFocus()

    def accept(self) -> None:
        typed = " ".join(self.field.text().split())
        same = (each for each in (CONSENSUS, *self._known) if name_key(each) == name_key(typed))
        self._take(next(same, typed))

    def _take(self, name: str) -> None:
        self.name = name
        super().accept()
