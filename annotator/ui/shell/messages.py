"""Telling and asking the user: notices that wait to be read, and questions that block."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QBoxLayout, QFileDialog, QFrame, QMessageBox, QWidget

from annotator.ui.controls import button, column, label, row

type Choices = dict[str, Callable[[], object]]


def showing(path: Path, text: str = "Show the folder") -> Choices:
    """Return a notice's button that has the system open a file or folder."""
    return {text: lambda: open_with_system(path)}


def open_with_system(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


class Notices(QWidget):
    """The messages, at most one on each topic. One is shown, and the others wait behind it."""

    def __init__(self, attempt: Callable[[Callable[[], object]], None]) -> None:
        super().__init__()
        self._attempt = attempt
        self._frames: dict[str, QFrame] = {}
        """The last is the one in view."""
        self.texts: dict[str, str] = {}
        self._more = button("", self._turn, "link")
        self._more.setParent(self)
        self._more.hide()
        self._column = column(spacing=0)
        self.setLayout(self._column)

    def post(
        self,
        topic: str,
        text: str,
        *,
        warning: bool = False,
        choices: Mapping[str, Callable[[], object]] | None = None,
    ) -> None:
        """Show a message in place of the last one on its topic. Any of its buttons dismisses it.

        It ends older news, while a warning waits behind it. Only another warning covers a warning
        that work is not being saved.
        """
        if self.texts.get(topic) == text and not choices:
            self._frames[topic] = self._frames.pop(topic)
            self._show_last()
            return
        self.dismiss(topic)
        for other, shown in list(self._frames.items()):
            if not (warning or _stays(other)) and shown.property("role") == "notice":
                self.dismiss(other)
        message = label(text, wrap=True)
        message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        message.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = row()
        layout.setContentsMargins(14, 3, 10, 3)
        layout.addWidget(message, 1)
        for name, run in (choices or {}).items():
            layout.addWidget(button(name, self._choice(topic, run)))
        layout.addWidget(button("Dismiss", lambda: self.dismiss(topic), "link"))
        frame = QFrame()
        frame.setProperty("role", "warning" if warning else "notice")
        frame.setLayout(layout)
        self._frames[topic], self.texts[topic] = frame, text
        self._column.addWidget(frame)
        for other, shown in list(self._frames.items()):
            if not warning and _stays(other) and shown.property("role") == "warning":
                self._frames[other] = self._frames.pop(other)
        self._show_last()

    def post_written(self, topic: str, path: Path, notes: Sequence[str] = ()) -> None:
        self.post(topic, "\n".join([f"Saved as {path}", *notes]), choices=showing(path.parent))

    def dismiss(self, topic: str) -> None:
        if frame := self._frames.pop(topic, None):
            del self.texts[topic]
            frame.hide()
            self._show_last()
            frame.deleteLater()

    def dismiss_all(self) -> None:
        for topic in list(self._frames):
            if not _stays(topic):
                self.dismiss(topic)

    def _turn(self) -> None:
        *others, last = self._frames.items()
        self._frames = dict([last, *others])
        self._show_last()

    def _show_last(self) -> None:
        frames = list(self._frames.values())
        for frame in frames:
            frame.setVisible(frame is frames[-1])
        self._more.setParent(self)
        if len(frames) > 1 and isinstance(layout := frames[-1].layout(), QBoxLayout):
            self._more.setText(f"{len(frames) - 1} more")
            layout.insertWidget(layout.count() - 1, self._more)
        self._more.setVisible(len(frames) > 1)

    def _choice(self, topic: str, run: Callable[[], object]) -> Callable[[], None]:
        def choose() -> None:
            self.dismiss(topic)
            self._attempt(run)

        return choose


def _stays(topic: str) -> bool:
    """Return whether a topic is about saving. Such a notice stays until dismissed or untrue."""
    return topic.startswith("saving")


def file_filter(kind: str, suffixes: Iterable[str]) -> str:
    """Return an entry for a file dialog's list of file types."""
    return f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


def ask_save_path(
    parent: QWidget, title: str, proposed: Path, kind: str, suffixes: Sequence[str]
) -> Path | None:
    """Ask where to save. Return a path with one of the suffixes that may be replaced, or None."""
    name, _ = QFileDialog.getSaveFileName(parent, title, str(proposed), file_filter(kind, suffixes))
    if not name:
        return None
    if name.lower().endswith(tuple(suffix.lower() for suffix in suffixes)):
        return Path(name)
    path = Path(name + suffixes[0])  # not the name that the dialog asked about
    exists = f"{path.name} already exists"
    if path.exists() and ask(parent, exists, "Replace it?", ["Keep It", "Replace"]) != "Replace":
        return None
    return path


def ask(
    window: QWidget, title: str, text: str, choices: Sequence[str], *, default: bool = True
) -> str | None:
    """Return the clicked choice, or None for Cancel. With `default`, Enter takes the first."""
    box = QMessageBox(QMessageBox.Icon.Warning, title, f"{title}.\n\n{text}", parent=window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(choice, QMessageBox.ButtonRole.ActionRole) for choice in choices]
    box.addButton(QMessageBox.StandardButton.Cancel if choices else QMessageBox.StandardButton.Ok)
    if buttons and default:
        box.setDefaultButton(buttons[0])
    elif buttons:
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    clicked = box.clickedButton()
    box.deleteLater()
    return next((c for c, button in zip(choices, buttons, strict=True) if button is clicked), None)
