"""`annotator share` and `annotator clip`: what is private is in no byte of what they write."""

import re
import shutil
from dataclasses import replace

import av
import numpy as np
import pytest
import soundfile

from annotator import api
from annotator.audio.recording import open_recording
from annotator.cli.main import run
from annotator.formats.annotations import read_annotation
from annotator.formats.clips import is_clip
from annotator.formats.session_file import read_session
from annotator.model.annotation import Annotation, Kind, Origin, Rating, Segment, Tier, Word
from annotator.model.codebook import Anchor, Code, Scale
from annotator.model.session import Diarization
from annotator.model.settings import DiarizationSettings
from annotator.model.text import with_words
from annotator.storage.locate import locate
from annotator.video.encoding import CONTAINERS
from annotator.workflow.cameras import find_footage
from annotator.workflow.opening import new_session
from tests.sessions import excluding, write_session
from tests.video.films import LOCATION, RATE_HZ, film, talk, watch

EXCLUDED, NAME_SAID, UNTIMED = (4.0, 6.0), (1.5, 2.5), (5.5, 7.0)
NAMES = "--names", "Zelda Quimby, Ottokar=Brother"
PRIVATE = (
    *("zelda", "quimby", "ottokar"),  # the chosen names
    *("overdose", "straddles", "lawsuit"),  # said in the excluded range, and the reason for it
    *("hunch", "remark", "aside", "phonetic", "oldlabel"),  # notes, comments and other tiers
    *("clinicfolder", "intake", "winifred"),  # the path, the file's name and a coder
    *("48.8577", "2031-03", "camcorder", "lavf", "lavc"),  # metadata
)


def work_on(path):
    def heard(start_s, text):
        times = enumerate(text.split())
        words = [
            Word(start_s + at / 2, start_s + at / 2 + 0.5, word, 0.9, Origin.PROGRAM, "Winifred")
            for at, word in times
        ]
        whole = Segment(start_s, words[-1].end_s, coder="Winifred", recogniser="clinicfolder")
        return with_words(whole, words)

    client = heard(0.5, "I am Zelda Quimby."), heard(3, "Then the overdose happened")
    therapist = Segment(*UNTIMED, "Ottokar straddles it"), Segment(8, 9.5, "Tell me more please")
    code = Segment(2, 9, "Rupture with Ottokar", comment="a remark", intensity=3)
    tiers = (
        Tier("Zelda Quimby", segments=client, too_short=(Segment(9.6, 9.65, "aside"),)),
        Tier("Therapist", segments=therapist),
        Tier("Quimby codes", Kind.CODES, (code,), coder="Winifred"),
        Tier("Notes", Kind.NOTES, (Segment(8, 9, "a hunch"),)),
        Tier("Phones", Kind.OTHER, (Segment(8, 9, "phonetic"),)),
        Tier("Lawsuit", Kind.EXCLUDED, (Segment(*EXCLUDED, "the lawsuit"),)),
    )
    rating = Rating("Bond", 7, 10, 4, "an aside", coder="Winifred")
    annotation = Annotation(10, tiers, ratings=(rating,), finished=("Winifred",))
    session = replace(
        new_session(open_recording([path])),
        annotation=annotation,
        settings=DiarizationSettings(names=("Zelda Quimby", "Therapist")),
        diarization=Diarization(Annotation(10, tiers[:2]), "1", ("Zelda is faint.",)),
        codebook=(Code(code.text, "Quimby codes", description="As Zelda", formerly=("oldlabel",)),),
        scales=(Scale("Bond", anchors=(Anchor(4, "Like Ottokar"),)),),
    )
    write_session(session, path.with_suffix(".session.json"))
    return path


def tag(container, stream):
    tags = {"location": LOCATION, "creation_time": "2031-03-04T10:00:00Z", "title": "Zelda intake"}
    container.metadata.update(tags)
    stream.metadata["handler_name"] = "Camcorder"


def video(folder, seed=1):
    """A lossless video in which the seed decides only what is heard and seen in private."""
    sound, other = talk(10), talk(10, seed)
    for start_s, end_s in EXCLUDED, NAME_SAID, UNTIMED:
        private = slice(int(start_s * RATE_HZ), int(end_s * RATE_HZ))
        sound[:, private] = other[:, private]
    numbers = iter(range(-1, 250))

    def store(grey):
        return np.roll(grey, 16 * seed, 1) if 100 <= next(numbers) < 150 else grey

    folder.mkdir(parents=True)
    path = folder / "Zelda intake.mov"
    film(path, sound, audio="pcm_s16le", store=store, prepare=tag, qp="0", preset="ultrafast")
    # Camcorders write the place and date inside the coded picture, where x264 signs its name.
    path.write_bytes(path.read_bytes().replace(b"x264 - core", b"Camcorder 7"))
    return work_on(path)


@pytest.fixture
def filmed(tmp_path):
    return video(tmp_path / "clinicfolder")


@pytest.fixture
def lapels(tmp_path):
    (folder := tmp_path / "clinicfolder").mkdir(exist_ok=True)
    path = folder / "Zelda intake.wav"
    with soundfile.SoundFile(path, "w", RATE_HZ, 2, "PCM_24") as file:
        file.title, file.date = "Zelda Quimby", "2031-03-04"
        file.write(talk(10).T)
    return work_on(path)


@pytest.fixture
def annotator(capsys):
    def annotator(*arguments, status=0):
        code = run([*map(str, arguments)], open_window=None)
        errors = capsys.readouterr().err
        assert code == status, errors
        return errors

    return annotator


def leaks(folder):
    found = []
    for path in folder.rglob("*"):
        content = (path.name.encode() + path.read_bytes()).lower().replace(b"\0", b"")
        found += [(path.name, word) for word in PRIVATE if word.encode() in content]
    return found


def loudest(path, start_s, end_s):
    return np.abs(open_recording([path]).read(start_s, end_s)).max()


def test_a_shared_video_holds_nothing_private_and_opens_elsewhere(filmed, tmp_path, annotator):
    assert {word for _, word in leaks(filmed.parent)} >= {*PRIVATE} - {"2031-03", "lavc"}
    errors = annotator("share", filmed, "--out", tmp_path / "copy", *NAMES)
    assert not leaks(tmp_path / "copy")
    (note,) = (tmp_path / "copy").glob("*.README.txt")
    for text in errors, " ".join(note.read_text().split()):
        assert "Voices and faces can still be recognised" in text

    shutil.rmtree(filmed.parent)
    (copy,) = (tmp_path / "copy").rename(tmp_path / "elsewhere").glob("*.mp4")
    with av.open(str(copy)) as container:
        assert [stream.type for stream in container.streams] == ["video", "audio"]
        assert {*container.metadata} <= {"major_brand", "minor_version", "compatible_brands"}
    blank = range(98, 152)
    assert [n for _, n in watch(copy)] == [None if n in blank else n for n in range(250)]
    assert max(loudest(copy, 1.4, 2.6), loudest(copy, 4.1, 7.1)) < 1e-4 < 0.1 < loudest(copy, 8, 10)
    session = locate([copy]).corrected().session
    client, therapist, codes, excluded = session.annotation.tiers
    assert (client.name, therapist.name, codes.coder) == ("Speaker 1", "Therapist", "Coder 1")
    assert [s.text for s in client.segments] == ["I am [name 1].", "Then the"]
    assert client.segments[0].words[-1] == Word(1.5, 2.5, "[name 1].", 0.9, Origin.PROGRAM)
    assert therapist.spans.tolist() == [[6, 7], [8, 9.5]] and excluded.spans.tolist() == [[4, 6]]
    assert {(s.text, s.intensity) for s in codes.segments} == {(session.codebook[0].name, 3)}
    assert session.annotation.ratings == (Rating("Bond", 7, 10, 4, coder="Coder 1"),)
    assert len(read_annotation(copy.with_suffix(".TextGrid")).speakers) == 2


def test_recordings_that_differ_only_in_private_give_the_same_bytes(tmp_path, annotator):
    written = []
    for seed in 1, 2:
        path, out = video(tmp_path / f"{seed}", seed), tmp_path / f"out{seed}"
        annotator("share", path, "--out", out, *NAMES)
        annotator("clip", path, "--range", "1-8", "--out", out / "clip.mp4", *NAMES)
        annotator("clip", path, "--range", "1-8", "--out", out / "clip.wav", *NAMES)
        assert not leaks(out)
        files = sorted(out.iterdir())
        # The copy's name, and the digests of the files that hold it, follow from the recording.
        chance = re.compile(rb'shared-\w+|"digests": .*')
        written.append([chance.sub(b"", each.read_bytes()) for each in files])
    assert len(written[0]) == 10 and written[0] == written[1]


def test_shared_sound_is_exact_except_where_it_is_silent(lapels, tmp_path, annotator):
    annotator("share", lapels, "--out", tmp_path / "copy", *NAMES, "--exclude", "9-9.5")
    assert not leaks(tmp_path / "copy")
    (copy,) = (tmp_path / "copy").glob("*.wav")
    (before, _), (after, _) = map(soundfile.read, (lapels, copy))
    times_s = np.arange(len(before)) / RATE_HZ
    muted = np.array([(1.3, 2.7), (4, 7.2), (9, 9.5)])
    apart_s = np.maximum(muted[:, :1] - times_s, times_s - muted[:, 1:]).min(axis=0)
    assert not after[apart_s <= 0].any()
    np.testing.assert_array_equal(after[apart_s > 0.011], before[apart_s > 0.011])


def test_an_array_keeps_its_channels_with_the_camera_beside_it(tmp_path, annotator):
    sound = talk(10)
    others = np.roll(sound, 17, axis=1) + np.random.default_rng(1).normal(0, 0.01, sound.shape)
    soundfile.write(path := tmp_path / "array.wav", 3 * np.r_[sound, others].T, RATE_HZ, "FLOAT")
    camera = film(tmp_path / "camera.mp4", sound[:, RATE_HZ:], prepare=tag, preset="ultrafast")
    annotator("share", work_on(path), "--out", tmp_path / "copy", "--camera", camera, *NAMES)
    assert not leaks(tmp_path / "copy")
    (copy,) = (tmp_path / "copy").rename(tmp_path / "moved").glob("*.wav")
    recording, session = open_recording([copy]), read_session(copy.with_suffix(".session.json"))
    (footage,), notes = find_footage(recording, session.cameras)
    assert len(recording.channels) == 4 and not notes
    assert np.sum(np.abs(recording.read(0, 10)) > 0.9999) <= 1  # It was turned down, not clipped.
    assert [watch(footage.path)[at][1] for at in (10, 30, 120, 200)] == [None, 5, None, 175]


def test_sharing_again_replaces_the_copy_unless_someone_worked_on_it(filmed, tmp_path, annotator):
    out = tmp_path / "copy"
    assert "names were not chosen, and remain: Zelda" in annotator("share", filmed, "--out", out)
    annotator("share", filmed, "--out", out, "--no-picture", *NAMES)
    assert not leaks(out) and not [*out.glob("*.mp4")]
    (file,) = out.glob("*.session.json")
    write_session(excluding(read_session(file), (8, 9)), file)
    before = file.read_bytes()
    assert "in use" in annotator("share", filmed, "--out", out, status=1)
    assert file.read_bytes() == before


def test_names_that_cannot_be_muted_are_reported(lapels, tmp_path, annotator):
    errors = annotator("share", lapels, "--out", tmp_path / "a", "--names", "Selda")
    assert "“Selda” is nowhere in the transcript" in errors and "remain: Zelda" in errors
    session = read_session(file := lapels.with_suffix(".session.json"))
    wordless = Annotation(10, (Tier("Zelda Quimby", segments=(Segment(1, 2),)),))
    write_session(replace(session, annotation=wordless, codebook=(), scales=()), file)
    errors = annotator("share", lapels, "--out", tmp_path / "b", *NAMES, status=1)
    assert "Transcribe it first" in errors and not (tmp_path / "b").exists()
    annotator("share", lapels, "--out", tmp_path / "b")
    assert not leaks(tmp_path / "b")


def test_a_video_clip_has_its_frames_sound_and_words(filmed, tmp_path, annotator):
    clip = tmp_path / "clips" / "rupture.mp4"
    errors = annotator("clip", filmed, "--range", "0:03-8.8", "--out", clip)
    assert "silent and blank" in errors
    expected = [None if 98 <= number < 152 else number for number in range(75, 220)]
    assert [number for _, number in watch(clip)] == expected
    ours, theirs = open_recording([clip]).read(4, 5)[0], open_recording([filmed]).read(7, 8)[0]
    assert np.corrcoef(ours, theirs)[0, 1] > 0.95
    assert "00:00:05.000 --> 00:00:05.800\n<v Therapist>Tell me more…" in (
        clip.with_suffix(".vtt").read_text()
    )
    assert "Zelda Quimby: Then the" in clip.with_suffix(".transcript.txt").read_text()
    assert {word for _, word in leaks(clip.parent)} == {"zelda", "quimby"}


@pytest.mark.parametrize("suffix", CONTAINERS)
def test_each_kind_of_clip_plays_and_can_be_made_again(lapels, tmp_path, annotator, suffix):
    clip = tmp_path / f"clip{suffix.upper()}"
    for span in "1-2", "7.5-10":
        annotator("clip", lapels, "--range", span, "--out", clip)
    assert is_clip(clip) and not is_clip(lapels)
    assert open_recording([clip]).duration_s == pytest.approx(2.5, abs=0.03)


def test_a_phones_clip_is_upright_and_holds_no_frame_from_an_excluded_range(tmp_path, annotator):
    def prepare(_, stream):
        stream.set_display_rotation(90)

    numbers = [*range(30), *range(60, 75)]  # Frame 29 goes on showing for over a second.
    phone, clip = tmp_path / "phone.mp4", tmp_path / "clip.mp4"
    film(phone, talk(3), numbers=numbers, store=lambda grey: np.rot90(grey, -1), prepare=prepare)
    annotator("clip", phone, "--range", "0-3", "--exclude", "1-1.3", "--out", clip)
    seen = {number for _, number in watch(clip)}
    assert {None, 0, 60, 74} <= seen and seen.isdisjoint(range(24, 60))
    with av.open(str(clip)) as container:
        assert next(container.decode(video=0)).rotation == 0


def test_python_does_what_the_commands_do(lapels, tmp_path):
    names = {"Zelda Quimby": "Client", "Ottokar": ""}
    with pytest.warns(api.AnnotatorWarning, match="can still be recognised"):
        paths = api.share(lapels, tmp_path / "out", names=names)
    paths += api.clip(str(lapels), tmp_path / "out" / "a.flac", (0, 3), names=names)
    assert {*paths} == {*(tmp_path / "out").iterdir()} and not leaks(tmp_path / "out")
    assert "Client: I am Client." in (tmp_path / "out" / "a.transcript.txt").read_text()


def test_each_episode_of_a_code_becomes_a_clip(lapels, tmp_path, annotator):
    annotator("clip", lapels, "--code", "rupture with ottokar", "--out", tmp_path / "r.wav")
    assert [soundfile.info(each).duration for each in sorted(tmp_path.glob("r-*.wav"))] == [2, 3]


@pytest.mark.parametrize(
    ("which", "name", "cause"),
    [
        ("--range=1-2", "Zelda intake.wav", "the recording itself"),
        ("--range=1-2", "Zelda intake.mp4", "is there already"),
        ("--range=1-2", "clip.gif", "must end in"),
        ("--range=2-1", "clip.wav", "after it starts"),
        ("--range=8-1:00", "clip.wav", "ends at 0:10"),
        ("--range=4.5-5", "clip.wav", "is excluded"),
        ("--code=Repair", "clip.wav", "were used are: “Rupture"),
    ],
)
def test_a_clip_that_cannot_be_made_changes_nothing(lapels, annotator, which, name, cause):
    lapels.with_suffix(".vtt").write_text("WEBVTT\n")
    before = {path: path.read_bytes() for path in lapels.parent.iterdir()}
    assert cause in annotator("clip", lapels, which, "--out", lapels.with_name(name), status=1)
    assert {path: path.read_bytes() for path in lapels.parent.iterdir()} == before
