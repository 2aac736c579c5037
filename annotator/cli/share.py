"""`annotator share`: a copy to pass on."""

import argparse

from annotator.cli import options
from annotator.cli.passing_on import add_material, chosen_names, open_chosen, report
from annotator.cli.reporting import terminal_progress
from annotator.progress import part


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Excluded ranges are silent and blank. Notes, comments, coders' names, file names and "
        "metadata are left out. Voices and faces can still be recognised."
    )
    options.add_out(parser)
    add_material(parser)
    parser.add_argument("--no-picture", action="store_true", help="share a video's sound alone")
    options.add_diarization(parser)


def run(args: argparse.Namespace) -> None:
    from annotator.workflow.share import with_speakers, write_copy

    names, settings = chosen_names(args), options.diarization_settings(args)
    with terminal_progress() as progress:
        material = open_chosen(args, part(progress, 0, 0.05))
        material = with_speakers(material, settings, part(progress, 0.05, 0.1))
        writing = part(progress, 0.1, 1)
        written = write_copy(
            material, args.out, names=names, picture=not args.no_picture, progress=writing
        )
    report(written)
