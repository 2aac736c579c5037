"""The options and the report that `clip` and `share` have in common."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.cli import options
from annotator.cli.layout_options import add_layout, chosen_layout
from annotator.cli.reporting import warn
from annotator.progress import Progress

if TYPE_CHECKING:  # These load NumPy, which --help can do without.
    from annotator.model.names import Names
    from annotator.workflow.material import Material, Written


def add_material(parser: argparse.ArgumentParser) -> None:
    options.add_recording(parser)
    parser.add_argument(
        "--names",
        action="append",
        default=[],
        metavar="NAME[=NEW],...",
        help="replace these names in the text, and mute them in the sound (repeatable)",
    )
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="START-END",
        help="make this range silent and blank, besides those that are excluded (repeatable)",
    )
    parser.add_argument(
        "--camera",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="take the picture from this video, aligned by its sound; repeat it for a camera's "
        "parts (default: the camera that was attached in the window, or the recording's own)",
    )
    parser.add_argument(
        "--annotation",
        type=Path,
        action="append",
        metavar="FILE",
        help="the speakers and their words (default: the recording's own work)",
    )
    add_layout(parser)


def chosen_names(args: argparse.Namespace) -> Names:
    from annotator.model.names import Names, typed_names

    return Names(typed_names(",".join(args.names)))


def open_chosen(args: argparse.Namespace, progress: Progress) -> Material:
    from annotator.formats.times import read_range
    from annotator.workflow.material import open_material

    return open_material(
        args.recordings,
        annotation=args.annotation,
        layout=chosen_layout(args),
        cameras=args.camera,
        excluded=[*map(read_range, args.exclude)],
        files=args.files,
        channels=args.channels,
        progress=progress,
    )


def report(written: Written) -> None:
    warn(written.warnings)
    for path in written.paths:
        print(str(path).encode(errors="backslashreplace").decode())
