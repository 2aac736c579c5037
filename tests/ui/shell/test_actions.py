"""Actions have ids, and everything that refers to one refers to one that exists."""

import re
from collections import Counter
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from annotator.ui.shell.actions import Action
from annotator.ui.shell.help_menu import key_list
from annotator.ui.shell.menus import HEADING_MENU, MENU_BAR, SELECTION_MENU

ROOT = Path(__file__).parents[3]
REFERRING = ("annotator/ui/**/*.py", "docs/screenshots.py", "tests/benchmarks/window_*.py")


@pytest.fixture
def commands(opened):
    """With a codebook, so that families of every kind have members."""
    opened.commands.trigger("codes.example")
    return opened.commands


def test_an_id_is_never_given_twice(commands):
    with pytest.raises(ValueError, match=r"file\.open"):
        commands.add(Action("file.open", "Open Something Else", print))


def test_every_action_is_in_the_menu_bar_exactly_once(commands):
    references = [reference for menu in MENU_BAR for _, reference in menu.references()]
    listed = [record.id for reference in references for record in commands.resolve(reference)]
    assert sorted(listed) == sorted(commands.records)
    for menu, reference in (pair for top in MENU_BAR for pair in top.references()):
        shown = commands.menu(menu).actions()
        assert all(commands[record.id] in shown for record in commands.resolve(reference))


def test_every_id_in_the_code_resolves(commands):
    groups = "|".join({action_id.split(".")[0] for action_id in commands.records})
    references = {
        reference
        for pattern in REFERRING
        for path in ROOT.glob(pattern)
        for reference in re.findall(rf'"((?:{groups})\.[\w.*]+)"', path.read_text("utf-8"))
    }
    assert {"export.textgrid", "speakers.assign.*"} <= references
    for reference in references:
        commands.resolve(reference)


@pytest.mark.parametrize("entries", [SELECTION_MENU, HEADING_MENU])
def test_a_context_menu_offers_what_applies(hand, entries):
    hand.click(2, 0)
    commands = hand.window.commands
    hand.timeline.menu_requested.emit(QPoint(), entries is HEADING_MENU)
    menu = QApplication.activePopupWidget()
    shown = menu.actions()
    menu.close()
    assert (commands["speakers.assign.2"] in shown) == (entries is SELECTION_MENU)
    assert (commands["speakers.name"] in shown) == (entries is HEADING_MENU)
    assert commands["edit.add_boundary"] not in shown


def test_no_key_has_two_meanings_and_all_are_listed(hand):
    records = hand.window.commands.records.values()
    uses = Counter(key for record in records for key in record.keys)
    assert {key for key in uses if uses[key] > 1} == {"Return", "Enter", "Left", "Right", *"012345"}
    assert key_list(hand.window.commands)["View"]["Show All"] == "Ctrl+A"
