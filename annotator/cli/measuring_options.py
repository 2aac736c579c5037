"""The options that shape the feature tables."""

import argparse

from annotator.formats.times import read_range
from annotator.measures.settings import MeasureSettings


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
