"""The widget that paints the picture, in its pane or in a window of its own."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QEnterEvent,
    QHideEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from annotator.ui.controls import column, holding, row

DETACHED_SIZE = QSize(640, 360)


class PictureView(QWidget):
    """Shows an image as large as fits, or a sentence in its place, with buttons on hovering."""

    room_changed = Signal()
    """It was resized, shown or hidden."""
    double_clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        self.remark = ""
        self.setAccessibleName("Picture")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._buttons = row(spacing=4)
        self._overlay = holding(self._buttons)
        self.setLayout(column(row(None, self._overlay), None, margin=6))
        self._overlay.hide()

    @property
    def room(self) -> tuple[int, int]:
        """Its size in the screen's own pixels."""
        size = self.size() * self.devicePixelRatio()
        return size.width(), size.height()

    def add_buttons(self, buttons: Sequence[QWidget]) -> None:
        for each in buttons:
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Tab and Space go on playing
            self._buttons.addWidget(each)

    def display(self, image: QImage | None, remark: str = "") -> None:
        if image is not self.image or remark != self.remark:
            self.image, self.remark = image, remark
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if self.image is None:
                painter.setPen(Qt.GlobalColor.lightGray)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(12, 0, -12, 0), flags, self.remark)
                return
            ratio, size = self.devicePixelRatio(), self.image.size()
            fitting = size.scaled(QSize(*self.room), Qt.AspectRatioMode.KeepAspectRatio)
            # An image that was made for this room is copied pixel for pixel, which is quick.
            size = size if abs(fitting.width() - size.width()) < 6 else fitting
            spare = QSize(*self.room) - size
            corner = QPointF(spare.width() // 2, spare.height() // 2) / ratio
            painter.drawImage(QRectF(corner, QSizeF(size) / ratio), self.image)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.room_changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self.room_changed.emit()

    def hideEvent(self, event: QHideEvent) -> None:
        self._overlay.hide()
        self.room_changed.emit()

    def enterEvent(self, event: QEnterEvent) -> None:
        self._overlay.show()

    def leaveEvent(self, event: QEvent) -> None:
        self._overlay.hide()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()


class PictureWindow(QWidget):
    """Holds the detached picture. As a tool window, it leaves the main window's keys working."""

    closed = Signal()

    def __init__(self, main: QWidget, keyboard: QWidget) -> None:
        super().__init__(main, Qt.WindowType.Tool)
        self._keyboard = keyboard
        self.setWindowTitle("Picture")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.column = column()
        self.setLayout(self.column)
        self.resize(DETACHED_SIZE)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        QApplication.sendEvent(self._keyboard, event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()
