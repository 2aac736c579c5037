"""`annotator transcribe`: the words, with their speakers and times."""

import argparse
from pathlib import Path

from annotator.cli import options
from annotator.cli.layout_options import add_layout, chosen_layout
from annotator.cli.reporting import terminal_progress, warn


def add_recogniser(parser: argparse.ArgumentParser) -> None:
    """Add `model` and `language`."""
    parser.add_argument(
        "--model",
        metavar="NAME|FOLDER",
        help="tiny, base, small or turbo, fetched beforehand with `annotator models get`, or a "
        "folder with a Whisper model (default: small, or else the best that is here)",
    )
    parser.add_argument(
        "--language", metavar="CODE", help="such as en, de or he (default: detect it)"
    )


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
    add_recogniser(parser)
    parser.add_argument(
        "--transcript",
        type=Path,
        metavar="FILE",
        help="lay an existing transcript onto the segments instead: subtitles, or a .txt or .docx "
        "whose paragraphs start with names. With --model, it is placed by the recognised words",
    )
    options.add_diarization(parser)
    add_layout(parser)


def run(args: argparse.Namespace) -> None:
    from annotator.workflow.transcribe import transcribe_to_folder

    with terminal_progress() as progress:
        transcribed = transcribe_to_folder(
            args.recordings,
            args.out,
            model=args.model,
            language=args.language,
            annotation=args.annotation,
            layout=chosen_layout(args),
            transcript=args.transcript,
            settings=options.diarization_settings(args),
            files=args.files,
            channels=args.channels,
            progress=progress,
        )
    warn(transcribed.warnings)
