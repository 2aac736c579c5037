"""The spectrogram with the pitch contour, as a row of the timeline."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from annotator.ui.theme import mix
from annotator.ui.timeline.axis import GUTTER
from annotator.ui.timeline.rows import CENTRE, INSET, Frame, Row
from annotator.ui.timeline.tile_store import Tiles
from annotator.ui.timeline.tiles import PITCH_RANGE_HZ, PITCH_STEP_S, TILE_S, Tile
from annotator.ui.workspace import FIRST_VIEW_S

LONGEST_VIEW_S = FIRST_VIEW_S + 1
SHADES = 32
PITCH_MARKS_HZ = (100, 200, 400)


class SpectrogramRow(Row):
    least_height = 70
    usual_height = 150
    stretches = True

    def __init__(self, tiles: Tiles) -> None:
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
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        for mark_hz in PITCH_MARKS_HZ:
            y = self.top + float(_depth(np.array(mark_hz))) * self.height
            frame.write(QRectF(GUTTER - 46, y - 10, 40, 20), str(mark_hz), theme.danger, right)


def _depth(pitch_hz: np.ndarray) -> np.ndarray:
    """From 0 at the top of the row to 1 at its bottom, in equal musical steps."""
    low_hz, high_hz = PITCH_RANGE_HZ
    return np.log(high_hz / pitch_hz) / np.log(high_hz / low_hz)
