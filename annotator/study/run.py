"""Running a whole study: what is left to do, on as many cores as memory allows."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace

import psutil

from annotator.errors import AnnotatorError
from annotator.measures.voice.analyser import MAX_WORKERS
from annotator.processes import require_jobs, usable_cores
from annotator.progress import Progress, part, silent
from annotator.safe_write import make_folder, replacing
from annotator.study.cache import Receipt, failure, is_current, read_receipt
from annotator.study.entries import Entry, Study
from annotator.study.eta import Pace
from annotator.study.executors import run_in_processes, run_on_cluster
from annotator.study.job import Job, run_job
from annotator.study.last_run import read_last_run, require_same_study, write_last_run
from annotator.study.settings import StudySettings
from annotator.study.status import Status
from annotator.study.summary import write_summary
from annotator.study.tables import stack, stacked_files, stamp

JOB_MEMORY_GB = 1.0
FREE_MEMORY_SHARE = 0.75
DEFAULTS = StudySettings()
CRASHED = "Its worker process stopped unexpectedly. The computer may be short of memory."


@dataclass(frozen=True)
class Outcome:
    results: tuple[tuple[Entry, Receipt], ...]
    """Every recording, in the tables' order."""
    already_done: int
    left_out: tuple[tuple[str, str], ...] = ()
    """As in `Study`."""

    @property
    def failures(self) -> dict[str, str]:
        """The cause of each failure, by recording."""
        return {
            entry.name: receipt.standing.warnings[0]
            for entry, receipt in self.results
            if receipt.standing.status is Status.FAILED
        }

    @property
    def unnamed(self) -> list[str]:
        """The recordings in which there is no evidence yet for who every speaker is."""
        return [entry.name for entry, receipt in self.results if receipt.standing.needs_naming]

    @property
    def summary(self) -> str:
        total, failed = len(self.results), len(self.failures)
        if failed == total:
            return "No recording could be used, so the study has no tables."
        earlier = f" ({self.already_done} from earlier runs)" if self.already_done else ""
        names = ", ".join(name for name, _ in self.left_out[:3])
        more = f" and {len(self.left_out) - 3} more" if len(self.left_out) > 3 else ""
        left_out = f" Left out, as hidden or spare: {names}{more}." if names else ""
        return f"The tables hold {total - failed} of {total} recordings{earlier}.{left_out}"


def run_study(
    study: Study,
    *,
    settings: StudySettings = DEFAULTS,
    jobs: int | None = None,
    memory_gb: float | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    finished: Callable[[Entry, Receipt], object] = lambda entry, receipt: None,
) -> Outcome:
    """Diarize and measure whatever is not finished, then write the study's tables.

    A recording that fails is left out of the tables and listed in the outcome. `finished` is
    called as each recording ends.
    """
    count = 0 if scheduler else worker_count(jobs, memory_gb)
    make_folder(study.out)
    if last := read_last_run(study.out):
        require_same_study(study, last)
    stacked = last.stacked if last else ""
    write_last_run(study, settings, stacked)
    receipts, waiting = {}, {}
    for index, entry in enumerate(study.entries):
        progress(0, "Looking for finished work")
        if entry.problem:
            receipts[index] = failure(entry.problem)
        elif (receipt := read_receipt(entry)) and is_current(receipt, entry, settings):
            receipts[index] = receipt
        else:
            waiting[index] = Job(entry, settings)
    already_done = sum(receipt.stamps is not None for receipt in receipts.values())

    if waiting:
        cores = min(max(count // len(waiting), 1), MAX_WORKERS)
        waiting = {index: replace(job, cores=cores) for index, job in waiting.items()}
        sizes = {index: job.entry.size_bytes for index, job in waiting.items()}
        pace = Pace(sizes, len(study.entries), part(progress, 0, 0.97))
        finishing: Generator[tuple[int, Receipt | None]] = (
            run_on_cluster(run_job, waiting, scheduler, pace.advance)
            if scheduler
            else run_in_processes(run_job, waiting, count, pace.advance)
        )
        with closing(finishing):
            for index, receipt in finishing:
                receipts[index] = receipt or failure(CRASHED)
                finished(study.entries[index], receipts[index])
                pace.finish(index)

    results = tuple((entry, receipts[index]) for index, entry in enumerate(study.entries))
    done = [(entry, receipt) for entry, receipt in results if receipt.stamps]
    with replacing() as files:
        write_summary(study, results, files)
        if not done:
            for path in stacked_files(study.out):
                files.remove(path)
        elif stamp(done, study.out) != stacked:
            stack(done, study.out, part(progress, 0.97 if waiting else 0, 1), files)
    write_last_run(study, settings, stamp(done, study.out))
    return Outcome(results, already_done, study.left_out)


def worker_count(jobs: int | None, memory_gb: float | None) -> int:
    """Return as many as were asked for or there are cores, if the memory budget holds them."""
    require_jobs(jobs)
    if memory_gb is None:
        memory_gb = FREE_MEMORY_SHARE * psutil.virtual_memory().available / 1e9
    elif not memory_gb >= JOB_MEMORY_GB:
        raise AnnotatorError(f"The memory budget must be at least {JOB_MEMORY_GB:g} GB.")
    return max(1, int(min(jobs or usable_cores(), memory_gb / JOB_MEMORY_GB)))
