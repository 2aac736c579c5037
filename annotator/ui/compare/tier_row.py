"""One tier's row in the dialog that says what a file's tiers hold."""

from collections.abc import Callable

from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QGridLayout,
    QLineEdit,
    QWidget,
)

from annotator.formats.raw_annotation import RawTier
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.labels import MAX_LABELS, use_labels
from annotator.formats.tier_mapping.layout import split_names
from annotator.formats.tier_mapping.mapping import Role, Use
from annotator.model.annotation import Kind
from annotator.ui.controls import label
from annotator.ui.wording import counted, isolated, shortened

TITLES = {
    Role.SPEAKER: "One person's speech",
    Role.LABELS: "Labels name the speaker",
    Role.UNASSIGNED: "Speech without a speaker",
    Role.CODES: "Codes",
    Role.NOTES: "Notes",
    Role.EXCLUDED: "Excluded time",
    Role.OTHER: "Something else: keep it",
    Role.POINTS: "Points: keep them",
    Role.IGNORE: "Leave it out",
}


class TierRow(QFrame):
    """One tier. Where the proposal is in doubt, nothing is chosen until the user chooses."""

    def __init__(self, tier: RawTier, use: Use, changed: Callable[[], None]) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._tier, self._proposal, self._changed = tier, use, changed
        self._roles = _possible_roles(tier)
        self.role = QComboBox(placeholderText="Choose…")
        self.role.setAccessibleName(f"What {tier.name} holds")
        self.role.addItems([TITLES[role] for role in self._roles])
        self.role.setCurrentIndex(-1 if use.doubt else self._roles.index(use.role))
        self.name = QLineEdit("+".join(use.names) or vocabulary.unmarked(tier.name)[0])
        self.name.setAccessibleName(f"Name for {tier.name}")
        self.name.setFixedWidth(170)
        self.names_by_label: dict[str, QLineEdit] = {}
        self._labels = QWidget()

        grid = QGridLayout(self)
        grid.setContentsMargins(12, 8, 12, 8)
        grid.setColumnStretch(0, 1)
        grid.addWidget(label(shortened(tier.name, 30) or "(no name)", "heading"), 0, 0)
        grid.addWidget(self.name, 0, 1)
        grid.addWidget(self.role, 0, 2)
        grid.addWidget(label(_sample(tier), "muted", wrap=True), 1, 0, 1, 3)
        if use.doubt:
            grid.addWidget(label(f"Unclear: {use.doubt}.", "warning", wrap=True), 2, 0, 1, 3)
        grid.addWidget(self._labels, 3, 0, 1, 3)
        self._show_role()
        self.role.currentIndexChanged.connect(self._show_role)
        self.role.currentIndexChanged.connect(lambda: changed())
        self.name.textChanged.connect(lambda: changed())

    def use(self) -> Use | None:
        """None while something is left open."""
        role, name = self._chosen(), self.name.text().strip()
        if role is Role.LABELS:
            fields = self.names_by_label.items()
            return Use(role, labels={text: split_names(field.text()) for text, field in fields})
        if role is not Role.SPEAKER:
            return Use(role, (name,)) if role else None
        untouched = name == "+".join(self._proposal.names)
        names = self._proposal.names if untouched else split_names(name)
        return Use(role, names) if name and names else None

    def _chosen(self) -> Role | None:
        return self._roles[self.role.currentIndex()] if self.role.currentIndex() >= 0 else None

    def _show_role(self) -> None:
        role = self._chosen()
        if role is Role.LABELS and self._labels.layout() is None:
            self._build_labels()
        self._labels.setVisible(role is Role.LABELS)
        self.name.setVisible(role not in (Role.LABELS, Role.IGNORE))

    def _build_labels(self) -> None:
        grid = QGridLayout(self._labels)
        grid.setContentsMargins(0, 0, 0, 0)
        for line, (text, names) in enumerate(use_labels(self._tier, {}).labels.items()):
            field = QLineEdit("+".join(names), placeholderText="nobody")
            field.setAccessibleName(f"Who speaks under {text}")
            field.textChanged.connect(lambda: self._changed())
            self.names_by_label[text] = field
            grid.addWidget(label(f"“{isolated(shortened(text, 30))}” is"), line, 0)
            grid.addWidget(field, line, 1)
        grid.addWidget(label("Join two speakers with +.", "muted"), grid.rowCount(), 1)


def _possible_roles(tier: RawTier) -> list[Role]:
    if tier.kind is Kind.POINTS:
        return [Role.POINTS, Role.IGNORE]
    impossible = {Role.POINTS, Role.LABELS} if len(tier.voices) > MAX_LABELS else {Role.POINTS}
    return [role for role in Role if role not in impossible]


def _sample(tier: RawTier) -> str:
    common = [isolated(shortened(text, 24)) for text, _ in tier.labels.most_common(4) if text]
    count = counted(len(tier.segments), "point" if tier.kind is Kind.POINTS else "segment")
    return f"{count}: {' · '.join(common)}" if common else count
