"""The picture in the real window, by clicks and keys."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from annotator.formats.session_file import read_session
from annotator.ui.video.picture import Picture
from annotator.workflow.opening import new_session, open_checked
from tests.sessions import excluding, write_session
from tests.video.films import RATE_HZ, film, number_of, talk

SOUND = talk(16)


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    """A camera that ran all along, and one that started two seconds late."""
    folder, quick = tmp_path_factory.mktemp("films"), {"audio": "pcm_s16le", "preset": "veryfast"}
    return (
        film(folder / "visit.mov", SOUND, **quick),
        film(folder / "camera.mov", SOUND[:, 2 * RATE_HZ :], **quick),
    )


@pytest.fixture
def view(window):
    return window.findChild(Picture).view


@pytest.fixture
def sees(view, qtbot):
    def number():
        if view.image is None:
            return None
        grey = view.image.convertToFormat(QImage.Format.Format_Grayscale8)
        rows = np.frombuffer(grey.constBits(), np.uint8).reshape(grey.height(), -1)
        return number_of(rows[:, : grey.width()])

    def sees(expected):
        def check():
            assert view.isVisible() and number() == expected

        qtbot.waitUntil(check)

    return sees


def open_worked_on(hand, path):
    session = excluding(new_session(open_checked([path])[0]), (15, 15.5))
    write_session(session, path.with_suffix(".session.json"))
    hand.open(path)
    hand.settle()


@pytest.fixture
def watcher(newcomer, films, tmp_path):
    (path := tmp_path / "visit.mov").write_bytes(films[0].read_bytes())
    open_worked_on(newcomer, path)
    return newcomer


def test_the_picture_follows_the_cursor_and_keys_step_by_frame(watcher, sees):
    sees(0)
    watcher.workspace.seek(10.02)
    sees(250)
    for key, number in (".", 251), (".", 252), (",", 251), (",", 250), (",", 249):
        watcher.press(key)
        sees(number)
        assert watcher.workspace.selection.span[0] == pytest.approx(number / 25, abs=0.0011)
    watcher.press(*"," * 30)
    sees(219)
    watcher.click(3)
    sees(int(watcher.workspace.playhead_s * 25))


def test_it_can_be_enlarged_detached_and_hidden(watcher, view, sees, qtbot):
    window, height = watcher.window, view.height()
    QTest.mouseDClick(view, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: view.image is not None and view.image.height() > height + 20)
    watcher.press("F9", "Shift+F9")
    assert view.window() is not window and view.window().isVisible()
    watcher.press(".")
    sees(1)
    view.window().close()
    qtbot.waitUntil(lambda: view.window() is window and view.height() == height)
    watcher.choose("video.show")
    assert not view.isVisible()
    watcher.workspace.seek(4)
    watcher.choose("video.show")
    sees(100)


def test_a_camera_is_attached_to_lapels_and_stays_with_the_session(
    newcomer, films, view, sees, tmp_path, monkeypatch
):
    hand, lapels, camera = newcomer, tmp_path / "lapels.wav", tmp_path / "card" / "camera.mov"
    soundfile.write(lapels, SOUND.T, RATE_HZ)
    camera.parent.mkdir()
    camera.write_bytes(films[1].read_bytes())
    open_worked_on(hand, lapels)
    assert not view.isVisible() and not hand.window.commands["video.next_frame"].isEnabled()
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(camera)], ""))
    hand.choose("video.attach")
    hand.settle()
    assert "from 0:02 to 0:16" in hand.window.notices.texts["camera"]
    assert view.isVisible() and "not filming" in view.remark
    hand.workspace.seek(6.02)
    sees(100)
    hand.press("Ctrl+Z")
    assert not view.isVisible()
    hand.press("Ctrl+Y", "Ctrl+W")
    assert read_session(lapels.with_suffix(".session.json")).cameras[0].file.path == camera

    camera.rename(tmp_path / "elsewhere.mov")
    camera.write_bytes(films[0].read_bytes())  # The camera gave its next file the same name.
    hand.open(lapels)
    hand.settle()
    assert "no longer at" in hand.window.notices.texts["camera"] and not view.isVisible()
    hand.press("Ctrl+W")
    (tmp_path / "elsewhere.mov").rename(tmp_path / "camera.mov")
    hand.open(lapels)
    hand.workspace.seek(6.02)
    sees(100)
