"""The tables that sum a recording up in a row: one for the session, and one for each pair.

They are made from the other tables alone, so a study makes them again with its own baselines.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

import numpy as np

from annotator.measures.entrainment import dyads_table
from annotator.measures.tables import TABLE_NAMES, Numbers, Table, Tables, cells, numbers, prefixes

LONG_SILENCE_S = 3.0
LENGTHS = {
    f"{low:g}_to_{high:g}s" if high < np.inf else f"from_{low:g}s": (low, high)
    for low, high in pairwise((0, 1, LONG_SILENCE_S, 10, np.inf))
}
"""The classes in which pauses and gaps are counted. Each holds its lower bound."""
KINDS = ("pause", "gap", "overlap")
NOT_PER_ROLE = {
    *("recording", "speaker", "analysed_s", "arousal_baseline", "channel"),
    *("pitch_floor_hz", "pitch_usual_ceiling_hz", "pitch_ceiling_hz", "formant_ceiling_hz"),
}
"""The columns of the speakers that the session's row leaves out."""


def with_summaries(tables: Tables, headings: Mapping[str, str] | None = None) -> Tables:
    """Return the tables with their dyads and sessions made anew, and all in their usual order.

    `headings` has what stands for each speaker in a column's name, by default their prefix.
    """
    names = tables["speakers"]["speaker"]
    headings = headings or dict(zip(names, prefixes(names), strict=True))
    made = {"dyads": dyads_table(tables, headings), "sessions": _sessions_table(tables, headings)}
    return replace(tables, tables={name: {} for name in TABLE_NAMES} | tables.tables | made)


def _sessions_table(tables: Tables, headings: Mapping[str, str]) -> Table:
    speakers, silences = tables["speakers"], tables["silences"]
    duration_s, kinds = numbers(silences["duration_s"]), np.array(silences["kind"], str)
    silent_s, long = duration_s[kinds != "overlap"], np.array(silences["long"], bool)
    row: dict[str, Any] = {
        "analysed_s": speakers["analysed_s"][0],
        "speakers": sum(map(bool, speakers["segments"])),
        **{name: sum(speakers[name]) for name in ("turns", "backchannels", "interruptions")},
        "silence_s": silent_s.sum(),
        "silence_share": silent_s.sum() / speakers["analysed_s"][0],
    }
    for kind in KINDS:
        own_s = duration_s[kinds == kind]
        row |= _summed(kind, own_s) | {f"{kind}_median_s": np.median(own_s) if len(own_s) else None}
        for name, (low, high) in LENGTHS.items() if kind != "overlap" else ():
            row[f"{kind}s_{name}"] = np.sum((own_s >= low) & (own_s < high))
    row |= _summed("long_silence", duration_s[long])

    names = sorted(headings, key=headings.__getitem__)
    before, after = (np.array(silences[f"speaker_{side}"], object) for side in ("before", "after"))
    for a, b in product(names, repeat=2):
        between_s = duration_s[long & (before == a) & (after == b)]
        row |= _summed(f"{headings[a]}to_{headings[b]}long_silence", between_s)
    table = {name: [None] if value is None else cells([value]) for name, value in row.items()}
    for name in names:
        at = speakers["speaker"].index(name)
        for column, values in speakers.items():
            if column not in NOT_PER_ROLE:
                table[headings[name] + column] = [values[at]]
    return table


def _summed(name: str, durations_s: Numbers) -> dict[str, float]:
    return {f"{name}s": len(durations_s), f"{name}_s": durations_s.sum()}
