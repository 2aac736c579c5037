"""Worker processes that start the same way on every system, in a frozen app and from a script.

Each worker has a pipe of its own, where a standard pool shares one queue. So a job that crashes its
worker fails alone, and progress and cancelling reach a job that is under way.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.util import Finalize
from types import ModuleType
from typing import Any, Self

from threadpoolctl import threadpool_limits

from annotator.errors import AnnotatorError, Cancelled
from annotator.progress import Progress

type Report = Callable[[Mapping[int, float]], None]
"""Takes how far some running jobs are. It is called every `POLL_S` or sooner, and may raise."""

POLL_S = 0.1
STOPPING_S = 3.0
"""How long a worker has to give up its job, or to leave, before it is killed."""
MOST_ON_WINDOWS = 60
"""Windows cannot wait on many more pipes at once."""

_STARTING = threading.Lock()


def usable_cores() -> int:
    return os.process_cpu_count() or 1


THREADS = min(usable_cores(), 4)
"""The threads for NumPy work on one recording. Each holds a block of the audio."""


def require_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise AnnotatorError("The number of jobs must be 1 or more.")


@dataclass(frozen=True)
class Failure:
    """Stands for the result of a job that raised an error, or whose worker died."""

    error: Exception


class WorkerPool:
    """Up to `count` processes, which start when they are needed and stay until `close`.

    `yielding` workers give way to other programs, and to the window. A worker may have a pool of
    its own. Only one thread at a time may use a pool.
    """

    def __init__(self, count: int, *, yielding: bool = False) -> None:
        self._count = min(count, MOST_ON_WINDOWS) if sys.platform == "win32" else count
        self._yielding = yielding
        self._workers: list[_Worker] = []
        # Python waits for its child processes on exit, so a pool left open must be closed first.
        Finalize(self, _end, (self._workers,), exitpriority=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        _end(self._workers)

    def start(self, most: int) -> None:
        """Have this many workers running, within the pool's limit. They get ready meanwhile."""
        for worker in [worker for worker in self._workers if not worker.process.is_alive()]:
            self._discard(worker)
        while len(self._workers) < min(most, self._count):
            self._workers.append(_Worker(self._yielding))

    def run[Input, Result](
        self, work: Callable[[Input, Progress], Result], jobs: Mapping[int, Input], report: Report
    ) -> Generator[tuple[int, Result | Failure]]:
        """Call `work` on each job, and yield the job's key and result as it finishes.

        `work` must be importable from a module other than the user's script. If `report` raises or
        the generator is closed, running jobs get `Cancelled` when they next report progress, and
        none is still running by the time that the caller goes on.
        """
        waiting = deque(jobs)
        busy: dict[Any, tuple[_Worker, int]] = {}

        def hand_out() -> None:
            while waiting and len(busy) < self._count:
                if len(busy) == len(self._workers):  # One has crashed.
                    self._workers.append(_Worker(self._yielding))
                worker = next(worker for worker in self._workers if worker.pipe not in busy)
                key = waiting.popleft()
                worker.send((work, jobs[key]))
                busy[worker.pipe] = worker, key

        try:
            self.start(len(jobs))
            hand_out()
            while busy:
                report({})
                for pipe in wait(list(busy), POLL_S):
                    worker, key = busy[pipe]
                    message = worker.receive()
                    if isinstance(message, float):
                        report({key: message})
                        continue
                    del busy[pipe]
                    if message is None:
                        self._discard(worker)
                    hand_out()
                    yield key, message[0] if message else Failure(_crashed())
        except KeyboardInterrupt:  # It may have cut a message in two.
            busy.clear()
            self.close()
            raise
        finally:
            self._cancel([worker for worker, _ in busy.values()])

    def _cancel(self, workers: list[_Worker]) -> None:
        """Stop these workers' jobs. Those that stop in time stay ready for the next."""
        for worker in workers:
            worker.send(None)
        deadline_s = time.monotonic() + STOPPING_S
        for worker in workers:
            message: object = 0.0
            while isinstance(message, float) and wait([worker.pipe], deadline_s - time.monotonic()):
                message = worker.receive()
            if not isinstance(message, tuple):
                self._discard(worker)

    def _discard(self, worker: _Worker) -> None:
        worker.process.kill()
        self._workers.remove(worker)
        _end([worker])


class _Worker:
    """The parent's end of one worker process.

    It sends a function with its job, or None to cancel. The worker answers with the fractions of
    its progress, and then with a tuple that holds the result.
    """

    def __init__(self, yielding: bool) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        context = multiprocessing.get_context("spawn")
        self.process = context.Process(target=_serve, args=(theirs, yielding))
        # A spawned process first imports its parent's main module. That would run a script
        # without an `if __name__ == "__main__"` guard again, so the module is hidden meanwhile.
        with _STARTING, theirs:
            main = sys.modules["__main__"]
            sys.modules["__main__"] = ModuleType("__main__")
            try:
                self.process.start()
            finally:
                sys.modules["__main__"] = main

    def send(self, message: object) -> None:
        with suppress(OSError):  # A worker that has died shows when it is next read.
            self.pipe.send(message)

    def receive(self) -> float | tuple[Any] | None:
        """Return the next message, or None if the worker has died."""
        try:
            return self.pipe.recv()
        except EOFError, OSError:
            return None


def _crashed() -> AnnotatorError:
    return AnnotatorError(
        "A worker process stopped unexpectedly. The computer may be short of memory."
    )


def _end(workers: list[_Worker]) -> None:
    """End the workers, which leave once their pipes are closed, and empty the list."""
    for worker in workers:
        worker.pipe.close()
    for worker in workers:
        worker.process.join(STOPPING_S)
        worker.process.kill()
        worker.process.join()
    workers.clear()


def _serve(pipe: Connection, yielding: bool) -> None:
    """Run jobs in a worker process until the parent closes the pipe."""
    _prepare(yielding)

    def progress(fraction: float, step: str) -> None:
        with suppress(OSError):
            if not pipe.poll():
                return pipe.send(float(fraction))
        raise Cancelled

    def answer(order: tuple[Callable[[Any, Progress], Any], Any] | None) -> None:
        if order is None:  # The job that was to be cancelled has ended.
            return
        work, job = order
        try:
            result = work(job, progress)
        except Exception as error:
            error.add_note(traceback.format_exc())
            result = Failure(error)
        pipe.send((result,))

    with suppress(EOFError, OSError):
        while True:
            answer(pipe.recv())


def _prepare(yielding: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl+C stops.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if yielding:
        import psutil

        with suppress(psutil.AccessDenied):  # It already has a lower priority.
            psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else 10)
    import numpy  # noqa: F401  (only libraries that are loaded can be limited)

    threadpool_limits(1)
    # Once it has freed a block this large, glibc reuses smaller ones instead of mapping each anew,
    # which saves a tenth of a recording's time.
    bytes(31 * 2**20)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
