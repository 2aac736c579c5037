"""Hearing only one speaker in the selection."""

from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from annotator.audio.source import Samples
from annotator.errors import AnnotatorError
from annotator.model.annotation import Kind
from annotator.ui.actions import Action
from annotator.ui.playback.sources import Source
from annotator.ui.window import Window

if TYPE_CHECKING:
    from annotator.separation.separator import Passage

SECTION = 10
LEARNING_S = 2.0
"""Half of what an export learns from, so that the sound starts sooner."""


class OneVoice(QObject):
    """One action for the speaker of the active lane, and one for each speaker by name."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        window.add_action(
            Action(
                "Play",
                "Hear Only This Speaker",
                self._hear_active_lane,
                keys=("Ctrl+Shift+H",),
                enabled=lambda: bool(self._workspace.annotation.speakers),
                section=SECTION,
            )
        )
        window.commands.follow("voices", self._workspace, self._names, self._by_name)
        self._workspace.selection_changed.connect(self._load_ahead)

    def _load_ahead(self) -> None:
        """Importing takes longer than separating, so it is done once something is selected."""
        self._workspace.selection_changed.disconnect(self._load_ahead)
        self._window.jobs.start(
            "Loading",
            lambda _: import_module("annotator.separation.separator"),
            lambda _: None,
            quiet=True,
        )

    def _names(self) -> list[str]:
        return [tier.name for tier in self._workspace.annotation.speakers]

    def _by_name(self) -> list[Action]:
        return [
            Action("Play", f"Hear Only {name}", partial(self._hear, row), section=SECTION)
            for row, name in enumerate(self._names())
        ]

    def _hear_active_lane(self) -> None:
        tiers, lane = self._workspace.annotation.tiers, self._workspace.selection.lane
        if lane >= len(tiers) or tiers[lane].kind is not Kind.SPEAKER:
            raise AnnotatorError("First click in the lane of the speaker that you want to hear.")
        self._hear(sum(tier.kind is Kind.SPEAKER for tier in tiers[:lane]))

    def _hear(self, speaker: int) -> None:
        from annotator.separation.excerpt import RATE_HZ
        from annotator.separation.separator import Passage, Separator, require_separable

        recording, annotation = self._workspace.recording, self._workspace.annotation
        require_separable(recording, annotation)
        tier = annotation.speakers[speaker]
        if not tier.segments:
            raise AnnotatorError(
                f"{tier.name} has no segment yet. Mark some of their speech, so that their voice "
                "can be recognised."
            )
        start_s, end_s = self._workspace.selection.span
        if self._workspace.selection.is_cursor:
            end_s = recording.duration_s
        self._workspace.reveal(start_s, start_s)

        @cache
        def passage() -> "Passage":
            return Passage(Separator(recording, annotation, learning_s=LEARNING_S), start_s, end_s)

        def read(from_s: float, until_s: float) -> Samples:
            return passage().read(from_s, until_s)[[speaker]]

        self._window.player.play(start_s, end_s, source=Source(read, RATE_HZ))
        self._window.say(f"Playing only {tier.name}.")
