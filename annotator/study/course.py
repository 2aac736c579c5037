"""Every measure, code and rating as a value for each session, read from a study's tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from annotator.model.coding import CONSENSUS
from annotator.study.entries import STUDY_STEM
from annotator.study.reading import read_table

COMMON, CODES, RATINGS, OTHERS = "Talk and voice", "Codes", "Ratings", "Other measures"
TITLES = {
    "talk_share": "Share of the talk",
    "talk_time_s": "Talk time (s)",
    "turns": "Turns",
    "turn_median_s": "Length of a turn (s)",
    "latency_median_s": "Gap before a turn (s)",
    "backchannels": "Backchannels",
    "interruptions": "Interruptions",
    "long_silences": "Long silences",
    "silence_share": "Share of silence",
    "f0_median_hz": "Pitch (Hz)",
    "f0_range_st": "Pitch range (semitones)",
    "syllable_rate_hz": "Syllables a second",
    "arousal": "Vocal arousal",
}
"""The measures that are offered first. The others go by their columns' names."""
NAMES = ("recording", "speaker", "speaker_a", "speaker_b", "coder", "tier", "code", "scale")
NO_MEASURES = ("dyad", "session", "channel")
WHOLE_SESSION = "Session"


@dataclass(frozen=True, eq=False)
class Course:
    group: str
    title: str
    values: pd.Series[float]
    """Indexed by recording and line. A line is a speaker, a pair, or the whole session."""

    def of(self, recordings: list[str]) -> dict[str, dict[str, float]]:
        """Return each line's value in each of these recordings that has one."""
        lines: dict[str, dict[str, float]] = {}
        chosen = self.values[self.values.index.isin(recordings, level=0)].dropna()
        for (recording, line), value in zip(chosen.index, chosen.tolist(), strict=True):
            lines.setdefault(line, {})[recording] = value
        return lines


def read_courses(out: Path) -> list[Course]:
    """Return what can be plotted from the results as they were last written."""
    speakers, sessions, dyads = (_read(out, name) for name in ("speakers", "sessions", "dyads"))
    by_role = tuple(f"_{column}" for column in speakers.columns if column not in NAMES)
    roles = {name.casefold() for name in speakers.get("speaker", ())}
    prefixes = tuple("_".join(role.split()) + "_" for role in roles)
    repeated = [c for c in sessions if c.casefold().startswith(prefixes) and c.endswith(by_role)]
    if len(dyads):
        dyads["speaker"] = [
            " and ".join(sorted(p)) for p in dyads[["speaker_a", "speaker_b"]].values
        ]
    sessions = sessions.drop(columns=repeated).assign(speaker=WHOLE_SESSION)
    measures: dict[str, Course] = {}
    for table in filter(len, (speakers, sessions, dyads)):
        numbers = table.set_index(["recording", "speaker"]).select_dtypes("number")
        for column in numbers.columns.drop(list(NO_MEASURES), errors="ignore"):
            if column not in measures and numbers[column].notna().any():
                group = COMMON if column in TITLES else OTHERS
                measures[column] = Course(group, TITLES.get(column, column), numbers[column])
    common = [measures.pop(column) for column in TITLES if column in measures]
    return [*common, *_coded(out), *measures.values()]


def _coded(out: Path) -> Iterator[Course]:
    """Yield the consensus where there is one, and otherwise the mean over the coders.

    A code that a coder did not use in a session that they coded counts 0 there.
    """
    episodes = _leading(_read(out, "episodes"))
    ratings = _leading(_read(out, "ratings"))
    whose = ["recording", "coder"]
    if len(episodes):
        everyone = pd.MultiIndex.from_frame(episodes[whose].drop_duplicates())
        for (_, code), rows in episodes.groupby(["tier", "code"]):
            durations_s = rows.groupby(whose)["duration_s"]
            for unit, totals in ("times", durations_s.size()), ("minutes", durations_s.sum() / 60):
                yield Course(
                    CODES, f"{code} ({unit})", _mean(totals.reindex(everyone, fill_value=0))
                )
    for scale, rows in ratings.groupby("scale") if len(ratings) else ():
        yield Course(RATINGS, f"{scale} (mean)", _mean(rows.groupby(whose)["value"].mean()))


def _leading(table: pd.DataFrame) -> pd.DataFrame:
    if not len(table):
        return table
    agreed = table["coder"] == CONSENSUS
    return table[agreed | ~agreed.groupby(table["recording"]).transform("any")]


def _mean(by_coder: pd.Series[float]) -> pd.Series[float]:
    means = by_coder.groupby(level=0).mean()
    return means.set_axis(pd.MultiIndex.from_product([means.index, [WHOLE_SESSION]]))


def _read(out: Path, name: str) -> pd.DataFrame:
    if not (out / f"{STUDY_STEM}.{name}.csv").is_file():
        return pd.DataFrame()
    table = read_table(out, name)
    return table.assign(**{c: table[c].fillna("").astype(str) for c in NAMES if c in table})
