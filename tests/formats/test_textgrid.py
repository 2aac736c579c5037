import json
import math
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid as praatio

from annotator.errors import AnnotatorError
from annotator.formats.annotations import (
    file_matches,
    read_annotation,
    read_source,
    to_textgrid,
    write_annotation,
)
from annotator.formats.textgrid import PraatioTextgrid, _read_by_praat
from annotator.formats.tier_mapping.layout import Layout
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.exclusion import redact
from annotator.workflow.convert import convert

OUTSIDE = Path(__file__).parents[3] / "shared" / "data" / "annotations"
SAVES = ["text file", "short text file", "binary file", "chronological text file"]
SHORT = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n-2 3 <exists> '


def resave(how, then=""):
    return f'Read from file: "a.TextGrid"\n{then}\nSave as {how}: "a.TextGrid"\n'


@pytest.mark.parametrize("how", SAVES)
@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
def test_every_kind_comes_back_from_praat(every_kind, praat, tmp_path, how, encoding):
    path = tmp_path / "a.TextGrid"
    write_annotation(every_kind, path)
    praat(resave(how, f'Text writing preferences: "{encoding}"\nselectObject: 1'))
    assert read_annotation(path) == every_kind
    assert file_matches(path, every_kind)


def test_a_correction_in_praat_is_noticed(every_kind, praat, tmp_path):
    path = tmp_path / "a.TextGrid"
    assert not file_matches(path, every_kind)
    write_annotation(every_kind, path)
    praat(resave("text file", "Insert boundary: 1, 1.0"))
    assert not file_matches(path, every_kind)


def test_speakers_have_plain_names_and_labelled_speech(praat, tmp_path):
    speech = (Segment(1.0, 2.0),)
    tiers = (Tier("Notes", segments=speech), Tier("Anna B", segments=speech), Tier("Ben"))
    write_annotation(Annotation(3.0, tiers), tmp_path / "a.TextGrid")
    listing = praat(
        'Read from file: "a.TextGrid"\nfor t to 3\nname$ = Get tier name: t\n'
        'n = Count intervals where: t, "is not equal to", ""\nappendInfoLine: name$, "=", n\nendfor'
    )
    assert listing.splitlines() == ["Notes=1", "Anna B=1", "Ben=0"]


@pytest.mark.parametrize("annotation", [Annotation(0.0), Annotation(5.0, (Tier("A"),))])
def test_an_empty_annotation_opens_in_praat(praat, tmp_path, annotation):
    write_annotation(annotation, tmp_path / "a.TextGrid")
    assert praat('Read from file: "a.TextGrid"\nn = Get number of tiers\nwriteInfo: n')[0] == "1"


def test_control_characters_open_in_praat(praat, tmp_path):
    text = "".join(map(chr, range(160))) + '""\u2028\ufeff!"'
    annotation = Annotation(2.0, (Tier(text, Kind.NOTES, (Segment(0.0, 1.0, text),)),))
    write_annotation(annotation, tmp_path / "a.TextGrid")
    praat(resave("text file"))
    assert read_annotation(tmp_path / "a.TextGrid").tiers[0].spans.tolist() == [[0, 1]]


def test_latin_1_negative_times_and_repeated_names(tmp_path):
    tier = '"IntervalTier" "words" -2 3 2 -2 -0.5 "café" -0.5 3 ""\n'
    path = tmp_path / "a.textgrid"
    path.write_bytes(f"{SHORT}2\n{tier}{tier}".encode("latin-1"))
    expected = Tier("words", Kind.OTHER, (Segment(-2.0, -0.5, "café"),))
    assert read_annotation(path) == Annotation(3.0, (expected, expected), -2.0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (SHORT.replace("exists", "absent"), "no tiers"),
        ("ooBinaryFile\bTextGrid" + "\0" * 17, "no tiers"),
        ("hello", "does not begin"),
        (SHORT + '1 "IntervalTier" "A" -2 3 2 -2 1 "x"\n', "cut short"),
        (SHORT + '2 "IntervalTier" "A" -2 3 1 -2 3 "x"\n', "after 1 of 2 tiers"),
        (SHORT + '1 "IntervalTier" "A" -2 3 1\n3 1 "x"\n', "line 5: The interval ends before"),
        (SHORT + '1 "IntervalTier" "A" -2 3 1 -2 3 "a "b" c"\n', "quotation marks"),
        (SHORT + '1 "IntervalTier" -2 3 1 -2 3 "x"\n', "A text in quotation marks is missing"),
        ('File type = "ooTextFile"\nObject class = "PitchTier"\n\n0 1 0\n', "PitchTier"),
    ],
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    (tmp_path / "a.TextGrid").write_text(content)
    with pytest.raises(AnnotatorError, match=cause):
        read_annotation(tmp_path / "a.TextGrid")


def test_praatio_is_loaded_only_to_write_and_praat_not_even_then(tmp_path):
    code = (
        "import sys; from pathlib import Path; from annotator.formats.annotations import *\n"
        "print('praatio' in sys.modules)\n"
        "path = Path(sys.argv[1]); write_annotation(Annotation(1.0), path)\n"
        "print(file_matches(path, Annotation(1.0)), 'parselmouth' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.TextGrid"])
    assert printed.split() == [b"False", b"True", b"False"]


@pytest.mark.parametrize(
    "tiers",
    [
        '2 "IntervalTier" "T" -2 3 4 -2 0 "" 0 0 "" 0 1 "a" 1 3 "" '
        '"IntervalTier" "C" -2 3 1 2 3 "b"',
        '2 "IntervalTier" "T" -2 3 1 -2 0 "" 0 1 "a" "IntervalTier" "C" -2 3 1 -2 2 "" 2 3 "b"',
        '2 "IntervalTier" "T" -2 3 9 0 1 "a" "IntervalTier" "C" -2 3 9 2 3 "b"',
        '1 "IntervalTier" "T" -2 3 1 0 1 "a" "IntervalTier" "C" -2 3 1 2 3 "b"',
        '2 "IntervalTier" "T" -2 3 2 0 2 "" 0 1 "a" "IntervalTier" "C" -2 3 2 2 3 "b" -2 2 ""',
        '2 "IntervalTier" "T" -2 3 1 xmin=0,0 xmax=1,0 "a" ! 7 "x"\n'
        '"IntervalTier" "C" -2 3 1 2 3e0 "b"',
    ],
    ids=["no length", "too few", "too many", "a tier more", "same start", "commas and a comment"],
)
def test_no_speech_is_lost_to_slightly_wrong_intervals_or_counts(tmp_path, tiers):
    (tmp_path / "a.TextGrid").write_text(f"{SHORT}{tiers}\n")
    assert read_annotation(tmp_path / "a.TextGrid").tiers == (
        Tier("T", segments=(Segment(0, 1, "a"),)),
        Tier("C", segments=(Segment(2, 3, "b"),)),
    )


WORDS = "T|C|both|speech|sounding|Notes|words|Speaker|Anna|x (codes)|transcript|silences"
texts = st.sampled_from(WORDS.split("|")) | st.text('aé"\n !ש', min_size=1).filter(str.strip)


@st.composite
def annotations(draw):
    tiers = []
    for name in draw(st.lists(texts, min_size=1, max_size=4, unique=True)):
        kind = draw(st.sampled_from([Kind.SPEAKER, Kind.SPEAKER, *Kind]))
        times = sorted(draw(st.sets(st.floats(-5, 100).map(lambda t: round(t, 12)), max_size=8)))
        labels = texts.filter(lambda text: text not in ("speech", "sounding")) | st.just("")
        spans = zip(times, times if kind is Kind.POINTS else times[1:], strict=False)
        segments = tuple(Segment(*span, draw(labels)) for span in spans if draw(st.booleans()))
        tiers.append(Tier(name, kind, segments))
    return Annotation(100.0, tuple(tiers), -5.0)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(annotations())
def test_any_annotation_reads_back_given_its_speakers(tmp_path_factory, annotation):
    path = tmp_path_factory.getbasetemp() / "any.TextGrid"
    write_annotation(annotation, path)
    numbers = [str(n) for n, tier in enumerate(annotation.tiers, 1) if tier.kind is Kind.SPEAKER]
    assert (
        read_annotation(path, layout=Layout(tiers=dict.fromkeys(numbers, "speaker"))) == annotation
    )
    assert read_source([path]) == _read_by_praat(path)


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(annotations())
def test_a_tiers_name_depends_on_nothing_but_its_own_name_and_kind(tmp_path_factory, annotation):
    path = tmp_path_factory.getbasetemp() / "named.TextGrid"
    write_annotation(annotation, path)
    for tier, written in zip(annotation.tiers, read_source([path]).tiers, strict=True):
        (alone,) = to_textgrid(Annotation(1.0, (Tier(tier.name, tier.kind),))).tiers
        assert written.name == alone.name
        if tier.kind is Kind.SPEAKER and tier.name != "x (codes)":
            assert written.name == tier.name


TRAPS = ["item [3]", "intervals [", "points[", 'text = "', "\nxmin = 1e-05 \n", "size = 0", " a "]
awkward = st.lists(st.sampled_from([*TRAPS, *'aé"\n!ש😀']), min_size=1, max_size=3).map("".join)


@st.composite
def awkward_annotations(draw):
    """Tiers of any labels, with repeated names, tiny intervals and perhaps negative times."""
    start_s = draw(st.sampled_from([0.0, 0.0, -6.25e-05, -5.0]))
    times_s = st.floats(start_s, 100) | st.floats(0, 1e-4) | st.sampled_from([3, 3 + 1e-10])
    texts = draw(st.sampled_from([awkward, st.text('aé" \n', min_size=1)])).filter(str.strip)
    tiers = []
    for name in draw(st.lists(st.just("same") | texts, min_size=1, max_size=3)):
        kind = draw(st.sampled_from([Kind.OTHER, Kind.POINTS]))
        edges = sorted(draw(st.sets(times_s.map(lambda t: round(t, 11)), max_size=6)))
        spans = zip(edges, edges if kind is Kind.POINTS else edges[1:], strict=False)
        segments = tuple(Segment(*span, draw(texts)) for span in spans if draw(st.booleans()))
        tiers.append(Tier(name, kind, segments))
    return Annotation(100.0, tuple(tiers), start_s)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(awkward_annotations())
def test_praat_and_praatio_read_whatever_is_written(tmp_path_factory, annotation):
    path = tmp_path_factory.getbasetemp() / "awkward.TextGrid"
    write_annotation(annotation, path)
    by_praat = _read_by_praat(path)
    assert read_annotation(path) == annotation
    assert by_praat == read_source([path])

    grid = praatio.openTextgrid(str(path), False, "error", duplicateNamesMode="rename")
    assert (grid.minTimestamp, grid.maxTimestamp) == (annotation.start_s, annotation.end_s)
    for tier, expected in zip(grid.tiers, by_praat.tiers, strict=True):
        assert tier.name.lstrip().startswith(expected.name.strip())
        assert [(entry[0], entry[-2], entry[-1]) for entry in tier.entries] == [
            (s.start_s, s.end_s, s.text.strip()) for s in expected.segments
        ]


def test_the_praat_program_reads_whatever_is_written(praat, tmp_path):
    drawn = []

    @settings(max_examples=60, derandomize=True, deadline=None, database=None)
    @given(awkward_annotations())
    def draw(annotation):
        write_annotation(annotation, tmp_path / f"{len(drawn)}.TextGrid")
        drawn.append(annotation)

    draw()
    praat("".join(resave("text file").replace('"a.', f'"{n}.') for n in range(len(drawn))))
    assert [read_annotation(tmp_path / f"{n}.TextGrid") for n in range(len(drawn))] == drawn


def test_a_rounding_error_after_a_whole_second_loses_no_speech(tmp_path):
    later = Segment(math.nextafter(3, 4), np.float64(4.5), "b")
    annotation = Annotation(5.0, (Tier("T", segments=(Segment(1, 3, "a"), later)),))
    write_annotation(annotation, tmp_path / "a.TextGrid")
    (tier,) = _read_by_praat(tmp_path / "a.TextGrid").tiers
    assert tier.segments == (Segment(1, 3, "a"), Segment(3, 4.5, "b"))
    assert file_matches(tmp_path / "a.TextGrid", annotation)


def test_an_ordinary_export_has_the_long_form(every_kind, tmp_path):
    write_annotation(every_kind, tmp_path / "a.TextGrid")
    assert "xmin = 0.0000625 \n" in (tmp_path / "a.TextGrid").read_text(encoding="utf-8")


def test_every_kind_comes_back_from_a_praatio_object(every_kind, tmp_path):
    grid = to_textgrid(every_kind)
    assert isinstance(grid, praatio.Textgrid) and grid.validate("error")
    assert isinstance(grid, PraatioTextgrid) and not isinstance(every_kind, PraatioTextgrid)
    assert read_annotation(grid) == every_kind
    for name in ("a.TextGrid", "a.csv"):
        convert(grid, tmp_path / name)
        assert file_matches(tmp_path / name, redact(every_kind))


def test_repeated_names_keep_their_kinds_in_a_praatio_object():
    codes = Tier("Alliance", Kind.CODES, (Segment(1, 2, "rupture"),))
    found = read_annotation(to_textgrid(Annotation(3.0, (codes, codes))))
    assert found.tiers == (codes, codes)


def test_a_praatio_object_is_mapped_as_a_file_is():
    grid = praatio.Textgrid()
    with pytest.raises(AnnotatorError, match="no tiers"):
        read_annotation(grid)
    for name in ("ann", "bo"):
        grid.addTier(praatio.IntervalTier(name, [(0, 1, "T"), (1, 2, ""), (2, 3, "C")], 0, 4))
    with pytest.raises(AnnotatorError, match="of the Textgrid is"):
        read_annotation(grid)
    layout = Layout(tiers={"ann": "labels", "bo": "ignore"}, offset_s=10)
    found = read_annotation(grid, layout=layout)
    assert {t.name: t.spans.tolist() for t in found.tiers} == {"T": [[10, 11]], "C": [[12, 13]]}
    with pytest.raises(AnnotatorError, match="no folder"):
        read_annotation(grid, layout=replace(layout, remember=True))


@pytest.mark.skipif(not OUTSIDE.exists(), reason="other projects' files are not here")
def test_other_projects_files_read_as_in_praat_and_convert_unchanged(tmp_path):
    for name, expected in json.loads((OUTSIDE / "as-praat-reads-them.json").read_text()).items():
        source = read_source([OUTSIDE / name])
        if isinstance(expected, str):  # Praat stumbles over a tier with one interval too many
            assert [len(tier.segments) for tier in source.tiers] == [5, 9, 2]
            continue
        if "multiline" in name:  # Praat drops the interval that the count leaves out
            assert source.tiers[0].segments[-1] == Segment(3.5626875, 3.7, '""\n"')
            continue
        for tier, wanted in zip(source.tiers, expected, strict=True):
            labelled = [s for s in tier.segments if s.text.strip() or tier.kind is Kind.POINTS]
            assert tier.name == wanted["name"]
            assert len(labelled) == wanted.get("points", wanted.get("labelled_intervals"))
            total_s = sum(segment.duration_s for segment in labelled)
            assert total_s == pytest.approx(wanted.get("labelled_s", 0), abs=1e-4)
        convert(OUTSIDE / name, tmp_path / "copy.TextGrid", overwrite=True)
        assert contents(read_source([tmp_path / "copy.TextGrid"])) == contents(source)


def contents(source):
    """Starts are rounded, since one file's intervals overlap by 0.1 microseconds."""
    return [
        (tier.name, tier.kind, [(round(s.start_s, 6), s.end_s, s.text) for s in tier.segments])
        for tier in source.tiers
    ]
