"""The editor's layout, and the panels that features put into it.

┌─────────┬──────────────────┬────────┐
│ PICTURE │ MAIN             │ SIDE   │
├─────────┴──────────────────┤        │
│ the timeline               │        │
└────────────────────────────┴────────┘
"""

from collections.abc import Callable
from enum import Enum, auto

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from annotator.ui.controls import button, column, holding
from annotator.ui.timeline.page import TimelinePage

SIDE_WIDTH = 330
PICTURE_SHARE = 0.5
"""The most of the upper half's width that the picture starts with."""
LEAST_UPPER_SHARE, MOST_UPPER_SHARE = 0.36, 0.6


class Place(Enum):
    PICTURE = auto()
    MAIN = auto()
    """What people read: the transcript and the plots."""
    SIDE = auto()
    """What people choose from: codes, ratings and lists."""


class Panel(QWidget):
    """A tab, whose content is built when it is first seen."""

    def __init__(self, title: str, build: Callable[[], QWidget], tabs: Tabs) -> None:
        super().__init__()
        self.title, self._build, self.tabs = title, build, tabs
        self.content: QWidget | None = None
        self._column = column()
        self.setLayout(self._column)

    def built(self) -> QWidget:
        if self.content is None:
            self.content = self._build()
            self._column.addWidget(self.content)
            self.content.show()
        return self.content

    @property
    def offered(self) -> bool:
        return self.tabs.isTabVisible(self.tabs.indexOf(self))

    def set_offered(self, offered: bool) -> None:
        """Give the panel a tab or take it away. A place without any tab takes no room."""
        if offered != self.offered:
            self.tabs.setTabVisible(self.tabs.indexOf(self), offered)
            self.tabs.offers_changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        if self.offered:
            self.built()


class Tabs(QTabWidget):
    offers_changed = Signal()

    def __init__(self) -> None:
        super().__init__(usesScrollButtons=False)
        self.tabBar().setElideMode(Qt.TextElideMode.ElideRight)
        for widget in self, self.tabBar():
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the menus lead to every tab
        self.panels: list[Panel] = []
        self.put_away = False

    @property
    def wanted(self) -> bool:
        return not self.put_away and any(panel.offered for panel in self.panels)


class Panels(QSplitter):
    """The timeline with the three places around it. The user may drag the lines between them."""

    enlarged_changed = Signal()

    def __init__(self, page: TimelinePage) -> None:
        super().__init__(childrenCollapsible=False)
        self._page = page
        self.places = {place: Tabs() for place in Place}
        self.enlarged: Place | None = None
        self._main_is_bare = False
        picture, main, side = self.places.values()
        picture.tabBar().hide()
        picture.setObjectName("picture")
        self._upper = QSplitter(childrenCollapsible=False)
        self._upper.addWidget(picture)
        self._upper.addWidget(main)
        self._left = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._left.addWidget(self._upper)
        self._left.addWidget(page)
        self.addWidget(holding(column(self._left)))
        self.addWidget(side)
        self._dragged: set[QSplitter] = set()
        for splitter in self, self._left, self._upper:
            splitter.setHandleWidth(1)
            splitter.splitterMoved.connect(lambda *_, moved=splitter: self._dragged.add(moved))
        self.setStretchFactor(0, 1)
        for tabs in self.places.values():
            tabs.setMinimumSize(160, 90)
            tabs.offers_changed.connect(self._arrange)
            tabs.tabBarClicked.connect(lambda _: page.timeline.setFocus())
        self._enlarger = button("", self.toggle_main, "link")
        main.setCornerWidget(self._enlarger)
        main.currentChanged.connect(self._share_out)
        page.height_wanted.connect(self._share_out)
        self._arrange()

    def add(self, title: str, build: Callable[[], QWidget], place: Place, offered: bool) -> Panel:
        tabs = self.places[place]
        panel = Panel(title, build, tabs)
        tabs.panels.append(panel)
        tabs.setTabVisible(tabs.addTab(panel, title), offered)
        self._arrange()
        return panel

    def bring_up(self, panel: Panel) -> None:
        """Put a panel in front, whatever hid it."""
        if panel.tabs.isAncestorOf(self.window().focusWidget()) and not panel.isVisible():
            self._page.timeline.setFocus()
        panel.set_offered(True)
        panel.tabs.setCurrentWidget(panel)
        panel.tabs.put_away = False
        if self.enlarged and panel.tabs not in (
            self.places[self.enlarged],
            self.places[Place.SIDE],
        ):
            self.enlarge(None)
        self._arrange()
        panel.built()

    def put_away(self, place: Place, away: bool) -> None:
        self.places[place].put_away = away
        self._arrange()

    def enlarge(self, place: Place | None) -> None:
        """Give the picture or the main place the other's room and the waveform's, or undo that."""
        self.enlarged = place
        self._page.set_compact(place is not None)
        self._dragged -= {self._left, self._upper}
        self._arrange()
        self.enlarged_changed.emit()

    def set_bare(self, bare: bool) -> None:
        """Say whether the first main tab has nothing to read, and so needs little room."""
        if bare != self._main_is_bare:
            self._main_is_bare = bare
            self._share_out()

    def toggle_main(self) -> None:
        self.enlarge(None if self.enlarged is Place.MAIN else Place.MAIN)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_out()

    def _arrange(self) -> None:
        if self.enlarged and not self.places[self.enlarged].wanted:
            self.enlarge(None)
        self._enlarger.setText("Shrink" if self.enlarged else "Enlarge")
        had_keyboard = self.window().focusWidget()
        shown = {
            place: tabs.wanted and (place is Place.SIDE or self.enlarged in (None, place))
            for place, tabs in self.places.items()
        }
        for place, tabs in self.places.items():
            if not shown[place] and tabs.isAncestorOf(had_keyboard):
                self._page.timeline.setFocus()
            tabs.setVisible(shown[place])
        self._upper.setVisible(shown[Place.PICTURE] or shown[Place.MAIN])
        self._share_out()

    def _share_out(self) -> None:
        """Give the timeline the height that its lanes need, and the rest to what is above it."""
        if self not in self._dragged:
            self.setSizes([max(self.width() - SIDE_WIDTH - 1, 1), SIDE_WIDTH])
        height, width = self.height(), self.sizes()[0] or self.width()
        upper = max(height - self._page.wanted_height - 1, round(LEAST_UPPER_SHARE * height))
        if not self.enlarged:
            little = self._main_is_bare and not self.places[Place.PICTURE].wanted
            little &= self.places[Place.MAIN].currentIndex() == 0
            upper = min(upper, round((LEAST_UPPER_SHARE if little else MOST_UPPER_SHARE) * height))
        if self._left not in self._dragged:
            self._left.setSizes([upper, height - upper - 1])
        if self._upper not in self._dragged:
            picture = round(min(upper * 16 / 9, PICTURE_SHARE * width))
            self._upper.setSizes([picture, width - picture - 1])
