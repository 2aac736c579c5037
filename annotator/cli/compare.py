"""`annotator compare`: how far two annotations, or two folders of them, agree."""

import argparse
import json
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from annotator.agreement import coder_report, report
from annotator.agreement.coders import USUAL_TOLERANCE_S
from annotator.agreement.comparison import Comparison, Scoring, describe
from annotator.agreement.report import figures
from annotator.cli.layout_options import add_layout, chosen_layout
from annotator.cli.options import add_files
from annotator.cli.reporting import terminal_progress, warn
from annotator.errors import AnnotatorError
from annotator.formats.annotations import annotation_stem
from annotator.formats.times import read_range
from annotator.workflow.compare import (
    Measuring,
    Reading,
    compare_as_read,
    compare_folders,
    measuring_from,
    read_pair,
    require_replaceable,
    write_figures,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", type=Path, metavar="REFERENCE", help="an annotation, or a folder of them")
    add("other", type=Path, metavar="OTHER", help="what is scored against it")
    add(
        "--collar",
        type=float,
        default=0.0,
        metavar="SECONDS",
        help="the time ignored on each side of the reference's boundaries (default: 0)",
    )
    add_tolerance(parser)
    add("--json", action="store_true", help="print the figures as JSON")
    add("--out", type=Path, metavar="FILE.csv", help="also write the figures as a table")
    add("--annotated-only", action="store_true", help="score only the part that was annotated")
    add(
        "--range",
        action="append",
        default=[],
        metavar="START-END",
        help="score only this part, in seconds or min:s, such as 15:00-20:00; repeatable",
    )
    add(
        "--recording",
        action="append",
        default=[],
        type=Path,
        metavar="AUDIO",
        help="also compare the vocal measures, from this recording (repeat for each of its "
        "files), or from the recordings in this folder",
    )
    add_files(parser)
    for side in ("reference", "other"):
        add(
            f"--add-{side}",
            action="append",
            default=[],
            type=Path,
            metavar="FILE",
            help=f"another file of {side.upper()}, which has a file per speaker; repeatable",
        )
    add(
        "--automatic",
        action="store_true",
        help="OTHER is a session: take its automatic result, from before any correction",
    )
    add(
        "--prefer",
        default="",
        metavar="EXTENSION",
        help="the format to read where a folder holds an annotation in several",
    )
    add_layout(parser)
    add_layout(parser, "other")


def add_tolerance(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tolerance",
        type=float,
        default=USUAL_TOLERANCE_S,
        metavar="SECONDS",
        help="how far apart two coders' episodes may start, and be the same one (default: 2)",
    )


def run(args: argparse.Namespace) -> None:
    scoring = Scoring(
        collar_s=args.collar,
        tolerance_s=args.tolerance,
        annotated_only=args.annotated_only,
        ranges=tuple(map(read_range, args.range)),
    )
    reading = Reading(
        layout=chosen_layout(args),
        other_layout=chosen_layout(args, "other"),
        automatic=args.automatic,
        prefer=args.prefer,
    )
    if args.out:
        require_replaceable(args.out)
    if args.reference.is_dir() or args.other.is_dir():
        if args.add_reference or args.add_other:
            raise AnnotatorError("In a folder, each speaker's file is found by its name.")
        _folders(args, scoring, reading)
    else:
        _pair(args, scoring, reading)


def _pair(args: argparse.Namespace, scoring: Scoring, reading: Reading) -> None:
    pair = read_pair([args.reference, *args.add_reference], [args.other, *args.add_other], reading)
    comparison, name = compare_as_read(pair, scoring), annotation_stem(args.other)
    with terminal_progress() as progress, _measuring(args) as measuring:
        if measuring:
            comparison = measuring(name, comparison, pair, progress)
    if args.out:
        write_figures({name: comparison}, args.out)
    if args.json:
        print(json.dumps(figures(comparison), indent=2))
    else:
        show(
            report.sentence(comparison),
            f"Scored: {describe(comparison.scored)}",
            *map(aligned, report.pair_tables(comparison)),
        )
    warn(_warnings(comparison))


def _folders(args: argparse.Namespace, scoring: Scoring, reading: Reading) -> None:
    with terminal_progress() as progress, _measuring(args) as measuring:
        found = compare_folders(
            args.reference,
            args.other,
            scoring,
            reading=reading,
            measuring=measuring,
            progress=progress,
        )
    if args.out:
        write_figures(found.rows, args.out)
    if args.json:
        pairs = [
            {"recording": name, "files": found.files[name], **figures(comparison)}
            for name, comparison in found.pairs.items()
        ]
        listed = {"pairs": pairs, "failed": found.failed, "unpaired": found.unpaired}
        print(json.dumps(figures(found.pooled) | listed, indent=2, default=str))
    else:
        coding = coder_report.summary_tables(figures(found.pooled))
        show(aligned(report.folder_table(found.rows), (0, -1)), *map(aligned, coding))
    warn(f"{name}: {each}" for name, pair in found.pairs.items() for each in _warnings(pair))
    if args.reference.is_dir() and args.other.is_dir():
        warn(f"{path} has no counterpart." for path in found.unpaired)
    if found.failed:
        listing = "".join(f"\n{name}: {problem}" for name, problem in found.failed.items())
        raise AnnotatorError(f"These pairs could not be compared, and are not pooled:{listing}")


def _measuring(args: argparse.Namespace) -> AbstractContextManager[Measuring | None]:
    return measuring_from(args.recording, args.files) if args.recording else nullcontext()


def _warnings(comparison: Comparison) -> list[str]:
    partial = f"{comparison.partial} Add --annotated-only to score just that."
    return [partial] * bool(comparison.partial) + list(comparison.notes)


def aligned(table: coder_report.TextTable, text_columns: tuple[int, ...] = (0,)) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    left = {column % len(widths) for column in text_columns}
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column in left else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in table
    )


def show(*blocks: str) -> None:
    """Print with `?` for what cannot be encoded, as in a redirected output on Windows."""
    encoding = sys.stdout.encoding or "utf-8"
    print("\n\n".join(blocks).encode(encoding, "replace").decode(encoding))
