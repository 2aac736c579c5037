"""The frame around the timeline: focus, help, notices, and starting up."""

import subprocess
import sys

import pytest
from PySide6.QtWidgets import QApplication, QLabel, QTextBrowser

from annotator.errors import AnnotatorError
from annotator.ui import system_libraries
from annotator.ui.shell.transport import Clock
from annotator.ui.timeline.segment_list import SegmentList


def test_the_keyboard_goes_round_the_areas(hand):
    hand.choose("select.find")
    hand.click(2, 0)
    visited = []
    while len(visited) < 8 and hand.timeline not in visited:
        hand.press("F6")
        visited.append(QApplication.focusWidget())
    assert visited[0] is hand.window.page.inspector.text
    assert hand.window.findChild(SegmentList).search in visited and visited[-1] is hand.timeline


def test_the_guide_opens_with_its_pictures(hand):
    hand.press("F1")
    page = hand.window.findChild(QTextBrowser)
    pictures = page.toHtml().split('<img src="')[1:]
    assert pictures and all(page.loadResource(2, each.split('"')[0]) for each in pictures)


def test_notices_and_panels_never_push_the_window_off_a_small_screen(hand):
    for topic in range(6):
        hand.window.notices.post(f"problem {topic}", "Something is wrong. " * 20, warning=True)
        hand.window.notices.post(f"news {topic}", "Saved.")
    assert hand.window.minimumSizeHint().height() < 700
    assert list(hand.window.notices.texts.values()).count("Saved.") == 1


def test_one_notice_is_in_view_and_the_others_wait_behind_it(hand):
    def seen():
        return [each.text() for each in notices.findChildren(QLabel) if each.isVisible()]

    notices = hand.window.notices
    notices.post("saving", "Not saved", warning=True)
    notices.post("export", "Exported")
    assert seen() == ["Not saved"]
    notices.post("sound", "No sound", warning=True)
    assert seen() == ["No sound"]
    hand.push("2 more")
    hand.push("Dismiss")
    assert seen() == ["Exported"] and len(notices.texts) == 2


def test_a_search_box_that_is_hidden_gives_the_keys_back(hand):
    hand.click(2, 0)
    for hide in "codes.show", "view.side_panel":
        hand.window.show_panel(hand.window.findChild(SegmentList).parent())
        search = hand.window.findChild(SegmentList).search
        search.setFocus()
        hand.choose(hide)
        QApplication.processEvents()
        hand.type("x")
        assert not search.hasFocus() and not search.text()


def test_the_clock_runs_and_leads_to_a_time(hand):
    clock = hand.window.findChild(Clock)
    hand.window.player.position_changed.emit(3.26)
    assert clock.text() == "0:03.3"
    hand.press("Ctrl+Shift+T")
    hand.type("0:12.5")
    hand.press("Return", "Shift+Space")
    assert hand.workspace.selection.span == (7.5, 7.5) and clock.text() == "0:07.5"
    hand.press("F7", "F7", "Ctrl+Shift+T")
    hand.type("9:00")
    hand.press("Return", "Esc")
    assert clock.text() == "0:00.0" and "to 0:20" in hand.window.notices.texts["problem"]
    assert hand.timeline.hasFocus() and not hand.steps


def test_missing_libraries_are_named_by_their_packages(monkeypatch):
    monkeypatch.setattr(system_libraries.sys, "platform", "linux")
    monkeypatch.setattr(system_libraries, "_loads", lambda name: "icccm" not in name)
    system_libraries.require_window_libraries()
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    with pytest.raises(AnnotatorError, match="apt-get install libxcb-icccm4\n"):
        system_libraries.require_window_libraries()


def test_the_window_starts_without_loading_pyqtgraph():
    script = (
        "import sys; from annotator.ui.application import start; start([])[1].close();"
        "print('pyqtgraph' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "False"
