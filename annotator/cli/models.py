"""`annotator models`: listing, fetching and removing pretrained models."""

import argparse
import sys
from pathlib import Path

from annotator.cli.reporting import terminal_progress
from annotator.inference.models import MODELS, model_named, models_folder, size_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("list", help="show the models, and which are here (the default)")
    get = actions.add_parser("get", help="download a model from its publisher")
    get.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="FOLDER",
        help="use no network: take the publisher's files from this folder, or the model from a "
        "copy of another computer's folder of models",
    )
    for action in get, actions.add_parser("remove", help="delete a model from this computer"):
        action.add_argument("name", metavar="NAME", help=", ".join(MODELS))


def run(args: argparse.Namespace) -> None:
    if args.action == "get":
        from annotator.inference.fetching import install

        model = model_named(args.name)
        with terminal_progress() as progress:
            folder = install(model, args.source, progress=progress)
        print(f"“{model.name}” is ready, in {folder}.", file=sys.stderr)
    elif args.action == "remove":
        model = model_named(args.name)
        outcome = "was removed" if model.remove() else "is not on this computer"
        print(f"“{model.name}” {outcome}.", file=sys.stderr)
    else:
        _list()


def _list() -> None:
    print(f"{'name':8}{'download':>8}  {'here':8}what it is")
    for model in MODELS.values():
        here = "yes" if model.is_installed else "partly" if model.download_folder.exists() else "no"
        print(
            f"{model.name:8}{size_text(model.size_bytes):>8}  {here:8}{model.purpose}, "
            f"{model.summary} ({model.repository}, {model.licence})"
        )
    print(f"They are kept in {models_folder()}.")
