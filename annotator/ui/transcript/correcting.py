"""Correcting a transcript where it stands: typing over a paragraph, and splitting at a word."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QMenu, QPlainTextEdit

from annotator.model.annotation import SPEECH, Annotation, Kind
from annotator.model.edits import segments
from annotator.model.edits.segments import Pick
from annotator.model.edits.splicing import within
from annotator.model.text import joined_text, retyped_run, run_text
from annotator.model.transcript import Paragraph
from annotator.ui.controls import ENTER_KEYS, claim, isolated, shortened
from annotator.ui.shell.window import Window
from annotator.ui.transcript.reading import Place, ReadingView

Key = Qt.Key


class ParagraphEditor(QPlainTextEdit):
    """Lies over a paragraph. Enter or a click elsewhere keeps the text, and Esc drops it."""

    def __init__(self, window: Window, view: ReadingView) -> None:
        super().__init__(view.viewport())
        self._window, self._workspace, self._view = window, window.workspace, view
        self._paragraph: Paragraph | None = None
        self._from_s = 0.0
        self.setAccessibleName("Text of the paragraph")
        self.hide()
        view.edit_requested.connect(self.start)
        view.moved.connect(self._place)
        self._workspace.closing.connect(partial(self.finish, keep=False))

    def start(self, place: Place) -> None:
        """Open the word's paragraph, with that word selected."""
        self._view.reveal(place)
        passage = self._view.passage(place.paragraph)
        self._paragraph, self._from_s = passage.paragraph, passage.items[place.item].start_s
        self.setFont(self._view.columns.font)
        self.setPlainText(text := run_text(passage.paragraph.segments))
        if text == passage.text:
            word = passage.items[place.item].word.text
            cursor, start = self.textCursor(), passage.starts[place.item]
            marks = len(word) - len(word.rstrip(".,?!:;"))
            cursor.setPosition(start)
            cursor.setPosition(
                start + passage.lengths[place.item] - marks, QTextCursor.MoveMode.KeepAnchor
            )
            self.setTextCursor(cursor)
        self._place()
        self.show()
        self.setFocus()
        self.ensureCursorVisible()
        self._window.say("Enter keeps the text, Esc drops it, and Tab plays from the word.")

    def finish(self, *, keep: bool = True) -> None:
        paragraph, self._paragraph = self._paragraph, None
        if paragraph is None:
            return
        if self.hasFocus():
            self._window.page.timeline.setFocus()
        self.hide()
        if keep and self.document().isModified():
            annotation = self._workspace.annotation
            texts = retyped_run(paragraph.segments, self.toPlainText())
            for old, text in zip(paragraph.segments, texts, strict=True):
                pick = _pick(annotation, paragraph.lane, (old.start_s + old.end_s) / 2)
                if pick and text != old.text:
                    annotation = segments.set_text(annotation, pick, text)
            self._workspace.edit("Correct the Text", annotation)

    def _place(self) -> None:
        """Stay over the paragraph, and within the view, as words arrive around it."""
        if own := self._paragraph:
            room, columns = self._view.viewport().rect(), self._view.columns
            for _, passage, y in self._view.in_sight():
                if passage.paragraph.lane == own.lane and passage.paragraph.end_s > own.start_s:
                    height = min(round(passage.height - passage.text_top) + 8, room.height())
                    top = min(max(round(y + passage.text_top) - 5, 0), room.height() - height)
                    self.setGeometry(
                        round(columns.text_x) - 5, top, round(columns.text_width) + 12, height
                    )
                    return

    def event(self, event: QEvent) -> bool:
        if claim(event, {Key.Key_Escape, Key.Key_Tab, *ENTER_KEYS}):
            return True
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            if event.key() == Key.Key_Tab and self._paragraph:
                if self._window.player.playing:
                    self._window.player.stop()
                else:
                    self._workspace.play(max(self._from_s - 1, 0), self._paragraph.end_s)
                return True
            if event.key() in (Key.Key_Escape, *ENTER_KEYS):
                self.finish(keep=event.key() != Key.Key_Escape)
                return True
        return super().event(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.finish()


def _pick(annotation: Annotation, lane: int, time_s: float) -> Pick | None:
    if lane >= len(annotation.tiers) or annotation.tiers[lane].kind not in SPEECH:
        return None
    held = within(annotation.tiers[lane], (time_s, time_s))
    return (lane, held.start) if held else None


def selected_text(view: ReadingView, window: Window) -> str:
    """Return the selected words, with the speakers' names if there are several paragraphs."""
    start_s, end_s = window.workspace.selection.span
    said = [
        (each.speaker, joined_text(item.word.text for item in items))
        for index, each in enumerate(view.paragraphs)
        if each.start_s < end_s and start_s < each.end_s
        if (items := [i for i in view.passage(index).items if view.is_selected(each.lane, i)])
    ]
    return "\n".join(f"{name}: " * (len(said) > 1) + text for name, text in said)


def split_before(window: Window, view: ReadingView, place: Place) -> None:
    item, annotation = view.item(place), window.workspace.annotation
    lane = view.paragraphs[place.paragraph].lane
    if pick := _pick(annotation, lane, (item.segment.start_s + item.segment.end_s) / 2):
        window.workspace.edit("Split", segments.split_before_word(annotation, pick, item.number))


def give_words(
    window: Window, view: ReadingView, place: Place, to_lane: int, *, rest: bool
) -> None:
    """Give a paragraph's selected words, or all from one word on, to another speaker."""
    lane, items = view.paragraphs[place.paragraph].lane, view.passage(place.paragraph).items
    chosen = items[place.item :] if rest else [i for i in items if view.is_selected(lane, i)]
    annotation = window.workspace.annotation
    for segment in {id(item.segment): item.segment for item in chosen}.values():
        numbers = [max(item.number, 0) for item in chosen if item.segment is segment]
        if pick := _pick(annotation, lane, (segment.start_s + segment.end_s) / 2):
            words = range(numbers[0], numbers[-1] + 1)
            annotation = segments.reassign_words(annotation, pick, words, to_lane)
    window.workspace.edit("Reassign", annotation)


def show_menu(window: Window, view: ReadingView, where: QPoint, place: Place) -> None:
    menu, own = QMenu(view), view.paragraphs[place.paragraph].lane
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    item = view.item(place)

    def add(text: str, run: Callable[[Place], object]) -> None:
        def at_the_word() -> None:  # More words may have arrived while the menu was open.
            view.refresh()
            for now in view.places_at((item.word.start_s + item.word.end_s) / 2):
                if view.paragraphs[now.paragraph].lane == own:
                    window.commands.attempt(partial(run, now))
                    return

        menu.addAction(text.replace("&", "&&"), at_the_word)

    add("Correct the Text", view.edit_requested.emit)
    add("Copy", lambda _: QApplication.clipboard().setText(selected_text(view, window)))
    if item.number > 0:
        add(f"Split Before “{shortened(item.word.text, 20)}”", partial(split_before, window, view))
    menu.addSeparator()
    for lane, tier in enumerate(window.workspace.annotation.tiers):
        if tier.kind is Kind.SPEAKER and lane != own:
            name, give = (
                isolated(shortened(tier.name, 30)),
                partial(give_words, window, view, to_lane=lane),
            )
            add(f"{name} Says This", partial(give, rest=False))
            add(f"{name} Says the Rest of the Paragraph", partial(give, rest=True))
    menu.addSeparator()
    for reference in "codes.note", "codes.exclude", "share.clip", "codes.apply.*":
        actions = (window.commands[record.id] for record in window.commands.resolve(reference))
        menu.addActions([action for action in actions if action.isEnabled()])
    menu.popup(where)
