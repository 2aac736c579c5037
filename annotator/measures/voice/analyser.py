"""Running the voice analyses on all cores, and remembering them across edits."""

from __future__ import annotations

import multiprocessing
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError
from annotator.measures.voice.running import Runner, VoiceTask
from annotator.processes import process_pool, usable_cores
from annotator.progress import Progress, silent

STEP = "Measuring voices"
MAX_WORKERS = 6
"""Each takes about 130 MB."""
BATCH = 8
SPARE_RESULTS = 5000
CANCEL_POLL_S = 0.1


class Analyser:
    """Give one to several calls of `measure`, and only what changed is analysed again.

    With `workers=0` everything runs in the calling process. Otherwise processes start when they
    are first needed, and stay until `close`.
    """

    def __init__(self, workers: int | None = None, *, yielding: bool = False) -> None:
        if workers is None:
            childless = multiprocessing.current_process().daemon
            workers = 0 if childless else min(usable_cores(), MAX_WORKERS)
        self._workers, self._yielding = workers, yielding
        self._pool: ProcessPoolExecutor | None = None
        self._recording: Recording | None = None
        self._results: dict[VoiceTask[Any], Any] = {}
        self._used_before: set[VoiceTask[Any]] = set()
        self._one_at_a_time = threading.RLock()

    @classmethod
    def on_cores(cls, cores: int | None) -> Self:
        """One core needs no process besides the caller's. `None` takes the default."""
        return cls(0 if cores == 1 else cores)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for work in hand, and end the processes. Any later work runs without them."""
        with self._one_at_a_time:
            self._workers = 0
            self._end_pool()

    def _end_pool(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(cancel_futures=True)

    @contextmanager
    def runner(self, recording: Recording) -> Iterator[Runner]:
        """Runs the jobs of one measurement."""
        with self._one_at_a_time:
            if recording != self._recording:
                self._recording, self._results = recording, {}
            used: set[VoiceTask[Any]] = set()

            def run(jobs: Sequence[VoiceTask[Any]], progress: Progress) -> list[Any]:
                used.update(jobs)
                self._fill(recording, [job for job in jobs if job not in self._results], progress)
                return [self._results[job] for job in jobs]

            yield run
            # Comparing two annotations measures them in turn, so the one before is kept too.
            kept, self._used_before = used | self._used_before, used
            if len(self._results) > len(kept) + SPARE_RESULTS:
                self._results = {job: found for job, found in self._results.items() if job in kept}

    def call_all(self, calls: Sequence[Callable[[], None]]) -> None:
        """Have the workers make these picklable calls."""
        with self._one_at_a_time:
            list(self._finished(calls, silent))

    def _finished(
        self, calls: Sequence[Callable[[], Any]], progress: Progress
    ) -> Iterator[tuple[int, Any]]:
        """Each call's index and result, as they come."""
        if not (self._workers and calls):
            for index, call in enumerate(calls):
                progress(index / len(calls), STEP)
                yield index, call()
            return
        pending: dict[Future[Any], int] = {}
        try:
            self._pool = pool = self._pool or process_pool(self._workers, yielding=self._yielding)
            waiting, finished = list(enumerate(calls))[::-1], 0
            while waiting or pending:
                while waiting and len(pending) < 2 * self._workers:
                    index, call = waiting.pop()
                    pending[pool.submit(call)] = index
                progress(finished / len(calls), STEP)
                for future in wait(pending, CANCEL_POLL_S, FIRST_COMPLETED).done:
                    finished += 1
                    yield pending.pop(future), future.result()
        except BrokenProcessPool as error:
            self._end_pool()
            raise AnnotatorError(
                "A worker process stopped unexpectedly. The computer may be short of memory."
            ) from error
        finally:
            for future in pending:
                future.cancel()

    def _fill(self, recording: Recording, jobs: list[VoiceTask[Any]], progress: Progress) -> None:
        size = max(1, min(BATCH, len(jobs) // max(2 * self._workers, 1)))
        batches = [jobs[at : at + size] for at in range(0, len(jobs), size)]
        calls = [partial(_run_batch, recording, batch) for batch in batches]
        for index, results in self._finished(calls, progress):
            self._results.update(zip(batches[index], results, strict=True))


def _run_batch(recording: Recording, jobs: list[VoiceTask[Any]]) -> list[Any]:
    return [job.run(recording) for job in jobs]
