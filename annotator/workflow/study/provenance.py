"""The versions and settings behind the stacked tables."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from annotator.measures import dictionary
from annotator.measures.provenance import SESSION_KEYS
from annotator.measures.tables import Tables
from annotator.workflow.features.writing import write_documentation
from annotator.workflow.study.entries import STUDY_STEM


class Provenance:
    """Keeps each setting's commonest value: a corrected session may have others of its own."""

    def __init__(self) -> None:
        self._used: dict[str, Counter[Any]] = defaultdict(Counter)
        self._baselines: set[str] = set()
        self._excluded = False
        self._checked: list[tuple[float, float | None]] = []
        """Each recording's talk time, and the share of it that a person checked."""

    def add(self, tables: Tables) -> None:
        self._baselines.update(tables["speakers"]["arousal_baseline"])
        self._excluded |= bool(tables.provenance["excluded"])
        talk_s = sum(tables["speakers"]["talk_time_s"])
        self._checked.append((talk_s, tables.provenance["checked_fraction"]))
        for key, value in tables.provenance.items():
            if key not in SESSION_KEYS:
                self._used[key][value] += 1

    def write(self, out: Path, entries: Sequence[dictionary.Entry]) -> None:
        usual = {key: values.most_common(1)[0][0] for key, values in self._used.items()}
        mixed = "; ".join(key for key, values in self._used.items() if len(values) > 1)
        usual |= {"excluded": self._excluded, "differing_between_recordings": mixed}
        if checked_s := [talk_s * share for talk_s, share in self._checked if share is not None]:
            usual["recordings_checked"] = f"{len(checked_s)} of {len(self._checked)}"
            usual["checked_fraction"] = sum(checked_s) / sum(talk_s for talk_s, _ in self._checked)
        example = Tables({"speakers": {"arousal_baseline": [*self._baselines]}}, usual, [])
        write_documentation(out, STUDY_STEM, example, entries)
