from dataclasses import replace

import pytest

from annotator.cli.main import run
from annotator.formats.annotations import (
    FORMATS,
    excluded_time,
    read_annotation,
    read_source,
    write_annotation,
)
from annotator.formats.raw_annotation import RawAnnotation, RawTier
from annotator.formats.textgrid import textgrid_text
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.session import RecordingFile, Session
from annotator.workflow.convert import convert
from tests.sessions import write_session

MANUAL = Annotation(
    10.0,
    (Tier("Therapist", segments=(Segment(0.0, 4.0),)), Tier("Client", segments=(Segment(5, 9),))),
)
FOUND = Annotation(10.0, tuple(Tier(f"Speaker {n}", segments=(Segment(n, 3),)) for n in (1, 2)))
WRITABLE = [each.suffixes[0] for each in FORMATS if each.text]


@pytest.fixture
def annotator(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with two annotations; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    write_annotation(MANUAL, "manual.TextGrid")
    write_annotation(FOUND, "found.rttm")
    return lambda line: (run(line.split(), lambda paths: 1), *capsys.readouterr())


def save_session(path, annotation):
    files = (RecordingFile(path.with_name("visit.wav"), 1),)
    write_session(Session(files=files, annotation=annotation), path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("convert manual.TextGrid a.session.json", "does not end in"),
        ("convert found.rttm manual.TextGrid", "--overwrite"),
    ],
)
def test_failures_are_one_plain_message(annotator, line, cause):
    status, printed, message = annotator(line)
    assert (status, printed, message.count("\n")) == (1, "", 1)
    assert cause in message
    assert read_annotation("manual.TextGrid") == MANUAL


def test_convert_from_a_session_warns_of_what_rttm_lacks(annotator, tmp_path):
    notes = Tier("Notes", Kind.NOTES, (Segment(1.0, 2.0, "hm"),))
    save_session(tmp_path / "visit.session.json", replace(MANUAL, tiers=(*MANUAL.tiers, notes)))
    status, _, warning = annotator("convert visit.session.json out/a.rttm")
    assert (status, "“Notes”" in warning) == (0, True)
    assert (tmp_path / "out/a.rttm").read_text().startswith("SPEAKER visit 1 0.000 4.000")


def test_convert_repeats_freely_and_overwrites_when_told(annotator):
    assert [annotator("convert manual.TextGrid a.eaf")[0] for _ in range(2)] == [0, 0]
    assert annotator("convert found.rttm a.eaf --overwrite")[0] == 0
    assert {tier.name for tier in read_annotation("a.eaf").speakers} == {"Speaker_1", "Speaker_2"}


def test_convert_keeps_unclear_tiers_where_the_format_can(annotator, tmp_path):
    (tmp_path / "a.csv").write_text("tier,start,end,text\nAnna,0,4,one two\nBen,1,2,three\n")
    assert annotator("convert a.csv a.TextGrid")[0] == 0
    assert "Cannot tell what tier 1" in annotator("convert a.TextGrid a.rttm")[2]
    assert annotator("convert a.TextGrid a.rttm --speaker-tiers Anna,Ben")[0] == 0
    assert len(read_annotation("a.rttm").speakers) == 2


PRIVATE = Annotation(
    10.0,
    (
        Tier("Therapist", segments=(Segment(0, 2, "hello"), Segment(3, 5, "secret question"))),
        Tier("Client", segments=(Segment(5, 6, "secret answer"), Segment(8, 9, "goodbye"))),
        Tier("Unassigned", Kind.UNASSIGNED, (Segment(6, 6.5, "secret aside"),)),
        Tier("Alliance", Kind.CODES, (Segment(3, 4.5, "bond"), Segment(5, 6, "secret code"))),
        Tier("Notes", Kind.NOTES, (Segment(5, 8, "secret note"),)),
        Tier("words", Kind.OTHER, (Segment(5, 5.5, "secret"),)),
        Tier("beats", Kind.POINTS, (Segment(5, 5, "secret point"),)),
        Tier("Excluded", Kind.EXCLUDED, (Segment(4, 7, "secret reason"),)),
    ),
)


@pytest.mark.parametrize("target", WRITABLE)
@pytest.mark.parametrize("source", [".session.json", ".TextGrid", ".eaf", ".csv", ".txt", None])
def test_nothing_excluded_is_converted(tmp_path, source, target):
    given, out = tmp_path / f"in{source}", tmp_path / f"out{target}"
    if source == ".session.json":
        save_session(given, PRIVATE)
    elif source:
        write_annotation(PRIVATE, given)  # unredacted, as version 0.2.0 wrote it
    (warning,) = convert(given if source else PRIVATE, out)
    assert "secret" not in out.read_text(encoding="utf-8")
    found = read_annotation(out)
    assert found.time_of(Kind.SPEAKER).tolist() == [[0, 2], [3, 6], [8, 9]]
    if target != ".rttm":
        assert "excluded ranges" in warning
        assert {s.text for t in found.speakers for s in t.segments} == {"hello", "", "goodbye"}
        assert found.of_kind(Kind.CODES)[0].segments == (Segment(3, 4, "bond"),)
        assert excluded_time(out).tolist() == [[4, 7]]
        assert convert(out, tmp_path / f"again{target}") == []


def typed_in_praat(path, **tiers):
    """Writes tiers that have a label for each second, with `|` between them."""
    made = [
        RawTier(name, tuple(Segment(i, i + 1, t) for i, t in enumerate(labels.split("|")) if t))
        for name, labels in tiers.items()
    ]
    path.write_text(textgrid_text(RawAnnotation.around(made)), encoding="utf-8")


@pytest.mark.parametrize("target", [".TextGrid", ".eaf", ".csv"])
def test_exclusions_apply_to_tiers_in_doubt(annotator, tmp_path, target):
    typed_in_praat(
        tmp_path / "a.TextGrid", Anna="One|Secret|Three", Ben="|secret|", private="|a secret|"
    )
    assert "Cannot tell" in annotator("convert a.TextGrid b.rttm")[2]
    status, _, warning = annotator(f"convert a.TextGrid b{target}")
    assert (status, "excluded ranges" in warning) == (0, True)
    assert "secret" not in (tmp_path / f"b{target}").read_text().lower()
    assert annotator(f"convert b{target} c.csv --speaker-tiers Anna,Ben") == (0, "", "")
    anna, _, private = read_annotation("c.csv").tiers
    assert anna.segments == (Segment(0, 1, "One"), Segment(1, 2), Segment(2, 3, "Three"))
    assert (private.kind, private.segments) == (Kind.EXCLUDED, (Segment(1, 2),))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("T|C|T|C", "T|C|T|C"),
        ("T: So?|C: Secret.|T: Well.|C: No.", "T: So?|C:|T: Well.|C: No."),
        ("T|crying|T|C", "T|(no label)|T|C"),
        ("T|silence|T|C", "T|T|C"),
    ],
)
def test_labels_still_say_who_speaks_in_an_excluded_range(tmp_path, labels, expected):
    given, out = tmp_path / "a.TextGrid", tmp_path / "b.TextGrid"
    typed_in_praat(given, speaker=labels, exclude="|x||")
    convert(given, out)
    assert "|".join(s.text for s in read_source([out]).tiers[0].segments) == expected
    before, after = ([t.spans.tolist() for t in read_annotation(p).tiers] for p in (given, out))
    assert before == after


def test_a_tier_that_may_exclude_stops_even_a_copy(annotator, tmp_path):
    typed_in_praat(tmp_path / "a.TextGrid", T="secret|", C="|no", exluded="x|")
    assert "--tier 3=excluded" in annotator("convert a.TextGrid b.TextGrid")[2]
    assert annotator("convert a.TextGrid b.TextGrid --tier 3=excluded --remember")[0] == 0
    assert annotator("convert a.TextGrid elsewhere/b.TextGrid")[0] == 0
    assert excluded_time(tmp_path / "elsewhere/b.TextGrid").tolist() == [[0, 1]]
    assert "secret" not in (tmp_path / "elsewhere/b.TextGrid").read_text()


@pytest.mark.parametrize(
    "options", ["--tier Excluded=ignore", "--tier Excluded=notes", "--offset 100"]
)
def test_no_option_lifts_a_sessions_exclusions(annotator, tmp_path, options):
    shortened = Segment(8, 9, "secret", text_span=(6, 9))
    tier = Tier("Therapist", segments=(Segment(0, 2, "spoken"), Segment(3, 5, "secret"), shortened))
    save_session(tmp_path / "v.session.json", PRIVATE.with_tier(0, tier))
    assert annotator(f"convert v.session.json v.csv {options}")[0] == 0
    written = (tmp_path / "v.csv").read_text()
    assert "spoken" in written and "secret" not in written
