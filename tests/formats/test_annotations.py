from datetime import time, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from annotator.errors import AnnotatorError
from annotator.formats.annotations import file_matches, read_annotation, write_annotation
from annotator.formats.raw_annotation import RawAnnotation, RawTier
from annotator.formats.tier_mapping.layout import Layout
from annotator.model.annotation import Annotation, Kind, Segment, Tier, Word

OUTSIDE = Path(__file__).parents[3] / "shared" / "data" / "annotations"


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, text, **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        found = read_annotation(tmp_path / name, **options)
        return {t.name: [(s.start_s, s.end_s, s.text) for s in t.segments] for t in found.tiers}

    return write_and_read


@pytest.mark.parametrize("suffix", [".csv", ".eaf", ".txt"])
def test_every_kind_comes_back(every_kind, tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write_annotation(every_kind, path)
    found = {tier.name: tier for tier in read_annotation(path).tiers}
    for tier in every_kind.tiers:
        if suffix == ".txt" and not tier.segments:
            continue
        assert found[tier.name].kind is tier.kind
        np.testing.assert_allclose(found[tier.name].spans, tier.spans, atol=5e-4)
        texts = [s.text.replace("\n", " ") if suffix == ".txt" else s.text for s in tier.segments]
        assert [segment.text for segment in found[tier.name].segments] == texts
    assert file_matches(path, every_kind)
    assert not file_matches(path, every_kind.with_tier(0, Tier("Dr. Müller")))


def test_csv_keeps_formulas_as_text(every_kind, tmp_path):
    write_annotation(every_kind, tmp_path / "a.csv")
    assert ",'=1+1," in (tmp_path / "a.csv").read_text(encoding="utf-8")


def test_rttm_names_stay_distinct_without_spaces(tmp_path):
    names = ["A B", "A_B", "A\tB", "A_B_2"]
    tiers = tuple(Tier(name, segments=(Segment(i, i + 0.25),)) for i, name in enumerate(names))
    path = tmp_path / "a.rttm"
    write_annotation(Annotation(9.0, tiers), path, recording="visit 1")
    lines = path.read_text().splitlines()
    assert lines[0] == "SPEAKER visit_1 1 0.000 0.250 <NA> <NA> A_B <NA> <NA>"
    assert {len(line.split()) for line in lines} == {10}
    assert len(read_annotation(path).speakers) == 4
    assert file_matches(path, Annotation(9.0, tiers))
    assert not file_matches(path, Annotation(9.0, tiers[:3]))


def test_rttm_as_other_programs_write_it(read):
    text = (
        ";; comment\nSPKR-INFO a 1 <NA> <NA> <NA> unknown x <NA>\n\n"
        "SPEAKER a 1 2.0 2.0 <NA> <NA> x <NA>\nSPEAKER\ta\t1\t1\t1.5\t<NA>\t<NA>\tx\n"
        "SPEAKER a 1 0.1 0.2 <NA> <NA> Speaker 2 <NA> <NA>\nSPEAKER b 1 0 1 <NA> <NA> y <NA>\n"
    )
    assert read("a.rttm", text) == {"x": [(1, 4, "")], "Speaker 2": [(0.1, 0.3, "")]}
    assert read("c.rttm", text, layout=Layout(recording_id="b")) == {"y": [(0, 1, "")]}
    with pytest.raises(AnnotatorError, match=r"2 recordings \(a, b\)"):
        read("c.rttm", text)


def test_audacity_labels_as_people_type_them(read):
    text = "0,5\t1\tT\n\\\t100\t200\n1\t2\tboth\n2\t3\tC: yes\n4\t4\tdoor\n5\t6\tlaugh\n"
    assert read("a.txt", text) == {
        "T": [(0.5, 2, "")],
        "C": [(1, 3, "yes")],
        "laugh": [(5, 6, "")],
        "Points": [(4, 4, "door")],
    }
    assert read("d.txt", "0\t1\t\n2\t3\n") == {"Unassigned": [(0, 1, ""), (2, 3, "")]}
    assert read("c.txt", "0\t1\tAnna: Hi.\n1\t2\tBen: Oh?\n").keys() == {"Anna", "Ben"}
    names = "0\t1\tAnna\n0.5\t2\tBen\n3\t4\tAnna\n"
    with pytest.raises(AnnotatorError, match="speakers, or codes"):
        read("b.txt", names)
    assert read("b.txt", names, layout=Layout(tiers={"1": "labels"})).keys() == {"Anna", "Ben"}


@pytest.mark.parametrize(
    "text",
    [
        "speaker,start_s,end_s\nT,0.5,62.25\nC,1200.5,1201\n",
        "Visit 1, by Ann\n\nSprecher;Beginn;Ende\nT;0,5;62,25\n;;\nC;1.200,5;1.201\n",
        'Start (s),End (s),Who\n"0,5","62,25",T\n"1 200,5",1201,C\n',
        "sep=;\nSpeaker;Start time;Duration\nT;0:00,5;1:01,75\nC;0:20:00,5;0,5\n",
        'speaker,onset_ms,offset_ms\nT,500,"62,250"\nC,"1,200,500","1,201,000"\n',
        "tmin\ttier\ttext\ttmax\n0.5\tT\tspeech\t62.25\n1200.5\tC\tspeech\t1201\n",
        "start,end,label\n0.5,62.25,T\n62.25,1200.5,silence\n1200.5,1201,C\n",
        "speaker,start,end\n,ms,ms\nT,500,62250\nC,1200500,1201000\nTotal,1201000,1263250\n",
        "0.5,62.25,T\n1200.5,1201,C\n",
        "startTime,endTime,Name\n0.5,62.25,T\n1200.5,1201,C\n",
    ],
)
def test_tables_as_people_save_them(read, text):
    assert read("a.csv", text) == {"T": [(0.5, 62.25, "")], "C": [(1200.5, 1201, "")]}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "a,b\n1,2\n", "no header row"),
        ("a.csv", "speaker,start,end\nT,1,2\nT,soon,3\n", "row 3: “soon” is not a time"),
        ("a.csv", "speaker,start,end\nT,2,1\n", "row 2: The segment ends"),
        ("a.csv", "speaker,start,end\nT,2,\n", "row 2: The end is missing"),
        ("a.csv", "speaker;start;end\nT;990;995\nC;1.002;1.010\n", "thousands"),
        ("a.rttm", "SPEAKER a 1 nan 1 <NA> <NA> x <NA> <NA>\n", "line 1: “nan”"),
        ("a.rttm", "SPEAKER a 1 1 -1 <NA> <NA> x <NA> <NA>\n", "negative"),
        ("a.rttm", "a 1 2 x\n", "not RTTM"),
        ("a.rttm", "SPEAKER a 2.0 3.0 <NA> <NA> x <NA> <NA>\n", "not RTTM"),
        (
            "a.rttm",
            "SPEAKER a 1 %s <NA> <NA> x\n" * 3 % ("1 2.5", "3 4.5", "5 7"),
            "give each segment's end",
        ),
        ("a.csv", "speaker,start,end\nT,1:23:456,1:25:000\n", "“1:23:456” is not a time"),
        (
            "a.csv",
            'speaker,start,end,text\nT,1,2,"so\nC,3,4,no\n',
            "row 2 or later is never closed",
        ),
        ("a.csv", "speaker,start,end\nT,1200,4480\nC,4900,6360\n", "--time-unit ms"),
        ("a.txt", "1200\t4480\tT\n4900\t6360\tC\n", "--time-unit ms"),
        ("a.rttm", "SPEAKER a 1 1200 3280 <NA> <NA> x <NA> <NA>\n", "--time-unit ms"),
        ("a.csv", "speaker,start,end\nT,0:01:00,0:05:00\nC,0:06:00,0:09:00\n", "--time-unit min:s"),
        (
            "a.txt",
            '"#file:///a.wav -- offset: 5000, duration: 9"\n\nT\t\t1.0\t2.0\thi\n',
            "--offset 5",
        ),
        ("a.txt", "Begin Time - PAL\tEnd Time - PAL\tT\n0:0:1:2\t0:0:2:2\thi\n", "video frames"),
        ("a.docx", "", "as plain text"),
        ("a.txt", "1\t2\tT\n3\t2\tC\n", "line 2: The label ends"),
        ("a.eaf", "<html/>", "not an ELAN file"),
        ("a.eaf", "<ANNOTATION_DOCUMENT>", "damaged ELAN file: no element found"),
        ("a.doc", "", "does not end in"),
    ],
)
def test_refusals_name_the_cause(read, name, text, cause):
    with pytest.raises(AnnotatorError, match=cause):
        read(name, text)


def test_elan_dependent_tiers_share_their_parents_time(tmp_path):
    from pympi.Elan import Eaf

    document = Eaf()
    document.add_linguistic_type("part", "Symbolic_Subdivision", timealignable=False)
    document.add_tier("utterances", part="Anna")
    document.add_tier("parts", "part", parent="utterances")
    document.add_annotation("utterances", 1000, 3000)
    document.add_ref_annotation("parts", "utterances", 1500, "a")
    document.add_ref_annotation("parts", "utterances", 1500, "b")
    document.to_file(tmp_path / "a.eaf")
    found = read_annotation(tmp_path / "a.eaf")
    assert [tier.spans.tolist() for tier in found.speakers if tier.segments] == [[[1, 3]]]
    assert found.tiers[-1] == Tier("parts", Kind.OTHER, (Segment(1, 2, "a"), Segment(2, 3, "b")))


def test_elan_refuses_negative_times(tmp_path):
    early = Annotation(1.0, (Tier("A", segments=(Segment(-1.0, 1.0),)),), -1.0)
    with pytest.raises(AnnotatorError, match="negative"):
        write_annotation(early, tmp_path / "a.eaf")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not OUTSIDE.exists(), reason="other projects' files are not here")
@pytest.mark.parametrize("name", ["speach/test.eaf", "audiolabel/v2test.eaf"])
def test_other_projects_elan_files_keep_every_label(name):
    found = read_annotation(OUTSIDE / name)
    assert len(found.speakers) == 1
    labels = (OUTSIDE / name).read_text(encoding="utf-8").count("<ANNOTATION>")
    assert sum(len(tier.segments) for tier in found.tiers) == labels


TWO = {"T": [(1, 3, "one")], "C": [(4, 6.5, "two")]}


@pytest.mark.parametrize(
    ("recording", "rest", "name"),
    [
        ("week two", "x <NA> <NA>", "x"),
        ("2024 01 05 visit 3", "x <NA> <NA>", "x"),
        ("a", "Speaker 1 <NA>", "Speaker 1"),
        ("week 2", "Dr. Ann Lee 0.93 <NA> ;; sure", "Dr. Ann Lee"),
        ("a", "7 <NA> <NA>", "7"),
    ],
)
def test_rttm_with_spaces_in_its_names(read, recording, rest, name):
    text = f"SPEAKER {recording} 1 2.000 3.500* <NA> <NA> {rest}\n"
    assert read("a.rttm", text) == {name: [(2, 5.5, "")]}


def test_the_recording_in_hand_is_taken_from_several(read):
    text = "SPEAKER week_one 1 1 1 <NA> <NA> x\nSPEAKER week_two 1 1 1 <NA> <NA> y\n"
    assert list(read("a.rttm", text, layout=Layout(recording_id="Week two.WAV"))) == ["y"]


@pytest.mark.parametrize(
    ("times", "unit"),
    [
        (("1000", "3000", "4000", "6500"), "ms"),
        (("1", "3", "4", "6.5"), "s"),
        (("0:01:00", "0:03:00", "0:04:00", "0:06:00"), "min:s"),
    ],
)
def test_the_unit_can_be_given(read, times, unit):
    text = "speaker,start,end\nT,{},{}\nC,{},{}\n".format(*times)
    found = read("a.csv", text, layout=Layout(time_unit=unit))
    assert found["T"] == [(1, 3, "")] and found["C"][0][0] == 4


def test_minutes_and_seconds_typed_into_excel_are_not_hours(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["speaker", "start", "end"])
    book.active.append(["T", time(0, 5), time(12, 30)])
    book.active.append(["C", time(23, 50), timedelta(hours=45, minutes=10)])
    for cell in ("B2", "C2", "B3"):
        book.active[cell].number_format = "h:mm"
    book.save(tmp_path / "a.xlsx")
    expected = [[[5, 750]], [[1430, 2710]]]
    assert [t.spans.tolist() for t in read_annotation(tmp_path / "a.xlsx").speakers] == expected
    saved_as_csv = read("a.csv", "speaker,start,end\nT,0:05,12:30\nC,23:50,45:10:00\n")
    assert saved_as_csv == {"T": [(5, 750, "")], "C": [(1430, 2710, "")]}


@pytest.mark.parametrize(
    "text",
    [
        "T\tAnn\t1.0\t3.0\t2.0\tone\nC\tBo\t4.0\t6.5\t2.5\ttwo\n",
        "T\t\t00:00:01.000\t1.0\t00:00:03.000\t3.0\t00:00:02.000\t2.0\tone\n"
        "C\t\t00:00:04.000\t4.0\t00:00:06.500\t6.5\t00:00:02.500\t2.5\ttwo\n",
        "T\t1\t1.0\t1000\t00:00:01:00\t3.0\t3000\t00:00:03:00\tone\n"
        "C\t2\t4.0\t4000\t00:00:04:00\t6.5\t6500\t00:00:06:12\ttwo\n",
        '"#file:///a.wav -- offset: 0, duration: 9"\n\nT\t1.0\t3.0\tone\nC\t4.0\t6.5\ttwo\n',
        "T\t\t1.0\t3.0\tone\ta.eaf\nC\t\t4.0\t6.5\ttwo\ta.eaf\nC\t\t8.0\t9.0\tno\tb.eaf\n",
        "Begin Time - ss.msec\tEnd Time - ss.msec\tT\tC\n1.0\t3.0\tone\t\n4.0\t6.5\t\ttwo\n",
        "Begin Time - msec\tDuration - msec\tT\tC\n1000\t2000\tone\t\n4000\t2500\t\ttwo\n",
        "Temps de départ - hh:mm:ss.ms\ttemps de fin - hh:mm:ss.ms\tT\tC\n"
        "00:00:01.000\t00:00:03.000\tone\t\n00:00:04.000\t00:00:06.500\t\ttwo\n",
    ],
)
def test_elans_tab_delimited_exports(read, text):
    assert read("a.txt", text) == TWO


def test_a_quotation_mark_in_elans_export_swallows_no_row(read):
    found = read("a.txt", 'T\t\t1.0\t3.0\t"one\nC\t\t4.0\t6.5\ttwo"\n')
    assert found == {"T": [(1, 3, '"one')], "C": [(4, 6.5, 'two"')]}


def eaf(header, units="milliseconds", times=(1000, 3000)):
    """It has no schema location, and no digit in its IDs, as the schema allows."""
    return f"""<ANNOTATION_DOCUMENT><LICENSE/><HEADER TIME_UNITS="{units}">{header}</HEADER>
    <TIME_ORDER><TIME_SLOT TIME_SLOT_ID="x" TIME_VALUE="{times[0]}"/>
    <TIME_SLOT TIME_SLOT_ID="y" TIME_VALUE="{times[1]}"/></TIME_ORDER>
    <TIER TIER_ID="T" LINGUISTIC_TYPE_REF="t"><ANNOTATION>
    <ALIGNABLE_ANNOTATION ANNOTATION_ID="a" TIME_SLOT_REF1="x" TIME_SLOT_REF2="y">
    <ANNOTATION_VALUE>one</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
    </ANNOTATION_DOCUMENT>"""


def test_elans_times_are_those_of_the_recording(read):
    sound = '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/my%20visit.wav" TIME_ORIGIN="5000"/>'
    both = eaf('<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/my%20visit.mp4"/>' + sound)
    assert read("a.eaf", eaf(sound)) == {"T": [(6, 8, "one")]}
    assert read("a.eaf", eaf("", "PAL-frames", (25, 75))) == {"T": [(1, 3, "one")]}
    with pytest.raises(
        AnnotatorError, match=r"my visit.mp4 \(0 s\), my visit.wav \(5 s\).*--offset"
    ):
        read("a.eaf", both)
    for layout, start_s in (
        (Layout(recording_id="my visit.wav"), 6),
        (Layout(recording_id="my visit.mp4"), 1),
        (Layout(offset_s=2), 3),
    ):
        assert read("a.eaf", both, layout=layout)["T"][0][0] == start_s


def srt(*texts):
    times = ("00:00:01,000 --> 00:00:03,000", "00:00:04,000 --> 00:00:06,500")
    return "".join(f"{n}\n{times[n]}\n{text}\n\n" for n, text in enumerate(texts))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.srt", srt("[T]: one", "[C]: two")),
        ("a.srt", srt("<i>T: one</i>", ">> C: {\\an8}two").replace("\n", "\r\n")),
        ("a.srt", srt("[T] one", "- C:\ntwo").replace("\n\n", "\n")),
        ("a.txt", srt("T: one", "C: two")),
        (
            "a.vtt",
            "WEBVTT - visit\n\nNOTE made\nby hand\n\nSTYLE\n::cue { color: red }\n\nfirst\n"
            "00:01.000 --> 00:03.000 align:start\n<v.loud T>o<00:02.000>n&#101;</v>\n\n"
            "00:00:04.000 --> 00:00:06.500\n<v C>two\n\n00:07.000 --> 00:09.000\n[Music]\n",
        ),
        (
            "a.json",
            '{"text": "", "segments": [{"start": 1.0, "end": 3.0, "text": " one", "speaker": "T"},'
            '{"start": 4, "end": 6.5, "text": "two", "speaker": "C"}]}',
        ),
        (
            "a.json",
            '{"transcription": [{"offsets": {"from": 1000, "to": 3000}, "text": "one", '
            '"speaker": "T"}, {"offsets": {"from": 4000, "to": 6500}, "text": "two", '
            '"speaker": "C"}]}',
        ),
        (
            "a.json",
            '{"chunks": [], "speakers": [{"timestamp": [1, 3], "text": "one", "speaker": "T"},'
            '{"timestamp": [4, 6.5], "text": "two", "speaker": "C"}]}',
        ),
        ("a.txt", "#00:00:01-0# T: one #00:00:03-0#\n\nC: #00:00:04-0# two #00:00:06-5#\n"),
    ],
)
def test_transcripts_with_speakers(read, name, text):
    assert read(name, text) == TWO


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.srt", srt("Listen: one", "two")),
        (
            "a.json",
            '[{"start": 1, "end": 3, "text": "Listen: one"}, '
            '{"start": 4, "end": 6.5, "text": "two"}]',
        ),
    ],
)
def test_a_transcript_without_speakers_invents_none(read, name, text):
    assert read(name, text) == {"Unassigned": [(1, 3, "Listen: one"), (4, 6.5, "two")]}
    with pytest.raises(AnnotatorError, match="says who speaks"):
        read(name, text, need_speakers=True)


def cues(*texts):
    return "".join(f"00:00:0{n}.000 --> 00:00:0{n}.500\n{text}\n\n" for n, text in enumerate(texts))


def test_a_nameless_cue_goes_on_only_where_names_mark_changes(read):
    def starts(*texts):
        return {k: [start for start, _, _ in v] for k, v in read("a.vtt", cues(*texts)).items()}

    assert starts("Ann: a", "b", "Bo: c", "d", "Ann: e", "Bo: f") == {
        "Ann": [0, 1, 4],
        "Bo": [2, 3, 5],
    }
    assert starts("T: a", "T: b", "c", "C: d", "C: e") == {
        "T": [0, 1],
        "Unassigned": [2],
        "C": [3, 4],
    }
    with pytest.raises(AnnotatorError, match=r"“Listen”.*a word of the text"):
        starts("T: a", "Listen: b", "C: c", "d", "T: e")


def test_f4_stamps_the_end_of_each_paragraph(read):
    text = (
        "Interview 4\nDate: 1 March\n\nI: How? #00:00:02-5#\n\nB: So (unv.) #00:00:04-0# so.\n"
        "Or not. #00:00:09-0#\n\nI: Hm.\n\nB: Yes. #00:00:12-0#\n\nI: Good. #00:00:13-0#\nEnd\n"
    )
    assert read("a.txt", text) == {
        "I": [(0, 2.5, "How?"), (12, 13, "Good.")],
        "B": [(2.5, 9, "So (unv.) so. Or not.")],
        "Unassigned": [(9, 12, "I: Hm. B: Yes.")],
    }
    starts = read("a.txt", "[0:00:01.0] I: How?\n[0:00:04.0] B: Fine, thanks.\n")
    assert starts["I"] == [(1, 4, "How?")] and starts["B"][0][0] == 4


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.srt", "1\n00:00:03,000 --> 00:00:01,000\nx\n", "line 2: The cue ends before"),
        ("a.srt", srt("a") + "2\n00:00:04,000 -> 00:00:05,000\nb\n", "line 6: A cue's times"),
        ("a.srt", "Dear diary", "no subtitles"),
        ("a.json", '{"name": "x"}', "neither a session nor a Whisper"),
        ("a.json", '{"chunks": [{"timestamp": [1, null], "text": "a"}]}', "segment 1: It lacks"),
        ("a.json", '[{"start": 1200, "end": 4400, "text": "a"}]', "--time-unit"),
        (
            "a.txt",
            "I: a #00:00:09-0#\nB: b #00:00:02-0#\n",
            "line 2: The time stamps run backwards",
        ),
    ],
)
def test_a_wrong_transcript_is_refused_with_its_place(read, name, text, cause):
    with pytest.raises(AnnotatorError, match=cause):
        read(name, text)


def test_an_offset_moves_words_and_pauses_with_their_segment():
    def at(start_s):
        span = (start_s + 1, start_s + 2)
        segment = Segment(start_s, start_s + 3, "so", pauses=(span,), words=(Word(*span, "so"),))
        return RawAnnotation.around([RawTier("T", (segment,))])

    assert at(0).retimed(lambda time_s: time_s + 10) == at(10)
