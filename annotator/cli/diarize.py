"""`annotator diarize`."""

import argparse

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
    from annotator.workflow.diarize import diarize_opened, open_for_diarizing

    settings = options.diarization_settings(args)
    with terminal_progress() as progress:
        recording, check = open_for_diarizing(
            args.recordings, args.out, files=args.files, channels=args.channels, progress=progress
        )
        written = diarize_opened(
            recording,
            check,
            args.out,
            settings=settings,
            channels=args.channels,
            again=args.again,
            progress=progress,
        )
    warn(written.warnings(check))
