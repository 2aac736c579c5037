"""The window's actions, each under a stable id such as `file.open`.

Menus, keys, buttons, the help and the tests all refer to an action by its id, so its text can
change freely. Actions that are made from a list, such as one for each speaker, form a family:
`speakers.assign.1` and `speakers.assign.2` are in the family `speakers.assign.*`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QPushButton

from annotator.errors import AnnotatorError
from annotator.ui.controls import button
from annotator.ui.shell.menus import Entries, Menu
from annotator.ui.workspace import Workspace


@dataclass(frozen=True)
class Action:
    """Something that the user can ask for. `menus.py` says where it appears."""

    id: str
    text: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None
    """If given, the action is a switch, and this says whether it is on."""
    needs_recording: bool = True
    """If so, `enabled` and `checked` are only called while a recording is open."""


class Commands(QObject):
    """The registry of a window's actions, which keeps their Qt actions and menus up to date."""

    refreshed = Signal()

    def __init__(
        self, window: QMainWindow, workspace: Workspace, report: Callable[[str], None]
    ) -> None:
        super().__init__(window)
        self._window, self._workspace, self._report = window, workspace, report
        self._actions: dict[str, QAction] = {}
        self._families: dict[str, list[str]] = {}
        self._menus: dict[Menu, QMenu] = {}
        self.records: dict[str, Action] = {}
        self.editor_shown = True
        """While another screen hides the recording, no key may change it."""

    def __getitem__(self, action_id: str) -> QAction:
        return self._actions[action_id]

    def add(self, *records: Action) -> None:
        for record in records:
            if record.id in self.records:
                raise ValueError(f"Two actions have the id {record.id}.")
            action = QAction(record.text.replace("&", "&&"), self._window)
            action.setShortcuts([QKeySequence(key) for key in record.keys])
            action.setMenuRole(QAction.MenuRole.NoRole)  # or macOS moves entries by their words
            action.setCheckable(record.checked is not None)
            action.triggered.connect(partial(self._run, record))
            self.records[record.id], self._actions[record.id] = record, action
            self._refresh(record)

    def set_family(self, family: str, records: Sequence[Action]) -> None:
        """Replace the actions of a family, in every menu that lists it."""
        for action_id in self._families.get(family, ()):
            del self.records[action_id]
            self._actions.pop(action_id).deleteLater()
        self.add(*records)
        self._families[family] = [record.id for record in records]
        for layout, menu in list(self._menus.items()):
            if family in layout.entries:
                self.fill(menu, layout.entries)

    def follow(
        self, family: str, subject: Callable[[], object], records: Callable[[], Sequence[Action]]
    ) -> None:
        """Make a family anew whenever its `subject`, some part of the open session, changes."""
        shown: list[object] = []

        def update() -> None:
            now = [subject()] if self._workspace.is_open else []
            if now != shown:
                shown[:] = now
                self.set_family(family, records() if now else ())

        self.set_family(family, ())
        self._workspace.changed.connect(update)
        self._workspace.closed.connect(update)

    def resolve(self, reference: str) -> list[Action]:
        """Return the action with this id, or the members of this family."""
        ids = self._families[reference] if reference.endswith("*") else [reference]
        return [self.records[action_id] for action_id in ids]

    def has_key(self, key: str, outside_family: str) -> bool:
        """Return whether any action outside the family uses the key."""
        own = self._families[outside_family]
        return any(key in each.keys and each.id not in own for each in self.records.values())

    def trigger(self, action_id: str) -> None:
        """Run an action as its menu entry would: only if it is enabled."""
        self[action_id].trigger()

    def attempt(self, run: Callable[[], object]) -> None:
        """Do what the user asked, and tell them if it cannot be done."""
        try:
            run()
        except AnnotatorError as error:
            self._report(str(error))
        self.refresh()

    def refresh(self) -> None:
        """Enable and tick the actions as the present state calls for."""
        for record in self.records.values():
            self._refresh(record)
        self.refreshed.emit()

    def menu(self, layout: Menu) -> QMenu:
        """Return the window's menu with this layout, building it on first use."""
        if layout not in self._menus:
            self._menus[layout] = QMenu(layout.title, self._window)
            self.fill(self._menus[layout], layout.entries)
        return self._menus[layout]

    def fill(self, menu: QMenu, entries: Entries, *, enabled_only: bool = False) -> None:
        menu.clear()
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            elif isinstance(entry, Menu):
                menu.addMenu(self.menu(entry))
            else:
                actions = [self[record.id] for record in self.resolve(entry)]
                menu.addActions([each for each in actions if each.isEnabled() or not enabled_only])

    def button(self, action_id: str, text: str = "", role: str = "") -> QPushButton:
        """Return a button that runs the action, is enabled with it, and has its key as a tip."""
        action = self[action_id]
        made = button(text or self.records[action_id].text, action.trigger, role)
        made.setToolTip(action.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
        made.setEnabled(action.isEnabled())
        action.enabledChanged.connect(made.setEnabled)
        return made

    def _run(self, record: Action, _checked: bool = False) -> None:
        self.attempt(record.run)

    def _refresh(self, record: Action) -> None:
        action = self._actions[record.id]
        applies = (self._workspace.is_open and self.editor_shown) or not record.needs_recording
        action.setEnabled(applies and bool(record.enabled()))
        if record.checked is not None:
            action.setChecked(applies and record.checked())
