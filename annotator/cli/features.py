"""`annotator features`: the vocal feature tables of an annotated recording."""

import argparse
from pathlib import Path

from annotator.cli import options
from annotator.cli.layout_options import add_layout, chosen_layout
from annotator.cli.measure_options import add_measuring, measure_settings
from annotator.cli.reporting import terminal_progress, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_recording(parser)
    parser.add_argument(
        "--annotation",
        type=Path,
        required=True,
        action="append",
        metavar="FILE",
        help="who spoke when: a session file, TextGrid, RTTM, ELAN, Audacity or CSV file, or a "
        "timed transcript (repeat it for a file per speaker)",
    )
    add_layout(parser)
    options.add_out(parser)
    add_measuring(parser)
    parser.add_argument(
        "--jobs",
        type=int,
        metavar="N",
        help="how many cores to use (default: all, up to 6)",
    )


def run(args: argparse.Namespace) -> None:
    from annotator.workflow.features import measure_files

    with terminal_progress() as progress:
        tables = measure_files(
            args.recordings,
            args.annotation,
            args.out,
            settings=measure_settings(args),
            layout=chosen_layout(args),
            files=args.files,
            channels=args.channels,
            jobs=args.jobs,
            progress=progress,
        )
    warn(tables.warnings)
