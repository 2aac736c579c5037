import threading
import time

from annotator.errors import AnnotatorError


def endless(progress):
    while True:
        progress(0.5, "Working")
        time.sleep(0.001)


def test_a_result_arrives_on_the_windows_thread(window, qtbot):
    seen = []
    window.tasks.start(
        "Adding", lambda _: 2, lambda n: seen.append((n, threading.current_thread()))
    )
    qtbot.waitUntil(lambda: window.tasks.idle)
    assert seen == [(2, threading.main_thread())]


def test_a_failure_is_shown(window, qtbot):
    def fail(progress):
        raise AnnotatorError("The <b>disk</b> is full.")

    window.tasks.start("Saving", fail, print)
    qtbot.waitUntil(lambda: window.tasks.idle)
    assert window.notices.texts == {"problem": "The <b>disk</b> is full."}


def test_closing_the_recording_cancels_its_tasks_silently(opened, qtbot):
    task = opened.tasks.start("Measuring", endless, print)
    opened.workspace.close()
    qtbot.waitUntil(lambda: opened.tasks.idle)
    assert task.cancelled and not opened.notices.texts


def test_a_worker_can_have_something_done_on_the_windows_thread(window, qtbot):
    def work(progress):
        return window.tasks.on_window_thread(threading.current_thread, lambda: progress(0, ""))

    seen = []
    window.tasks.start("Drawing", work, seen.append)
    qtbot.waitUntil(lambda: window.tasks.idle)
    assert seen == [threading.main_thread()]
