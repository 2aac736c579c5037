"""The codebook's editor: a list of the codes and scales, and a form for the one that is chosen."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from annotator.errors import AnnotatorError
from annotator.formats.codebook import COLOUR_NAMES, with_entry, write_codebook
from annotator.model.codebook import MOST_VALUES, USUAL_WINDOW_S, Anchor, Code, Codebook, Scale
from annotator.storage.codebooks import CODEBOOK
from annotator.ui import theme
from annotator.ui.controls import button, column, label, ok_and_cancel, row
from annotator.ui.shell.messages import ask_save_path
from annotator.ui.shell.window import Window
from annotator.ui.theme import dot

type Entry = Code | Scale
COLOURS = {
    colour: name.replace("light", "light ") for name, colour in reversed(COLOUR_NAMES.items())
}


class CodebookDialog(QDialog):
    def __init__(
        self, window: Window, book: Codebook, folder: Path, is_taken: Callable[[str], bool]
    ) -> None:
        super().__init__(window)
        self.setWindowTitle("Codebook")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(760, 520)
        self.book, self.folder, self._is_taken = book, folder, is_taken
        self._first_folder = folder.resolve()
        self.save: Callable[[], None] = lambda: None
        """Called on OK. If it fails, the dialog stays open with the work in it."""
        self._entries: list[Entry] = [*book.codes, *book.scales]
        self._originals: list[Entry | None] = list(self._entries)
        self.list = QListWidget()
        self.list.setAccessibleName("Codes and scales")
        self.list.setFixedWidth(270)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._form = QScrollArea(widgetResizable=True)
        self._form.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.problem, self._place = label(role="warning", wrap=True), label("", "muted", wrap=True)
        adding = row(
            button("Add a code", self._add_code),
            button("Add a rating scale", partial(self._add, Scale(""))),
            button("Remove", self._remove),
            None,
            button("Save a copy…", partial(self._attempt, self._save_copy), "link"),
        )
        place = row(
            self._place, button("Change…", self._choose_folder, "link"), ok_and_cancel(self)
        )
        place.setStretch(0, 1)
        self.setLayout(column(adding, row(self.list, self._form), self.problem, place, margin=14))
        for entry in self._entries:
            self.list.addItem(_describe(QListWidgetItem(), entry))
        self.list.currentRowChanged.connect(self._show)
        self.list.setCurrentRow(0) if self._entries else self._add_code()
        self._show_place()

    def accept(self) -> None:
        def finish() -> None:
            self.book = self._checked()
            self.save()
            QDialog.accept(self)

        self._attempt(finish)

    def _checked(self) -> Codebook:
        """Return the codebook, or select the entry that is wrong and say why."""
        book = Codebook()
        for at, (entry, original) in enumerate(zip(self._entries, self._originals, strict=True)):
            if not (entry.name or entry.description or original):
                continue
            try:
                book = with_entry(book, _remembering(entry, original))
                if isinstance(entry, Code) and self._is_taken(book.codes[-1].key):
                    raise ValueError(f"the window already uses the key “{entry.key}”")
            except ValueError as error:
                self.list.setCurrentRow(at)
                raise AnnotatorError(f"{str(error)[0].upper()}{str(error)[1:]}.") from error
        if not book:
            raise AnnotatorError("Give a code or a scale a name first.")
        return book

    def _attempt(self, run: Callable[[], None]) -> None:
        try:
            run()
        except AnnotatorError as error:
            self.problem.setText(str(error))

    def _add_code(self) -> None:
        codes = [entry for entry in self._entries if isinstance(entry, Code)]
        unused = [each for each in reversed(COLOURS) if each not in {c.colour for c in codes}]
        chosen = self._entries[self.list.currentRow()] if self._entries else None
        tier = next((c.tier for c in (chosen, *codes[::-1]) if isinstance(c, Code)), Code.tier)
        self._add(Code("", tier, next(iter(unused), "")), at=len(codes))

    def _add(self, entry: Entry, at: int | None = None) -> None:
        at = len(self._entries) if at is None else at
        self._entries.insert(at, entry)
        self._originals.insert(at, None)
        self.list.insertItem(at, _describe(QListWidgetItem(), entry))
        self.list.setCurrentRow(at)
        self._show()
        self.form.name.setFocus()

    def _remove(self) -> None:
        if (at := self.list.currentRow()) >= 0:
            self.list.blockSignals(True)
            self.list.takeItem(at)
            self.list.blockSignals(False)
            del self._entries[at], self._originals[at]
            self._show()

    def _show(self) -> None:
        if not self._entries:
            self._form.setWidget(QWidget())
            return
        entry = self._entries[self.list.currentRow()]
        tiers = [*dict.fromkeys(each.tier for each in self._entries if isinstance(each, Code))]
        self.form = CodeForm(entry, tiers) if isinstance(entry, Code) else ScaleForm(entry)
        self.form.edited.connect(self._take)
        self._form.setWidget(self.form)

    def _take(self, entry: Entry) -> None:
        self._entries[self.list.currentRow()] = entry
        _describe(self.list.currentItem(), entry)
        self.problem.clear()

    def _choose_folder(self) -> None:
        """Let more recordings use the codebook, by keeping it in a folder further up."""
        if name := QFileDialog.getExistingDirectory(self, "The study's folder", str(self.folder)):
            if not self._first_folder.is_relative_to(chosen := Path(name).resolve()):
                self.problem.setText(f"Choose a folder that holds “{self._first_folder.name}”.")
            elif chosen != self._first_folder and (chosen / CODEBOOK).exists():
                self.problem.setText(f"“{chosen.name}” has a codebook already.")
            else:
                self.folder = chosen
                self._show_place()

    def _show_place(self) -> None:
        self._place.setText(f"Every recording in “{self.folder.name}” and its folders uses this.")
        self._place.setToolTip(str(self.folder).replace("<", "&lt;"))

    def _save_copy(self) -> None:
        book, proposed = self._checked(), self.folder / "codebook.xlsx"
        if path := ask_save_path(self, "Save a copy", proposed, "Codebooks", (".xlsx", ".csv")):
            write_codebook(book, path)


def _describe(item: QListWidgetItem, entry: Entry) -> QListWidgetItem:
    if isinstance(entry, Code):
        key = f"   ({entry.key.upper()})" * bool(entry.key)
        item.setText(f"{entry.tier}: {entry.name or 'new code'}{key}")
        item.setIcon(dot(entry.colour or "#808080"))
    else:
        item.setText(f"{entry.name or 'new scale'}   ({entry.lowest} to {entry.highest})")
        item.setIcon(theme.icon("spectrogram", theme.current()))
    return item


def _remembering(entry: Entry, original: Entry | None) -> Entry:
    """Note a changed name, so that the work that was done under the old one follows."""
    if original is None:
        return entry
    old, new = (each.label if isinstance(each, Code) else each.name for each in (original, entry))
    formerly = tuple(name for name in dict.fromkeys((*entry.formerly, old)) if name != new)
    return replace(entry, formerly=formerly)


class Form(QWidget):
    """The fields that codes and scales share. Every change is announced as a whole entry."""

    edited = Signal(object)

    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self.entry, self.rows = entry, QFormLayout(self)
        self.name, self.description = self.text("Name", "name"), self.text("Meaning", "description")

    def text(self, title: str, field: str) -> QLineEdit:
        made = QLineEdit(getattr(self.entry, field))
        made.setCursorPosition(0)
        made.textEdited.connect(lambda text: self.change(**{field: " ".join(text.split())}))
        self.rows.addRow(title, made)
        return made

    def change(self, **fields: object) -> None:
        self.entry = replace(self.entry, **fields)  # type: ignore[arg-type]
        self.edited.emit(self.entry)


class CodeForm(Form):
    def __init__(self, code: Code, tiers: list[str]) -> None:
        super().__init__(code)
        self.key = self.text("Key", "key")
        self.key.setPlaceholderText("A letter")
        self.key.setMaxLength(3)
        self.tier, colour = QComboBox(editable=True), QComboBox()
        self.tier.addItems(tiers)
        self.tier.setCurrentText(code.tier)
        self.tier.currentTextChanged.connect(lambda text: self.change(tier=" ".join(text.split())))
        for value in dict.fromkeys((code.colour, *reversed(COLOURS))):
            colour.addItem(dot(value or "#808080"), COLOURS.get(value, value or "any"), value)
        colour.activated.connect(lambda _: self.change(colour=colour.currentData()))
        self.rows.addRow("Group", self.tier)
        self.rows.addRow("Colour", colour)
        advice = (
            "Each group has a lane, and its own figure of agreement. If you rename a code or "
            "move it to another group, everything that was coded with it follows."
        )
        self.rows.addRow(label(advice, "muted", wrap=True))


class ScaleForm(Form):
    def __init__(self, scale: Scale) -> None:
        super().__init__(scale)
        self._texts = {anchor.value: anchor.text for anchor in scale.anchors}
        self.lowest, self.highest = (QSpinBox(minimum=-999, maximum=999) for _ in range(2))
        self.lowest.setValue(scale.lowest)
        self.highest.setValue(scale.highest)
        self.unit = QComboBox()
        self.unit.addItems(["every", "the whole session"])
        self.unit.setCurrentIndex(scale.window_s is None)
        self.minutes = QDoubleSpinBox(suffix=" minutes", decimals=2, minimum=0.1, maximum=600)
        self.minutes.setValue((scale.window_s or USUAL_WINDOW_S) / 60)
        self.rows.addRow("From", row(self.lowest, label("to"), self.highest, None))
        self.rows.addRow("Rate", row(self.unit, self.minutes, None))
        self.rows.addRow(label("Ratings that were given keep their times and values.", "muted"))
        self.rows.addRow(label("What the values mean (any may stay empty)", "section"))
        self._fixed_rows = self.rows.rowCount()
        self.anchors: dict[int, QLineEdit] = {}
        for box in self.lowest, self.highest:
            box.valueChanged.connect(self._change_range)
        self.unit.currentIndexChanged.connect(self._change_window)
        self.minutes.valueChanged.connect(self._change_window)
        self.minutes.setVisible(scale.window_s is not None)
        self._list_anchors()

    def _change_window(self) -> None:
        whole = bool(self.unit.currentIndex())
        self.minutes.setVisible(not whole)
        self.change(window_s=None if whole else round(self.minutes.value() * 60, 2))

    def _change_range(self) -> None:
        self._list_anchors()
        self._change_anchors()

    def _list_anchors(self) -> None:
        while self.rows.rowCount() > self._fixed_rows:
            self.rows.removeRow(self._fixed_rows)
        values = range(self.lowest.value(), self.highest.value() + 1)[:MOST_VALUES]
        self.anchors = {value: QLineEdit(self._texts.get(value, "")) for value in values}
        for value, field in self.anchors.items():
            field.textEdited.connect(self._change_anchors)
            self.rows.addRow(str(value), field)

    def _change_anchors(self) -> None:
        self._texts |= {value: " ".join(f.text().split()) for value, f in self.anchors.items()}
        anchors = tuple(Anchor(v, self._texts[v]) for v in self.anchors if self._texts[v])
        self.change(lowest=self.lowest.value(), highest=self.highest.value(), anchors=anchors)
