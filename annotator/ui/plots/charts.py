"""What the plots show, as plain values that a worker computes and pyqtgraph then draws."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from annotator.measures.tables import Numbers, Table, Tables, numbers, rows_of
from annotator.model.annotation import Segment, spans_of
from annotator.model.coding import episodes
from annotator.model.session import Session
from annotator.model.spans import Span, Spans, clock, covered_s, total_s, union
from annotator.ui.controls import counted, shortened
from annotator.ui.speaker_slots import code_colours, rating_ranges
from annotator.ui.theme import LIGHT
from annotator.ui.timeline.rows import round_step_s

TALK, PITCH, AROUSAL, CODES, RATINGS = "Talk", "Pitch", "Arousal", "Codes", "Ratings"
LENGTHS, LATENCIES = "Turns", "Gaps"
RATING_COLOUR = "#a9b1ea"
MOST_STEPS = 30
SHORTEST_STEP_S = 5
MOST_DOTS = 1200
TREND_POINTS = 60
PITCH_TICKS_HZ = (50, 75, 100, 150, 200, 300, 400, 600, 800)
TURN_EDGES_S = (0, 1, 2, 5, 10, 20, 60, math.inf)
LATENCY_EDGES_S = (-math.inf, -1, 0, 0.5, 1, 3, math.inf)
NOUNS = {"duration_s": "length", "latency_s": "gap"}

type Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Mark:
    """A bar or, where it has no width, a dot."""

    x: Span
    y: Span
    speaker: str
    """Or else the name of its code or scale."""
    text: str
    spans: list[Span]
    """The stretches of the recording that it stands for."""
    colour: str = ""
    """Empty for a speaker's mark, which has the colour of their slot."""
    caption: str = ""
    """What is written on a bar."""


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    x_range: Span
    y_range: Span
    x_ticks: Ticks | None
    """None where x is the time in seconds."""
    y_ticks: Ticks
    marks: list[Mark]
    trends: dict[str, Numbers] = field(default_factory=dict)
    """The points of each speaker's line, shaped (points, 2)."""
    rows: list[tuple[str, str]] = field(default_factory=list)
    """Where the chart is a row for each code or scale: its name and a summary, from the top."""
    dot_px: float = 5
    if_empty: str = "Too little to show"


@dataclass(frozen=True, eq=False)
class Measured:
    """A session's tables, and the slots of all of its speakers, even those who never speak."""

    tables: Tables
    slots: Mapping[str, int]
    session: Session | None = None
    """For its codes and ratings, which are the present coder's, with the exclusions applied."""

    @property
    def speakers(self) -> dict[str, int]:
        """The slots of the speakers who are in the tables, in order."""
        names = list(self.tables["speakers"]["speaker"])
        return {name: slot for name, slot in self.slots.items() if name in names}

    @property
    def scope(self) -> str:
        """A phrase that says which time was analysed."""
        start_s, end_s = _analysed(self.tables)
        excluded_s = round(end_s - start_s - self.tables["speakers"]["analysed_s"][0])
        text = f"Analysed from {clock(start_s)} to {clock(end_s)}"
        return f"{text}, with {clock(excluded_s)} excluded" if excluded_s else text

    @cached_property
    def charts(self) -> dict[str, Chart]:
        """The charts over time and then two distributions, by a word for each."""
        tables, names, turns = self.tables, list(self.speakers), self.tables["turns"]
        spans, latency_s = _spans(turns), numbers(turns["latency_s"])
        handovers = np.sort(np.c_[spans[:, 0] - latency_s, spans[:, 0]], axis=1) + np.array([-1, 1])
        coded = {}
        if self.session:
            coded = {
                CODES: _codes(self.session, _analysed(tables)),
                RATINGS: _ratings(self.session, _analysed(tables)),
            }
        unknown = Chart.if_empty if tables.has_voices else "Measuring the voices…"
        codes = coded[CODES].marks if coded else []
        return {
            TALK: _talk_share(tables, names),
            PITCH: _with_ribbon(replace(_pitch(tables, names), if_empty=unknown), codes),
            AROUSAL: _with_ribbon(replace(_arousal(tables, names), if_empty=unknown), codes),
            **{word: chart for word, chart in coded.items() if chart.rows},
            LENGTHS: _histogram(
                turns, names, "Turns by length (s)", "duration_s", TURN_EDGES_S, spans
            ),
            LATENCIES: _histogram(
                turns,
                names,
                "Turns by the gap before them (s)",
                "latency_s",
                LATENCY_EDGES_S,
                handovers,
            ),
        }


def _codes(session: Session, x_range: Span) -> Chart:
    """Return a row of episodes for each code that was used, in the codebook's order."""
    used: dict[tuple[str, str], list[Segment]] = {(c.tier, c.name): [] for c in session.codebook}
    for tier, _, code in episodes(session.annotation):
        used.setdefault((tier, code.text), []).append(code)
    colours, marks, rows = code_colours(session.codebook, LIGHT), [], list[tuple[str, str]]()
    for (_, name), coded in used.items():
        for code in coded:
            span, y = (code.start_s, code.end_s), (-len(rows) - 0.85, -len(rows) - 0.15)
            text = f"{clock(code.start_s)} to {clock(code.end_s)}"
            text += f", intensity {code.intensity}" * bool(code.intensity)
            text += f". {shortened(code.comment, 120)}" * bool(code.comment)
            colour = colours.get(name, LIGHT.accent)
            marks.append(Mark(span, y, name, text, [span], colour, str(code.intensity or "")))
        if coded:
            coded_s = total_s(union(spans_of(coded)))
            rows.append((name, f"{counted(len(coded), 'time')}, {clock(coded_s)} in all"))
    marks.sort(key=lambda mark: mark.x)
    return Chart("Codes", x_range, (-len(rows), 0), None, [], marks, rows=rows)


def _ratings(session: Session, x_range: Span) -> Chart:
    """Return a row for each scale, with a bar for each window that is as high as its rating."""
    scales, marks, rows = {scale.name: scale for scale in session.scales}, [], []
    for at, (name, (low, high)) in enumerate(rating_ranges(session).items()):
        ratings = [rating for rating in session.annotation.ratings if rating.scale == name]
        for rating in ratings:
            span, share = (
                (rating.start_s, rating.end_s),
                (rating.value - low + 1) / (high - low + 1),
            )
            anchor = scales[name].anchor(rating.value) if name in scales else ""
            value = f"{rating.value:g}"
            text = f"{value} from {clock(span[0])} to {clock(span[1])}. {anchor}".strip()
            y = (-at - 1.0, -at - 1 + 0.9 * share)
            marks.append(Mark(span, y, name, text, [span], RATING_COLOUR, value))
        rows.append((name, f"mean {np.mean([rating.value for rating in ratings]):.1f}"))
    return Chart("Ratings", x_range, (-len(rows), 0), None, [], marks, rows=rows)


def _with_ribbon(chart: Chart, codes: list[Mark]) -> Chart:
    """Return the chart with the episodes along its top, so that they are seen with the voice."""
    if not codes:
        return chart
    low, high = chart.y_range
    y = (high + 0.02 * (high - low), high + 0.08 * (high - low))
    ribbon = [
        replace(mark, y=y, caption="") for mark in sorted(codes, key=lambda m: m.x[0] - m.x[1])
    ]
    return replace(chart, y_range=(low, y[1]), marks=[*chart.marks, *ribbon])


def in_parts(chart: Chart, most_rows: int) -> list[Chart]:
    """Divide a chart of rows into charts that each fit on a page."""
    parts = []
    for first in range(0, len(chart.rows), most_rows):
        rows = chart.rows[first : first + most_rows]
        low, high = -first - len(rows), -first
        marks = [mark for mark in chart.marks if low <= mark.y[0] < high]
        parts.append(replace(chart, y_range=(low, high), marks=marks, rows=rows))
    return parts


def _talk_share(tables: Tables, names: list[str]) -> Chart:
    (start_s, end_s), segments = _analysed(tables), tables["segments"]
    step_s = round_step_s(max((end_s - start_s) / MOST_STEPS, SHORTEST_STEP_S))
    edges = np.r_[np.arange(start_s, end_s - step_s / 2, step_s)[1:], end_s]
    steps = np.c_[np.r_[start_s, edges[:-1]], edges]
    talk_s = np.array(
        [covered_s(union(_spans(segments)[rows_of(segments, n)]), steps) for n in names]
    )
    marks = []
    for (from_s, to_s), parts_s in zip(steps.tolist(), talk_s.T, strict=True):
        for at in np.flatnonzero(parts_s > 1e-6).tolist():
            low, high = (parts_s[:upto].sum() / parts_s.sum() for upto in (at, at + 1))
            text = f"{high - low:.0%} of the talk from {clock(from_s)} to {clock(to_s)}"
            marks.append(Mark((from_s, to_s), (low, high), names[at], text, [(from_s, to_s)]))
    y_ticks = [(0, "0"), (0.5, "50%"), (1, "100%")]
    return Chart("Share of the talk", (start_s, end_s), (0, 1), None, y_ticks, marks)


def _pitch(tables: Tables, names: list[str]) -> Chart:
    """Return the chart of pitch, whose y is the logarithm of the frequency."""
    pitch_hz = numbers(tables["segments"]["f0_median_hz"])
    known = pitch_hz[pitch_hz > 0].tolist() or [100, 200]
    low_hz, high_hz = min(known) / 1.1, max(known) * 1.1
    usual = [hz for hz in PITCH_TICKS_HZ if low_hz <= hz <= high_hz]
    shown = usual if len(usual) > 1 else sorted({round(min(known)), round(max(known))})
    y_range, y_ticks = (
        (math.log(low_hz), math.log(high_hz)),
        [(math.log(hz), str(hz)) for hz in shown],
    )
    dots = _dots(tables, names, np.log(pitch_hz), lambda y: f"{math.exp(y):.0f} Hz")
    return Chart("Pitch (Hz)", _analysed(tables), y_range, None, y_ticks, *dots)


def _arousal(tables: Tables, names: list[str]) -> Chart:
    dots = _dots(tables, names, numbers(tables["segments"]["arousal"]), "arousal {:+.2f}".format)
    title, y_ticks = "Vocal arousal (0\u00a0is\u00a0usual)", [(-1.0, "-1"), (0.0, "0"), (1.0, "+1")]
    return Chart(title, _analysed(tables), (-1, 1), None, y_ticks, *dots)


def _dots(
    tables: Tables, names: list[str], ys: Numbers, describe: Callable[[float], str]
) -> tuple[list[Mark], dict[str, Numbers]]:
    """Return a dot for each segment (the longest, if there are very many) and the trend lines."""
    segments, (start_s, end_s) = tables["segments"], _analysed(tables)
    spans = _spans(segments)
    xs, duration_s = spans.mean(axis=1), np.where(np.isnan(ys), 0, np.diff(spans).ravel())
    least_s = np.sort(duration_s)[-MOST_DOTS:][0]
    marks, trends = [], {}
    for name in names:
        own = rows_of(segments, name) & (duration_s > 0)
        for x, y, from_s, to_s in np.c_[xs, ys, spans][own & (duration_s >= least_s)].tolist():
            text = f"{describe(y)} at {clock(from_s)}"
            marks.append(Mark((x, x), (y, y), name, text, [(from_s, to_s)]))
        if own.sum() > 2:
            trends[name] = _trend(xs[own], ys[own], duration_s[own], end_s - start_s)
    return sorted(marks, key=lambda mark: mark.x), trends


def _trend(xs: Numbers, ys: Numbers, weights: Numbers, length_s: float) -> Numbers:
    """Return a Gaussian moving average, which is wider where there are fewer points."""
    grid = np.linspace(xs.min(), xs.max(), TREND_POINTS)
    width_s = length_s * max(1 / TREND_POINTS, 1.5 / len(xs))
    distances = ((grid[:, None] - xs) / width_s) ** 2
    nearness = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2) * weights
    return np.c_[grid, nearness @ ys / nearness.sum(axis=1)]


def _histogram(
    turns: Table, names: list[str], title: str, column: str, edges: tuple[float, ...], spans: Spans
) -> Chart:
    """Return a chart with a group of bars between each two edges. Its x counts the groups."""
    classes = np.searchsorted(edges, numbers(turns[column]), "right") - 1  # NaN is past the last
    marks = []
    for group, (low, high) in enumerate(pairwise(edges)):
        within = f"from {low:g} to {high:g} s"
        if math.isinf(high - low):
            within = f"below {high:g} s" if math.isinf(low) else f"of {low:g} s or more"
        for at, name in enumerate(names):
            if found := [
                (a, b) for a, b in spans[(classes == group) & rows_of(turns, name)].tolist()
            ]:
                left, right = (group + 0.1 + 0.8 * (at + n) / len(names) for n in (0, 1))
                text = f"{counted(len(found), 'turn')} with a {NOUNS[column]} {within}"
                marks.append(Mark((left, right), (0, len(found)), name, text, found))
    half = math.ceil(max((mark.y[1] for mark in marks), default=1) / 2)
    x_ticks: Ticks = [(at, f"{edge:g}") for at, edge in enumerate(edges) if math.isfinite(edge)]
    y_ticks: Ticks = [(n * half, str(n * half)) for n in range(3)]
    return Chart(title, (0, len(edges) - 1), (0, 2 * half), x_ticks, y_ticks, marks)


def _spans(table: Table) -> Spans:
    return np.array([table["start_s"], table["end_s"]], float).T


def _analysed(tables: Tables) -> Span:
    return tables["bins"]["start_s"][0], tables["bins"]["end_s"][-1]
