"""What a pool of workers guarantees. The jobs are in this module, which a worker can import."""

import multiprocessing
import os
import subprocess
import sys
import time

import psutil
import pytest

from annotator import processes
from annotator.errors import AnnotatorError, Cancelled
from annotator.processes import Failure, WorkerPool

SCRIPT = """
import os, sys
from annotator.processes import WorkerPool
from tests.test_processes import work
print("started")
pool = WorkerPool(1)
print(*dict(pool.run(work, {0: "pid"}, len)).values(), flush=True)
if sys.argv[1] == "killed":
    list(pool.run(work, {0: "deaf"}, lambda fractions: fractions and os._exit(0)))
"""


def work(job, progress):
    if job == "crash":
        os._exit(1)
    if job == "raise":
        raise AnnotatorError("No such channel.")
    if job == "nested":
        with WorkerPool(1) as pool:
            return results(pool, "pid")[0]
    if job == "priority":
        return psutil.Process().nice()
    while job in ("endless", "deaf"):
        progress(0.5, "")
        time.sleep(600 if job == "deaf" else 0.01)
    return os.getpid()


def results(pool, *jobs, report=len):
    return [result for _, result in sorted(pool.run(work, dict(enumerate(jobs)), report))]


def cancel(fractions):
    if fractions == {0: 0.5}:
        raise Cancelled


@pytest.fixture
def pool():
    with WorkerPool(1) as pool:
        yield pool
    assert not multiprocessing.active_children()


def test_a_job_that_raises_or_crashes_fails_alone(pool):
    first, raised, second, crashed, third = results(pool, "pid", "raise", "pid", "crash", "pid")
    assert isinstance(raised, Failure) and str(raised.error) == "No such channel."
    assert isinstance(crashed, Failure) and "stopped unexpectedly" in str(crashed.error)
    assert os.getpid() != first == second != third


def test_a_cancelled_worker_stays_warm(pool):
    before = results(pool, "pid")
    with pytest.raises(Cancelled):
        results(pool, "endless", report=cancel)
    assert results(pool, "pid") == before


def test_a_job_that_does_not_stop_is_killed(pool, monkeypatch):
    monkeypatch.setattr(processes, "STOPPING_S", 0.1)
    (before,) = results(pool, "pid")
    with pytest.raises(Cancelled):
        results(pool, "deaf", report=cancel)
    assert not psutil.pid_exists(before)


def test_a_worker_that_died_while_idle_is_replaced(pool):
    results(pool, "pid")
    (worker,) = multiprocessing.active_children()
    worker.kill()
    worker.join()
    assert psutil.pid_exists(results(pool, "pid")[0])


def test_a_worker_may_have_workers(pool):
    own, nested = results(pool, "pid", "nested")
    assert isinstance(nested, int) and nested not in (own, os.getpid())


def test_yielding_workers_have_a_lower_priority():
    lowered = psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else 10
    with WorkerPool(1, yielding=True) as pool:
        assert results(pool, "priority")[0] in (lowered, max(lowered, psutil.Process().nice()))


@pytest.mark.parametrize("ending", ["pool left open", "killed"])
def test_an_unguarded_script_runs_once_and_its_workers_end_with_it(tmp_path, pytestconfig, ending):
    (tmp_path / "script.py").write_text(SCRIPT)
    # The worker shares the script's output, so this returns only when both have ended.
    ran = subprocess.run(
        [sys.executable, tmp_path / "script.py", ending],
        env=os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    started, worker = ran.stdout.split()
    assert (started, worker.isdigit(), ran.stderr) == ("started", True, "")
