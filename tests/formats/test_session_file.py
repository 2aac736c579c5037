import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.errors import AnnotatorError
from annotator.formats import session_file
from annotator.formats.session_file import (
    DamagedSession,
    Exports,
    NewerSession,
    StoredSession,
    decode_session,
    encode_session,
    read_recording_files,
    read_session,
)
from annotator.formats.session_text import SessionEncoder
from annotator.model.annotation import (
    Annotation,
    Kind,
    NamedBy,
    Origin,
    Rating,
    Segment,
    Tier,
    Word,
)
from annotator.model.session import Code, Diarization, RecordingFile, Session
from annotator.model.settings import Counting, DiarizationSettings, Method
from tests.sessions import write_format_1, write_session

HERE = Path(__file__).resolve().parent
SAMPLE = HERE / "version-1.session.json"
"""Never change this file: it stands for the sessions that people have stored."""

VERSION_1 = Session(
    files=(
        RecordingFile(HERE / "פגישה 1.wav", 1920044, "3f1c0a9be27d5648"),
        RecordingFile(HERE / "second recorder" / "part.flac", 803117, "b0d24c7a91e6f835"),
    ),
    channels=(0, 2),
    settings=DiarizationSettings(
        speaker_count=2,
        names=("Client", "מטפלת"),
        method=Method.SIMPLEX_EVD,
        counting=Counting.EIGENVALUES,
        shortest_pause_s=0.3,
        shortest_segment_s=0.15,
    ),
    codebook=(Code("rupture", "Alliance", "#d55e00", "R", "A strain in the alliance"),),
    annotation=Annotation(
        30.0,
        (
            Tier(
                "Client",
                segments=(
                    Segment(
                        0.5, 4.25, confidence=0.97, pauses=((2.0, 2.2),), origin=Origin.PROGRAM
                    ),
                    Segment(6, 9, 'I said "no"\nand left', checked=True, origin=Origin.PERSON),
                ),
                rejected=((12, 13.5),),
                too_short=(Segment(20, 20.06, confidence=0.4, origin=Origin.PROGRAM),),
            ),
            Tier("מטפלת"),
            Tier("Speech", Kind.UNASSIGNED, (Segment(14, 15),)),
            Tier("Alliance", Kind.CODES, (Segment(6, 9, "rupture"),)),
            Tier("Notes", Kind.NOTES, (Segment(1, 2, "a door"),)),
            Tier("Excluded", Kind.EXCLUDED, (Segment(25, 30),)),
            Tier("words", Kind.OTHER, (Segment(-1, 0.5, "so"),)),
            Tier("words", Kind.POINTS, (Segment(3, 3, "H*"),)),
        ),
        start_s=-1.0,
    ),
    diarization=Diarization(
        Annotation(
            30.0,
            (
                Tier(
                    "Client",
                    segments=(Segment(12, 13.5, confidence=0.55, origin=Origin.PROGRAM),),
                    named_by=NamedBy.ORDER,
                ),
            ),
        ),
        "0.1.0",
        ("The microphones sound alike.",),
    ),
)


def with_segments(*segments):
    annotation = VERSION_1.annotation.with_tier(1, Tier("Therapist", segments=segments))
    return replace(VERSION_1, annotation=annotation)


def encode(session, layout=None):
    return encode_session(StoredSession(session), SAMPLE, layout)


@st.composite
def sessions(draw):
    times = sorted(draw(st.lists(st.floats(-10, 1e5), max_size=12)))
    rest = st.tuples(st.text(max_size=8), st.none() | st.floats(0, 1), st.booleans())
    spans = zip(times[::2], times[1::2], strict=False)
    return with_segments(*(Segment(*span, *draw(rest)) for span in spans))


def test_a_version_1_file_opens_whole():
    assert read_session(SAMPLE) == VERSION_1


def test_all_that_format_2_adds_reads_back():
    words = Word(1, 1.4, "so", 0.5, Origin.PROGRAM), Word(1.5, 2, "yes", None, Origin.PERSON, "Ann")
    session = with_segments(
        Segment(1, 2, "so yes", 0.9, locked=True, origin=Origin.PROGRAM, words=words),
        Segment(3, 4, "rupture", origin=Origin.PERSON, coder="Bo", text_span=(3, 5), comment="why"),
    )
    rating = Rating("alliance", 0, 300, 4.5, "warm", Origin.PERSON, "Bo")
    session = replace(session, annotation=replace(session.annotation, ratings=(rating,)))
    stored = StoredSession(session, {"a": 3, "b": 1}, Exports(("12ab",), {"a": 2}))
    assert decode_session(encode_session(stored, SAMPLE), SAMPLE) == stored


def test_an_edit_by_another_program_descends_from_what_it_edited():
    content = encode_session(StoredSession(VERSION_1, {"a": 3}), SAMPLE)
    edited = decode_session(content.replace(b"a door", b"a bell"), SAMPLE)
    assert not edited.traced and edited.ancestry["a"] == 3 and len(edited.ancestry) == 2


@pytest.mark.parametrize(
    ("names", "order", "named_by"),
    [(("a", "b"), 1, NamedBy.ORDER), ((), 1, NamedBy.PERSON), (("a", "b"), -1, NamedBy.PERSON)],
    ids=["handed out", "confirmed", "swapped"],
)
def test_format_1_names_count_as_a_persons_only_if_they_were(tmp_path, names, order, named_by):
    speech = [(Segment(start_s, start_s + 1, confidence=0.9),) for start_s in (1, 3)]
    found, own = (
        Annotation(5, tuple(map(Tier, "ab", [Kind.SPEAKER] * 2, each, strict=False)))
        for each in (speech, speech[::order])
    )
    session = replace(
        VERSION_1,
        annotation=own,
        diarization=Diarization(found, "0.2.0"),
        settings=DiarizationSettings(names=names),
    )
    write_format_1(session, path := tmp_path / "a.session.json")
    migrated = read_session(path)
    assert {tier.named_by for tier in migrated.annotation.tiers} == {named_by}
    assert migrated.corrected == (named_by is NamedBy.PERSON)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(sessions(), min_size=1, max_size=3))
def test_every_snapshot_of_a_series_reads_back_exactly(snapshots):
    layout = SessionEncoder()
    for session in snapshots:
        shorter = with_segments(*session.annotation.tiers[1].segments[1:])
        for snapshot in (session, shorter, session):
            assert decode_session(encode(snapshot, layout), SAMPLE).session == snapshot


def test_numpy_numbers_and_broken_text_are_saved():
    session = with_segments(Segment(np.float64(0.1), np.int64(2), "\udc80", np.float32(0.5)))
    assert decode_session(encode(session), SAMPLE).session == session


def test_a_segment_takes_one_readable_line():
    lines = encode(with_segments(Segment(1.5, 2.0, "בכי"))).decode().splitlines()
    assert '{"start_s": 1.5, "end_s": 2.0, "text": "בכי"}' in map(str.strip, lines)


def test_a_copied_folder_points_at_its_own_recording(tmp_path):
    session = replace(VERSION_1, files=(RecordingFile(tmp_path / "study/audio/a.wav", 1),))
    write_session(session, tmp_path / "study/out/a.session.json")
    shutil.copytree(tmp_path / "study", tmp_path / "copy")
    copied = tmp_path / "copy/out/a.session.json"
    assert json.loads(copied.read_bytes())["files"][0]["path"] == "../audio/a.wav"
    assert read_session(copied).files[0].path == tmp_path / "copy/audio/a.wav"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_a_windows_editor_opens(encoding):
    text = SAMPLE.read_text("utf-8").replace("\n", "\r\n")
    assert decode_session(text.encode(encoding), SAMPLE).session == VERSION_1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"annotator session"', '"other"', "not hold a session"),
        ('"version": 1', '"version": "1"', "version is not a whole number"),
        ("4.25", '"4.25"', r"got `str` - at .*tiers\[0\].segments\[0\].end_s"),
        ("4.25", "NaN", "NaN is not a number"),
        ("4.25", "9" * 400, "end_s"),
        ("4.25", "1e999", "is not a number"),
        ("4.25", "7", "segments of “Client” overlap or are out of order at 7 s"),
        ('"end_s": 4.25, ', "", "missing required field `end_s`"),
        ('"checked"', '"chekced"', "chekced is not a known name"),
        ('"checked": true', '"text": ""', "text is given twice"),
        ('"notes"', '"memo"', "'memo' - at .*kind"),
        ("0.97", "97", "confidence"),
        ("[[2.0, 2.2]]", "[[2.0]]", "length 2"),
        ('{"name": "מטפלת"', '{"name": "Client"', "same name"),
        ("[0, 2]", "[-1]", "channels"),
        ("#d55e00", "red", "colour"),
        ('"shortest_pause_s": 0.3', '"shortest_pause_s": -1', "shortest pause"),
        ("[0, 2]", "[" * 10**5, "not readable"),
    ],
    ids=range(18),
)
def test_damage_is_named(old, new, cause):
    with pytest.raises(DamagedSession, match=cause):
        decode_session(SAMPLE.read_text("utf-8").replace(old, new).encode(), SAMPLE)


def test_a_file_cut_anywhere_is_refused():
    content = SAMPLE.read_bytes().rstrip()
    for length in range(len(content)):
        with pytest.raises(DamagedSession):
            decode_session(content[:length], SAMPLE)


def test_changed_bytes_give_a_session_or_a_plain_error():
    random, refused = np.random.default_rng(0), 0
    for _ in range(1500):
        content = bytearray(SAMPLE.read_bytes())
        content[random.integers(len(content))] = random.choice(list(b'0-"[]{},e \0\xff'))
        try:
            encode(decode_session(bytes(content), SAMPLE).session)
        except DamagedSession:
            refused += 1
    assert refused > 1000


def test_a_newer_file_asks_for_an_update_and_still_names_its_recording(tmp_path):
    path = tmp_path / SAMPLE.name
    path.write_bytes(SAMPLE.read_bytes().replace(b'"version": 1', b'"version": 3, "new": 0'))
    with pytest.raises(NewerSession, match="Update annotator"):
        read_session(path)
    assert read_recording_files(path)[0].path == tmp_path / "פגישה 1.wav"


def test_a_session_that_could_not_be_read_back_is_not_written():
    for segments in ((Segment(1, 3), Segment(2, 4)), (Segment(1, float("nan")),)):
        with pytest.raises(AnnotatorError, match="cannot be saved"):
            encode(with_segments(*segments))


def test_a_missing_or_huge_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(AnnotatorError, match="Cannot read"):
        read_session(tmp_path / "a.session.json")
    monkeypatch.setattr(session_file, "MAX_SIZE_BYTES", 100)
    with pytest.raises(AnnotatorError, match="over the limit"):
        read_session(SAMPLE)


def test_the_same_file_name_in_another_folder_names_that_folders_recording(tmp_path, monkeypatch):
    content, found = SAMPLE.read_bytes(), []
    for name in "ab":
        (folder := tmp_path / name / "work").mkdir(parents=True)
        monkeypatch.chdir(folder)
        found.append(decode_session(content, Path("x.session.json")).session.files[0].path)
    assert [path.relative_to(tmp_path.resolve()).parts[0] for path in found] == ["a", "b"]
