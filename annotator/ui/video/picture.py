"""Showing the frame at the playhead, and the actions that go with it."""

from dataclasses import replace
from functools import partial
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QMenu

from annotator.model.session import Camera
from annotator.model.spans import clock
from annotator.progress import Progress
from annotator.ui.controls import column, holding
from annotator.ui.playback.player import TICK_MS
from annotator.ui.shell.actions import Action
from annotator.ui.shell.messages import file_filter
from annotator.ui.shell.panels import Place
from annotator.ui.shell.window import Window
from annotator.ui.video.view import PictureView, PictureWindow

if TYPE_CHECKING:  # FFmpeg is loaded only for a recording that has a picture.
    from annotator.ui.video.feed import PictureFeed
    from annotator.video.footage import Footage

VIDEO_SUFFIXES = ".mp4 .mov .m4v .mts .m2ts .ts .mxf .mpg .mkv .webm .avi .wmv .dv"
CONTEXT_MENU = (
    *("video.previous_frame", "video.next_frame", "video.next_camera", None),
    *("video.enlarge", "video.detach", "video.show", None),
    *("video.attach", "video.remove"),
)
LEAD_S = TICK_MS / 2000
"""A picture stays until the next tick, so it is chosen for the time halfway there."""


def install(window: Window) -> None:
    Picture(window)


class Picture(QObject):
    """Follows the workspace's recording, cameras and playhead with a `PictureView`."""

    _ready = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._feed: PictureFeed | None = None
        self._cameras: tuple[Camera, ...] | None = None
        """Those that the feed was made for."""
        self._shown, self._detached, self._backwards = True, False, False
        self.view = PictureView()
        self._pane = column(self.view)
        pane = holding(self._pane)
        self._panel = window.add_panel("Picture", lambda: pane, Place.PICTURE)
        self._panel.built()
        self._own_window = PictureWindow(window, window.page.timeline)
        self._add_actions()
        self._ready.connect(self._display, Qt.ConnectionType.QueuedConnection)
        self._workspace.changed.connect(self._find_footage)
        self._workspace.closing.connect(self._forget)
        for signal in (
            self._workspace.playhead_moved,
            window.player.playing_changed,
            self.view.room_changed,
        ):
            signal.connect(self._follow)
        self.view.double_clicked.connect(self._enlarge)
        self.view.customContextMenuRequested.connect(self._show_menu)
        self._own_window.closed.connect(lambda: self._detach() if self._detached else None)
        window.panels.enlarged_changed.connect(window.commands.refresh)

    def _add_actions(self) -> None:
        commands, with_picture = self._window.commands, partial(Action, enabled=lambda: self._feed)
        commands.add(
            Action("video.attach", "Attach a Camera's File…", self._choose_files),
            Action(
                "video.remove",
                "Remove the Camera's File",
                lambda: self._set_cameras("Remove the Camera's File", ()),
                enabled=lambda: self._workspace.session.cameras,
            ),
            with_picture("video.previous_frame", "Previous Frame", partial(self._step, -1), (",",)),
            with_picture("video.next_frame", "Next Frame", partial(self._step, 1), (".",)),
            with_picture("video.show", "Picture", self._toggle, checked=lambda: self._shown),
            with_picture(
                "video.enlarge",
                "Enlarge the Picture",
                self._enlarge,
                ("F9",),
                checked=lambda: self._is_large,
            ),
            with_picture(
                "video.detach",
                "Picture in Its Own Window",
                self._detach,
                ("Shift+F9",),
                checked=lambda: self._detached,
            ),
            Action(
                "video.next_camera",
                "Next Camera",
                self._next_camera,
                enabled=lambda: self._feed and len(self._feed.footage) > 1,
            ),
        )
        enlarge, detach = buttons = [commands.button(f"video.{x}") for x in ("enlarge", "detach")]

        def name_buttons() -> None:
            enlarge.setText("Shrink" if self._is_large else "Enlarge")
            detach.setText("Put Back" if self._detached else "Detach")

        for name in "video.enlarge", "video.detach":
            commands[name].changed.connect(name_buttons)
        name_buttons()
        self.view.add_buttons(buttons)

    # What there is to show

    def _find_footage(self) -> None:
        recording, cameras = self._workspace.recording, self._workspace.session.cameras
        if cameras == self._cameras:
            return
        self._cameras = cameras
        if not (cameras or recording.has_picture):
            self._use([])
            return

        def find(_: Progress) -> tuple[list[Footage], list[str]]:
            from annotator.workflow.cameras import find_footage

            return find_footage(recording, cameras)

        def use(found: tuple[list[Footage], list[str]]) -> None:
            if cameras == self._cameras:
                self._use(found[0])
                if found[1]:
                    attach = {"Attach It…": self._choose_files} if cameras else None
                    text = " ".join(found[1])
                    self._window.notices.post("camera", text, warning=True, choices=attach)

        self._window.tasks.start("Opening the picture", find, use, quiet=True)

    def _forget(self) -> None:
        self._cameras = None
        self._use([])

    def _use(self, footage: list[Footage]) -> None:
        if self._feed:
            self._feed.close()
        self._feed = None
        self.view.display(None)
        if footage:
            from annotator.ui.video.feed import PictureFeed

            self._feed = PictureFeed(footage, self._ready.emit)
        self._arrange()
        self._follow()

    def _next_camera(self) -> None:
        assert self._feed
        footage, time_s = self._feed.footage, self._workspace.playhead_s
        filming = [each for each in footage if each.piece_at(time_s)]
        if len(filming) < 2:
            self._window.say("No other camera was filming at this time.")
            return
        self._use([*(each for each in footage if each is not filming[0]), filming[0]])
        self._window.say(f"Showing {filming[1].path.name}.")

    def _choose_files(self) -> None:
        recording = self._workspace.recording
        names, _ = QFileDialog.getOpenFileNames(
            self._window,
            "Attach a camera: choose all of its files of this session",
            str(recording.paths[0].parent),
            f"{file_filter('Videos', VIDEO_SUFFIXES.split())};;All files (*)",
        )

        def align(progress: Progress) -> tuple[Camera, ...]:
            from annotator.workflow.cameras import aligned_cameras

            return aligned_cameras(recording, sorted(map(Path, names)), progress)

        if names:
            self._window.tasks.start("Aligning the camera", align, self._attach)

    def _attach(self, new: tuple[Camera, ...]) -> None:
        sounds = {camera.file.sound for camera in new}
        others = [each for each in self._workspace.session.cameras if each.file.sound not in sounds]
        self._shown = True
        self._set_cameras("Attach a Camera", (*new, *others))
        self._arrange()
        start_s = max(min(camera.clock[0].start_s for camera in new), 0)
        end_s = min(max(c.clock[-1].end_s for c in new), self._workspace.recording.duration_s)
        self._window.notices.post(
            "camera",
            f"The picture is aligned by its sound, and runs from {clock(start_s)} to "
            f"{clock(end_s)}. You still hear the recording's own microphones.",
        )

    def _set_cameras(self, name: str, cameras: tuple[Camera, ...]) -> None:
        self._window.notices.dismiss("camera")
        self._workspace.edit(name, replace(self._workspace.session, cameras=cameras))

    # Which frame

    @property
    def _time_s(self) -> float:
        player, workspace = self._window.player, self._workspace
        if player.playing:
            time_s = min(player.position_s + LEAD_S * player.speed, player.span[1] - 1e-3)
        else:
            time_s = workspace.playhead_s
        return min(time_s, workspace.recording.duration_s - 1e-3)

    def _follow(self) -> None:
        if not self._feed:
            return
        from annotator.ui.video.feed import Want

        player, want = self._window.player, None
        if self.view.isVisible() and player.playing:
            loop = player.span if player.loop else None
            want = Want(self._time_s, self.view.room, player.speed, loop)
        elif self.view.isVisible():
            want = Want(self._time_s, self.view.room, backwards=self._backwards)
        self._feed.want(want)
        self._display()

    def _display(self) -> None:
        if not self._feed:
            return
        time_s = self._time_s
        if not any(each.piece_at(time_s) for each in self._feed.footage):
            self.view.display(None, "The camera was not filming at this time.")
        elif still := self._feed.still_at(time_s):
            self.view.display(still.image, still.problem)

    def _step(self, sign: int) -> None:
        """Put the cursor on the start of the next frame, or of the one before."""
        assert self._feed
        time_s = self._time_s
        self._window.player.stop()
        self._backwards = sign < 0
        target_s = self._feed.neighbour_s(time_s, sign)
        self._workspace.seek(ceil(target_s * 1000 - 1e-3) / 1000)
        self._backwards = False

    # Where it is shown

    @property
    def _is_large(self) -> bool:
        if self._detached:
            return self._own_window.isFullScreen()
        return self._window.panels.enlarged is Place.PICTURE

    def _toggle(self) -> None:
        self._shown = not self._shown
        self._arrange()

    def _enlarge(self) -> None:
        large, self._shown = not self._is_large, True
        self._arrange()
        if self._detached:
            self._own_window.showFullScreen() if large else self._own_window.showNormal()
        else:
            self._window.panels.enlarge(Place.PICTURE if large else None)
        self._window.commands.refresh()

    def _detach(self) -> None:
        self._shown, self._detached = True, not self._detached
        self._own_window.setWindowState(Qt.WindowState.WindowNoState)
        if not self._own_window.testAttribute(Qt.WidgetAttribute.WA_Moved):
            corner = self._window.geometry().topRight()  # clear of the timeline
            self._own_window.move(corner - QPoint(self._own_window.width(), 0))
        (self._own_window.column if self._detached else self._pane).addWidget(self.view)
        self._arrange()

    def _arrange(self) -> None:
        wanted = self._shown and self._feed is not None
        self._panel.set_offered(wanted and not self._detached)
        self._own_window.setVisible(wanted and self._detached)
        self._window.commands.refresh()

    def _show_menu(self, at: QPoint) -> None:
        menu = QMenu(self.view)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._window.commands.fill(menu, CONTEXT_MENU, enabled_only=True)
        menu.popup(self.view.mapToGlobal(at))
