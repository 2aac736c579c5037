"""One paragraph of the reading view: its words, their places on the screen, and painting them."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QTextLayout, QTextOption

from annotator.model import spans
from annotator.model.annotation import Segment, Word
from annotator.model.spans import Spans, clock
from annotator.model.text import NO_WORDS, fitted, is_doubtful, joined_text, words_of
from annotator.model.transcript import Paragraph
from annotator.ui.theme import Theme

LINE_SPACING = 1.2
GAP = 9
MARGIN = 14


@dataclass(frozen=True, slots=True)
class Item:
    """A word as it is shown, or the mark that stands for a segment without any."""

    word: Word
    segment: Segment
    number: int
    """Its place among the segment's `words_of`, or -1 for the mark."""
    last: bool

    @property
    def start_s(self) -> float:
        """Where a selection from this word starts. The first word takes the segment's start."""
        return self.word.start_s if self.number > 0 else self.segment.start_s

    @property
    def end_s(self) -> float:
        return self.segment.end_s if self.last else self.word.end_s


@dataclass(frozen=True)
class Columns:
    """Where the names and the text lie, in pixels."""

    font: QFont
    names_x: float
    text_x: float
    text_width: float

    @classmethod
    def within(cls, width: int, font: QFont) -> Columns:
        letter = QFontMetricsF(font).averageCharWidth()
        gutter = min(21 * letter, 0.3 * width)
        text_width = max(min(width - gutter - 2 * MARGIN, 92 * letter), 40)
        return cls(font, MARGIN, MARGIN + gutter, text_width)


def items_of(paragraph: Paragraph, excluded: Spans) -> Iterator[Item]:
    for segment in () if paragraph.is_excluded else paragraph.segments:
        words = fitted(words_of(segment), (segment.start_s, segment.end_s))
        if not words:
            yield Item(Word(segment.start_s, segment.end_s, NO_WORDS), segment, -1, True)
        times = spans.as_spans([(word.start_s, word.end_s) for word in words])
        for number, hidden_s in enumerate(spans.covered_s(excluded, times).tolist()):
            if hidden_s < 1e-6:
                yield Item(words[number], segment, number, number == len(words) - 1)


def _length(text: str) -> int:
    """Return a text's length as Qt counts it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class Passage:
    """A paragraph that is laid out. Its coordinates start at the view's left and at its own top."""

    def __init__(self, paragraph: Paragraph, excluded: Spans, columns: Columns) -> None:
        self.paragraph, self._columns = paragraph, columns
        self.items = [*items_of(paragraph, excluded)]
        texts = [item.word.text for item in self.items]
        self.text = joined_text(texts)
        steps = (_length(joined_text(pair)) - _length(pair[1]) for pair in pairwise(texts))
        self.starts = [0, *accumulate(steps)]
        self.lengths = [*map(_length, texts)]
        self._line_height = QFontMetricsF(columns.font).height() * LINE_SPACING
        self.text_top = self._line_height * bool(paragraph.silence_s) + GAP / 2
        self._layout = QTextLayout(self.text, columns.font)
        self._layout.setCacheEnabled(True)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        if self._layout.text() and "\u0590" <= next(filter(str.isalpha, self.text), "") <= "\u08ff":
            option.setTextDirection(Qt.LayoutDirection.RightToLeft)
        self._layout.setTextOption(option)
        self._layout.beginLayout()
        bottom = self.text_top
        while (line := self._layout.createLine()).isValid():
            line.setLineWidth(columns.text_width)
            line.setPosition(QPointF(columns.text_x, bottom))
            bottom += self._line_height
        self._layout.endLayout()
        self.height = round(max(bottom, self.text_top + self._line_height) + GAP / 2)

    def item_at(self, point: QPointF) -> int | None:
        """Return the word at a point, or the nearest in its line."""
        if not self.items:
            return None
        row = int((point.y() - self.text_top) // self._line_height)
        line = self._layout.lineAt(min(max(row, 0), self._layout.lineCount() - 1))
        at = line.xToCursor(point.x(), line.CursorPosition.CursorOnCharacter)
        return max(
            bisect_right(self.starts, min(at, line.textStart() + line.textLength() - 1)) - 1, 0
        )

    def item_by_time(self, time_s: float) -> int | None:
        """Return the word that is being said, or was said last in a segment that goes on."""
        at = bisect_right(self.items, time_s, key=lambda item: item.start_s) - 1
        return at if at >= 0 and time_s < self.items[at].segment.end_s else None

    def boxes(self, first: int, last: int) -> Iterator[QRectF]:
        """Yield the rectangle of a run of words in each of its lines."""
        start, stop = self.starts[first], self.starts[last] + self.lengths[last]
        layout = self._layout
        rows = (layout.lineForTextPosition(at).lineNumber() for at in (start, stop - 1))
        for row in range(next(rows), next(rows) + 1):
            line = layout.lineAt(row)
            ends = max(start, line.textStart()), min(stop, line.textStart() + line.textLength())
            left, right = sorted(line.cursorToX(at)[0] for at in ends)  # type: ignore[index]
            yield QRectF(left, line.y(), right - left, line.height())

    def runs(self, chosen: Callable[[Item], bool]) -> Iterator[QRectF]:
        for is_chosen, group in groupby(range(len(self.items)), lambda at: chosen(self.items[at])):
            if is_chosen:
                run = [*group]
                yield from self.boxes(run[0], run[-1])

    def paint(self, painter: QPainter, theme: Theme, colour: str) -> None:
        """Paint the name, time and text, over any highlights."""
        paragraph, columns = self.paragraph, self._columns
        small = QFont(columns.font)
        small.setPointSizeF(0.85 * small.pointSizeF())
        painter.setFont(small)
        painter.setPen(QColor(theme.muted))
        height = QFontMetricsF(columns.font).height()
        middle = Qt.AlignmentFlag.AlignVCenter
        if paragraph.silence_s:
            above = QRectF(columns.text_x, 0, columns.text_width, height)
            painter.drawText(above, middle, f"—  silence, {paragraph.silence_s:.0f} s  —")
        gutter = QRectF(
            columns.names_x, self.text_top, columns.text_x - columns.names_x - 16, height
        )
        time = clock(paragraph.start_s)
        painter.drawText(gutter, middle, time)
        if paragraph.is_excluded:
            painter.setPen(QColor(theme.danger))
            line = QRectF(columns.text_x, self.text_top, columns.text_width, height)
            painter.drawText(line, middle, f"Excluded until {clock(paragraph.end_s)}")
            return
        gutter.setLeft(gutter.left() + QFontMetricsF(small).horizontalAdvance(f"{time}  "))
        bar = QRectF(
            columns.text_x - 10, self.text_top, 3, self.height - self.text_top - GAP / 2 - 3
        )
        painter.fillRect(bar, QColor(colour))
        small.setBold(not paragraph.overlaps)
        painter.setFont(small)
        painter.setPen(QColor(theme.muted if paragraph.overlaps else theme.text))
        name = "↳ " * paragraph.overlaps + paragraph.speaker
        name = QFontMetricsF(small).elidedText(name, Qt.TextElideMode.ElideRight, gutter.width())
        painter.drawText(gutter, middle | Qt.AlignmentFlag.AlignRight, name)
        spoken = any(item.number >= 0 for item in self.items)
        painter.setPen(QColor(theme.text if spoken else theme.muted))
        self._layout.draw(painter, QPointF())
        painter.setPen(QPen(QColor(theme.warning), 1.5, Qt.PenStyle.DotLine))
        for box in self.runs(lambda item: is_doubtful(item.word)):
            painter.drawLine(box.bottomLeft(), box.bottomRight())
