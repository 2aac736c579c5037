"""Running the voice analyses on all cores, and remembering their results across edits."""

import multiprocessing
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, Protocol, Self

from annotator.audio.recording import Recording
from annotator.processes import Failure, WorkerPool, usable_cores
from annotator.progress import Progress, silent

STEP = "Measuring voices"
MAX_WORKERS = 6
"""Each worker takes about 130 MB."""
LARGEST_BATCH = 16
SPARE_RESULTS = 5000
"""Results that no longer serve are forgotten once there are this many of them."""


class VoiceTask[Result](Protocol):
    """A small analysis that reads audio.

    It is a hashable, picklable value. On one recording, equal tasks have equal results.
    """

    def run(self, recording: Recording) -> Result: ...


type Runner = Callable[[Sequence[VoiceTask[Any]], Progress], list[Any]]
"""Returns the results of tasks on one recording, in the order of the tasks."""


def run_groups[Result](
    run: Runner, groups: Sequence[Sequence[VoiceTask[Result]]], progress: Progress
) -> list[list[Result]]:
    """Run all the groups' tasks together, and return their results in the same groups."""
    results = iter(run([task for group in groups for task in group], progress))
    return [[next(results) for _ in group] for group in groups]


def run_here(
    recording: Recording, tasks: Sequence[VoiceTask[Any]], progress: Progress
) -> list[Any]:
    """Run the tasks one after the other in the calling process."""
    results = []
    for index, task in enumerate(tasks):
        progress(index / len(tasks), STEP)
        results.append(task.run(recording))
    return results


class Analyser:
    """Give one to several calls of `measure`, and only what changed is analysed again.

    With `workers=0` everything runs in the calling process. Otherwise processes start when they
    are first needed, and stay until `close`.
    """

    def __init__(self, workers: int | None = None, *, yielding: bool = False) -> None:
        if workers is None:
            childless = multiprocessing.current_process().daemon
            workers = 0 if childless else min(usable_cores(), MAX_WORKERS)
        self._workers = workers
        self._pool = WorkerPool(workers, yielding=yielding)
        self._recording: Recording | None = None
        self._results: dict[VoiceTask[Any], Any] = {}
        self._used_before: set[VoiceTask[Any]] = set()
        self._one_at_a_time = threading.RLock()

    @classmethod
    def on_cores(cls, cores: int | None) -> Self:
        """Return an analyser for this many cores, or the default. One core needs no worker."""
        return cls(0 if cores == 1 else cores)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for work in hand, and end the processes. Any later work runs without them."""
        with self._one_at_a_time:
            self._workers = 0
            self._pool.close()

    @contextmanager
    def runner(self, recording: Recording) -> Iterator[Runner]:
        """Start the workers, and yield the function that runs the tasks of one measurement."""
        with self._one_at_a_time:
            self._pool.start(self._workers)
            if recording != self._recording:
                self._recording, self._results = recording, {}
            used: set[VoiceTask[Any]] = set()

            def run(tasks: Sequence[VoiceTask[Any]], progress: Progress) -> list[Any]:
                used.update(tasks)
                batches = self._batches([task for task in tasks if task not in self._results])
                for key, results in self._run(partial(run_here, recording), batches, progress):
                    self._results.update(zip(batches[key], results, strict=True))
                return [self._results[task] for task in tasks]

            yield run
            # Comparing two annotations measures them in turn, so the one before is kept too.
            kept, self._used_before = used | self._used_before, used
            if len(self._results) > len(kept) + SPARE_RESULTS:
                self._results = {task: self._results[task] for task in kept & self._results.keys()}

    def call_all(self, calls: Sequence[Callable[[], object]]) -> None:
        """Have the workers make these picklable calls. None is running once this returns."""
        with self._one_at_a_time:
            list(self._run(_call, dict(enumerate(calls)), silent))

    def _batches(self, tasks: list[VoiceTask[Any]]) -> dict[int, list[VoiceTask[Any]]]:
        """Group the tasks, in smaller batches towards the end so that workers finish together."""
        batches, at = {}, 0
        while at < len(tasks):
            size = max(1, min(LARGEST_BATCH, (len(tasks) - at) // (2 * self._workers or 1)))
            batches[at] = tasks[at : at + size]
            at += size
        return batches

    def _run(
        self, work: Callable[[Any, Progress], Any], jobs: Mapping[int, Any], progress: Progress
    ) -> Iterator[tuple[int, Any]]:
        """Yield each job's key and result as it finishes, and raise the first error."""
        finished = 0

        def report(*_: object) -> None:
            progress(finished / len(jobs), STEP)

        here = ((key, work(job, report)) for key, job in jobs.items())
        with closing(self._pool.run(work, jobs, report) if self._workers else here) as finishing:
            for key, result in finishing:
                if isinstance(result, Failure):
                    raise result.error
                finished += 1
                yield key, result


def _call(call: Callable[[], object], progress: Progress) -> None:
    call()
