"""How the analyses are handed to whatever runs them."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

from annotator.audio.recording import Recording
from annotator.progress import Progress

Result = TypeVar("Result", covariant=True)


class VoiceTask(Protocol[Result]):
    """Hashable and picklable; on one recording, equal jobs have equal results."""

    def run(self, recording: Recording) -> Result: ...


class Runner(Protocol):
    def __call__(self, jobs: Sequence[VoiceTask[Any]], progress: Progress) -> list[Any]:
        """The results, in the order of the jobs."""


def run_groups(
    run: Runner, groups: Sequence[Sequence[VoiceTask[Result]]], progress: Progress
) -> list[list[Result]]:
    """Run all the groups' jobs together, and return their results in the same groups."""
    results = iter(run([job for group in groups for job in group], progress))
    return [[next(results) for _ in group] for group in groups]
