"""Running a whole study: what is left to do, on as many cores as memory allows."""

import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import psutil

from annotator.errors import AnnotatorError
from annotator.measures.data_frames import DataFrames
from annotator.measures.voice.analyser import MAX_WORKERS
from annotator.processes import require_jobs, usable_cores
from annotator.progress import Progress, part, silent
from annotator.safe_write import make_folder, replacing
from annotator.study.cache import RunRecord, failure, read_run_record
from annotator.study.entries import Entry, Study, StudySettings
from annotator.study.executors import run_in_processes, run_on_cluster
from annotator.study.job import RecordingJob, run_job
from annotator.study.last_run import (
    read_last_run,
    require_same_study,
    write_last_run,
    write_summary,
)
from annotator.study.reading import read_study
from annotator.study.status import Status
from annotator.study.tables import stack, stacked_files
from annotator.study.untouched import Freshness
from annotator.transcription.choosing import choose
from annotator.workflow.features import dictionary_of

JOB_MEMORY_GB = 1.0
TRANSCRIBING_GB = 2.0
FREE_MEMORY_SHARE = 0.75
DEFAULTS = StudySettings()
CRASHED = "Its worker process stopped unexpectedly. The computer may be short of memory."


@dataclass(frozen=True)
class StudyResult:
    results: tuple[tuple[Entry, RunRecord], ...]
    """Every recording, in the tables' order."""
    already_done: int
    out: Path
    left_out: tuple[tuple[str, str], ...] = ()
    """As in `Study`."""

    def __repr__(self) -> str:
        return f"<StudyResult: {self.summary}>"

    @cached_property
    def tables(self) -> DataFrames:
        """The stacked tables, as data frames."""
        return read_study(self.out)

    @property
    def failures(self) -> dict[str, str]:
        """The cause of each failure, by recording."""
        return {
            entry.name: record.review.warnings[0]
            for entry, record in self.results
            if record.review.status is Status.FAILED
        }

    @property
    def unnamed(self) -> list[str]:
        """The recordings in which there is no evidence yet for who every speaker is."""
        return [entry.name for entry, record in self.results if record.review.needs_naming]

    @property
    def summary(self) -> str:
        total, failed = len(self.results), len(self.failures)
        if failed == total:
            return "No recording could be used, so the study has no tables."
        earlier = f" ({self.already_done} from earlier runs)" if self.already_done else ""
        own = sum(bool(record.annotation) for _, record in self.results)
        annotated = f" {own} were measured by the annotations that came with them." * bool(own)
        names = ", ".join(name for name, _ in self.left_out[:3])
        more = f" and {len(self.left_out) - 3} more" if len(self.left_out) > 3 else ""
        left_out = f" Left out, as hidden or spare: {names}{more}." if names else ""
        return (
            f"The tables hold {total - failed} of {total} recordings{earlier}.{annotated}{left_out}"
        )


def run_study(
    study: Study,
    *,
    settings: StudySettings = DEFAULTS,
    jobs: int | None = None,
    memory_gb: float | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    finished: Callable[[Entry, RunRecord], object] = lambda entry, record: None,
) -> StudyResult:
    """Diarize and measure whatever is not finished, then write the study's tables.

    A recording that fails is left out of the tables and listed in the outcome. `finished` is
    called as each recording ends.
    """
    each_gb = TRANSCRIBING_GB if settings.transcribe else JOB_MEMORY_GB
    count = 0 if scheduler else worker_count(jobs, memory_gb, each_gb)
    if settings.transcribe and not scheduler:
        choose(settings.model, settings.language)  # A missing model is one message, not many.
    dictionary_of(settings.measures)  # A bad one would fail every recording in turn.
    make_folder(study.out)
    if last := read_last_run(study.out):
        require_same_study(study, last)
    write_last_run(study, settings)
    freshness, records, waiting = Freshness(study, settings), {}, {}
    for index, entry in enumerate(study.entries):
        progress(0, "Looking for finished work")
        if entry.problem:
            records[index] = failure(entry.problem)
        elif (record := read_run_record(entry)) and freshness.is_current(record, entry):
            records[index] = record
        else:
            waiting[index] = RecordingJob(entry, settings)
    already_done = sum(record.stamps is not None for record in records.values())

    if waiting:
        cores = min(max(count // len(waiting), 1), MAX_WORKERS)
        waiting = {index: replace(job, cores=cores) for index, job in waiting.items()}
        sizes = {index: job.entry.size_bytes for index, job in waiting.items()}
        eta = Eta(sizes, len(study.entries), part(progress, 0, 0.97))
        finishing: Generator[tuple[int, RunRecord | None]] = (
            run_on_cluster(run_job, waiting, scheduler, eta.advance)
            if scheduler
            else run_in_processes(run_job, waiting, count, eta.advance)
        )
        with closing(finishing):
            for index, record in finishing:
                records[index] = record or failure(CRASHED)
                finished(study.entries[index], records[index])
                eta.finish(index)

    results = tuple((entry, records[index]) for index, entry in enumerate(study.entries))
    freshness.save(results[index] for index in waiting)
    done = [(entry, record) for entry, record in results if record.stamps]
    with replacing() as files:
        write_summary(study, results, files)
        if not done:
            for path in stacked_files(study.out):
                files.remove(path)
        else:
            stacking = part(progress, 0.97 if waiting else 0, 1)
            stack(done, study.out, stacking, files, workers=count or worker_count(None, None))
    return StudyResult(results, already_done, study.out, study.left_out)


def worker_count(jobs: int | None, memory_gb: float | None, each_gb: float = JOB_MEMORY_GB) -> int:
    """Return as many as were asked for or there are cores, if the memory budget holds them."""
    require_jobs(jobs)
    if memory_gb is None:
        memory_gb = FREE_MEMORY_SHARE * psutil.virtual_memory().available / 1e9
    elif not memory_gb >= JOB_MEMORY_GB:
        raise AnnotatorError(f"The memory budget must be at least {JOB_MEMORY_GB:g} GB.")
    return max(1, int(min(jobs or usable_cores(), memory_gb / each_gb)))


REWORDING_S = 5.0
SETTLED_S, SETTLED_FRACTION = 60.0, 0.05
"""Before either of these, the speed is mostly that of starting the workers."""


class Eta:
    """Reports progress over jobs of different sizes, several of which run at once."""

    def __init__(
        self,
        sizes: Mapping[int, int],
        total: int,
        progress: Progress,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """Start the clock. `sizes` has the jobs still to do, of `total` in the study."""
        self._sizes = {job: max(size, 1) for job, size in sizes.items()}
        self._whole = sum(self._sizes.values())
        self._total = total
        self._progress = progress
        self._clock = clock
        self._started_s = clock()
        self._finished = 0
        self._running: dict[int, float] = {}
        self._step, self._step_s = "", self._started_s

    def advance(self, fractions: Mapping[int, float]) -> None:
        """Report how far the running jobs are."""
        self._running |= {job: done * self._sizes[job] for job, done in fractions.items()}
        fraction = (self._finished + sum(self._running.values())) / self._whole
        now_s = self._clock()
        if not self._step or now_s - self._step_s >= REWORDING_S:
            self._step, self._step_s = self._describe(fraction, now_s - self._started_s), now_s
        self._progress(fraction, self._step)

    def finish(self, job: int) -> None:
        self._running.pop(job, None)
        self._finished += self._sizes.pop(job)
        self._step = ""
        self.advance({})

    def _describe(self, fraction: float, elapsed_s: float) -> str:
        done = f"{self._total - len(self._sizes)} of {self._total} recordings done"
        settled = elapsed_s > SETTLED_S or fraction > SETTLED_FRACTION
        if not (settled and 0 < fraction < 1):
            return done
        return f"{done}, {_roughly(elapsed_s * (1 - fraction) / fraction)} left"


def _roughly(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 60:
        return "under a minute"
    return f"about {minutes} min" if minutes < 100 else f"about {minutes / 60:.1f} h"
