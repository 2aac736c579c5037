"""Choosing the command, and turning its failure into one plain message."""

import argparse
import os
import sys
from collections.abc import Callable
from difflib import get_close_matches
from importlib import import_module

from annotator.errors import AnnotatorError, cause_of
from annotator.version import VERSION

COMMANDS = {
    "diarize": "find who spoke when",
    "transcribe": "write down what each speaker said",
    "features": "write the vocal feature tables",
    "separate": "write a track per speaker",
    "clip": "cut a stretch out as sound or video, with its transcript",
    "share": "make a copy to pass on, without what is private",
    "compare": "score one annotation against another",
    "agreement": "measure how far coders agree",
    "convert": "convert an annotation to another format",
    "batch": "diarize and measure a folder of recordings",
    "models": "list, fetch or remove the speech recognisers",
}
"""Each is a module here with `add_arguments(parser)` and `run(args)`, imported only when used.
What loads SciPy is imported within `run`, so that `--help` answers at once."""

OVERVIEW = "\n".join(
    [
        "commands (each has its own --help):",
        f"  {'demo':12}open the window on a synthetic sample",
        *(f"  {name:12}{summary}" for name, summary in COMMANDS.items()),
    ]
)


def run(argv: list[str], open_window: Callable[[list[str]], int]) -> int:
    """Run the program and return its exit status."""
    try:
        if argv and argv[0] in COMMANDS:
            _run_command(argv[0], argv[1:])
            return 0
        if argv and argv[0].isalpha() and argv[0] != "demo" and not os.path.lexists(argv[0]):
            _suggest(argv[0])
        return open_window(_window_parser().parse_args(argv).paths)
    except (AnnotatorError, OSError, MemoryError) as error:
        print(f"annotator: {cause_of(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("annotator: Interrupted.", file=sys.stderr)
        return 130


def _suggest(word: str) -> None:
    """Refuse a mistyped command, which would otherwise be taken for a recording."""
    if close := get_close_matches(word.lower(), [*COMMANDS, "demo"], 1):
        raise AnnotatorError(f"There is no command or file “{word}”. Did you mean {close[0]}?")


def _run_command(name: str, argv: list[str]) -> None:
    command = import_module(f"annotator.cli.{name}")
    parser = argparse.ArgumentParser(
        prog=f"annotator {name}", description=f"{COMMANDS[name].capitalize()}."
    )
    command.add_arguments(parser)
    command.run(parser.parse_args(argv))


def _window_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="annotator",
        usage="annotator [RECORDING... | SESSION]\n       annotator COMMAND ...",
        description="Find who spoke when in a therapy session. Without a command, open the window.",
        epilog=OVERVIEW,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "paths", nargs="*", metavar="FILE", help="the files of one recording, or a session file"
    )
    parser.add_argument("--version", action="version", version=f"annotator {VERSION}")
    return parser
