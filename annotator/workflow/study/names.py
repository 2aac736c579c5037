"""What the speakers are called in a study's tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from annotator.measures.agreement import coverage
from annotator.measures.agreement.overlay import Overlay
from annotator.measures.bins import prefixes
from annotator.measures.tables import Tables
from annotator.model.annotation import Annotation, Kind, default_name
from annotator.model.edits import lanes
from annotator.model.session import Session

NAME_COLUMNS = {
    *("speaker", "previous_speaker"),
    *("speaker_before", "speaker_after", "speaker_a", "speaker_b"),
}


def with_study_names(annotation: Annotation, names: Sequence[str]) -> Annotation:
    """A session that was corrected before anyone named its speakers takes the study's names."""
    unnamed = [default_name(index) for index in range(len(names))]
    return _called(annotation, names) if _names(annotation) == unnamed else annotation


def reordered(session: Session, names: Sequence[str]) -> Session | None:
    """The session with the study's names, where only their order changed since it was diarized.

    None also where a person has said who is who: by confirming, renaming or swapping them.
    """
    annotation, own = session.annotation, _names(session.annotation)
    if session.diarization is None or own != [*session.settings.names]:
        return None
    if own == [*names] or sorted(own) != sorted(names):
        return None
    found = session.diarization.annotation
    pairs = Overlay.of(annotation, found, coverage.whole(annotation, found)).pairs
    if any(ours != theirs for ours, theirs in pairs):
        return None
    return replace(
        session,
        annotation=_called(annotation, names),
        diarization=replace(session.diarization, annotation=_called(found, names)),
        settings=replace(session.settings, names=tuple(names)),
    )


def _names(annotation: Annotation) -> list[str]:
    return [tier.name for tier in annotation.speakers]


def _called(annotation: Annotation, names: Sequence[str]) -> Annotation:
    """Unlike `lanes.rename`, this keeps a name's spaces, as diarizing does."""
    for lane, name in zip(lanes.lanes_of(annotation, Kind.SPEAKER), names, strict=True):
        annotation = annotation.with_tier(lane, replace(annotation.tiers[lane], name=name))
    return annotation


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
