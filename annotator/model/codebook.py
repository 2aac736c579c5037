"""A study's codebook: the codes that mark episodes, and the scales on which time is rated."""

import math
from dataclasses import dataclass
from itertools import pairwise

from annotator.model.spans import Span

MOST_VALUES = 101
SHORTEST_WINDOW_S = 5.0
USUAL_WINDOW_S = 300.0
LEAST_WINDOW_SHARE = 0.2
"""A last window that would be shorter than this share of the others joins the one before it."""


@dataclass(frozen=True)
class Code:
    name: str
    tier: str = "Codes"
    """Its group. Agreement is computed for each group, and each has a lane."""
    colour: str = ""
    """As #rrggbb, or empty to let the window choose."""
    key: str = ""
    description: str = ""
    formerly: tuple[str, ...] = ()
    """Its earlier labels, by which work that was done under them follows a renaming."""

    @property
    def label(self) -> str:
        return f"{self.tier}: {self.name}"


@dataclass(frozen=True)
class Anchor:
    """What one value of a scale means."""

    value: int
    text: str


@dataclass(frozen=True)
class Scale:
    """Whole numbers from `lowest` to `highest`, one for each window of time."""

    name: str
    lowest: int = 1
    highest: int = 5
    window_s: float | None = USUAL_WINDOW_S
    """None where the whole session is rated."""
    anchors: tuple[Anchor, ...] = ()
    description: str = ""
    formerly: tuple[str, ...] = ()
    """Its earlier names."""

    @property
    def values(self) -> range:
        return range(self.lowest, self.highest + 1)

    def anchor(self, value: float) -> str:
        return next((each.text for each in self.anchors if each.value == value), "")

    def windows(self, duration_s: float) -> list[Span]:
        """Return the stretches to rate, counted from the start of the recording."""
        step_s = self.window_s or duration_s
        count = max(math.ceil(duration_s / step_s - LEAST_WINDOW_SHARE), 1)
        return list(pairwise([*(at * step_s for at in range(count)), duration_s]))


@dataclass(frozen=True)
class Codebook:
    codes: tuple[Code, ...] = ()
    scales: tuple[Scale, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.codes or self.scales)

    @property
    def tiers(self) -> list[str]:
        return list(dict.fromkeys(code.tier for code in self.codes))
