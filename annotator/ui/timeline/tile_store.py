"""Keeping the spectrogram's tiles, and having a worker analyse those that are missing."""

import math

from PySide6.QtCore import QObject, QTimer, Signal

from annotator.ui.jobs import Jobs
from annotator.ui.timeline.axis import Axis
from annotator.ui.timeline.sound import Sound
from annotator.ui.timeline.tiles import TILE_S, Tile, analyse_tile
from annotator.ui.workspace import Workspace

TILES_KEPT = 200
REST_MS = 80


class Tiles(QObject):
    grew = Signal()

    def __init__(self, workspace: Workspace, jobs: Jobs, sound: Sound) -> None:
        super().__init__(workspace)
        self._workspace, self._jobs, self._sound = workspace, jobs, sound
        self._tiles: dict[int, Tile] = {}
        self._wanted = range(0)
        self._working = False
        # Praat holds the interpreter's lock, so tiles are analysed only while the view rests.
        self._moving = QTimer(self, singleShot=True, interval=REST_MS)
        self._moving.timeout.connect(self.grew)
        workspace.view_changed.connect(self._note_moving)
        workspace.closing.connect(self._forget)

    def within(self, axis: Axis) -> dict[int, Tile]:
        """The tiles in view that are ready. Asking sets a worker to those in and near the view."""
        wanted = range(int(axis.start_s / TILE_S), math.ceil(axis.end_s / TILE_S))
        self._wanted = wanted
        self._analyse_next()
        return {number: self._tiles[number] for number in wanted if number in self._tiles}

    def _note_moving(self) -> None:
        if self._wanted:
            self._wanted = range(0)
            self._moving.start()

    def _analyse_next(self) -> None:
        summary, wanted = self._sound.summary, self._wanted
        if self._working or self._moving.isActive() or not (summary and summary.filled_fraction):
            return
        recording, levels = self._workspace.recording, summary.levels
        after = range(wanted.stop, wanted.stop + len(wanted))
        before = range(wanted.start - 1, wanted.start - 1 - len(wanted), -1)
        missing = [
            number
            for number in (*wanted, *after, *before)
            if number not in self._tiles and 0 <= number * TILE_S < recording.duration_s
        ]
        if missing:
            self._working = True
            self._jobs.start(
                "Drawing the spectrogram",
                lambda _: analyse_tile(recording, levels, missing[0]),
                lambda tile: self._keep(missing[0], tile),
                quiet=True,
            )

    def _keep(self, number: int, tile: Tile) -> None:
        self._tiles[number], self._working = tile, False
        if len(self._tiles) > TILES_KEPT:
            del self._tiles[next(iter(self._tiles))]
        if number in self._wanted:
            self.grew.emit()
        else:
            self._analyse_next()

    def _forget(self) -> None:
        self._tiles, self._wanted, self._working = {}, range(0), False
