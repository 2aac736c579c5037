"""What the speakers are called in a study's tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from annotator.measures.agreement import coverage
from annotator.measures.agreement.overlay import Overlay
from annotator.measures.bins import prefixes
from annotator.measures.tables import Tables
from annotator.model.annotation import Annotation, Kind, default_name
from annotator.model.session import Session

NAME_COLUMNS = {
    *("speaker", "previous_speaker"),
    *("speaker_before", "speaker_after", "speaker_a", "speaker_b"),
}


def with_study_names(session: Session, names: Sequence[str]) -> Annotation:
    """The annotation under the study's names, unless a person has said who is who in it."""
    annotation = session.annotation
    own = [tier.name for tier in annotation.speakers]
    unnamed = own == [default_name(index) for index in range(len(own))]
    if len(own) != len(names) or not (unnamed or _named_by_an_earlier_run(session)):
        return annotation
    unused = iter(names)
    tiers = (
        replace(tier, name=next(unused)) if tier.kind is Kind.SPEAKER else tier
        for tier in annotation.tiers
    )
    return replace(annotation, tiers=tuple(tiers))


def _named_by_an_earlier_run(session: Session) -> bool:
    """Whether nobody has renamed or swapped the speakers that the settings named."""
    annotation, own = session.annotation, tuple(t.name for t in session.annotation.speakers)
    if session.diarization is None or own != session.settings.names:
        return False
    found = session.diarization.annotation
    pairs = Overlay.of(annotation, found, coverage.whole(annotation, found)).pairs
    return all(ours == theirs for ours, theirs in pairs)


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """The commonest spelling of each name, by its lower case: `Client` and `client` are one."""
    return {name.casefold(): name for name, _ in Counter(names).most_common()[::-1]}


def renamed(tables: Tables, names: Sequence[str]) -> Tables:
    """The tables with these names for their speakers, in cells and in the bins' headings."""
    old = tables["speakers"]["speaker"]
    if list(names) == old:
        return tables
    new_name = dict(zip(old, names, strict=True))
    before, after = prefixes(old), prefixes(list(names))
    endings = [column.removeprefix(before[0]) for column in tables["bins"]]
    endings = [e for e in endings if all(prefix + e in tables["bins"] for prefix in before)]
    heading = {a + e: b + e for a, b in zip(before, after, strict=True) for e in endings}
    found = {
        name: {
            column: [new_name.get(cell) for cell in cells] if column in NAME_COLUMNS else cells
            for column, cells in table.items()
        }
        for name, table in tables.tables.items()
    }
    found["bins"] = {heading.get(column, column): cells for column, cells in found["bins"].items()}
    return replace(tables, tables=found)
