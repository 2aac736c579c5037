"""Options that several commands share."""

import argparse
from pathlib import Path

from annotator.model.settings import Counting, DiarizationSettings, Files, Method, Pipeline


def add_recording(parser: argparse.ArgumentParser) -> None:
    """Add `recordings`, `files` and `channels`, the last counted from 0 once parsed."""
    parser.add_argument(
        "recordings",
        nargs="+",
        type=Path,
        metavar="RECORDING",
        help="one session: a file, a file per microphone, or a recorder's consecutive parts",
    )
    add_files(parser)
    parser.add_argument(
        "--channels",
        type=_channels,
        metavar="N,N,...",
        help="the channels to use, counted from 1 (default: every usable one)",
    )


def add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--files",
        type=lambda text: Files(text.lower()) if text.lower() in set(Files) else text,
        choices=[each.value for each in Files],
        help="how several files belong together: microphones were recorded at the same time, and "
        "parts one after the other (default: as the files show, or else refuse)",
    )


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")


def add_diarization(parser: argparse.ArgumentParser) -> None:
    """Add what `diarization_settings` reads."""
    defaults = DiarizationSettings()
    parser.add_argument(
        "--speakers",
        default="",
        metavar="N|NAME,NAME,...",
        help="how many speak, or their names: in channel order where each person has a "
        "microphone. Otherwise they go in order of first appearance, except in a study, which "
        "attaches no name without evidence (default: count them)",
    )
    parser.add_argument(
        "--pipeline",
        type=str.lower,
        choices=[pipeline.value for pipeline in Pipeline],
        default=defaults.pipeline,
        help="adaptive is the most accurate; published is the papers' own method, with nothing "
        "learned, for people who sit still (default: %(default)s)",
    )
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=[method.value for method in Method],
        default=defaults.method,
        help="the estimator that finds the speakers (default: %(default)s)",
    )
    parser.add_argument(
        "--counting",
        type=str.lower,
        choices=[counting.value for counting in Counting],
        default=defaults.counting,
        help="how the speakers are counted (default: %(default)s)",
    )
    parser.add_argument(
        "--shortest-pause",
        type=float,
        default=defaults.shortest_pause_s,
        metavar="SECONDS",
        help="a shorter silence does not end a segment (default: %(default)s)",
    )
    parser.add_argument(
        "--shortest-segment",
        type=float,
        default=defaults.shortest_segment_s,
        metavar="SECONDS",
        help="a shorter segment is left out (default: %(default)s)",
    )


def diarization_settings(args: argparse.Namespace) -> DiarizationSettings:
    return DiarizationSettings(
        pipeline=Pipeline(args.pipeline),
        method=Method(args.method),
        counting=Counting(args.counting),
        shortest_pause_s=args.shortest_pause,
        shortest_segment_s=args.shortest_segment,
    ).with_speakers(args.speakers)


def _channels(text: str) -> tuple[int, ...]:
    numbers = [number.strip() for number in text.split(",")]
    if not all(number.isdecimal() and int(number) > 0 for number in numbers):
        raise argparse.ArgumentTypeError("give channel numbers counted from 1, such as 1,2")
    return tuple(dict.fromkeys(int(number) - 1 for number in numbers))
