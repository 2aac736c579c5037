"""Saving the tables and the report, and copying the methods paragraph."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication

from annotator.measures.tables import Tables
from annotator.ui.insights.charts import scope_text
from annotator.ui.insights.measuring import Measuring
from annotator.ui.insights.report import write_report
from annotator.ui.questions import ask_save_path
from annotator.ui.window import Window

TOPIC = "tables"


class Exports:
    def __init__(self, window: Window, measuring: Measuring) -> None:
        self._window, self._measuring = window, measuring

    def tables(self) -> None:
        path = self._ask("Export the feature tables", ".tables.xlsx", "Workbook and CSV files")
        if path is None:
            return
        stem, analyser = path.stem.removesuffix(".tables"), self._measuring.analyser

        def write(tables: Tables) -> None:
            from annotator.workflow.features.writing import write_tables

            write_tables(tables, path.parent, stem, analyser=analyser)

        def done(tables: Tables) -> None:
            text = f"Saved {stem}.tables.xlsx and the CSV files in {path.parent}."
            choices = {
                "Show the folder": _opener(path.parent),
                "Copy the methods paragraph": lambda: self._copy(tables),
            }
            self._announce(text, tables, choices)

        self._measuring.start("Exporting the tables", write, done)

    def report(self) -> None:
        if path := self._ask("Save the report", ".report.pdf", "PDF"):
            self._measuring.start(
                "Saving the report",
                lambda tables: write_report(tables, path),
                lambda tables: self._announce(f"Saved {path}.", tables, {"Open": _opener(path)}),
            )

    def copy_methods(self) -> None:
        self._measuring.start("Writing the methods paragraph", lambda tables: None, self._copy)

    def _ask(self, title: str, ending: str, kind: str) -> Path | None:
        session = self._window.workspace.session
        folder = (self._window.keeping.path or session.files[0].path).parent
        proposed = folder / f"{session.stem}{ending}"
        return ask_save_path(self._window, title, proposed, kind, [proposed.suffix])

    def _announce(self, text: str, tables: Tables, choices: dict[str, Callable[[], None]]) -> None:
        said = " ".join([text, f"{scope_text(tables)}.", *tables.warnings])
        self._window.notices.post(TOPIC, said, warning=bool(tables.warnings), choices=choices)

    def _copy(self, tables: Tables) -> None:
        from annotator.measures.methods import methods

        QGuiApplication.clipboard().setText(methods(tables))
        self._window.say("The methods paragraph is on the clipboard.")


def _opener(path: Path) -> Callable[[], None]:
    def open_path() -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(path))

    return open_path
