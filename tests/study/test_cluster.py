import re
import socket
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from annotator.errors import AnnotatorError
from annotator.study import executors
from annotator.study.discovery import find_study
from annotator.study.run import run_study

LOOPBACK = "127.0.0.1"


def test_a_cluster_that_loses_a_worker_gives_the_same_results(tmp_path, record):
    for index in range(4):
        record(tmp_path / "in" / f"{index}.wav", 1 / (index + 1))
    here, there = (find_study(tmp_path / "in", tmp_path / name) for name in ("here", "there"))
    killed = []
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host=LOOPBACK,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
        local_directory=tmp_path / "dask",
    ) as local:

        def kill_a_busy_worker(fraction, step):
            workers = list(local.scheduler.workers.values())
            busy = [worker.pid for worker in workers if worker.processing]
            if busy and not killed and any(there.out.glob("*.session.json")):
                killed.append(busy[0])
                psutil.Process(busy[0]).kill()

        outcome = run_study(there, scheduler=local.scheduler_address, progress=kill_a_busy_worker)
    run_study(here, jobs=1)

    assert killed and not outcome.failures
    expected = [*here.out.glob("*.csv"), *here.out.glob("*.TextGrid"), *here.out.glob("*.rttm")]
    assert len(expected) > 40
    for file in expected:
        assert (there.out / file.name).read_bytes() == file.read_bytes(), file.name


def test_an_absent_scheduler_is_named(tmp_path, record, monkeypatch):
    record(tmp_path / "a.wav")
    monkeypatch.setattr(executors, "CONNECTING_S", 0.2)
    with socket.socket() as silent:
        silent.bind((LOOPBACK, 0))
        address = f"tcp://{LOOPBACK}:{silent.getsockname()[1]}"
        with pytest.raises(AnnotatorError, match=f"Cannot reach a Dask scheduler at {address}"):
            run_study(find_study(tmp_path, tmp_path / "out"), scheduler=address)


def test_the_documented_recipes_keep_dasks_web_server_off_the_network():
    page = (Path(__file__).parents[2] / "docs/studies.md").read_text("utf-8").replace("\\\n", "")
    commands = re.findall(r"dask (?:scheduler|worker) .*", page)
    assert len(commands) == 4
    assert all(f"--dashboard-address {LOOPBACK}:" in command for command in commands)
