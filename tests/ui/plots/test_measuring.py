"""What needs no voice measures is plotted before any voice is measured."""

from threading import Event

from annotator.measures import pipeline
from annotator.ui.plots.measuring import TableUpdater


def test_the_turns_show_while_the_voices_are_still_being_measured(opened, qtbot, monkeypatch):
    go_on, track_voices = Event(), pipeline.track_voices
    monkeypatch.setattr("annotator.ui.tasks.WORKERS", 0)
    monkeypatch.setattr(pipeline, "track_voices", lambda *a: go_on.wait(60) and track_voices(*a))
    updater = opened.findChild(TableUpdater)
    try:
        opened.commands.trigger("plots.show")
        qtbot.waitUntil(lambda: updater.measured is not None, timeout=60_000)
        assert not updater.measured.tables.has_voices
        assert updater.measured.tables["speakers"]["turns"] == [3, 3]
    finally:
        go_on.set()
    qtbot.waitUntil(lambda: updater.measured.tables.has_voices, timeout=60_000)
