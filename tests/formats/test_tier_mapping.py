import pytest
from pympi.Elan import Eaf

from annotator.errors import AnnotatorError
from annotator.formats.annotations import (
    AmbiguousLayout,
    excluded_time,
    read_annotation,
    write_annotation,
)
from annotator.formats.raw_annotation import RawAnnotation, RawTier
from annotator.formats.textgrid import textgrid_text
from annotator.formats.tier_mapping.layout import Layout
from annotator.model.annotation import Annotation, Kind, Segment, Tier


@pytest.fixture
def grid(tmp_path):
    """Writes tiers given as a name and a label for each second, with `|` between them."""

    def write(*tiers, stem="visit"):
        made = [
            RawTier(name, tuple(Segment(i, i + 1, t) for i, t in enumerate(labels.split("|")) if t))
            for name, labels in tiers
        ]
        path = tmp_path / f"{stem}.TextGrid"
        path.write_text(textgrid_text(RawAnnotation.around(made)), encoding="utf-8")
        return path

    return write


def speech(annotation):
    return {tier.name: tier.spans.tolist() for tier in annotation.speakers}


@pytest.mark.parametrize(
    "tiers",
    [
        [("T", "x||"), ("C", "||x")],
        [("T", "sounding|silent|silent"), ("C", "silent|silent|sounding")],
        [("T", "How are you?|<sil>|"), ("C", "| |Fine.")],
        [("speaker", "T||C")],
        [("Mary", "T|silence|C"), ("words", "so||no")],
        [("transcript", "Hi||Hello"), ("T", "x||"), ("C", "||x"), ("Codes", "A||B")],
        [("transcript", "Hi||Hello"), ("who", "T|noise|C")],
        [("T", "x||"), ("C", "||x"), ("MITI", "OQ||CT"), ("silences", "sounding|silent|sounding")],
        [("T", "x||"), ("C", "||x"), ("Client change talk", "||CT"), ("laugh", "|x|")],
        [("T", "Q||"), ("C", "||A"), ("T words", "so||")],
        [("T", "so|(2.5)|(.)"), ("C", "((pause))|(0,8) (--)|no")],
        [("T-turns", "T|T"), ("T-utts", "so||"), ("C-utts", "||no"), ("C-turns", "|C|C")],
        [("words@T", "so||"), ("utt@T", "so||"), ("utt@C", "||no"), ("words@C", "||no")],
        [("transcript", "T: So?||C: No.")],
    ],
)
def test_usual_layouts_give_the_same_speakers(grid, tiers):
    assert speech(read_annotation(grid(*tiers))) == {"T": [[0, 1]], "C": [[2, 3]]}


def test_talk_runs_on_through_both(grid):
    found = read_annotation(grid(("turns", "T|both|C||t |T+C|T")))
    assert speech(found) == {"T": [[0, 2], [4, 7]], "C": [[1, 3], [5, 6]]}


def test_a_tier_named_both(grid):
    found = read_annotation(grid(("T", "x||"), ("C", "||x"), ("both", "|x|")))
    assert speech(found) == {"T": [[0, 2]], "C": [[1, 3]]}


def test_personal_names_as_tiers_or_labels(grid):
    expected = {"Anna": [[0, 1], [3, 4]], "Ben": [[1, 2]]}
    assert speech(read_annotation(grid(("Anna", "Hi|||So"), ("Ben", "|Yes")))) == expected
    assert speech(read_annotation(grid(("Speaker", "Anna|Ben||Anna")))) == expected


def test_names_that_mention_a_role(grid):
    found = read_annotation(grid(("Therapist Ann", "So|Now|Well"), ("Client 7b", "|Yes")))
    assert list(speech(found)) == ["Therapist Ann", "Client 7b"]


def test_tiers_beside_the_speakers_are_kept(grid):
    found = read_annotation(grid(("T", "x|"), ("C", "|x"), ("Comments", "|hm"), ("gaze", "up")))
    assert [(t.name, t.kind, t.segments[0].text) for t in found.tiers[2:]] == [
        ("Comments", Kind.NOTES, "hm"),
        ("gaze", Kind.OTHER, "up"),
    ]


@pytest.mark.parametrize("name", ["Speaker", "silences"])
def test_a_file_per_speaker_is_named_by_its_files(grid, name):
    doctor = grid((name, "sounding|silent"), stem="visit_1_doctor")
    patient = grid((name, "silent|sounding"), stem="visit_1_patient")
    assert speech(read_annotation([doctor, patient])) == {"doctor": [[0, 1]], "patient": [[1, 2]]}


@pytest.mark.parametrize(
    "tiers",
    [
        [("coder1", "T|C|T"), ("coder2", "T|C|C")],
        [("speaker", "T|C|M|both")],
        [("speaker", "T|C|T|B")],
        [("speaker", "T|C|T|phone rings")],
        [("Anna", "question|reflection|question|question")],
        [("T", "x||"), ("C", "|x|"), ("Anna", "||x")],
        [("Anna", "One|Two|Three"), ("Ben", "|mm|")],
        [("Mary", "a b||"), ("Mary", "||c d")],
        [("words", "so|no")],
        [("transcript", "How are you?|Fine, and you?")],
        [("silences", "sounding|silent|sounding")],
        [("Alliance", "rupture|repair")],
        [("Labels", "Q|R|Q|R")],
        [("speaker", "T|C|" * 6 + "V")],
        [("speaker", "Anna|Ben|" * 6 + "Anan")],
        [("A", "T|C|T"), ("B", "T|C|C")],
        [("T", "x|0|" * 6), ("C", "|x|" * 4)],
        [("Nods", "x|" + "|" * 20 + "x"), ("Smiles", "|||x")],
    ],
)
def test_ambiguous_layouts_are_refused_with_the_fix(grid, tiers):
    with pytest.raises(AmbiguousLayout, match=r"--speaker-tiers|--tier"):
        read_annotation(grid(*tiers), need_speakers=True)


def test_choices_settle_the_layout(grid):
    path = grid(("coder1", "T|B|C"), ("coder2", "T|C|C"))
    labels = {"t": ("Ann",), "B": ("Ann", "C")}
    layout = Layout(tiers={"1": "labels", "Coder2": "ignore"}, labels=labels)
    found = read_annotation(path, layout=layout)
    assert speech(found) == {"Ann": [[0, 2]], "C": [[1, 3]]}
    assert len(found.tiers) == 2

    path = grid(("T", "x||"), ("C", "|x|"), ("Anna", "||x"))
    found = read_annotation(path, layout=Layout(speaker_tiers=("T", "Anna")))
    assert [tier.kind for tier in found.tiers] == [Kind.SPEAKER, Kind.OTHER, Kind.SPEAKER]
    found = read_annotation(path, layout=Layout(tiers={"Anna": "speaker:T"}))
    assert speech(found) == {"T": [[0, 1], [2, 3]], "C": [[1, 2]]}


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        (Layout(speaker_tiers=("Therapst",)), "no tier “Therapst”"),
        (Layout(tiers={"T": "talker"}), "not a role"),
        (Layout(tiers={"T": "points"}), "holds intervals"),
        (Layout(labels={"Z": ("Zoe",)}), "label “Z”"),
    ],
)
def test_mistyped_choices_are_refused(grid, layout, cause):
    with pytest.raises(AnnotatorError, match=cause):
        read_annotation(grid(("T", "x|"), ("C", "|x")), layout=layout)


def test_a_mistyped_label_on_a_persons_own_tier_changes_nothing(grid):
    found = read_annotation(
        grid(("A-turns", "A||" * 9), ("B-turns", "|B|" * 8 + "|B7"), ("A-utts", "a||" * 9))
    )
    assert {name: len(own) for name, own in speech(found).items()} == {"B-turns": 9, "A": 9}


def test_a_tier_that_covers_everything_is_no_speaker(grid):
    found = read_annotation(
        grid(("Anna", "Hi||" * 6), ("Ben", "|So|" * 6), ("kijkrichting", "g|x|" * 6))
    )
    assert list(speech(found)) == ["Anna", "Ben"]


def test_elans_participants_own_their_tiers(tmp_path):
    document = Eaf()
    document.add_linguistic_type("gesture")
    for number, who in enumerate(["Ann", "Bo"]):
        document.add_tier(f"zin{number}", part=who)
        document.add_tier(f"blik{number}", part=who)
        document.add_tier(f"hand{number}", "gesture", part=f"{who}'s hand")
        for at in range(8):
            start_ms = 2000 * at + 1000 * number
            document.add_annotation(f"zin{number}", start_ms, start_ms + 900, f"This is line {at}.")
            document.add_annotation(f"blik{number}", 2000 * at, 2000 * at + 2000, "gx"[at % 2])
        document.add_annotation(f"hand{number}", 900, 1000, "wave")
    document.to_file(tmp_path / "a.eaf")
    found = speech(read_annotation(tmp_path / "a.eaf"))
    assert {name: own[0] for name, own in found.items()} == {"Ann": [0, 0.9], "Bo": [1, 1.9]}


def test_a_table_of_codes_holds_no_speaker(grid, tmp_path):
    (tmp_path / "codes.csv").write_text("start,end,code\n0,1,rupture\n1,2,repair\n")
    found = read_annotation([grid(("T", "x||"), ("C", "||x")), tmp_path / "codes.csv"])
    assert [tier.kind for tier in found.tiers] == [Kind.SPEAKER, Kind.SPEAKER, Kind.CODES]


def test_a_slip_in_a_speaker_column_is_asked_about(tmp_path):
    names = ["Therapist", "Client"] * 6 + ["Therpist"]
    path = tmp_path / "a.csv"
    path.write_text(
        "speaker,start,end\n" + "".join(f"{w},{n},{n}.5\n" for n, w in enumerate(names))
    )
    with pytest.raises(AmbiguousLayout, match="slip for “Therapist”"):
        read_annotation(path)
    for layout in (
        Layout(labels={"Therpist": ("Therapist",)}),
        Layout(tiers={"Therpist": "speaker:Therapist"}),
    ):
        assert [len(tier.segments) for tier in read_annotation(path, layout=layout).tiers] == [7, 6]


def test_one_answer_serves_the_folder(grid, tmp_path):
    tiers = ("coder1", "T|B|C"), ("coder2", "T|C|C")
    first, second = grid(*tiers), grid(*tiers[::-1], stem="next")
    layout = Layout(tiers={"1": "labels", "2": "ignore"}, labels={"B": ("T", "C")}, remember=True)
    expected = read_annotation(first, layout=layout)
    assert read_annotation(second) == expected
    assert speech(read_annotation(grid(("T", "x|"), ("C", "|x")))) == {"T": [[0, 1]], "C": [[1, 2]]}
    other = Layout(tiers={"coder2": "labels", "coder1": "ignore"})
    assert speech(read_annotation(second, layout=other))["C"] == [[1, 2], [2, 3]]

    for name, start in ("a", 1000), ("b", 2000), ("c", 2):
        (tmp_path / f"{name}.csv").write_text(f"speaker,start,end\nT,{start},{2 * start}\n")
    read_annotation(tmp_path / "a.csv", layout=Layout(time_unit="ms", remember=True))
    for name in "bc":
        assert speech(read_annotation(tmp_path / f"{name}.csv")) == {"T": [[2, 4]]}


@pytest.mark.parametrize("content", ["{", "[]", '{"tiers": [["a"]]}', '{"time_unit": "h"}'])
def test_damaged_answers_are_refused(grid, tmp_path, content):
    (tmp_path / "annotator-layout.json").write_text(content)
    with pytest.raises(AnnotatorError, match=r"annotator-layout\.json is damaged"):
        read_annotation(grid(("T", "x|"), ("C", "|x")))


SPEAKERS = ("T", "so||"), ("C", "||no")
EXCLUDING = (
    "Excluded|excluded|EXCLUDE|Exclusions| exclusion |excl.|private|Private (excluded)"
    "|Private (Excluded)|to exclude|Excluded ranges|exclude_from_analysis|excluded by Ann"
    "|Confidential|redacted|off the record|Privat|private 2"
)


@pytest.mark.parametrize("name", EXCLUDING.split("|"))
@pytest.mark.parametrize("label", ["x", "speech", "T", "-", "silent", "about her sister"])
def test_an_excluded_range_is_recognised_as_people_type_it(grid, name, label):
    path = grid(*SPEAKERS, (name, f"|{label}|"))
    for layout in (None, Layout(speaker_tiers=("T", "C"))):
        found = read_annotation(path, layout=layout)
        assert [tier.kind for tier in found.tiers] == [Kind.SPEAKER, Kind.SPEAKER, Kind.EXCLUDED]
        assert found.tiers[2].spans.tolist() == excluded_time(path).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    "name", ["Private notes", "Social exclusion", "exluded", "not excluded", "ExcludedBits"]
)
def test_a_tier_that_may_exclude_is_asked_about(grid, name):
    path = grid(*SPEAKERS, (name, "x||"))
    with pytest.raises(AmbiguousLayout, match="--tier 3=excluded"):
        read_annotation(path, layout=Layout(speaker_tiers=("T", "C")))
    with pytest.raises(AmbiguousLayout, match="may mark excluded time"):
        excluded_time(path)
    for role, expected in (("codes", []), ("excluded", [[0, 1]])):
        read_annotation(path, layout=Layout(tiers={name: role}, remember=True))
        assert excluded_time(path).tolist() == expected
    found = read_annotation(path, layout=Layout(speaker_tiers=("T", "C")))
    assert found.tiers[2].kind is Kind.EXCLUDED


@pytest.mark.parametrize("name", ["included", "Deprivation", "exclusive", "private (codes)"])
def test_similar_names_exclude_nothing(grid, name):
    assert not len(excluded_time(grid(*SPEAKERS, (name, "x||"))))


def test_a_remembered_answer_does_not_lift_an_exclusion(grid, tmp_path):
    (tmp_path / "annotator-layout.json").write_text('{"tiers": [["private", "other"]]}')
    assert excluded_time(grid(*SPEAKERS, ("private", "x||"))).tolist() == [[0, 1]]


def test_a_doubt_quotes_nothing_excluded(grid):
    with pytest.raises(AmbiguousLayout, match="its label in an excluded range may or may not"):
        read_annotation(grid(("speaker", "T|C|T|her sister"), ("private", "|||x")))


def test_points_cannot_exclude(tmp_path):
    points = Tier("Excluded", Kind.POINTS, (Segment(1, 1, "from"), Segment(2, 2, "to")))
    write_annotation(Annotation(3.0, (points,)), tmp_path / "a.TextGrid")
    with pytest.raises(AmbiguousLayout, match="on an interval tier"):
        excluded_time(tmp_path / "a.TextGrid")
    read_annotation(tmp_path / "a.TextGrid", layout=Layout(tiers={"1": "points"}, remember=True))
    assert read_annotation(tmp_path / "a.TextGrid").tiers == (points,)


def test_a_speaker_called_private_stays_a_speaker(tmp_path):
    annotation = Annotation(3.0, (Tier("Private", segments=(Segment(1, 2),)),))
    write_annotation(annotation, tmp_path / "a.TextGrid")
    assert read_annotation(tmp_path / "a.TextGrid") == annotation


def test_exclusions_are_found_among_unclear_speakers_and_in_any_file(grid):
    path = grid(("coder1", "T|C|T"), ("coder2", "T|C|C"), ("private", "|x|"))
    assert excluded_time(path).tolist() == [[1, 2]]
    files = [grid(("Speaker", "x||"), ("private", "|x|"), stem=f"a_{who}") for who in "TC"]
    assert read_annotation(files).time_of(Kind.EXCLUDED).tolist() == [[1, 2]]
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(AnnotatorError, match="cut short"):
        excluded_time(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "speaker,start,end\nT,0,1\nprivate,1,2\nC,2,3\n"),
        ("a.csv", "start,end,who\n0,1,T\n1,2,Excluded\n2,3,C\n"),
        ("a.csv", "start,end,label\n0,1,T\n1,2,exclude\n2,3,C\n"),
        ("a.txt", "0.0\t1.0\tT\n1.0\t2.0\tExcluded: her sister\n2.0\t3.0\tC\n"),
        ("a.rttm", "SPEAKER a 1 %s 1 <NA> <NA> %s\n" * 3 % (0, "T", 1, "excluded", 2, "C")),
    ],
)
def test_an_exclusion_in_the_place_of_a_speaker_is_no_speaker(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    found = read_annotation(tmp_path / name)
    assert speech(found) == {"T": [[0, 1]], "C": [[2, 3]]}
    assert found.time_of(Kind.EXCLUDED).tolist() == [[1, 2]]
    assert excluded_time(tmp_path / name).tolist() == [[1, 2]]


def test_a_dependent_tier_in_elan_can_exclude(tmp_path):
    document = Eaf()
    document.add_linguistic_type("mark", "Symbolic_Association", timealignable=False)
    document.add_tier("T")
    document.add_tier("Private", "mark", parent="T")
    document.add_annotation("T", 1000, 2000, "so")
    document.add_ref_annotation("Private", "T", 1500, "x")
    document.to_file(tmp_path / "a.eaf")
    assert excluded_time(tmp_path / "a.eaf").tolist() == [[1, 2]]
