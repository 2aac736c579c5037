"""The Play menu: playing, the playhead that the view follows, and hearing one speaker alone."""

from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from annotator.audio.source import Samples
from annotator.errors import AnnotatorError
from annotator.model.annotation import Kind
from annotator.ui.controls import isolated
from annotator.ui.playback.player import SPEEDS
from annotator.ui.playback.rendering import PlaybackSource
from annotator.ui.shell.actions import Action
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import slots_of
from annotator.ui.workspace import Selection

LEAD_VIEWS = 0.05
if TYPE_CHECKING:
    from annotator.separation.separator import Passage
LEARNING_S = 2.0
"""The separator learns from half as much speech as for an export, so the sound starts sooner."""


class PlayMenu(QObject):
    """Connects the player to the workspace and the timeline, and adds the playing actions."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace, self._player = window, window.workspace, window.player
        workspace, player = window.workspace, window.player
        self._follow = True
        self._in_view = True
        """Whether the playhead was last seen in view. If the user scrolled away, it is let go."""
        workspace.opened.connect(lambda: player.set_recording(workspace.recording))
        workspace.closing.connect(lambda: player.set_recording(None))
        workspace.play_requested.connect(lambda start_s, end_s: player.play(start_s, end_s))
        workspace.view_changed.connect(self._note_view)
        player.position_changed.connect(self._move_playhead)
        player.playing_changed.connect(self._show_playing)
        player.failed.connect(lambda reason: window.notices.post("sound", reason, warning=True))
        self._add_actions()

    def _add_actions(self) -> None:
        workspace, player, commands = self._workspace, self._player, self._window.commands
        commands.add(
            Action("play.toggle", "Play or Stop", self._toggle, ("Tab", "Space")),
            Action(
                "play.view",
                "Play the View",
                lambda: workspace.play(*workspace.view),
                ("Shift+Tab",),
            ),
            Action(
                "play.loop",
                "Loop",
                lambda: player.set_loop(not player.loop),
                ("Ctrl+L",),
                checked=lambda: player.loop,
            ),
            Action(
                "play.follow", "Follow the Sound", self._toggle_follow, checked=lambda: self._follow
            ),
            Action(
                "play.even_levels",
                "Even Out the Levels",
                lambda: player.set_even_levels(not player.even_levels),
                checked=lambda: player.even_levels,
            ),
            Action("play.slower", "Slower", partial(self._step_speed, -1), ("[",)),
            Action("play.faster", "Faster", partial(self._step_speed, 1), ("]",)),
        )
        commands.set_family("play.speed.*", [self._speed_action(speed) for speed in SPEEDS])
        commands.follow("play.channel.*", lambda: workspace.recording.channels, self._solo_actions)

    def _speed_action(self, speed: float) -> Action:
        action_id, run = f"play.speed.{speed * 100:.0f}", partial(self._player.set_speed, speed)
        return Action(action_id, f"{speed:g}×", run, checked=lambda: self._player.speed == speed)

    def _solo_actions(self) -> list[Action]:
        def action(name: str | int, text: str, row: int | None) -> Action:
            run = partial(self._player.set_solo, row)
            return Action(
                f"play.channel.{name}", text, run, checked=lambda: self._player.solo == row
            )

        channels = enumerate(self._workspace.recording.channels)
        solos = [action(n + 1, f"Channel {n + 1} Only", row) for row, n in channels]
        return [action("all", "All Channels", None), *solos]

    def _toggle(self) -> None:
        """Play the selection, or on from the cursor. Stopping that leaves the cursor there."""
        workspace, selection = self._workspace, self._workspace.selection
        if self._player.playing:
            self._player.stop()
            if selection.is_cursor:
                time_s = round(self._player.position_s, 3)
                workspace.select(Selection((time_s, time_s), selection.lane))
        elif selection.is_cursor:
            in_view = workspace.view[0] <= selection.span[0] < workspace.view[1]
            start_s = selection.span[0] if in_view else workspace.view[0]
            workspace.play(start_s, workspace.recording.duration_s)
        else:
            workspace.reveal(selection.span[0], selection.span[0])
            workspace.play(*selection.span)

    def _toggle_follow(self) -> None:
        self._follow = not self._follow

    def _step_speed(self, sign: int) -> None:
        at = SPEEDS.index(self._player.speed) + sign
        self._player.set_speed(SPEEDS[min(max(at, 0), len(SPEEDS) - 1)])

    def _show_playing(self, playing: bool) -> None:
        self._in_view = True
        if playing:
            self._window.notices.dismiss("sound")
        else:
            self._window.page.timeline.set_playhead(None)

    def _note_view(self) -> None:
        start_s, end_s = self._workspace.view
        self._in_view = start_s <= self._player.position_s <= end_s

    def _move_playhead(self, time_s: float) -> None:
        timeline, (start_s, end_s) = self._window.page.timeline, self._workspace.view
        if start_s <= time_s <= end_s:
            self._in_view = True
        elif self._follow and self._in_view and not timeline.dragging:
            self._workspace.scroll((time_s - start_s) / (end_s - start_s) - LEAD_VIEWS)
        timeline.set_playhead(time_s)


class OneVoiceMenu(QObject):
    """Adds actions that play one separated voice: the active lane's, or a speaker's by name."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        window.commands.add(
            Action(
                "play.active_voice",
                "Hear Only This Speaker",
                self._hear_active_lane,
                ("Ctrl+Shift+H",),
                lambda: self._workspace.annotation.speakers,
            )
        )
        window.commands.follow("play.voice.*", self._names, self._by_name)
        self._workspace.selection_changed.connect(self._load_ahead)

    def _load_ahead(self) -> None:
        """Import the separator at the first selection, since that takes longer than separating."""
        self._workspace.selection_changed.disconnect(self._load_ahead)
        self._window.tasks.start(
            "Loading",
            lambda _: import_module("annotator.separation.separator"),
            lambda _: None,
            quiet=True,
        )

    def _names(self) -> list[str]:
        return [tier.name for tier in self._workspace.annotation.speakers]

    def _by_name(self) -> list[Action]:
        names = self._names()
        return [
            Action(
                f"play.voice.{slot}",
                f"Hear Only {isolated(name)}",
                partial(self._hear, names.index(name)),
            )
            for name, slot in slots_of(self._workspace.annotation).items()
        ]

    def _hear_active_lane(self) -> None:
        tiers, lane = self._workspace.annotation.tiers, self._workspace.selection.lane
        if lane >= len(tiers) or tiers[lane].kind is not Kind.SPEAKER:
            raise AnnotatorError("First click in the lane of the speaker that you want to hear.")
        self._hear(sum(tier.kind is Kind.SPEAKER for tier in tiers[:lane]))

    def _hear(self, speaker: int) -> None:
        from annotator.separation.observation import RATE_HZ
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
        def passage() -> Passage:
            return Passage(Separator(recording, annotation, learning_s=LEARNING_S), start_s, end_s)

        def read(from_s: float, until_s: float) -> Samples:
            return passage().read(from_s, until_s)[[speaker]]

        self._window.player.play(start_s, end_s, source=PlaybackSource(read, RATE_HZ))
        self._window.say(f"Playing only {tier.name}.")
