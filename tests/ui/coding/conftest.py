"""A saved session, and two people's hands on it."""

from dataclasses import replace

import pytest
from PySide6.QtWidgets import QDialog

from annotator.storage.identity import identify
from tests.sessions import write_session


@pytest.fixture
def coding(hand, dialogue):
    """The dialogue, opened from its session file, with the example codebook in the Codes tab."""
    session = replace(hand.workspace.session, files=(identify(dialogue),))
    write_session(session, dialogue.with_suffix(".session.json"))
    hand.window.close_recording()
    hand.open(dialogue)
    hand.choose("codes.show")
    hand.push("Start from an example")

    def dialog():
        hand.settle()
        return [each for each in hand.window.findChildren(QDialog) if each.isVisible()][-1]

    def back():
        hand.settle()
        hand.window.activateWindow()
        hand._qtbot.waitUntil(hand.window.isActiveWindow)
        hand.timeline.setFocus()

    def say_name(name):
        asking = dialog()
        asking.field.setText(name)
        hand.push("OK", asking)
        back()

    def become(name):
        hand.choose("codes.coder")
        say_name(name)

    hand.dialog, hand.back, hand.say_name, hand.become = dialog, back, say_name, become
    return hand
