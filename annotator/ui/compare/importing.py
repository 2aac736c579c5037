"""Choosing annotation files, reading them, and asking what their tiers are."""

import html
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFrame,
    QGridLayout,
    QInputDialog,
    QLineEdit,
    QScrollArea,
    QWidget,
)

from annotator.errors import AnnotatorError
from annotator.formats.annotations import FORMATS, Tiers, read_tiers
from annotator.formats.raw_annotation import OpenQuestion, RawTier
from annotator.formats.tier_mapping import vocabulary
from annotator.formats.tier_mapping.labels import MAX_LABELS, use_labels
from annotator.formats.tier_mapping.layout import Layout, remember, split_names
from annotator.formats.tier_mapping.mapping import Role, Use, apply_mapping
from annotator.measures.fit import require_fitting
from annotator.model.annotation import Annotation, Kind
from annotator.progress import Progress
from annotator.ui.controls import column, counted, isolated, label, shortened
from annotator.ui.shell import messages
from annotator.ui.shell.window import Window
from annotator.workflow.importing import import_into, require_fit

MOST_BUTTONS = 2
type Opened = Callable[[Annotation, bool], None]
"""Takes the annotation, and whether the user said that it is a person's work."""
MACHINE_MADE = (".rttm", ".json", ".srt", ".vtt")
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


def ask_for_files(window: Window, title: str) -> list[Path]:
    folder = window.workspace.session.files[0].path.parent
    names, _ = QFileDialog.getOpenFileNames(
        window,
        f"{title} (one file, or a file per speaker)",
        str(folder),
        messages.file_filter("Annotations", dict.fromkeys(s for f in FORMATS for s in f.suffixes)),
    )
    return list(map(Path, names))


def import_files(window: Window, paths: list[Path]) -> None:
    """Bring the files' tiers into the session, as one undo step."""
    recording = window.workspace.recording

    def opened(annotation: Annotation, checked: bool) -> None:
        window.tasks.start(
            "Checking that the annotation fits",
            lambda _: require_fitting(recording, annotation),
            lambda doubts: window.commands.attempt(lambda: bring_in(annotation, checked, doubts)),
        )

    def bring_in(annotation: Annotation, checked: bool, doubts: list[str]) -> None:
        session = import_into(window.workspace.session, annotation, checked=checked)
        if annotation.speakers or annotation.of_kind(Kind.CODES):
            window.saver.set_aside(window.workspace.session)
        window.workspace.edit("Import an annotation", session)
        window.say(f"Imported {counted(len(annotation.tiers), 'tier')}.")
        if doubts:
            window.notices.post("import", " ".join(doubts), warning=True)

    read_files(window, paths, opened, importing=True)


def read_files(
    window: Window,
    paths: list[Path],
    opened: Opened,
    *,
    importing: bool,
    layout: Layout | None = None,
) -> None:
    """Read the files in a worker, then let the user confirm what each tier holds."""
    if not paths:
        return
    recording = window.workspace.recording
    given = (layout or Layout()).for_recording(recording.paths[0].name)

    def read(progress: Progress) -> Tiers:
        tiers = read_tiers(paths, given)
        require_fit(tiers.source, recording.duration_s)
        if not tiers.source.tiers:
            raise AnnotatorError(f"{paths[0].name} holds no annotation.")
        return tiers

    def ask(tiers: Tiers) -> None:
        dialog = MappingDialog(window, tiers, importing=importing)

        def accept() -> None:
            opened(apply_mapping(tiers.source, dialog.uses()), dialog.checked.isChecked())
            if dialog.for_folder.isChecked():
                remember(paths[0].parent, dialog.answers())

        dialog.accepted.connect(lambda: window.commands.attempt(accept))
        window.workspace.closing.connect(dialog.reject)
        dialog.open()

    def failed(error: AnnotatorError) -> None:
        if not isinstance(error, OpenQuestion):
            window.report(str(error))
        elif answered := ask_open_question(window, error, given):
            read_files(window, paths, opened, importing=importing, layout=answered)

    window.tasks.start("Reading the annotation", read, ask, failed=failed)


def ask_open_question(window: Window, question: OpenQuestion, layout: Layout) -> Layout | None:
    """Ask how to read a file. Return the layout with the answer, or None on Cancel."""
    title, choices = "Say how to read this file", list(question.answers)
    if len(choices) <= MOST_BUTTONS:
        answer = messages.ask(window, title, question.cause, choices, default=False)
    else:
        text = f"{html.escape(question.cause)}<br>Which is this one?"
        answer, chosen = QInputDialog.getItem(window, title, text, choices, editable=False)
        answer = answer if chosen else None
    return replace(layout, **question.answers[answer]) if answer else None


class MappingDialog(QDialog):
    """Shows what each tier of a file will be used as, and lets the user change that."""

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
        self.summary = label(wrap=True)
        self.checked = QCheckBox(
            "A person made or checked this, so finding the speakers again must keep it"
        )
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
        self.setLayout(column(heading, scroller, self.summary, boxes, buttons, margin=16))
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
        self.summary.setText(text)
        self.accept_button.setEnabled(ready)


class TierRow(QFrame):
    """One tier of the file. If the proposal is in doubt, nothing is chosen in advance."""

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
        """Return how the tier is to be used, or None while a choice or a name is missing."""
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
