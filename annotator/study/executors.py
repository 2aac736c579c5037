"""Running a study's jobs, in processes of this computer or on a Dask cluster."""

import logging
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import CancelledError
from contextlib import closing
from queue import Empty, SimpleQueue
from typing import Any

from annotator.errors import AnnotatorError
from annotator.processes import POLL_S, Failure, Report, WorkerPool
from annotator.progress import Progress, silent

CONNECTING_S = 15


def run_in_processes[Input, Result](
    work: Callable[[Input, Progress], Result], jobs: Mapping[int, Input], count: int, report: Report
) -> Generator[tuple[int, Result | None]]:
    """Run the jobs in `count` processes, and yield each one's key and result as it finishes.

    The result is None if the job crashed.
    """
    with WorkerPool(count) as pool, closing(pool.run(work, jobs, report)) as finishing:
        for key, result in finishing:
            yield key, None if isinstance(result, Failure) else result


def run_on_cluster[Input, Result](
    work: Callable[[Input, Progress], Result],
    jobs: Mapping[int, Input],
    address: str,
    report: Report,
) -> Generator[tuple[int, Result | None]]:
    """Run the jobs on a Dask cluster, and yield each one's key and result as it finishes.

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
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # It raises them too.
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
