"""Progress reports from long jobs, which are also where a job can be cancelled."""

from collections.abc import Callable

type Progress = Callable[[float, str], None]
"""Takes the fraction done and the name of the step. It raises `Cancelled` to stop the job."""


def silent(fraction: float, step: str) -> None:
    """Ignore the progress of a job that nobody watches."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Return the progress of a step that fills `start` to `end` of the whole job."""
    return lambda fraction, step: progress(start + fraction * (end - start), step)
