"""`annotator features`: the vocal feature tables of an annotated recording."""

import argparse
from pathlib import Path

from annotator.cli import options
from annotator.cli.layout_options import add_layout, chosen_layout
from annotator.cli.reporting import terminal_progress, warn
from annotator.formats.times import read_range
from annotator.measures.settings import MeasureSettings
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


def add_measuring(parser: argparse.ArgumentParser) -> None:
    """Adds what `measure_settings` reads."""
    defaults = MeasureSettings()
    parser.add_argument(
        "--window",
        metavar="START-END",
        help="analyse only this part, in seconds or min:s, such as 15:00-45:00",
    )
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="START-END",
        help="leave this range out, besides those that the annotation excludes (repeatable)",
    )
    parser.add_argument(
        "--bin-step",
        type=float,
        default=defaults.bin_s,
        metavar="SECONDS",
        help="the step of the bins table (default: %(default)s)",
    )
    parser.add_argument(
        "--longest-backchannel",
        type=float,
        default=defaults.backchannel_s,
        metavar="SECONDS",
        help="a longer segment is never a backchannel (default: %(default)s)",
    )
    parser.add_argument(
        "--pitch-range",
        type=float,
        nargs=2,
        metavar=("FLOOR", "CEILING"),
        help="one range in Hz for everyone (default: fitted to each speaker)",
    )
    parser.add_argument(
        "--skip-overlaps",
        action="store_true",
        help="leave overlaps out, rather than measure them in each person's separated voice",
    )


def measure_settings(args: argparse.Namespace) -> MeasureSettings:
    start_s, end_s = read_range(args.window) if args.window else (0.0, None)
    return MeasureSettings(
        start_s=start_s,
        end_s=end_s,
        excluded=tuple(map(read_range, args.exclude)),
        bin_s=args.bin_step,
        backchannel_s=args.longest_backchannel,
        pitch_range_hz=tuple(args.pitch_range) if args.pitch_range else None,
        separate_overlaps=not args.skip_overlaps,
    )


def run(args: argparse.Namespace) -> None:
    from annotator.formats.annotations import SESSION, format_of, read_annotation
    from annotator.formats.session_file import read_session
    from annotator.workflow.features import measure, write_tables
    from annotator.workflow.features_analyser import Analyser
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
