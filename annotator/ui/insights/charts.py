"""What the plots show, as plain values that the panel and the report both draw."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from annotator.measures.tables import Numbers, Table, Tables, numbers, rows_of
from annotator.model.spans import Span, Spans, clock, covered_s, union
from annotator.ui.timeline.axis import TICK_STEPS_S
from annotator.ui.wording import counted, isolated

MOST_STEPS = 30
MOST_TIME_TICKS = 5
MOST_DOTS = 1200
TREND_POINTS = 60
PITCH_TICKS_HZ = (50, 75, 100, 150, 200, 300, 400, 600, 800)
TURN_EDGES_S = (0, 1, 2, 5, 10, 20, 60, math.inf)
LATENCY_EDGES_S = (-math.inf, -1, 0, 0.5, 1, 3, math.inf)

Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Mark:
    """A bar or, where it has no width, a dot. Places run from 0 to 1, rightwards and upwards."""

    x: Span
    y: Span
    speaker: int
    text: str
    spans: list[Span]
    """The times that it stands for."""


@dataclass(frozen=True)
class Chart:
    title: str
    x_ticks: Ticks
    y_ticks: Ticks
    marks: list[Mark]
    trends: list[tuple[int, Numbers]] = field(default_factory=list)
    """A speaker and the points of their line, shaped (points, 2)."""


def charts(tables: Tables) -> list[Chart]:
    """Three over time, then two distributions."""
    turns = tables["turns"]
    spans, latency_s = _spans(turns), numbers(turns["latency_s"])
    handovers = np.sort(np.c_[spans[:, 0] - latency_s, spans[:, 0]], axis=1) + np.array([-1, 1])
    return [
        _talk_share(tables),
        _pitch(tables),
        _arousal(tables),
        _histogram(tables, "Turns by length (s)", "duration_s", TURN_EDGES_S, spans),
        _histogram(tables, "Turns by latency (s)", "latency_s", LATENCY_EDGES_S, handovers),
    ]


def names(tables: Tables) -> list[str]:
    return tables["speakers"]["speaker"]


def scope_text(tables: Tables) -> str:
    start_s, end_s = _window(tables)
    excluded_s = round(end_s - start_s - tables["speakers"]["analysed_s"][0])
    text = f"Analysed from {clock(start_s)} to {clock(end_s)}"
    return f"{text}, with {clock(excluded_s)} excluded" if excluded_s else text


def _talk_share(tables: Tables) -> Chart:
    (start_s, end_s), segments = _window(tables), tables["segments"]
    step_s = _step_s(tables, MOST_STEPS, shortest_s=5)
    edges = np.r_[np.arange(start_s, end_s - step_s / 2, step_s)[1:], end_s]
    steps = np.c_[np.r_[start_s, edges[:-1]], edges]
    talk_s = np.array(
        [covered_s(union(_spans(segments)[rows_of(segments, n)]), steps) for n in names(tables)]
    )
    marks = []
    for step, x, parts_s in zip(steps.tolist(), _across(tables, steps), talk_s.T, strict=True):
        for speaker in np.flatnonzero(parts_s > 1e-6).tolist():
            low, high = (parts_s[:upto].sum() / parts_s.sum() for upto in (speaker, speaker + 1))
            text = f"{high - low:.0%} of the talk from {clock(step[0])} to {clock(step[1])}"
            marks.append(_mark(tables, tuple(x), (low, high), speaker, text, [tuple(step)]))
    return Chart("Talk share", _time_ticks(tables), [(0, "0"), (0.5, "50%"), (1, "100%")], marks)


def _pitch(tables: Tables) -> Chart:
    known = [hz for hz in tables["segments"]["f0_median_hz"] if hz] or [100, 200]
    low, high = np.log([min(known) / 1.1, max(known) * 1.1])

    def height(hz: Numbers) -> Numbers:
        return (np.log(hz) - low) / (high - low)

    usual = [hz for hz in PITCH_TICKS_HZ if low <= math.log(hz) <= high]
    shown = usual if len(usual) > 1 else sorted({round(min(known)), round(max(known))})
    ticks = [(y, str(hz)) for y, hz in zip(height(numbers(shown)), shown, strict=True)]
    return _dots(tables, "Pitch (Hz)", "f0_median_hz", "{:.0f} Hz", height, ticks)


def _arousal(tables: Tables) -> Chart:
    ticks = [(0.0, "-1"), (0.5, "0"), (1.0, "+1")]
    title = "Vocal arousal (0 = one's usual)"
    return _dots(tables, title, "arousal", "arousal {:+.2f}", lambda score: (score + 1) / 2, ticks)


def _dots(
    tables: Tables,
    title: str,
    column: str,
    form: str,
    height: Callable[[Numbers], Numbers],
    y_ticks: Ticks,
) -> Chart:
    """A dot for each segment (the longest, if there are very many), and a line for each speaker."""
    segments = tables["segments"]
    spans, values = _spans(segments), numbers(segments[column])
    xs, ys = _across(tables, spans.mean(axis=1)), height(values)
    duration_s = np.where(np.isnan(values), 0, np.diff(spans).ravel())
    least_s = np.sort(duration_s)[-MOST_DOTS:][0]
    marks, trends = [], []
    for speaker, name in enumerate(names(tables)):
        own = rows_of(segments, name) & (duration_s > 0)
        for at in np.flatnonzero(own & (duration_s >= least_s)):
            text = f"{form.format(values[at])} at {clock(spans[at, 0])}"
            span = spans[at, 0].item(), spans[at, 1].item()
            marks.append(_mark(tables, (xs[at], xs[at]), (ys[at], ys[at]), speaker, text, [span]))
        if own.sum() > 2:
            trends.append((speaker, _trend(xs[own], ys[own], duration_s[own])))
    marks.sort(key=lambda mark: mark.x)
    return Chart(title, _time_ticks(tables), y_ticks, marks, trends)


def _trend(xs: Numbers, ys: Numbers, weights: Numbers) -> Numbers:
    """A moving average, wider where there are fewer points."""
    grid = np.linspace(xs.min(), xs.max(), TREND_POINTS)
    width = max(1 / TREND_POINTS, 1.5 / len(xs))
    distances = ((grid[:, None] - xs) / width) ** 2
    nearness = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2) * weights
    return np.c_[grid, nearness @ ys / nearness.sum(axis=1)]


def _histogram(
    tables: Tables, title: str, column: str, edges: tuple[float, ...], spans: Spans
) -> Chart:
    turns, count, speakers = tables["turns"], len(edges) - 1, names(tables)
    classes = np.searchsorted(edges, numbers(turns[column]), "right") - 1  # NaN is past the last
    members = {
        (group, speaker): spans[(classes == group) & rows_of(turns, name)]
        for group in range(count)
        for speaker, name in enumerate(speakers)
    }
    half = max(math.ceil(max(map(len, members.values())) / 2), 1)
    marks = []
    for (group, speaker), found in members.items():
        if len(found):
            left, right = (group + 0.1 + 0.8 * (speaker + n) / len(speakers) for n in (0, 1))
            low, high = edges[group : group + 2]
            within = f"from {low:g} to {high:g} s"
            if math.isinf(high - low):
                within = f"below {high:g} s" if math.isinf(low) else f"of {low:g} s or more"
            text = f"{counted(len(found), 'turn')} with a {column.removesuffix('_s')} {within}"
            x, y = (left / count, right / count), (0, len(found) / (2 * half))
            marks.append(_mark(tables, x, y, speaker, text, [(a, b) for a, b in found.tolist()]))
    x_ticks = [(at / count, f"{edge:g}") for at, edge in enumerate(edges) if math.isfinite(edge)]
    return Chart(title, x_ticks, [(n / 2, str(n * half)) for n in range(3)], marks)


def _mark(tables: Tables, x: Span, y: Span, speaker: int, text: str, spans: list[Span]) -> Mark:
    return Mark(x, y, speaker, f"{isolated(names(tables)[speaker])}: {text}", spans)


def _spans(table: Table) -> Spans:
    return np.c_[table["start_s"], table["end_s"]]


def _window(tables: Tables) -> Span:
    return tables["bins"]["start_s"][0], tables["bins"]["end_s"][-1]


def _across(tables: Tables, times_s: Numbers) -> Numbers:
    start_s, end_s = _window(tables)
    return (times_s - start_s) / (end_s - start_s)


def _step_s(tables: Tables, most: int, shortest_s: float) -> float:
    start_s, end_s = _window(tables)
    least_s = max((end_s - start_s) / most, shortest_s)
    return next((step_s for step_s in TICK_STEPS_S if step_s >= least_s), TICK_STEPS_S[-1])


def _time_ticks(tables: Tables) -> Ticks:
    (start_s, end_s), step_s = _window(tables), _step_s(tables, MOST_TIME_TICKS, shortest_s=1)
    times_s = np.arange(math.ceil(start_s / step_s) * step_s, end_s + 1e-6, step_s, dtype=float)
    return list(zip(_across(tables, times_s).tolist(), map(clock, times_s), strict=True))
