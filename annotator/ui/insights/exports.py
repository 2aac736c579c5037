"""Saving the tables and the report, and copying the methods paragraph."""

from pathlib import Path

from PySide6.QtGui import QGuiApplication

from annotator.measures.tables import Tables
from annotator.ui.insights.charts import scope_text
from annotator.ui.insights.measuring import Measuring
from annotator.ui.insights.report import write_report
from annotator.ui.notices import Choices, showing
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
        stem, analyser = path.stem.removesuffix(".tables"), self._window.analysing.analyser

        def write(tables: Tables) -> None:
            from annotator.formats.feature_tables import write_tables

            write_tables(tables, path.parent, stem, analyser=analyser)

        def done(tables: Tables) -> None:
            text = f"Saved {stem}.tables.xlsx and the CSV files in {path.parent}."
            choices = showing(path.parent) | {
                "Copy the methods paragraph": lambda: self._copy(tables)
            }
            self._announce(text, tables, choices)

        self._measuring.start("Exporting the tables", write, done)

    def report(self) -> None:
        if path := self._ask("Save the report", ".report.pdf", "PDF"):
            self._measuring.start(
                "Saving the report",
                lambda tables: write_report(tables, path),
                lambda tables: self._announce(f"Saved {path}.", tables, showing(path, "Open")),
            )

    def copy_methods(self) -> None:
        self._measuring.start("Writing the methods paragraph", lambda tables: None, self._copy)

    def _ask(self, title: str, ending: str, kind: str) -> Path | None:
        proposed = self._window.export_path(ending)
        return ask_save_path(self._window, title, proposed, kind, [proposed.suffix])

    def _announce(self, text: str, tables: Tables, choices: Choices) -> None:
        said = " ".join([text, f"{scope_text(tables)}.", *tables.warnings])
        self._window.notices.post(TOPIC, said, warning=bool(tables.warnings), choices=choices)

    def _copy(self, tables: Tables) -> None:
        from annotator.measures.methods import methods

        QGuiApplication.clipboard().setText(methods(tables))
        self._window.say("The methods paragraph is on the clipboard.")
