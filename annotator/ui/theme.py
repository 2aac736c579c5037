"""The light and dark looks, and the icons. No state is ever shown by colour alone."""

from dataclasses import asdict, dataclass
from functools import lru_cache

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from annotator.bundled import resource


@dataclass(frozen=True)
class Theme:
    window: str
    surface: str
    raised: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    tint: str
    warning: str
    warning_tint: str
    danger: str
    good: str
    wave: str
    speakers: tuple[str, ...]
    """Okabe and Ito's colours, which people with any colour blindness tell apart, then Tol's."""

    def speaker(self, slot: int) -> str:
        """Return the colour of a slot from `speaker_slots`, counted from 1."""
        return self.speakers[(slot - 1) % len(self.speakers)]


_MORE = ("#56b4e9", "#d55e00", "#999933", "#aa4499", "#44aa99", "#8877dd", "#cc6677", "#b8a200")
LIGHT = Theme(
    window="#f4f5f7",
    surface="#ffffff",
    raised="#e9ebef",
    line="#d8dce2",
    text="#1c2330",
    muted="#5d6776",
    accent="#4353c9",
    on_accent="#ffffff",
    tint="#e9ebfb",
    warning="#8a5a00",
    warning_tint="#fff4d9",
    danger="#b93a26",
    good="#0b7a5b",
    wave="#a3abb8",
    speakers=("#0072b2", "#e69f00", "#009e73", "#cc79a7", *_MORE),
)
DARK = Theme(
    window="#1c1f26",
    surface="#14161b",
    raised="#2b303a",
    line="#343a46",
    text="#e6e9ef",
    muted="#9aa4b4",
    accent="#98a5ff",
    on_accent="#12152b",
    tint="#272c48",
    warning="#f2c866",
    warning_tint="#3a3119",
    danger="#ff8d78",
    good="#4fd0a7",
    wave="#5d6676",
    speakers=("#3d9fe0", "#e69f00", "#1fb88c", "#d98cb7", *_MORE),
)


def current() -> Theme:
    return DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT


@lru_cache(1024)
def mix(colour: str, background: str, strength: float) -> str:
    """Return the colour as it would look over the background at that opacity."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(background[1:]), strict=True)
    return "#" + bytes(round(b + strength * (a - b)) for a, b in pairs).hex()


def faint(colour: str, opacity: float) -> QColor:
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made


def apply(app: QApplication, theme: Theme) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    for colour, roles in (
        (theme.surface, (role.Base, role.ToolTipBase)),
        (theme.window, (role.AlternateBase,)),
        (theme.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Highlight, role.Link, role.Accent)),
        (theme.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.wave))
    app.setPalette(palette)
    sheet = resource("window.qss").read_text(encoding="utf-8")
    app.setStyleSheet(sheet % (asdict(theme) | {"chevron": resource("chevron.svg").as_posix()}))


PATHS = {
    "share": "M8 8h12v12H8z M16 4H4v12",
    "undo": "M8 5L4 9l4 4 M4 9h10a5 5 0 0 1 0 10h-4",
    "redo": "M16 5l4 4-4 4 M20 9H10a5 5 0 0 0 0 10h4",
    "play": "M7 5v14l12-7z",
    "stop": "M6 6h12v12H6z",
    "back": "M4 4v5h5 M4.5 9a8 8 0 1 1-.3 5",
    "study": "M15 5l-7 7 7 7",
    "clip": "M8 8l12 11 M8 16L20 5 M3 6.5a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0 "
    "M3 17.5a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0",
    "loop": "M17 3l3 3-3 3 M20 6H8a4 4 0 0 0-4 4v1 M7 21l-3-3 3-3 M4 18h12a4 4 0 0 0 4-4v-1",
    "zoom in": "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0 M15.5 15.5L20 20 M8 10.5h5 M10.5 8v5",
    "zoom out": "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0 M15.5 15.5L20 20 M8 10.5h5",
    "all": "M3 6v12 M21 6v12 M7 12h10 M10 9l-3 3 3 3 M14 9l3 3-3 3",
    "split": "M12 4v16 M8 8H3v8h5 M16 8h5v8h-5",
    "merge": "M2 12h7 M6 8l4 4-4 4 M22 12h-7 M18 8l-4 4 4 4",
    "delete": "M4 7h16 M9 7V4h6v3 M6 7l1 13h10l1-13",
    "check": "M5 13l4 5L19 6",
    "note": "M4 5h16v11h-9l-4 4v-4H4z",
    "export": "M12 15V4 M8 8l4-4 4 4 M5 13v7h14v-7",
    "spectrogram": "M4 20v-6 M8 20V9 M12 20v-8 M16 20V4 M20 20v-9",
}
DRAWN_PX = 72


def icon(name: str, theme: Theme) -> QIcon:
    """Return a line icon in the theme's colours, sharp at any screen density."""
    made = QIcon()
    for mode, colour in ((QIcon.Mode.Normal, theme.text), (QIcon.Mode.Disabled, theme.wave)):
        stroke = (
            f'stroke="{colour}" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"'
        )
        made.addPixmap(_drawn(f'<path d="{PATHS[name]}" fill="none" {stroke}/>'), mode)
    return made


def dot(colour: str) -> QIcon:
    return QIcon(_drawn(f'<rect x="3" y="3" width="18" height="18" rx="5" fill="{colour}"/>'))


def _drawn(shape: str) -> QPixmap:
    size = f'width="{DRAWN_PX}" height="{DRAWN_PX}" viewBox="0 0 24 24"'
    pixmap = QPixmap()
    pixmap.loadFromData(QByteArray(f"<svg {size}>{shape}</svg>".encode()))
    return pixmap
