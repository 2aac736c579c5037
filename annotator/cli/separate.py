"""`annotator separate`: a track per speaker."""

import argparse
from pathlib import Path

from annotator.cli import options
from annotator.cli.layout_options import add_layout, chosen_layout
from annotator.cli.reporting import terminal_progress, warn
from annotator.model.settings import Scheme


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_recording(parser)
    options.add_out(parser)
    parser.add_argument(
        "--annotation",
        type=Path,
        action="append",
        metavar="FILE",
        help="who spoke when; repeat it for a file per speaker (default: the recording's "
        "corrected work, or else a new diarization)",
    )
    parser.add_argument(
        "--scheme",
        type=str.lower,
        choices=[scheme.value for scheme in Scheme],
        default=Scheme.AUTO,
        help="auto separates best, and means published under --pipeline published; that is the "
        "papers' lcmv where there is a microphone for each speaker, "
        "and otherwise their unmixing (default: %(default)s)",
    )
    options.add_diarization(parser)
    add_layout(parser)


def run(args: argparse.Namespace) -> None:
    from annotator.workflow.separate import separate_to_folder

    with terminal_progress() as progress:
        separated = separate_to_folder(
            args.recordings,
            args.out,
            annotation=args.annotation,
            layout=chosen_layout(args),
            settings=options.diarization_settings(args),
            files=args.files,
            channels=args.channels,
            scheme=Scheme(args.scheme),
            progress=progress,
        )
    warn(separated.warnings)
