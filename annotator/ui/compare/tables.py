"""Tables of figures on the screen, and saving them."""

from collections.abc import Mapping
from html import escape
from pathlib import Path

from annotator.agreement.comparison import Comparison
from annotator.agreement.report import TextTable
from annotator.ui import theme
from annotator.ui.questions import ask_save_path
from annotator.ui.window import Window
from annotator.workflow.compare import write_figures


def as_html(table: TextTable) -> str:
    colours = theme.current()

    def cells(row: list[str], style: str = "") -> str:
        return "".join(
            f'<td align="{"right" if place else "left"}" style="{style}">'
            f"\N{LEFT-TO-RIGHT MARK}{escape(cell)}</td>"
            for place, cell in enumerate(row)
        )

    heading = cells(table[0], f"color: {colours.muted}; border-bottom: 1px solid {colours.line}")
    body = "".join(f"<tr>{cells(row)}</tr>" for row in table[1:])
    style = "border-collapse: collapse; margin-bottom: 12px"
    return f'<table width="100%" cellpadding="2" style="{style}"><tr>{heading}</tr>{body}</table>'


def save_figures(window: Window, comparisons: Mapping[str, Comparison], suggested: Path) -> None:
    if path := ask_save_path(window, "Save the figures", suggested, "CSV", [".csv"]):
        write_figures(comparisons, path)
        window.notices.post_written("figures", path)
