"""The feature tables in the window: their settings, export, plots and report."""

from annotator.ui.plots.measuring import TableExporter, TableUpdater
from annotator.ui.plots.panel import PlotsPanel
from annotator.ui.plots.settings_dialog import SettingsDialog
from annotator.ui.shell.actions import Action
from annotator.ui.shell.panels import Place
from annotator.ui.shell.window import Window

REACH = (
    "The step, the thresholds of turn-taking and the lags are remembered; the rest holds until "
    "this recording is closed. A study has its own, under Settings on its screen."
)


def install(window: Window) -> None:
    updater = TableUpdater(window)
    exporter = TableExporter(window, updater)
    panel = window.add_panel("Plots", lambda: PlotsPanel(window, updater), Place.MAIN, offered=True)

    def edit_settings() -> None:
        SettingsDialog(window, updater.settings, updater.apply, REACH).open()

    window.commands.add(
        Action("export.tables", "Feature Tables…", exporter.tables, ("Ctrl+Shift+E",)),
        Action("export.report", "Report…", exporter.report, ("Ctrl+P",)),
        Action("export.methods", "Copy Methods Paragraph", exporter.copy_methods),
        Action("plots.show", "Plots", lambda: window.show_panel(panel), ("Ctrl+Shift+P",)),
        Action("plots.settings", "Analysis Settings…", edit_settings),
    )
