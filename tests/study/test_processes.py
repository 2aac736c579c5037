import multiprocessing
import os
import sys
from importlib import import_module

import pytest

from annotator.errors import AnnotatorError, Cancelled
from annotator.study.executors import run_in_processes
from annotator.study.run import worker_count

WORK = """
import os

def work(job, progress):
    if job == "crash":
        os._exit(1)
    while job == "endless":
        progress(0.5, "")
    return job.upper(), os.getpid()
"""


@pytest.fixture
def work(tmp_path, monkeypatch):
    """In a module of its own, which a worker can import."""
    (tmp_path / "sample_work.py").write_text(WORK)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("sample_work").work
    del sys.modules["sample_work"]
    assert not multiprocessing.active_children()


def test_a_crash_fails_one_job_only(work):
    jobs = dict(enumerate(["a", "b", "crash", "c"]))
    results = dict(run_in_processes(work, jobs, 1, lambda fractions: None))
    assert {key: result and result[0] for key, result in results.items()} == {
        0: "A",
        1: "B",
        2: None,
        3: "C",
    }
    assert results[0][1] == results[1][1] != os.getpid()


def test_cancelling_stops_running_jobs(work):
    def report(fractions):
        if fractions == {0: 0.5}:
            raise Cancelled

    with pytest.raises(Cancelled):
        list(run_in_processes(work, {0: "endless"}, 2, report))


def test_memory_bounds_the_jobs():
    assert worker_count(8, 3.5) == 3
    assert worker_count(2, 64) == 2
    for jobs, memory_gb in ((0, None), (1, 0.1), (1, float("nan"))):
        with pytest.raises(AnnotatorError):
            worker_count(jobs, memory_gb)
