"""The status bar: keys that suit the selection, the legend, and whether the work is saved."""

from PySide6.QtWidgets import QSizePolicy

from annotator.ui.controls import label
from annotator.ui.timeline.legend import Legend
from annotator.ui.window import Window

FOR_CURSOR = "Tab plays  ·  click a segment to select it  ·  drag along a lane to add speech"
FOR_SEGMENTS = "Tab plays  ·  1, 2… set the speaker  ·  Enter confirms  ·  drag an edge to move it"
FOR_RANGE = "Tab plays  ·  1, 2… set the speaker  ·  Enter adds a segment  ·  Delete clears it"


def install(window: Window) -> None:
    legend = Legend()
    window.statusBar().setSizeGripEnabled(False)
    window.statusBar().addPermanentWidget(legend)
    window.statusBar().addPermanentWidget(window.keeping.indicator)
    window.statusBar().setContentsMargins(8, 0, 10, 0)
    window.workspace.opened.connect(legend.show)
    window.workspace.closed.connect(legend.hide)
    legend.hide()
    _install_hints(window)


def _install_hints(window: Window) -> None:
    """The status bar names the keys that suit the selection."""
    hint, workspace = label(role="muted"), window.workspace
    hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    window.statusBar().addWidget(hint, 1)

    def show() -> None:
        selection = workspace.selection
        hint.setText(
            FOR_SEGMENTS if selection.picks else FOR_RANGE if selection.is_range else FOR_CURSOR
        )

    workspace.opened.connect(show)
    workspace.selection_changed.connect(show)
    workspace.closed.connect(hint.clear)
