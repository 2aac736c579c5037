"""How far a long run is, and how long it will still take."""

import time
from collections.abc import Callable, Mapping

from annotator.progress import Progress

REWORDING_S = 5.0
SETTLED_S, SETTLED_FRACTION = 60.0, 0.05
"""Before either of these, the pace is mostly that of starting the workers."""


class Pace:
    """Reports progress over jobs of different sizes, several of which run at once."""

    def __init__(
        self,
        sizes: Mapping[int, int],
        total: int,
        progress: Progress,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`sizes` has the jobs still to do, of `total` in the study."""
        self._sizes = {job: max(size, 1) for job, size in sizes.items()}
        self._whole = sum(self._sizes.values())
        self._total = total
        self._progress = progress
        self._clock = clock
        self._started_s = clock()
        self._finished = 0
        self._running: dict[int, float] = {}
        self._step, self._step_s = "", self._started_s

    def advance(self, fractions: Mapping[int, float]) -> None:
        """Report how far the running jobs are."""
        self._running |= {job: done * self._sizes[job] for job, done in fractions.items()}
        fraction = (self._finished + sum(self._running.values())) / self._whole
        now_s = self._clock()
        if not self._step or now_s - self._step_s >= REWORDING_S:
            self._step, self._step_s = self._describe(fraction, now_s - self._started_s), now_s
        self._progress(fraction, self._step)

    def finish(self, job: int) -> None:
        self._running.pop(job, None)
        self._finished += self._sizes.pop(job)
        self._step = ""
        self.advance({})

    def _describe(self, fraction: float, elapsed_s: float) -> str:
        done = f"{self._total - len(self._sizes)} of {self._total} recordings done"
        settled = elapsed_s > SETTLED_S or fraction > SETTLED_FRACTION
        if not (settled and 0 < fraction < 1):
            return done
        return f"{done}, {_roughly(elapsed_s * (1 - fraction) / fraction)} left"


def _roughly(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 60:
        return "under a minute"
    return f"about {minutes} min" if minutes < 100 else f"about {minutes / 60:.1f} h"
