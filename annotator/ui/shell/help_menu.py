"""The Help menu: the guide and the list of keys, both offline."""

import html

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QKeySequence, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser

from annotator.bundled import resource
from annotator.ui.controls import column
from annotator.ui.shell.actions import Action, Commands
from annotator.ui.shell.menus import MENU_BAR
from annotator.ui.shell.window import Window
from annotator.version import VERSION

POINTER = {
    "Move a boundary": "Drag it. With Shift it does not snap",
    "Draw a segment": "Drag along an empty part of a lane",
    "Give a segment to another speaker": "Drag it to their lane",
    "Select a stretch of time": "Drag across the waveform",
    "Select several segments": "Ctrl+click or Shift+click",
    "Play a segment": "Double-click it",
    "Scroll": "Wheel, or drag in the overview",
    "Zoom": "Ctrl+wheel",
}


def install(window: Window) -> None:
    def guide() -> None:
        page = _reader(window, "Guide", 930)
        page.setSource(QUrl.fromLocalFile(resource("guide") / "guide.md"))
        _space_out(page.document())

    def keys() -> None:
        _reader(window, "Keys", 620).setHtml(_keys_page(window.commands))

    def about() -> None:
        text = f"Annotator {VERSION}\n\nWho said what in a therapy session, on this computer alone."
        QMessageBox.about(window, "About Annotator", text)

    window.commands.add(
        Action("help.guide", "Guide", guide, ("F1",), needs_recording=False),
        Action("help.keys", "Keys", keys, ("Ctrl+/", "?"), needs_recording=False),
        Action("help.about", "About Annotator", about, needs_recording=False),
    )


def key_list(commands: Commands) -> dict[str, dict[str, str]]:
    """Return each menu's entries that have keys, with the keys as this system writes them."""
    native = QKeySequence.SequenceFormat.NativeText
    listed: dict[str, dict[str, str]] = {}
    for top in MENU_BAR:
        for menu, reference in top.references():
            for record in commands.resolve(reference):
                text = ("" if menu is top else f"{menu.title}: ") + record.text.rstrip("…")
                keys = [QKeySequence(key).toString(native) for key in record.keys if key != "Enter"]
                if keys:
                    listed.setdefault(top.title.replace("&", ""), {})[text] = "  or  ".join(keys)
    return listed


def _keys_page(commands: Commands) -> str:
    rows = []
    for title, entries in (key_list(commands) | {"With the pointer": POINTER}).items():
        rows.append(f"<tr><td colspan=2><h3><br>{title}</h3></td></tr>")
        rows += [
            f"<tr><td>{html.escape(text)}</td><td><b>{html.escape(keys)}</b></td></tr>"
            for text, keys in entries.items()
        ]
    return f"<table width=100% cellpadding=2>{''.join(rows)}</table>"


def _space_out(document: QTextDocument) -> None:
    """Add room between paragraphs, which Qt's Markdown sets with hardly any."""
    for number in range(1, document.blockCount()):
        cursor = QTextCursor(document.findBlockByNumber(number))
        if cursor.currentTable() is None and cursor.block().text():
            form = cursor.blockFormat()
            form.setTopMargin(28 if form.headingLevel() else 12)
            form.setBottomMargin(12)
            cursor.setBlockFormat(form)


def _reader(window: Window, title: str, width: int) -> QTextBrowser:
    """Show an empty page in a window of its own, which can stay open beside the work."""
    page = QTextBrowser()
    page.setFrameShape(QTextBrowser.Shape.NoFrame)
    page.document().setDocumentMargin(24)
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(column(page))
    dialog.resize(width, min(window.height(), 760))
    dialog.show()
    return page
