"""`annotator diarize`: who spoke when."""

import argparse
import sys

from annotator.cli import options
from annotator.cli.reporting import terminal_progress, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_recording(parser)
    options.add_out(parser)
    options.add_diarization(parser)
    parser.add_argument(
        "--again",
        action="store_true",
        help="diarize a corrected session again, with its own settings, learning from the "
        "corrections and keeping them (default: export it as it is)",
    )


def run(args: argparse.Namespace) -> None:
    from annotator.diarization.merge import naming_rule
    from annotator.workflow.diarize import diarize_to_folder

    with terminal_progress() as progress:
        result = diarize_to_folder(
            args.recordings,
            args.out,
            settings=options.diarization_settings(args),
            files=args.files,
            channels=args.channels,
            again=args.again,
            progress=progress,
        )
    warn(result.warnings)
    if rule := naming_rule(result.session):
        print(rule, file=sys.stderr)
