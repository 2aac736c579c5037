"""A search box and its hits in context. A hit opens its recording at that moment."""

import html
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QTextDocument
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from annotator.model.annotation import Annotation
from annotator.model.spans import clock
from annotator.model.text import joined_text
from annotator.progress import Progress
from annotator.storage.identity import same_place
from annotator.ui import theme
from annotator.ui.controls import ENTER_KEYS, claim, column, counted, label
from annotator.ui.shell.window import Window
from annotator.ui.tasks import BackgroundTask
from annotator.ui.workspace import Selection
from annotator.workflow.search import Hit, search, search_study

MOST_HITS = 500
TYPING_MS = 200
SHOWN_BEFORE = 24
"""The letters of context before a hit, which then stays in sight in a narrow list."""

type Index = QModelIndex | QPersistentModelIndex


class SearchBox(QLineEdit):
    def __init__(self, window: Window, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder, clearButtonEnabled=True)
        self._window = window
        self.setAccessibleName(placeholder)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def event(self, event: QEvent) -> bool:
        return claim(event, {Qt.Key.Key_Escape, *ENTER_KEYS}) or super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.clear()
            self._window.page.timeline.setFocus()
        else:
            super().keyPressEvent(event)


class HitList(QWidget):
    """The hits for a box's text, in the open session or, once it has a `folder`, under that."""

    _found = Signal(object, object)

    def __init__(self, window: Window, box: QLineEdit) -> None:
        super().__init__()
        self._window, self._workspace, self._box = window, window.workspace, box
        self.folder: Path | None = None
        self.out: Path | None = None
        self.hits: list[Hit] = []
        self._task: BackgroundTask | None = None
        self._asked = object()
        self._then_step = False
        self._opening: Hit | None = None
        self.summary = label(role="muted")
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setFrameShape(QListWidget.Shape.NoFrame)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setItemDelegate(_InContext(self))
        self.list.itemClicked.connect(lambda item: self._open(self.hits[self.list.row(item)]))
        self.summary.setContentsMargins(10, 4, 10, 0)
        self.setLayout(column(self.summary, self.list, spacing=4))
        self._typing = QTimer(self, interval=TYPING_MS, singleShot=True)
        self._typing.timeout.connect(self.search)
        self._found.connect(self._add, Qt.ConnectionType.QueuedConnection)
        box.textChanged.connect(lambda: self._typing.start())
        box.returnPressed.connect(self.step)
        self._workspace.changed.connect(self._search_again)
        self._workspace.opened.connect(lambda: QTimer.singleShot(0, self, self._arrive))

    def search(self) -> None:
        self._typing.stop()
        if self._task:
            self._task.cancel()
        phrase, folder, asked = self._box.text().strip(), self.folder, object()
        self._asked, self.hits = asked, []
        self.list.clear()
        self.summary.setText("Searching…" if phrase else "")
        if not phrase or not (folder or self._workspace.is_open):
            return
        annotation, out = Annotation(0) if folder else self._workspace.annotation, self.out
        if folder and self._workspace.is_open:
            self._window.saver.save_now()

        def work(progress: Progress) -> None:
            if folder:
                hits: Iterator[Hit] = search_study(folder, phrase, out=out, progress=progress)
                for hit in islice(hits, MOST_HITS):
                    self._found.emit(asked, [hit])
            else:
                self._found.emit(asked, search(annotation, phrase)[:MOST_HITS])

        self._task = self._window.tasks.start(
            "Searching", work, self._finish, quiet=not folder, outlives_recording=bool(folder)
        )

    def _search_again(self) -> None:
        if self.isVisible() and not self.folder:
            self._typing.start()

    def _add(self, asked: object, hits: list[Hit]) -> None:
        for hit in hits if asked is self._asked else ():
            self.hits.append(hit)
            self.list.addItem(QListWidgetItem(joined_text([hit.before, hit.found, hit.after])))

    def _finish(self, _: None) -> None:
        text = counted(len(self.hits), "place") if self.hits else "Nothing found"
        if self.folder and self.hits:
            text += f" in {counted(len({hit.session_file for hit in self.hits}), 'recording')}"
        self.summary.setText(f"The first {text}" if len(self.hits) == MOST_HITS else text)
        if self._then_step:
            self._then_step = False
            self.step()

    def step(self) -> None:
        """Go to the next hit, or in a session to the first after the cursor."""
        if self._typing.isActive():
            self.search()
        if not self.hits:
            self._then_step = bool(self._task and not self._task.ended)
            return
        at = self.list.currentRow() + 1
        if not (at or self.folder):
            start_s = self._workspace.selection.span[0]
            at = next((n for n, hit in enumerate(self.hits) if hit.start_s > start_s), 0)
        self.list.setCurrentRow(at % len(self.hits))
        self._open(self.hits[at % len(self.hits)])

    def _open(self, hit: Hit) -> None:
        self._opening = hit
        if hit.session_file is None or self._is_open(hit):
            self._arrive()
        else:
            self._window.open([hit.session_file])

    def _is_open(self, hit: Hit) -> bool:
        path = self._workspace.is_open and self._window.saver.path
        return bool(path and hit.session_file and same_place(path, hit.session_file))

    def _arrive(self) -> None:
        hit, self._opening, workspace = self._opening, None, self._workspace
        if hit and workspace.is_open and hit.recording in ("", workspace.session.stem):
            names = [tier.name for tier in workspace.annotation.tiers]
            lane = names.index(hit.speaker) if hit.speaker in names else 0
            self._window.show_screen(self._window.panels)
            self._window.commands.trigger("transcript.show")
            self._window.player.stop()
            workspace.select(Selection((hit.start_s, hit.end_s), lane))
            workspace.show_closely(hit.start_s, hit.end_s)


class _InContext(QStyledItemDelegate):
    """Paints a hit in two lines: where it is, and its words in bold among their neighbours."""

    def __init__(self, owner: HitList) -> None:
        super().__init__(owner)
        self._owner = owner

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 2 * option.fontMetrics.height() + 12)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        hit, colours = self._owner.hits[index.row()], theme.current()
        if index.row() == self._owner.list.currentRow():
            painter.fillRect(option.rect, colours.tint)
        where = "  ·  ".join(filter(None, (hit.recording, clock(hit.start_s), hit.speaker)))
        room = max(SHOWN_BEFORE, option.rect.width() // option.fontMetrics.averageCharWidth() // 3)
        before = hit.before if len(hit.before) <= room else f"…{hit.before[-room:]}"
        where, before, found, after = map(html.escape, (where, before, hit.found, hit.after))
        document = QTextDocument(defaultFont=option.font, documentMargin=0)
        document.setHtml(
            f'<div style="color: {colours.muted}">{where}</div>'
            f'<div style="color: {colours.text}">{before} <b>{found}</b> {after}</div>'
        )
        painter.save()
        painter.translate(option.rect.left() + 10, option.rect.top() + 5)
        document.drawContents(painter)
        painter.restore()


class StudySearch(QWidget):
    """A search of every transcript under a folder."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self.box = SearchBox(window, "Search what was said in this study")
        self.box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.hits = HitList(window, self.box)
        self.setLayout(column(self.box, self.hits, margin=10))

    def set_folders(self, folder: Path, out: Path) -> None:
        if (folder, out) != (self.hits.folder, self.hits.out):
            self.hits.folder, self.hits.out = folder, out
            self.box.clear()
