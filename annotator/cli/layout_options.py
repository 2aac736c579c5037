"""The options that say how to read an annotation: its speakers' tiers, and its times."""

import argparse

from annotator.formats.tier_mapping.layout import TIME_UNITS_S, Layout, split_names


def add_layout(parser: argparse.ArgumentParser, second: str = "") -> None:
    """Add the options that `chosen_layout` reads. `second` names a command's second annotation."""
    lead = f"--{second}-" if second else "--"
    group = parser.add_argument_group(
        f"tier layout of {second.upper()}" if second else "tier layout",
        "Usually recognised. A TIER is a tier's name, or its number counted from 1.",
    )
    group.add_argument(
        f"{lead}speaker-tiers",
        default="",
        metavar="TIER,TIER,...",
        help="these tiers are the speakers, and no other is",
    )
    group.add_argument(
        f"{lead}tier",
        action="append",
        default=[],
        type=_assignment,
        metavar="TIER=ROLE",
        help="ROLE is speaker, speaker:NAME, labels (its labels name the speaker), codes, notes, "
        "excluded, unassigned, other or ignore; repeatable",
    )
    group.add_argument(
        f"{lead}label",
        action="append",
        default=[],
        type=_assignment,
        metavar="LABEL=NAME",
        help="who speaks under a label: T=Therapist, B=Therapist+Client, or cough= for nobody; "
        "repeatable",
    )
    group.add_argument(
        f"{lead}time-unit",
        type=str.lower,
        choices=list(TIME_UNITS_S),
        help="what the times are counted in, where the file does not say; min:s is for minutes "
        "and seconds that a spreadsheet took for hours and minutes",
    )
    group.add_argument(
        f"{lead}offset",
        type=float,
        metavar="SECONDS",
        help="add this to every time, in place of the file's own media offset",
    )
    group.add_argument(
        f"{lead}remember",
        action="store_true",
        help="keep the tiers' roles and the unit for the other files of the same folder",
    )
    if not second:
        group.add_argument(
            "--recording-id",
            default="",
            metavar="ID",
            help="the recording to take from an RTTM or CSV file that holds several",
        )


def chosen_layout(args: argparse.Namespace, second: str = "") -> Layout:
    speaker_tiers, tiers, labels, time_unit, offset_s, remember = (
        getattr(args, f"{second}_{name}" if second else name)
        for name in ("speaker_tiers", "tier", "label", "time_unit", "offset", "remember")
    )
    return Layout(
        speaker_tiers=tuple(filter(None, map(str.strip, speaker_tiers.split(",")))),
        tiers=dict(tiers),
        labels={label: split_names(names) for label, names in labels},
        recording_id=args.recording_id,
        time_unit=time_unit or "",
        offset_s=offset_s,
        remember=remember,
    )


def _assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"“{text}” has no = in it")
    return key.strip(), value.strip()
