"""Running jobs in processes of this computer.

Each worker has a pipe of its own, where a pool shares one queue. So a recording that crashes its
worker fails alone, and progress and cancelling reach a recording that is under way.
"""

import logging
import multiprocessing
import sys
from collections import deque
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from annotator.errors import AnnotatorError, Cancelled
from annotator.processes import start_worker
from annotator.progress import Progress, silent

Job = TypeVar("Job")
Result = TypeVar("Result")
Report = Callable[[Mapping[int, float]], None]
"""Takes how far some running jobs are. It is called every `POLL_S` or sooner, and may raise."""

POLL_S = 0.2
STOPPING_S = 3.0
MOST_ON_WINDOWS = 60
"""It cannot wait on many more pipes at once."""


def run_in_processes(
    work: Callable[[Job, Progress], Result], jobs: Mapping[int, Job], count: int, report: Report
) -> Generator[tuple[int, Result | None]]:
    """Each job's key and result as it finishes. The result is None if the job's worker died."""
    if sys.platform == "win32":
        count = min(count, MOST_ON_WINDOWS)
    waiting = deque(jobs)
    workers: dict[Any, _Worker] = {}
    try:
        while waiting or workers:
            while waiting and len(workers) < count:
                worker = _Worker(work)
                workers[worker.pipe] = worker
                worker.give(waiting.popleft(), jobs)
            report({})
            for pipe in wait(list(workers), POLL_S):
                worker = workers[pipe]
                key, message = worker.key, worker.receive()
                if isinstance(message, float):
                    report({key: message})
                    continue
                if message is not None and waiting:
                    worker.give(waiting.popleft(), jobs)
                else:
                    _stop([workers.pop(pipe)])
                yield key, message
    finally:
        _stop(list(workers.values()))


class _Worker:
    def __init__(self, work: Callable[[Any, Progress], Any]) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        self.process = start_worker(_serve, work, theirs)
        theirs.close()

    def give(self, key: int, jobs: Mapping[int, object]) -> None:
        self.key = key
        with suppress(OSError):  # a worker that has died shows when it is next read
            self.pipe.send(jobs[key])

    def receive(self) -> Any:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            return None


def _stop(workers: list[_Worker]) -> None:
    """A worker leaves at its next report once its pipe is closed, removing half-written files."""
    for worker in workers:
        worker.pipe.close()
    for worker in workers:
        worker.process.join(STOPPING_S)
        worker.process.kill()
        worker.process.join()


def _serve(work: Callable[[Any, Progress], Any], pipe: Connection) -> None:
    def progress(fraction: float, step: str) -> None:
        try:
            pipe.send(float(fraction))
        except OSError as error:
            raise Cancelled from error

    with suppress(EOFError, OSError, Cancelled):
        while True:
            pipe.send(work(pipe.recv(), progress))


CONNECTING_S = 15


def run_on_cluster(
    work: Callable[[Job, Progress], Result], jobs: Mapping[int, Job], address: str, report: Report
) -> Generator[tuple[int, Result | None]]:
    """Each job's key and result as it finishes.

    Dask gives a dead worker's job to another, and the result is None if it kills several in a row.
    """
    with _connect(address) as client:
        finished: SimpleQueue[Any] = SimpleQueue()
        futures = client.map(work, list(jobs.values()), [silent] * len(jobs), pure=False)
        keys = dict(zip(futures, jobs, strict=True))
        for future in futures:
            future.add_done_callback(finished.put)
        while keys:
            report({})
            if client.status != "running":
                raise _lost(address)
            try:
                future = finished.get(timeout=POLL_S)
            except Empty:
                continue
            yield keys.pop(future), _result(future, address)
            future.release()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise AnnotatorError(
            'Running on a cluster needs Dask. In annotator\'s folder: pip install ".[cluster]"'
        ) from error
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its errors are raised too
    try:
        return Client(address, timeout=CONNECTING_S, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise AnnotatorError(f"Cannot reach a Dask scheduler at {address}: {error}") from error


def _result(future: Any, address: str) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return None
    except CancelledError as error:
        raise _lost(address) from error
    except Exception as error:
        raise AnnotatorError(
            f"A worker of {address} could not run annotator ({error}). "
            "Install the same version of it on every worker."
        ) from error


def _lost(address: str) -> AnnotatorError:
    return AnnotatorError(
        f"The Dask scheduler at {address} has gone. Run the same command again to carry on."
    )
