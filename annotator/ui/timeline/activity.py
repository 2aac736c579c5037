"""How likely the diarizer finds it that each speaker is talking, moment by moment."""

import numpy as np

from annotator.diarization.merge import Detection
from annotator.model.annotation import Annotation
from annotator.ui.theme import mix
from annotator.ui.timeline.rows import CENTRE, Frame, Row


class ActivityRow(Row):
    """A strip for each speaker, filled to the height of the probability."""

    title = "Speech probability"

    def __init__(self, detection: Detection | None, annotation: Annotation) -> None:
        self._places = {tier.name: place for place, tier in enumerate(annotation.speakers)}
        self._detection = detection
        strips = max(len(detection.activity), 1) if detection else 2
        self.least_height, self.usual_height = max(12 * strips, 28), 30 * strips

    def paint(self, frame: Frame) -> None:
        axis, theme = frame.axis, frame.theme
        if self._detection is None:
            frame.write(axis.band(self.top, self.height), "Not known yet", theme.muted, CENTRE)
            return
        activity = self._detection.activity
        at = (axis.column_times_s / self._detection.hop_s).astype(int)
        strip = self.height // max(len(activity), 1)
        heights = np.linspace(1, 0, round((strip - 3) * axis.density) + 2)[1:-1, None]
        for index, whole in enumerate(activity):
            chances = whole.take(at, mode="clip")
            place = self._places.get(self._detection.names[index], index)
            colours = [theme.surface, mix(theme.speaker(place), theme.surface, 0.7)]
            band = axis.band(self.top + index * strip + 2, strip - 3)
            frame.pixels(band, (chances > heights).view(np.uint8), colours)
