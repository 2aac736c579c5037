"""`annotator batch`: every recording in a folder tree, and the study's stacked tables."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.cli import options
from annotator.cli.layout_options import add_layout, chosen_layout
from annotator.cli.measure_options import add_measuring, measure_settings
from annotator.cli.reporting import terminal_progress, warn
from annotator.cli.transcribe import add_recogniser
from annotator.errors import AnnotatorError

if TYPE_CHECKING:
    from annotator.study.run import StudyResult

NAMING = (
    "Their speakers keep neutral names. Open the results folder in the window and press Who Is "
    "This?, or give the manifest a column first_speaker."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the study's recordings")
    options.add_out(parser)
    parser.add_argument(
        "--manifest",
        type=Path,
        metavar="FILE",
        help="a CSV or XLSX file with the columns file, dyad, session and speakers "
        "(default: manifest.csv or manifest.xlsx in FOLDER, if there is one)",
    )
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="recordings at a time (default: one per core)"
    )
    parser.add_argument(
        "--memory",
        type=float,
        metavar="GB",
        help="run fewer jobs if they would not fit in this (default: 3/4 of what is free)",
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, not on this computer"
    )
    parser.add_argument(
        "--ignore-annotations",
        action="store_true",
        help="diarize even where a TextGrid or other annotation lies beside the recording or is "
        "named in the manifest (default: measure that annotation)",
    )
    add_layout(parser)
    options.add_diarization(parser)
    parser.add_argument("--transcribe", action="store_true", help="also write down the words")
    add_recogniser(parser)
    add_measuring(parser)


def run(args: argparse.Namespace) -> None:
    from annotator.study.discovery import find_study
    from annotator.study.entries import StudySettings, changes
    from annotator.study.last_run import SUMMARY, read_last_run
    from annotator.study.run import run_study

    settings = StudySettings(
        options.diarization_settings(args),
        measure_settings(args),
        use_annotations=not args.ignore_annotations,
        layout=chosen_layout(args),
        transcribe=bool(args.transcribe or args.model or args.language),
        model=args.model or "",
        language=args.language or "",
    )
    study = find_study(args.folder, args.out, manifest=args.manifest)
    warn(f"{name} is left out: {why}." for name, why in study.left_out)
    if study.manifest:
        warn(f"{e.name} is not in the manifest." for e in study.entries if not e.listing.files)
    if (last := read_last_run(study.out)) and last.settings != settings:
        earlier = changes(last.settings, settings)
        warn([f"This run replaces tables that had other settings: {earlier}."])
    with terminal_progress() as progress:
        outcome = run_study(
            study,
            settings=settings,
            jobs=args.jobs,
            memory_gb=args.memory,
            scheduler=args.scheduler,
            progress=progress,
        )
    _report_warnings(outcome)
    has_names = settings.diarization.names or any(entry.listing.names for entry in study.entries)
    if has_names and (unnamed := outcome.unnamed):
        listed = ", ".join(unnamed[:5]) + ", …" * (len(unnamed) > 5)
        warn([f"Nothing shows who is who in {len(unnamed)} of the recordings ({listed}). {NAMING}"])
    print(f"{outcome.summary} Each is listed in {args.out / SUMMARY}.", file=sys.stderr)
    if failures := outcome.failures:
        causes = "".join(f"\n  {name}: {cause}" for name, cause in failures.items())
        raise AnnotatorError(
            f"{len(failures)} of {len(outcome.results)} recordings failed:{causes}"
        )


def _report_warnings(outcome: StudyResult) -> None:
    """Print the warnings. Each piece of advice is given once, however many recordings need it."""
    advice: dict[str, None] = {}
    for entry, record in outcome.results:
        if record.stamps:
            problems = [issue.problem for issue in record.issues]
            warn(f"{entry.name}: {text}" for text in [*problems, *record.review.warnings])
            advice |= dict.fromkeys(issue.advice for issue in record.issues)
    for text in advice:
        print(f"Advice: {text}", file=sys.stderr)
