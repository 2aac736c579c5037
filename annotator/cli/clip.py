"""`annotator clip`: a stretch or each coded episode, as sound or video with its transcript."""

import argparse
from pathlib import Path

from annotator.cli.passing_on import add_material, chosen_names, open_chosen, report
from annotator.cli.reporting import terminal_progress
from annotator.progress import part


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument(
        "--range", metavar="START-END", help="in seconds or min:s, such as 12:30-14:05"
    )
    which.add_argument(
        "--code", metavar="NAME", help="a clip of each episode with this code, numbered from 1"
    )
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help="a video (.mp4, .mov) or sound alone (.wav, .flac, .m4a, .mp3); the transcript is "
        "written beside it",
    )
    add_material(parser)


def run(args: argparse.Namespace) -> None:
    from annotator.formats.times import read_range
    from annotator.workflow.clip import container_for, episode_clips, write_clips

    container_for(args.out)
    names, span = chosen_names(args), None if args.range is None else read_range(args.range)
    with terminal_progress() as progress:
        material = open_chosen(args, part(progress, 0, 0.2))
        clips = {args.out: span} if span else episode_clips(material, args.code, args.out)
        written = write_clips(material, clips, names=names, progress=part(progress, 0.2, 1))
    report(written)
