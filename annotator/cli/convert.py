"""`annotator convert`: an annotation in another format."""

import argparse
from pathlib import Path

from annotator.cli.layout_options import add_layout, chosen_layout
from annotator.cli.reporting import warn
from annotator.workflow.convert import convert


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        type=Path,
        metavar="IN",
        help="a session file, .TextGrid, .eaf, .rttm, .csv, .xlsx, .srt, .vtt, Whisper's .json, or "
        "a .txt from Audacity, ELAN or f4; several if there is a file per speaker",
    )
    parser.add_argument(
        "target",
        type=Path,
        metavar="OUT",
        help="a .TextGrid, .eaf, .rttm, .csv or .txt; or the transcript as .docx, .srt, .vtt, "
        ".words.csv or .transcript.txt",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace OUT even if it says something else"
    )
    add_layout(parser)


def run(args: argparse.Namespace) -> None:
    warn(convert(args.sources, args.target, layout=chosen_layout(args), overwrite=args.overwrite))
