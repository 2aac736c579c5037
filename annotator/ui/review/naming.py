"""“Who is this?”: hearing a clear sample of each speaker, and naming them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count, cycle

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QGridLayout,
    QLineEdit,
    QWidget,
)

from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import Annotation, Kind, Tier, is_default_name
from annotator.model.edits import lanes
from annotator.model.review import review_state
from annotator.model.session import Session
from annotator.model.spans import Span
from annotator.ui import theme
from annotator.ui.controls import button, column, label, ok_and_cancel, shortened
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import speaker_slots
from annotator.ui.theme import dot, icon

SAMPLE_S = 5.0
SAMPLES = 8
ROLES = ("Client", "Therapist")
MOST_ROLES = 4


def clear_samples(annotation: Annotation, lane: int) -> list[Span]:
    """Stretches in which the speaker talks alone, the longest and surest first."""
    tier = annotation.tiers[lane]
    others = [each.spans for each in annotation.speakers if each is not tier]
    alone = spans.subtract(tier.spans, spans.union(*others, annotation.time_of(Kind.EXCLUDED)))
    alone = alone if len(alone) else tier.spans
    state = review_state(tier)
    sure = np.where(state.checked, 1, np.nan_to_num(state.confidence, nan=1))
    sure = sure[np.searchsorted(tier.spans[:, 0], alone[:, 0], "right") - 1]
    best = np.argsort(-np.minimum(alone[:, 1] - alone[:, 0], SAMPLE_S) * sure**2)[:SAMPLES]
    return [(start_s, min(end_s, start_s + SAMPLE_S)) for start_s, end_s in alone[best].tolist()]


def _offered_roles(session: Session) -> Sequence[str]:
    """Return the names that were given for the session, or else its speakers', or else `ROLES`."""
    named = [tier.name for tier in session.annotation.speakers if not is_default_name(tier.name)]
    return session.settings.names or (named[:MOST_ROLES] if len(named) > 1 else ROLES)


def numbered(names: Mapping[int, str]) -> dict[int, str]:
    """Tell speakers of one name apart, as Client 1 and Client 2."""
    names = {lane: " ".join(name.split()) for lane, name in names.items()}
    uses = Counter(name.casefold() for name in names.values())
    taken = set(uses)
    for lane, name in names.items():
        if name and uses[name.casefold()] > 1:
            options = (f"{name} {number}" for number in count(1))
            names[lane] = next(option for option in options if option.casefold() not in taken)
            taken.add(names[lane].casefold())
    return names


def renamed(annotation: Annotation, names: Mapping[int, str]) -> Annotation:
    """Rename lanes, numbering any speakers who come to share a name."""
    speakers = lanes.lanes_of(annotation, Kind.SPEAKER)
    told_apart = numbered({lane: names.get(lane, annotation.tiers[lane].name) for lane in speakers})
    changed = {
        lane: name
        for lane, name in told_apart.items()
        if lane in names or name != annotation.tiers[lane].name
    }
    return lanes.rename(annotation, {**names, **changed})


class NamingDialog(QDialog):
    """A row for each speaker: a button to hear them, one for each role, and a field for a name."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.setWindowTitle("Who is this?")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, session = window.workspace, window.workspace.session
        annotation, self._roles = session.annotation, _offered_roles(session)
        speakers = {
            lane: annotation.tiers[lane] for lane in lanes.lanes_of(annotation, Kind.SPEAKER)
        }
        self._samples = {lane: cycle(clear_samples(annotation, lane)) for lane in speakers}
        self.fields = {lane: QLineEdit(tier.name) for lane, tier in speakers.items()}
        self._marks = {lane: label() for lane in speakers}
        self._listen = {lane: button("Listen", partial(self._play, lane)) for lane in speakers}
        self._problem = label(role="warning", wrap=True)
        self._answered = {
            lane
            for lane, tier in speakers.items()
            if tier.is_identified and not (session.settings.names or self._is_role(tier.name))
        }
        """The speakers whose name a person has chosen, and who so get no role by elimination."""
        grid = QGridLayout()
        grid.setSpacing(8)
        for line, (lane, tier) in enumerate(speakers.items()):
            for place, widget in enumerate(self._row(lane, tier)):
                grid.addWidget(widget, line, place)
        advice = label("Listen to a voice, then click their role or type any name.", "muted")
        layout = column(label("Who is this?", "title"), advice, margin=24, spacing=12)
        layout.addLayout(grid)
        layout.addLayout(column(self._problem, ok_and_cancel(self)))
        self.setLayout(layout)
        window.player.failed.connect(self._problem.setText)
        self.finished.connect(window.player.stop)
        window.workspace.changed.connect(self.reject)  # these may no longer be the same speakers
        self._show_colours()
        first = self._workspace.selection.lane
        self._turn_to(first if first in speakers else next(iter(speakers)))

    def accept(self) -> None:
        """Record the names as a person's answer, even those that were not changed."""
        session = self._workspace.session
        try:
            named = renamed(session.annotation, self._names())
        except AnnotatorError as error:
            self._problem.setText(str(error))
            return
        super().accept()
        # The names that were given in advance have served once everybody has a name.
        served = session.settings.names and all(tier.is_identified for tier in named.speakers)
        self._workspace.edit("Name Speakers", lanes.recounted(session, named) if served else named)

    def _row(self, lane: int, tier: Tier) -> list[QWidget]:
        listen, field = self._listen[lane], self.fields[lane]
        listen.setCheckable(True)
        listen.setIcon(icon("play", theme.current()))
        listen.setToolTip("Each click plays another sample")
        listen.setEnabled(bool(tier.segments))
        field.setMinimumWidth(190)
        field.setAccessibleName(f"Name of {tier.name}")
        field.textEdited.connect(lambda: self._answered.add(lane))
        field.textChanged.connect(self._show_colours)
        roles = [
            button(shortened(role, 16), partial(self._choose, lane, role)) for role in self._roles
        ]
        return [self._marks[lane], listen, *roles, field]

    def _names(self) -> dict[int, str]:
        return {lane: field.text().strip() for lane, field in self.fields.items()}

    def _is_role(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self._roles)

    def _show_colours(self) -> None:
        """Mark each row with the colour that the speaker will have under the name as it stands."""
        names = numbered(self._names())
        slots = speaker_slots(names.values())
        for lane, name in names.items():
            self._marks[lane].setPixmap(dot(theme.current().speaker(slots[name])).pixmap(20, 20))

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
        """Give the speaker a role, and go on or finish.

        If another has it, they exchange. Where the roles are too few to go round, they share it.
        """
        before, shared = self._names(), len(self._roles) < len(self.fields)
        for other, name in before.items():
            if other != lane and name.casefold() == role.casefold() and not shared:
                self.fields[other].setText(before[lane])
                if lane not in self._answered:
                    self._answered.discard(other)
        self.fields[lane].setText(role)
        self._answered.add(lane)
        waiting = [each for each in self.fields if each not in self._answered]
        taken = {name.casefold() for at, name in self._names().items() if at in self._answered}
        left = [each for each in self._roles if each.casefold() not in taken]
        if len(waiting) == len(left) == 1:
            self.fields[waiting.pop()].setText(left[0])
        if waiting:
            self._turn_to(waiting[0])
        else:
            self.accept()
