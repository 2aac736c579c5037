"""The dialog that shows what each tier of a file will be used as, and lets that be changed."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QScrollArea,
    QWidget,
)

from annotator.formats.annotations import Tiers
from annotator.formats.tier_mapping.layout import Layout
from annotator.formats.tier_mapping.mapping import Use
from annotator.ui.compare.tier_row import TierRow
from annotator.ui.controls import column, label
from annotator.ui.wording import isolated

MACHINE_MADE = (".rttm", ".json", ".srt", ".vtt")


class MappingDialog(QDialog):
    def __init__(self, parent: QWidget, tiers: Tiers, *, importing: bool) -> None:
        super().__init__(parent)
        self._tiers = tiers
        paths, source, uses = tiers.paths, tiers.source, tiers.uses
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("What does each tier hold?")
        self._importing = importing
        self.rows = [TierRow(*each, self._update) for each in zip(source.tiers, uses, strict=True)]
        page = QWidget()
        page.setLayout(column(*self.rows, None))
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(page)
        self.outcome = label(wrap=True)
        self.checked = QCheckBox("A person made or checked this, so diarizing again must keep it")
        self.checked.setChecked(all(path.suffix.lower() not in MACHINE_MADE for path in paths))
        self.for_folder = QCheckBox("Use these answers for the other files in this folder")
        self.for_folder.setChecked(
            len(paths) == 1 and (tiers.in_doubt or bool(tiers.layout.time_unit))
        )
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        verb = "Import" if importing else "Compare"
        self.accept_button = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.accept_button.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        heading = label(", ".join(path.name for path in paths), "heading", wrap=True)
        boxes = column(self.checked, self.for_folder, spacing=4)
        self.setLayout(column(heading, scroller, self.outcome, boxes, buttons, margin=16))
        self.for_folder.setVisible(len(paths) == 1)
        self.checked.setVisible(importing)
        self.resize(720, min(page.sizeHint().height() + 215 + 160 * tiers.in_doubt, 640))
        self._update()

    def uses(self) -> list[Use]:
        return [use for row in self.rows if (use := row.use())]

    def answers(self) -> Layout:
        return replace(self._tiers, uses=self.uses()).answers

    def _update(self) -> None:
        uses = self.uses()
        speakers = dict.fromkeys(isolated(name) for use in uses for name in use.speakers)
        if len(uses) < len(self.rows):
            ready, text = False, "Choose what each open tier holds, and give each speaker a name."
        elif speakers:
            replacing = " They replace the session's speakers; Undo brings those back."
            ready, text = True, f"Speakers: {', '.join(speakers)}." + replacing * self._importing
        else:
            ready, text = self._importing, "No tier holds a speaker."
        self.outcome.setText(text)
        self.accept_button.setEnabled(ready)
