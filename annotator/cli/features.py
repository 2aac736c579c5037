"""`annotator features`: the vocal feature tables of an annotated recording."""

import argparse
from pathlib import Path

from annotator.cli import options
from annotator.cli.layout_options import add_layout, chosen_layout
from annotator.cli.measuring_options import add_measuring, measure_settings
from annotator.cli.reporting import terminal_progress, warn
from annotator.progress import part


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_recording(parser)
    parser.add_argument(
        "--annotation",
        type=Path,
        required=True,
        action="append",
        metavar="FILE",
        help="who spoke when: a session file, TextGrid, RTTM, ELAN, Audacity or CSV file "
        "(repeat it for a file per speaker)",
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
    from annotator.formats.annotations import SESSION, format_of, read_annotation
    from annotator.formats.session_file import read_session
    from annotator.workflow.features.analyser import Analyser
    from annotator.workflow.features.measuring import measure
    from annotator.workflow.features.writing import write_tables
    from annotator.workflow.keeping.identity import same_recording
    from annotator.workflow.opening import open_checked

    settings = measure_settings(args)
    annotation = read_annotation(args.annotation, layout=chosen_layout(args), need_speakers=True)
    first = args.annotation[0]
    session = read_session(first) if format_of(first) is SESSION else None
    workers = None if args.jobs is None else args.jobs if args.jobs > 1 else 0
    with terminal_progress() as progress, Analyser(workers) as analyser:
        its_own = session is not None and same_recording(session, args.recordings)
        channels = args.channels or (session.channels if session and its_own else None)
        recording, _ = open_checked(
            args.recordings, channels=channels, progress=part(progress, 0, 0.05)
        )
        tables = measure(
            recording,
            annotation,
            settings=settings,
            session=session,
            progress=part(progress, 0.05, 0.95),
            analyser=analyser,
        )
        progress(0.95, "Writing the tables")
        write_tables(tables, args.out, recording.stem, analyser=analyser)
    if session and not its_own:
        warn([f"{first.name} was made for other files. Check that it fits this recording."])
    warn(tables.warnings)
