"""“Who is this?”: hearing a clear sample of each speaker, and naming them."""

from functools import partial
from itertools import cycle

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QLineEdit, QPushButton

from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, is_default_name
from annotator.model.edits import lanes
from annotator.model.spans import Span
from annotator.ui import theme
from annotator.ui.controls import button, column, label
from annotator.ui.icons import dot, icon
from annotator.ui.standing import standing
from annotator.ui.window import Window
from annotator.ui.wording import shortened

SAMPLE_S = 5.0
SAMPLES = 8
ROLES = ("Client", "Therapist")
"""Offered until the speakers have names, which are then offered for exchanging."""
MOST_ROLES = 4


def clear_samples(annotation: Annotation, lane: int) -> list[Span]:
    """Stretches in which the speaker talks alone, the longest and surest first."""
    tier = annotation.tiers[lane]
    others = [each.spans for each in annotation.speakers if each is not tier]
    alone = spans.subtract(tier.spans, spans.union(*others, annotation.time_of(Kind.EXCLUDED)))
    alone = alone if len(alone) else tier.spans
    state = standing(tier)
    sure = np.where(state.checked, 1, np.nan_to_num(state.confidence, nan=1))
    sure = sure[np.searchsorted(tier.spans[:, 0], alone[:, 0], "right") - 1]
    best = np.argsort(-np.minimum(alone[:, 1] - alone[:, 0], SAMPLE_S) * sure**2)[:SAMPLES]
    return [(start_s, min(end_s, start_s + SAMPLE_S)) for start_s, end_s in alone[best].tolist()]


class Naming(QDialog):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.setWindowTitle("Who is this?")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, annotation = window.workspace, window.workspace.annotation
        speakers = lanes.lanes_of(annotation, Kind.SPEAKER)
        self._samples = {lane: cycle(clear_samples(annotation, lane)) for lane in speakers}
        self.fields = {lane: QLineEdit(annotation.tiers[lane].name) for lane in speakers}
        self._listen: dict[int, QPushButton] = {}
        self._problem = label(role="warning", wrap=True)
        grid, colours = QGridLayout(), theme.current()
        grid.setSpacing(8)
        named = [tier.name for tier in annotation.speakers if not is_default_name(tier.name)]
        offered = named[:MOST_ROLES] if len(named) > 1 else ROLES
        for at, (lane, field) in enumerate(self.fields.items()):
            self._listen[lane] = listen = button("Listen", partial(self._play, lane))
            listen.setCheckable(True)
            listen.setIcon(icon("play", colours))
            listen.setToolTip("Each click plays another sample")
            listen.setEnabled(bool(annotation.tiers[lane].segments))
            field.setMinimumWidth(190)
            field.setAccessibleName(f"Name of speaker {at + 1}")
            roles = [
                button(shortened(role, 16), partial(self._choose, lane, role)) for role in offered
            ]
            mark = label()
            mark.setPixmap(dot(colours.speaker(at)).pixmap(20, 20))
            for place, widget in enumerate((mark, listen, *roles, field)):
                grid.addWidget(widget, at, place)
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        advice = label("Listen to each voice, then click a role or type any name.", "muted")
        layout = column(label("Who is this?", "title"), advice, margin=24, spacing=12)
        layout.addLayout(grid)
        layout.addLayout(column(self._problem, buttons))
        self.setLayout(layout)
        window.player.failed.connect(self._problem.setText)
        self.finished.connect(window.player.stop)
        window.workspace.changed.connect(self.reject)  # these may no longer be the same speakers
        first = self._workspace.selection.lane
        self._turn_to(first if first in self.fields else speakers[0])

    def accept(self) -> None:
        names = {lane: field.text() for lane, field in self.fields.items()}
        try:
            named = lanes.rename(self._workspace.annotation, names)
        except AnnotatorError as error:
            self._problem.setText(str(error))
        else:
            super().accept()
            # From now on the names are this person's, whatever order a study gives.
            session = self._workspace.session
            given = bool(session.settings.names)
            self._workspace.edit(
                "Name Speakers", lanes.recounted(session, named) if given else named
            )
            self._workspace.named.emit()

    def _play(self, lane: int) -> None:
        for each, listen in self._listen.items():
            listen.setChecked(each == lane)
        if sample := next(self._samples[lane], None):
            self._workspace.show_closely(*sample)
            self._workspace.play(*sample)

    def _turn_to(self, lane: int) -> None:
        self.fields[lane].setFocus()
        self.fields[lane].selectAll()
        self._play(lane)

    def _choose(self, lane: int, role: str) -> None:
        """Name the speaker, and go on to one who has not been named here."""
        self.fields[lane].setText(role)
        self.fields[lane].setModified(True)
        if waiting := [each for each, field in self.fields.items() if not field.isModified()]:
            self._turn_to(waiting[0])
