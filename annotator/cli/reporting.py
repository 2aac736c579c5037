"""Progress and warnings on standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from annotator.progress import Progress


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    """Show progress in one line on a terminal, and in a line per step in a pipe or file."""
    live = sys.stderr.isatty()
    shown = ""

    def report(fraction: float, step: str) -> None:
        nonlocal shown
        line = f"{fraction:4.0%} {step}" if live else step
        if line != shown:
            sys.stderr.write(f"\r{line:{len(shown)}}" if live else f"{line}\n")
            sys.stderr.flush()
            shown = line

    try:
        yield report
    finally:
        if live and shown:
            sys.stderr.write(f"\r{'':{len(shown)}}\r")


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"Warning: {message}", file=sys.stderr)
