"""The options that shape the feature tables."""

import argparse

from annotator.measures.settings import MeasureSettings

SECONDS = {
    "bin_s": ("--bin-step", "the step of the bins table"),
    "backchannel_s": ("--longest-backchannel", "a longer segment is never a backchannel"),
    "backchannel_pause_s": (
        "--backchannel-pause",
        "a short segment for which the other speaker stops longer than this is an answer",
    ),
    "interruption_s": ("--interruption", "a turn that overlaps the last by this much interrupts"),
    "lag_s": ("--lag", "the longest lag of lagged synchrony"),
    "lag_window_s": ("--lag-window", "the window of lagged synchrony"),
}


def add_measuring(parser: argparse.ArgumentParser) -> None:
    """Add what `measure_settings` reads."""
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
    for name, (option, meaning) in SECONDS.items():
        parser.add_argument(
            option,
            dest=name,
            type=float,
            default=getattr(defaults, name),
            metavar="SECONDS",
            help=f"{meaning} (default: %(default)s)",
        )
    parser.add_argument(
        "--pitch-range",
        type=float,
        nargs=2,
        metavar=("FLOOR", "CEILING"),
        help="one range in Hz for everyone (default: fitted to each speaker)",
    )
    parser.add_argument(
        "--formant-ceiling",
        type=float,
        metavar="HZ",
        help="for everyone (default: 5000 for a low voice and 5500 for a high one)",
    )
    parser.add_argument(
        "--skip-overlaps",
        action="store_true",
        help="leave overlaps out, rather than measure them in each person's separated voice",
    )
    parser.add_argument(
        "--frames", action="store_true", help="also write a row for every 10 ms of speech"
    )
    parser.add_argument(
        "--dictionary",
        default="",
        metavar="FILE",
        help="count the transcript's words in these categories, given in LIWC's .dic format",
    )


def measure_settings(args: argparse.Namespace) -> MeasureSettings:
    from annotator.formats.times import read_range  # loads NumPy, which --help can do without

    start_s, end_s = read_range(args.window) if args.window else (0.0, None)
    return MeasureSettings(
        start_s=start_s,
        end_s=end_s,
        excluded=tuple(map(read_range, args.exclude)),
        pitch_range_hz=tuple(args.pitch_range) if args.pitch_range else None,
        formant_ceiling_hz=args.formant_ceiling,
        separate_overlaps=not args.skip_overlaps,
        frames=args.frames,
        dictionary=args.dictionary,
        **{name: getattr(args, name) for name in SECONDS},
    )
