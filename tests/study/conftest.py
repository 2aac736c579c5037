import shutil

import pytest
import soundfile

from annotator.bundled import resource
from annotator.cli.main import run
from annotator.study import run as running
from annotator.study.discovery import find_study
from annotator.workflow.demo import RECORDING

MANIFEST = """\
file,dyad,session,speakers,arm,turn
quiet/visit,D1,1,client|therapist,=1+1,first
loud/visit,D1,2,client|therapist,CBT,second
"""


@pytest.fixture(scope="session")
def record():
    """Writes the first 20 s of the demo, in which both people speak."""
    samples, rate_hz = soundfile.read(resource("demo") / RECORDING)

    def record(path, gain=1.0, channels=slice(None)):
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, gain * samples[: 20 * rate_hz, channels], rate_hz)

    return record


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, record):
    folder = tmp_path_factory.mktemp("study")
    record(folder / "quiet" / "visit.wav", 0.2)
    record(folder / "loud" / "visit.wav")
    record(folder / "שיחה.flac", 8)
    record(folder / "mono.wav", channels=0)
    (folder / "bad.wav").write_text("no audio")
    (folder / "manifest.csv").write_text(MANIFEST)
    return folder, run(["batch", str(folder), "--out", str(folder / "out"), "--jobs", "2"], None)


@pytest.fixture
def folder(first_run, tmp_path):
    """A copy of the study after its first run."""
    return shutil.copytree(first_run[0], tmp_path / "copy")


@pytest.fixture
def again(folder, monkeypatch):
    """Runs the study in this process, and returns the recordings that were finished."""

    def in_this_process(work, jobs, count, report):
        for key, job in jobs.items():
            yield key, work(job, lambda fraction, step: report({}))

    def again(**options):
        names = []
        options.setdefault("finished", lambda entry, done: done.stamps and names.append(entry.name))
        running.run_study(find_study(folder, folder / "out"), **options)
        return names

    monkeypatch.setattr(running, "run_in_processes", in_this_process)
    return again
