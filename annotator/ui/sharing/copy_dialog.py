"""Choosing what a shared copy leaves out."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind
from annotator.model.exclusion import redact
from annotator.model.names import Names, likely_names, typed_names
from annotator.model.text import word_key
from annotator.model.transcript import has_transcript
from annotator.ui.controls import column, counted, label, ok_and_cancel
from annotator.workflow.material import doubts_about
from annotator.workflow.share import RECOGNISABLE, personal_names

MOST_SUGGESTIONS = 200
NAME = Qt.ItemDataRole.UserRole


class CopyDialog(QDialog):
    """Suggests names from the transcript, and says what will become of those that are chosen."""

    def __init__(
        self,
        parent: QWidget,
        annotation: Annotation,
        has_picture: bool,
        make: Callable[[Names, bool], bool],
    ) -> None:
        """`make` takes the names and whether to keep the picture, and says if it has begun."""
        super().__init__(parent)
        self.setWindowTitle("Make a Copy to Share")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._annotation, self._make = annotation, make
        self.suggested = QListWidget()
        self.suggested.setAccessibleName("Names to replace and mute")
        self._suggest()
        self.typed = QLineEdit(placeholderText="Other names and places, with commas between")
        self.typed.setAccessibleName("Other names")
        self.typed.setToolTip("To choose a replacement, write Anna=Client")
        self.picture = QCheckBox(
            "Include the picture (a whole session can take a quarter of an hour)"
        )
        self.picture.setChecked(has_picture)
        self.outcome = label(wrap=True)
        buttons = ok_and_cancel(self)
        self._ok = buttons.button(QDialogButtonBox.StandardButton.Ok)
        self._ok.setText("Make the Copy…")
        excluded = annotation.time_of(Kind.EXCLUDED)
        ranges = (
            f"{counted(len(excluded), 'excluded range')} ({spans.clock(spans.total_s(excluded))} "
            "in all) will be silent and blank."
            if len(excluded)
            else "No range is excluded. To leave out a passage, first select it and press Ctrl+K."
        )
        self.setLayout(
            column(
                label(
                    "The copy has the recording, speakers, transcript, codes and ratings. Notes, "
                    "comments, coders' names, and the files' names and metadata stay behind. "
                    + ranges,
                    wrap=True,
                ),
                label("Names to replace in the text and mute in the sound", "heading"),
                self.suggested,
                self.typed,
                self.outcome,
                self.picture,
                label(RECOGNISABLE, "warning", wrap=True),
                buttons,
                margin=16,
            )
        )
        self.setMinimumWidth(540)
        self.suggested.setHidden(not self.suggested.count())
        self.picture.setHidden(not has_picture)
        self.suggested.itemChanged.connect(self._preview)
        self.typed.textChanged.connect(self._preview)
        self._preview()

    def accept(self) -> None:
        if self._ok.isEnabled() and self._make(self._names(), self.picture.isChecked()):
            super().accept()

    def _suggest(self) -> None:
        """List the speakers' own names, ticked, and then the words that look like names."""
        speakers = [name for name in personal_names(self._annotation) if word_key(name)]
        speakers *= has_transcript(self._annotation)  # Otherwise they get neutral names anyway.
        known, likely = Names(speakers), likely_names(redact(self._annotation))
        entries = dict.fromkeys(speakers, "a speaker") | {
            name: counted(times, "time")
            for name, times in likely.most_common(MOST_SUGGESTIONS)
            if not known.found_in(name)
        }
        for name, remark in entries.items():
            item = QListWidgetItem(f"{name}  ({remark})")
            item.setData(NAME, name)
            item.setCheckState(
                Qt.CheckState.Checked if name in speakers else Qt.CheckState.Unchecked
            )
            self.suggested.addItem(item)

    def _names(self) -> Names:
        items = map(self.suggested.item, range(self.suggested.count()))
        ticked = (each.data(NAME) for each in items if each.checkState() is Qt.CheckState.Checked)
        return Names(dict.fromkeys(ticked, "") | typed_names(self.typed.text()))

    def _preview(self) -> None:
        try:
            names = self._names()
            doubts = doubts_about(names, self._annotation, redact(self._annotation))
        except AnnotatorError as error:
            self.outcome.setText(str(error))
            self._ok.setEnabled(False)
            return
        muted = names.times(self._annotation)
        summary = (
            f"{counted(len(muted), 'place')} will be muted, {spans.total_s(muted):.0f} s in all."
        )
        self.outcome.setText(" ".join([summary, *doubts]) if names else "No name is chosen.")
        self._ok.setEnabled(True)
