"""The spectrogram with its pitch contour, which a worker analyses in tiles of a few seconds."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QRectF, QTimer, Signal
from PySide6.QtGui import QPainter

from annotator.audio.recording import Recording
from annotator.ui.tasks import BackgroundTasks
from annotator.ui.theme import mix
from annotator.ui.timeline.rows import CENTRE, GUTTER, INSET, RIGHT, Axis, Frame, Row
from annotator.ui.timeline.waveforms import WaveformStore
from annotator.ui.workspace import FIRST_VIEW_S, Workspace

TILE_S = 2.0
MARGIN_S = 0.1
RATE_HZ = 10_000
WINDOW, HOP = 128, 32
"""A broad-band analysis up to 5 kHz, like Praat's standard one."""
RANGE_DB = 55.0
LOUDEST_DB = 16.0
"""The darkest shade, for speech whose peaks reach 1."""
PITCH_RANGE_HZ = (60.0, 500.0)
PITCH_STEP_S = 0.01
MOST_CHANNELS = 4
TILES_KEPT = 200
REST_MS = 80
LONGEST_VIEW_S = FIRST_VIEW_S + 1
SHADES = 32
PITCH_MARKS_HZ = (100, 200, 400)


@dataclass(frozen=True)
class Tile:
    """A few seconds of spectrogram and pitch, ready to draw."""

    shades: NDArray[np.uint8]
    """Shaped (frequencies, frames), the highest frequency first."""
    pitch_times_s: NDArray[np.float64]
    pitch_hz: NDArray[np.float64]
    """0 where there is no voice."""


def analyse_tile(recording: Recording, levels: NDArray[np.float32], number: int) -> Tile:
    """Analyse one tile, using at each moment the channel that is loudest for its speech level."""
    import parselmouth

    from annotator.spatial.stft import power, stft

    start_s = number * TILE_S - MARGIN_S
    rows = np.unique(np.linspace(0, len(levels) - 1, MOST_CHANNELS).round().astype(int))
    samples = recording.read(start_s, start_s + TILE_S + 2 * MARGIN_S, rate_hz=RATE_HZ)[rows]
    samples = (samples - samples.mean(axis=1, keepdims=True)) / levels[rows, None]
    emphasised = samples[:, 1:] - np.float32(0.95) * samples[:, :-1]
    first = round(MARGIN_S * RATE_HZ) - (WINDOW - HOP) // 2
    powers = power(stft(emphasised[:, first:], WINDOW, HOP))[:, : round(TILE_S * RATE_HZ / HOP)]
    level_db = 10 * np.log10(powers.max(axis=0).T[::-1] + 1e-12)
    shades = (255 * np.clip(1 + (level_db - LOUDEST_DB) / RANGE_DB, 0, 1)).astype(np.uint8)

    sounds = [parselmouth.Sound(row.astype(float), RATE_HZ, start_s) for row in samples]
    pitches = [sound.to_pitch(PITCH_STEP_S, *PITCH_RANGE_HZ) for sound in sounds]
    times_s = pitches[0].xs()
    centres = ((times_s - start_s) * RATE_HZ).astype(int)
    energy = np.cumsum(np.square(samples), axis=1)
    loudest = (energy[:, centres + 200] - energy[:, centres - 200]).argmax(axis=0)
    pitch_hz = np.choose(loudest, [pitch.selected_array["frequency"] for pitch in pitches])
    own = times_s // TILE_S == number
    return Tile(shades, times_s[own], pitch_hz[own])


class TileStore(QObject):
    """Keeps the latest tiles, and has a worker analyse those that are missing."""

    grew = Signal()

    def __init__(self, workspace: Workspace, tasks: BackgroundTasks, sound: WaveformStore) -> None:
        super().__init__(workspace)
        self._workspace, self._tasks, self._sound = workspace, tasks, sound
        self._tiles: dict[int, Tile] = {}
        self._wanted = range(0)
        self._working = False
        # Praat holds the interpreter's lock, so tiles are analysed only while the view rests.
        self._moving = QTimer(self, singleShot=True, interval=REST_MS)
        self._moving.timeout.connect(self.grew)
        workspace.view_changed.connect(self._note_moving)
        workspace.closing.connect(self._forget)

    def within(self, axis: Axis) -> dict[int, Tile]:
        """Return the ready tiles in view, and start on the missing ones in and near it."""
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
            self._tasks.start(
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


class SpectrogramRow(Row):
    least_height = 70
    usual_height = 130
    stretches = True

    def __init__(self, tiles: TileStore) -> None:
        self._tiles = tiles

    def paint(self, frame: Frame) -> None:
        axis, theme = frame.axis, frame.theme
        if axis.end_s - axis.start_s > LONGEST_VIEW_S:
            advice = f"Zoom in to {FIRST_VIEW_S:.0f} seconds or less to see the spectrogram"
            frame.write(axis.band(self.top, self.height), advice, theme.muted, CENTRE)
            return
        tiles = self._tiles.within(axis)
        if not tiles:
            return
        numbers, within_s = np.divmod(axis.column_times_s, TILE_S)
        shades = np.zeros((len(next(iter(tiles.values())).shades), axis.columns), np.uint8)
        for number, tile in tiles.items():
            own = slice(*np.searchsorted(numbers, (number, number + 1)))
            frames = (within_s[own] / TILE_S * tile.shades.shape[1]).astype(int)
            shades[:, own] = tile.shades[:, frames]
        colours = [mix(theme.text, theme.surface, (n / (SHADES - 1)) ** 1.4) for n in range(SHADES)]
        frame.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        frame.pixels(axis.band(self.top, self.height), shades // (256 // SHADES), colours)
        frame.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        self._paint_pitch(frame, list(tiles.values()))

    def _paint_pitch(self, frame: Frame, tiles: list[Tile]) -> None:
        axis = frame.axis
        times_s = np.concatenate([tile.pitch_times_s for tile in tiles])
        pitch_hz = np.concatenate([tile.pitch_hz for tile in tiles])
        at = np.minimum(np.searchsorted(times_s, axis.column_times_s), len(times_s) - 1)
        near = np.abs(times_s[at] - axis.column_times_s) <= PITCH_STEP_S
        columns = np.flatnonzero(near & (pitch_hz[at] > 0))
        height = round(self.height * axis.density)
        rows = (_depth(pitch_hz[at[columns]]) * height).astype(int)
        dots = np.zeros((height, axis.columns), np.uint8)
        for shade, reach in ((1, round(2 * axis.density)), (2, round(axis.density))):
            offsets = np.arange(-reach, reach + 1)[:, None]
            dots[np.clip(rows + offsets, 0, height - 1), columns] = shade
        colours = ["", frame.theme.surface, frame.theme.danger]
        frame.pixels(axis.band(self.top, self.height), dots, colours)

    def paint_heading(self, frame: Frame) -> None:
        theme, middle = frame.theme, self.top + self.height / 2
        frame.write(QRectF(INSET, middle - 19, 110, 20), "0–5 kHz", theme.muted)
        frame.write(QRectF(INSET, middle - 1, 110, 20), "Pitch in Hz", theme.danger)
        for mark_hz in PITCH_MARKS_HZ:
            y = self.top + float(_depth(np.array(mark_hz))) * self.height
            frame.write(QRectF(GUTTER - 46, y - 10, 40, 20), str(mark_hz), theme.danger, RIGHT)


def _depth(pitch_hz: np.ndarray) -> np.ndarray:
    """Return each pitch's place on a musical scale, from 0 at the row's top to 1 at its bottom."""
    low_hz, high_hz = PITCH_RANGE_HZ
    return np.log(high_hz / pitch_hz) / np.log(high_hz / low_hz)
