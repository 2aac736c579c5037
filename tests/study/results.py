"""Reading a study's results, and correcting them as the window would."""

import csv
from dataclasses import replace

from annotator.formats.session_file import read_session
from annotator.model.annotation import Segment
from tests.sessions import write_session


def rows(out, table):
    with (out / f"study.{table}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def correct(source, target, text, end_s=7):
    session = read_session(source)
    tier = replace(session.annotation.tiers[0], segments=(Segment(5, end_s, text, checked=True),))
    write_session(
        replace(session, annotation=session.annotation.with_tier(0, tier)), target, after=[source]
    )
