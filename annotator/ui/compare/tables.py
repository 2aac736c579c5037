"""Tables of figures as rich text."""

from html import escape

from annotator.agreement.coder_report import TextTable
from annotator.ui import theme


def as_html(table: TextTable, *, diagonal: bool = False) -> str:
    """Lay out a table. In a confusion table, the `diagonal` is tinted, and so is any confusion."""
    colours = theme.current()

    def cell(text: str, row: int, column: int) -> str:
        style = ""
        if not row:
            style = f"color: {colours.muted}; border-bottom: 1px solid {colours.line}"
        elif diagonal and column and text != "0":
            style = f"background: {colours.tint if row == column else colours.warning_tint}"
        shown = escape(text).replace("  ", "&nbsp;&nbsp;")
        side = "right" if column else "left"
        return f'<td align="{side}" style="{style}">\N{LEFT-TO-RIGHT MARK}{shown}</td>'

    rows = "".join(
        f"<tr>{''.join(cell(text, row, column) for column, text in enumerate(cells))}</tr>"
        for row, cells in enumerate(table)
    )
    style = "border-collapse: collapse; margin-bottom: 12px"
    return f'<table width="99%" cellpadding="3" style="{style}">{rows}</table>'
