"""The coders' agreement as nested values for JSON, rows for CSV, and tables of text for people."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from annotator.agreement import reliability
from annotator.agreement.coders import NO_CODE, CoderAgreement, Codes, PairAgreement
from annotator.agreement.reliability import Confusion, agreed_share, cohens_kappa

type Figures = dict[str, Any]
type TextTable = list[list[str]]
"""The first row is the header, and each row starts with its title."""

UNDEFINED = "–"


def figures(agreement: CoderAgreement) -> Figures:
    """Return the figures of each group of codes and each scale, and those of each pair of coders.

    Where there is only one pair, its figures also stand directly under the group or scale.
    """
    codes = {}
    for tier, coincidences in agreement.coincidences.items():
        pairs = [
            {"coders": [a, b], **_pair_figures(pair)}
            for (name, a, b), pair in agreement.codes.items()
            if name == tier
        ]
        codes[tier] = _with_pairs({"alpha": reliability.nominal_alpha(coincidences)}, pairs)
    ratings = {}
    for scale, windows in agreement.ratings.items():
        names = [name for name in agreement.coders if any(name in each for each in windows)]
        pairs = [_rating_figures(windows, pair) for pair in combinations(names, 2)]
        alpha = reliability.interval_alpha([*each.values()] for each in windows)
        everyone = _rating_figures(windows, names) | {"alpha": alpha}
        ratings[scale] = _with_pairs(everyone, [pair for pair in pairs if pair["windows"]])
    return {"codes": codes, "ratings": ratings, "tolerance_s": agreement.tolerance_s}


def _with_pairs(everyone: Figures, pairs: list[Figures]) -> Figures:
    return everyone | (pairs[0] if len(pairs) == 1 else {"pairs": pairs})


def _pairs_of(found: Figures) -> list[Figures]:
    return found.get("pairs", [found])


def _pair_figures(pair: PairAgreement) -> Figures:
    counts = [
        sum(count for cell, count in pair.events.items() if cell[side] != NO_CODE)
        for side in (0, 1)
    ]
    return {
        "kappa": cohens_kappa(pair.time_s),
        "agreed_fraction": agreed_share(pair.time_s),
        "coded_agreed_fraction": agreed_share({c: s for c, s in pair.time_s.items() if any(c)}),
        "scored_s": sum(pair.time_s.values()),
        "event_kappa": reliability.event_kappa(pair.events, NO_CODE),
        "events": round(sum(pair.events.values())),
        "events_agreed": round(sum(count for (a, b), count in pair.events.items() if a == b)),
        "episodes": [round(count) for count in counts],
        "kappa_by_code": {code: cohens_kappa(pair.about(code)) for code in pair.codes},
        "confusion_s": _nested(pair.time_s),
        "confusion_events": _nested(pair.events),
    }


def _rating_figures(windows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Figures:
    complete = [[each[name] for name in names] for each in windows if each.keys() >= {*names}]
    values = np.array(complete, float).reshape(-1, len(names))
    icc, spread = reliability.intraclass(values), np.ptp(values, axis=1)
    return {
        "coders": list(names),
        "windows": len(values),
        "icc_2_1": icc.single,
        "icc_2_1_ci95": icc.single_ci95,
        "icc_2_k": icc.average,
        "same_fraction": float(np.mean(spread == 0)) if len(values) else None,
        "within_one_fraction": float(np.mean(spread <= 1)) if len(values) else None,
    }


def _nested(table: Confusion[Codes]) -> dict[str, dict[str, float]]:
    """Return the whole square, by the first coder's category and then the second's."""
    order = sorted({each for cell in table for each in cell}, key=lambda c: (not c, len(c), c))
    return {_title(a): {_title(b): round(table.get((a, b), 0), 6) for b in order} for a in order}


def _title(codes: Codes) -> str:
    return " + ".join(codes) or "(no code)"


def rows(found: Figures) -> Iterator[Figures]:
    """Yield a flat row for each group, code and scale and each pair, and one for all the coders."""
    for tier, group in found["codes"].items():
        for pair in _pairs_of(group):
            who = {"name": tier} | _who(pair)
            yield {"row": "group"} | who | _plain(pair)
            for code, kappa in pair["kappa_by_code"].items():
                yield {"row": "code"} | who | {"code": code, "kappa": kappa}
        if "pairs" in group:
            yield {"row": "group", "name": tier, "alpha": group["alpha"]}
    for scale, everyone in found["ratings"].items():
        for pair in (*everyone.get("pairs", ()), everyone):
            low, high = pair["icc_2_1_ci95"] or (None, None)
            interval = {"icc_2_1_low": low, "icc_2_1_high": high}
            yield {"row": "scale", "name": scale} | _who(pair) | _plain(pair) | interval


def _who(pair: Figures) -> Figures:
    names = pair["coders"]
    return {"coder_a": names[0], "coder_b": names[1]} if len(names) == 2 else {}


def _plain(found: Figures) -> Figures:
    return {key: value for key, value in found.items() if isinstance(value, int | float)}


def summary_tables(found: Figures) -> list[TextTable]:
    """Return a table of the groups of codes and one of the scales, where there are any."""
    codes = [["Codes", "Kappa by time", "Same coded time", "Kappa by episode", "Same episodes"]]
    for tier, group in found["codes"].items():
        for pair in _pairs_of(group):
            codes.append(
                [
                    _named(tier, pair, group),
                    number(pair["kappa"]),
                    percent(pair["coded_agreed_fraction"], 0),
                    number(pair["event_kappa"]),
                    f"{pair['events_agreed']} of {pair['events']}",
                ]
            )
            if "pairs" not in group and len(by_code := pair["kappa_by_code"]) > 1:
                codes += [[f"    {code}", number(k), "", "", ""] for code, k in by_code.items()]
        if "pairs" in group:
            codes.append([f"{tier}, everyone", f"α {number(group['alpha'])}", "", "", ""])
    scales = [["Ratings", "Windows", "ICC(2,1)", "95% interval", "ICC(2,k)", "Within 1"]]
    for scale, everyone in found["ratings"].items():
        for pair in (*everyone.get("pairs", ()), everyone):
            title = _named(scale, pair, everyone)
            if pair is everyone and "pairs" in everyone:
                title = f"{scale}, everyone: α {number(everyone['alpha'])}"
            scales.append(
                [
                    title,
                    str(pair["windows"]),
                    number(pair["icc_2_1"]),
                    " to ".join(map(number, pair["icc_2_1_ci95"] or [None])),
                    number(pair["icc_2_k"]),
                    percent(pair["within_one_fraction"], 0),
                ]
            )
    return [table for table in (codes, scales) if len(table) > 1]


def confusion_tables(found: Figures, key: str = "confusion_s") -> list[TextTable]:
    """Return a table for each group and pair, with the first coder down and the second across."""
    return [
        [
            [f"{tier}: {pair['coders'][0]} down, {pair['coders'][1]} across", *pair[key]],
            *([title, *(f"{v:,.0f}" for v in row.values())] for title, row in pair[key].items()),
        ]
        for tier, group in found["codes"].items()
        for pair in _pairs_of(group)
        if pair["events"]
    ]


def session_table(sessions: Mapping[str, Figures]) -> TextTable:
    """Return a row for each session, with a kappa for each group and an ICC for each scale."""
    tiers = list(dict.fromkeys(tier for each in sessions.values() for tier in each["codes"]))
    scales = list(dict.fromkeys(scale for each in sessions.values() for scale in each["ratings"]))

    def kappa(group: Figures) -> str:
        return f"α {number(group['alpha'])}" if "pairs" in group else number(group.get("kappa"))

    return [
        ["Session", *(f"{tier}, kappa" for tier in tiers), *(f"{s}, ICC" for s in scales)],
        *(
            [
                name,
                *(kappa(each["codes"].get(tier, {})) for tier in tiers),
                *(number(each["ratings"].get(scale, {}).get("icc_2_1")) for scale in scales),
            ]
            for name, each in sessions.items()
        ),
    ]


def _named(name: str, pair: Figures, everyone: Figures) -> str:
    return f"{name}, {' and '.join(pair['coders'])}" if "pairs" in everyone else name


def number(value: float | None, decimals: int = 2, sign: str = "") -> str:
    return UNDEFINED if value is None else f"{value:{sign}z.{decimals}f}"


def percent(fraction: float | None, decimals: int = 1) -> str:
    return UNDEFINED if fraction is None else f"{fraction:.{decimals}%}"
