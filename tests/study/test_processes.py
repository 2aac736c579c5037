"""Running a study's jobs on this computer."""

import multiprocessing

import pytest

from annotator.errors import AnnotatorError, Cancelled
from annotator.study.executors import run_in_processes
from annotator.study.run import worker_count
from tests.test_processes import cancel, work


def test_a_crash_fails_one_job_only():
    jobs = dict(enumerate(["pid", "crash", "raise", "pid"]))
    results = dict(run_in_processes(work, jobs, 2, len))
    assert [results[key] is None for key in jobs] == [False, True, True, False]
    assert not multiprocessing.active_children()


def test_cancelling_stops_running_jobs():
    with pytest.raises(Cancelled):
        list(run_in_processes(work, {0: "endless"}, 2, cancel))
    assert not multiprocessing.active_children()


def test_memory_bounds_the_jobs():
    assert worker_count(8, 3.5) == 3
    assert worker_count(2, 64) == 2
    for jobs, memory_gb in ((0, None), (1, 0.1), (1, float("nan"))):
        with pytest.raises(AnnotatorError):
            worker_count(jobs, memory_gb)
