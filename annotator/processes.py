"""Worker processes that start the same way everywhere: any system, frozen, or from a script."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType

from threadpoolctl import threadpool_limits

from annotator.errors import AnnotatorError

_STARTING = threading.Lock()


def process_pool(count: int, *, yielding: bool = False) -> ProcessPoolExecutor:
    """A pool whose jobs must be importable from a module other than the user's script.

    `yielding` workers give way to other programs, and to the window.
    """
    return ProcessPoolExecutor(count, _Context(), _prepare_yielding if yielding else _prepare)


def start_worker(target: Callable[..., None], *args: object) -> SpawnProcess:
    """One process, prepared as those of a pool are, that runs `target(*args)`.

    It is no daemon, so it may have workers of its own. The caller must end it.
    """
    process = _Process(target=_run_prepared, args=(target, *args))
    process.start()
    return process


def require_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise AnnotatorError("The number of jobs must be 1 or more.")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


THREADS = min(usable_cores(), 4)
"""For NumPy work on one recording. Each holds a block of it."""


class _Process(SpawnProcess):
    def start(self) -> None:
        # A spawned process first imports its parent's main module. That would run a script
        # without an `if __name__ == "__main__"` guard again, so the module is hidden meanwhile.
        with _STARTING:
            main = sys.modules["__main__"]
            sys.modules["__main__"] = ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = main


class _Context(SpawnContext):
    Process = _Process


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C stops
    import numpy  # noqa: F401  (only libraries that are loaded can be limited)

    threadpool_limits(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _prepare_yielding() -> None:
    import psutil

    with suppress(psutil.AccessDenied):  # it already has a lower priority
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else 10)
    _prepare()


def _run_prepared(target: Callable[..., None], *args: object) -> None:
    _prepare()
    # Once it has freed a block this large, glibc reuses smaller ones instead of mapping each anew,
    # which saves a tenth of a recording's time.
    bytes(31 * 2**20)
    target(*args)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
