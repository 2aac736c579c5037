"""Nothing that was written about an excluded range reaches the tables or their documentation."""

import json
import zipfile

import pytest

from annotator.formats.feature_tables import write_tables
from annotator.measures.settings import MeasureSettings
from annotator.model.annotation import Kind, Segment, Tier, Word
from tests.measures.synthetic import measured, tier

PRIVATE = (6, 9.5)


def everything_in(tables, folder):
    """Return the text of all the files, and of the copy that a study keeps."""
    texts = [json.dumps(vars(tables))]
    for path in write_tables(tables, folder, "visit"):
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as book:
                texts += [book.read(name).decode() for name in book.namelist()]
        else:
            texts.append(path.read_text(encoding="utf-8"))
    return "\n".join(texts)


@pytest.mark.parametrize("way", ["marked", "setting"])
def test_nothing_from_an_excluded_range_is_written(dialogue, tmp_path, way):
    words = Word(9, 9.4, "SECRET-word"), Word(9.6, 10.5, "open-word")
    low = Tier(
        "low",
        segments=(
            Segment(1, 2.5, "open-text"),
            Segment(5, 6.5, "SECRET-partly-inside"),
            Segment(9, 10.5, "SECRET-word open-word", words=words),
            Segment(13, 14.5, "SECRET-from-before-a-split", text_span=(9, 14.5)),
        ),
    )
    tiers = [
        low,
        tier("high", (7, 8.5, "SECRET-inside"), (15, 16.5)),
        tier("Codes", (1, 2, "open-code"), (6, 9.5, "SECRET-code"), kind=Kind.CODES),
        Tier("More", Kind.CODES, (Segment(9, 14, "open-lasting", comment="SECRET-comment"),)),
        tier("Notes", (1, 2, "open-note"), (4, 6.2, "SECRET-note"), kind=Kind.NOTES),
        tier("gesture", (1, 2, "open-label"), (9.4, 12, "SECRET-label"), kind=Kind.OTHER),
        tier("events", (6, 6, "SECRET-edge"), (7, 7, "SECRET-point"), kind=Kind.POINTS),
    ]
    if way == "marked":
        tiers.append(tier("Excluded", (*PRIVATE, "SECRET-reason"), kind=Kind.EXCLUDED))
    settings = MeasureSettings(excluded=(PRIVATE,) if way == "setting" else (), bin_s=4)
    written = everything_in(measured(dialogue[0], *tiers, settings=settings), tmp_path)
    assert "SECRET" not in written
    for kept in "text", "word", "code", "lasting", "note", "label":
        assert f"open-{kept}" in written
    assert "6.000 to 9.500 s" in written


def test_words_stay_on_their_own_side_of_an_excluded_range(dialogue):
    words = Word(1, 1.4, "before"), Word(1.6, 1.9, "SECRET"), Word(2.1, 2.5, "after")
    low = Tier("low", segments=(Segment(1, 2.5, "before SECRET after", words=words),))
    tables = measured(dialogue[0], low, settings=MeasureSettings(excluded=((1.5, 2),)))
    assert tables["segments"]["label"] == tables["turns"]["label"] == ["before", "after"]
