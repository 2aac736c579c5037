"""The feature tables in the window: their settings, export, plots and report."""

from annotator.ui.actions import Action
from annotator.ui.insights.exports import Exports
from annotator.ui.insights.measuring import Measuring
from annotator.ui.insights.panel import PlotsPanel
from annotator.ui.insights.settings_dialog import SettingsDialog
from annotator.ui.window import Window

REACH = (
    "The bin step and longest backchannel are remembered; the rest holds until this recording is "
    "closed. A study has its own, under Settings in the study view."
)


def install(window: Window) -> None:
    measuring = Measuring(window)
    exports = Exports(window, measuring)

    def edit_settings() -> None:
        SettingsDialog(window, measuring.settings, measuring.apply, REACH).open()

    dock = window.add_panel(
        "Plots", lambda: PlotsPanel(window, measuring, exports, edit_settings), wide=True
    )
    for action in (
        Action("File/Export", "Feature Tables…", exports.tables, ("Ctrl+Shift+E",), section=20),
        Action("File/Export", "One-Page Report…", exports.report, ("Ctrl+P",), section=20),
        Action("Analyse", "Plots", lambda: window.show_panel(dock), ("Ctrl+Shift+P",), section=10),
        Action("Analyse", "Analysis Settings…", edit_settings, section=10),
        Action("Analyse", "Copy Methods Paragraph", exports.copy_methods, section=10),
    ):
        window.add_action(action)
