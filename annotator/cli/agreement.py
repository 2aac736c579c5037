"""`annotator agreement`: how far the coders of a recording, or of a whole study, agree."""

import argparse
import json
from pathlib import Path

from annotator.agreement import coder_report
from annotator.cli.compare import add_tolerance, aligned, show
from annotator.cli.reporting import terminal_progress, warn
from annotator.errors import AnnotatorError
from annotator.workflow.agreement import agreement_of, read_sessions, write_agreement
from annotator.workflow.compare import require_replaceable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a study, recording or coder's file")
    add_tolerance(parser)
    add("--json", action="store_true", help="print the figures as JSON")
    add("--out", type=Path, metavar="FILE.csv", help="also write the figures as a table")


def run(args: argparse.Namespace) -> None:
    if args.out:
        require_replaceable(args.out)
    with terminal_progress() as progress:
        sessions, failed = read_sessions(args.paths, progress)
    found = agreement_of(sessions, args.tolerance)
    warn(found.notes)
    if not found.sessions:
        raise AnnotatorError(" ".join([*failed, "No recording there has the work of two coders."]))
    if args.out:
        write_agreement(found, args.out)
    if args.json:
        listed = {"sessions": found.by_session, "notes": found.notes, "failed": failed}
        print(json.dumps(found.pooled | listed, indent=2))
    else:
        tables = coder_report.summary_tables(found.pooled)
        tables += coder_report.confusion_tables(found.pooled)
        tables += [coder_report.session_table(found.by_session)] * (len(found.sessions) > 1)
        show(f"Coders: {', '.join(found.pooled['coders'])}", *map(aligned, tables))
    if failed:
        raise AnnotatorError("\n".join(["These could not be read, and are not pooled:", *failed]))
