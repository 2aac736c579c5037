"""A session as one Matplotlib figure, for notebooks and papers."""

import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from annotator.errors import AnnotatorError
from annotator.measures.data_frames import DataFrames
from annotator.model.annotation import SPEECH, Kind
from annotator.model.exclusion import Redacted
from annotator.model.spans import Spans, subtract

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's, which people with any colour blindness tell apart."""
VOICE = {"f0_median_hz": "Pitch (Hz)", "arousal": "Vocal arousal"}
WIDTH_IN, LANE_IN, PANEL_IN = 11.0, 0.35, 2.0
TREND_SHARE = 0.1
"""The share of a speaker's segments that their moving average spans."""


class SessionFigure(Figure):
    """A figure that a notebook shows by itself, with no need for pyplot."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


def plot_annotation(annotation: Redacted) -> Figure:
    """Draw a lane for each speaker and each tier of codes."""
    tiers = [tier for tier in annotation.tiers if tier.kind in (*SPEECH, Kind.CODES, Kind.EXCLUDED)]
    hidden = annotation.time_of(Kind.EXCLUDED)
    lanes = [
        (t.name, t.spans if t.kind is Kind.EXCLUDED else subtract(t.spans, hidden)) for t in tiers
    ]
    return _figure(lanes, (annotation.start_s, annotation.end_s), 0)[0]


def plot_tables(tables: DataFrames, recording: str | None) -> Figure:
    """Draw who speaks, over each speaker's pitch and arousal."""
    segments = tables.segments
    recordings = segments["recording"].unique()
    if recording not in ([None] if len(recordings) == 1 else []) + [*recordings]:
        raise AnnotatorError(f"Say which recording to plot, as in recording={recordings[0]!r}.")
    segments = segments[segments["recording"] == (recording or recordings[0])]
    speakers = [*segments.groupby("speaker")]
    lanes = [(str(name), own[["start_s", "end_s"]].to_numpy()) for name, own in speakers]
    extent_s = segments["start_s"].min(), segments["end_s"].max()
    figure, panels = _figure(lanes, extent_s, len(VOICE))
    figure.suptitle(recording or recordings[0], parse_math=False)
    for axes, (column, title) in zip(panels, VOICE.items(), strict=True):
        axes.set_ylabel(title)
        for at, (_, own) in enumerate(speakers):
            minutes, colour = (own["start_s"] + own["end_s"]) / 120, COLOURS[at % len(COLOURS)]
            span = max(round(TREND_SHARE * len(own)), 3)
            trend = own[column].rolling(span, center=True, min_periods=1).mean()
            axes.scatter(minutes, own[column], s=10, color=colour, alpha=0.4, linewidths=0)
            axes.plot(minutes, trend, color=colour)
    return figure


def _figure(
    lanes: list[tuple[str, Spans]], extent_s: tuple[float, float], panels: int
) -> tuple[Figure, list[Axes]]:
    """Return a figure with the lanes drawn, and the empty panels under them."""
    heights = [LANE_IN * max(len(lanes), 1), *[PANEL_IN] * panels]
    figure = SessionFigure((WIDTH_IN, sum(heights) + 0.8), layout="constrained")
    axes = [*figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights).flat]
    for at, (_, spans) in enumerate(lanes):
        bars = [(start_s / 60, (end_s - start_s) / 60) for start_s, end_s in spans]
        axes[0].broken_barh(bars, (at - 0.4, 0.8), color=COLOURS[at % len(COLOURS)], linewidth=0)
    axes[0].set_yticks(range(len(lanes)), [name for name, _ in lanes], parse_math=False)
    axes[0].set(xlim=(extent_s[0] / 60, extent_s[1] / 60), ylim=(len(lanes) - 0.5, -0.6))
    axes[-1].set_xlabel("Time (min)")
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes[1:]
