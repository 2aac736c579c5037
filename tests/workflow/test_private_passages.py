"""A passage that someone excluded reaches no output, by whichever route the work is found."""

import csv
import json
import os
import shutil
import unicodedata
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import annotator
from annotator.cli.main import run
from annotator.formats.annotations import write_annotation
from annotator.formats.session_file import content_digest
from annotator.model.annotation import Kind, Segment, Tier
from annotator.model.edits import lanes, segments
from annotator.workflow.open_session import open_session
from tests.diarization.talks import RATE, demo
from tests.sessions import excluding, write_format_1, write_session

PRIVATE = 6.0, 9.0
pytestmark = pytest.mark.filterwarnings("ignore::annotator.AnnotatorWarning")


def command(*arguments):
    return run(list(map(str, arguments)), None)


@pytest.fixture
def sound():
    return demo()[0][:, : 20 * RATE].T


@pytest.fixture
def wav(tmp_path, sound):
    (tmp_path / "study").mkdir()
    soundfile.write(tmp_path / "study/Müller.wav", sound, RATE)
    return tmp_path / "study/Müller.wav"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "study/out"


@pytest.fixture
def automatic(wav):
    return annotator.diarize(wav)


def beside(wav):
    return wav.with_suffix(".session.json")


def assert_silent(out, span=PRIVATE):
    tracks = [soundfile.read(path) for path in out.glob("*.wav")]
    assert len(tracks) == 2
    for track, rate_hz in tracks:
        assert track.any() and not track[round(span[0] * rate_hz) : round(span[1] * rate_hz)].any()


def with_a_note(session, text="a door"):
    annotation, lane = lanes.with_lane(session.annotation, Kind.NOTES, lanes.NOTES)
    return replace(session, annotation=segments.add(annotation, lane, (1, 2), text))


def add_title(path):
    samples, rate_hz = soundfile.read(path, dtype="int16")
    with soundfile.SoundFile(path, "w", rate_hz, 2) as file:
        file.title = "Week 3"
        file.write(samples)


@pytest.mark.parametrize("write", [write_session, write_format_1])
def test_an_older_copy_does_not_win_on_its_date(wav, out, automatic, write, tmp_path):
    write(with_a_note(automatic), beside(wav))
    assert command("batch", wav.parent, "--out", out, "--jobs", 1) == 0
    write(excluding(with_a_note(automatic), PRIVATE), beside(wav))
    copy = shutil.copytree(wav.parent, tmp_path / "copy")
    os.utime(beside(copy / wav.name), (1e9, 1e9))
    assert command("separate", copy / wav.name, "--out", copy / "out") == 0
    assert_silent(copy / "out")


@pytest.mark.parametrize("changed_last", ["beside", "results"])
def test_a_study_of_format_1_says_which_copy_was_changed_since(wav, out, automatic, changed_last):
    files = {"beside": beside(wav), "results": out / beside(wav).name}
    for path in files.values():
        write_format_1(with_a_note(automatic, "first thoughts"), path)
    seen = {"beside": [content_digest(files["beside"])], "saved": content_digest(files["results"])}
    (out / "Müller.batch.json").write_text(json.dumps({"stamps": seen | {"exported": []}}))
    write_format_1(excluding(with_a_note(automatic, "other"), PRIVATE), files[changed_last])
    assert command("separate", wav, "--out", out) == 0
    assert_silent(out)


@pytest.mark.parametrize("write", [write_session, write_format_1])
def test_a_new_tag_changes_nothing(wav, out, automatic, write):
    write(excluding(automatic, PRIVATE), beside(wav))
    add_title(wav)
    assert command("separate", wav, "--out", out) == 0
    assert_silent(out)


@pytest.mark.parametrize("worked_on", ["target", "link"])
def test_a_link_has_the_work_of_its_target(wav, out, worked_on, tmp_path):
    (link := tmp_path / "week 3.wav").symlink_to(wav)
    one, other = (wav, link) if worked_on == "target" else (link, wav)
    write_session(excluding(annotator.diarize(one), PRIVATE), beside(one))
    assert annotator.diarize(other, out).corrected
    assert command("separate", other, "--out", out) == 0
    assert_silent(out)


def test_an_export_has_the_clock_of_its_session(wav, out, sound):
    first, second = wav.with_name("therapist.wav"), wav.with_name("client.wav")
    soundfile.write(first, sound[:, 0], RATE)
    soundfile.write(second, sound[round(1.5 * RATE) :, 1], RATE)
    annotator.diarize([first, second], out)
    tracks = annotator.separate([second, first], out, annotation=out / "therapist.TextGrid")
    assert tracks[0].name.startswith("therapist.")


@pytest.mark.parametrize("given", [False, True])
def test_microphones_in_the_other_order(wav, out, sound, given):
    late_s = 1.5
    first, second = wav.with_name("therapist.wav"), wav.with_name("client.wav")
    soundfile.write(first, sound[:, 0], RATE)
    soundfile.write(second, sound[round(late_s * RATE) :, 1], RATE)
    write_session(excluding(annotator.diarize([first, second]), PRIVATE), beside(first))
    annotation = annotator.diarize([second, first]).annotation if given else None
    tracks = annotator.separate([second, first], out, annotation=annotation)
    assert tracks[0].name.startswith("client." if given else "therapist.")
    assert_silent(out, np.add(PRIVATE, [0.01, -0.01]) - given * late_s)


@pytest.mark.parametrize("folder", ["out", "another"])
def test_a_range_excluded_in_praat(wav, out, folder):
    session = annotator.diarize(wav, out)
    write_annotation(excluding(session, PRIVATE).annotation, out / "Müller.TextGrid")
    assert command("separate", wav, "--out", out.with_name(folder)) == 0
    assert_silent(out.with_name(folder))


def test_a_range_excluded_in_someones_own_textgrid(wav, out, automatic):
    write_annotation(excluding(automatic, PRIVATE).annotation, wav.with_suffix(".TextGrid"))
    assert command("separate", wav, "--out", out) == 0
    assert_silent(out)


@pytest.mark.parametrize("suffix", [".rttm", ".TextGrid"])
def test_an_annotation_that_lacks_the_exclusion(wav, out, automatic, suffix, tmp_path, capsys):
    write_annotation(automatic.annotation, older := tmp_path / f"older{suffix}")
    write_session(excluding(automatic, PRIVATE), beside(wav))
    assert command("separate", wav, "--annotation", older, "--out", out) == 0
    assert "Müller.session.json excludes" in capsys.readouterr().err
    assert_silent(out)
    tables = annotator.features(wav, older, jobs=1)
    assert tables["speakers"]["analysed_s"].tolist() == [17, 17]


@pytest.mark.parametrize("holder", ["session", "TextGrid"])
def test_a_range_excluded_beside_the_given_annotation(wav, out, automatic, holder, tmp_path):
    write_annotation(automatic.annotation, given := tmp_path / "theirs/Müller.rttm")
    if holder == "session":
        write_format_1(excluding(automatic, PRIVATE), beside(given))
    else:
        write_annotation(excluding(automatic, PRIVATE).annotation, given.with_suffix(".TextGrid"))
    assert command("separate", wav, "--annotation", given, "--out", out) == 0
    assert_silent(out)


def test_a_tier_that_may_exclude_stops_outputs_until_someone_says(wav, out, automatic, capsys):
    write_annotation(excluding(automatic, PRIVATE).annotation, grid := wav.with_suffix(".TextGrid"))
    grid.write_text(grid.read_text("utf-8").replace('"Excluded"', '"exluded"'), "utf-8")
    assert command("separate", wav, "--out", out) == 1
    assert "“exluded”" in capsys.readouterr().err and not out.exists()
    answer = "--annotation", grid, "--tier", "exluded=excluded"
    assert command("separate", wav, *answer, "--out", out) == 0
    assert_silent(out)


def test_an_older_textgrid_saved_from_praat_lifts_no_exclusion(wav, out, automatic):
    write_session(excluding(excluding(automatic, (1, 2)), PRIVATE), beside(wav))
    annotator.diarize(wav, out)
    write_annotation(with_a_note(excluding(automatic, (1, 2))).annotation, out / "Müller.TextGrid")
    assert command("separate", wav, "--out", out) == 0
    assert_silent(out)


@pytest.mark.parametrize("renamed", ["recording", "both"])
def test_the_other_unicode_spelling(wav, out, automatic, renamed):
    write_session(excluding(automatic, PRIVATE), beside(wav))
    other = wav.rename(wav.with_name(unicodedata.normalize("NFD", wav.name)))
    if renamed == "both":
        beside(wav).rename(beside(other))
    assert command("separate", other, "--out", out) == 0
    assert_silent(out)


@pytest.mark.parametrize("name", ["Müller copy.wav", "Müller.ogg"])
@pytest.mark.parametrize("folder", ["study", "results"])
def test_a_copy_or_conversion_beside_the_original(wav, out, automatic, name, folder, tmp_path):
    write_session(excluding(automatic, PRIVATE), tmp_path / folder / beside(wav).name)
    soundfile.write(wav.with_name(name), soundfile.read(wav, dtype="int16")[0], RATE)
    assert command("separate", wav.with_name(name), "--out", out) == 0
    assert_silent(out)


def test_a_namesake_of_the_same_length_keeps_its_exclusions_to_itself(wav, out, automatic):
    write_session(excluding(automatic, PRIVATE), out / beside(wav).name)
    soundfile.write(other := wav.parents[1] / wav.name, demo()[0][:, -20 * RATE :].T, RATE)
    annotator.diarize(other, out)
    assert not annotator.read_annotation(out / "Müller.wav.TextGrid").of_kind(Kind.EXCLUDED)


@pytest.mark.parametrize("change", ["louder", "damaged session", "one of two files"])
@pytest.mark.parametrize("job", ["diarize", "separate", "separate by", "features by"])
def test_work_that_does_not_fit_stops_every_command(
    wav, out, automatic, sound, change, job, capsys
):
    session = excluding(automatic, PRIVATE)
    if change == "one of two files":
        soundfile.write(other := wav.with_name("other.wav"), sound[:, 0], RATE)
        session = replace(session, files=(annotator.diarize([other, wav]).files))
    write_session(session, beside(wav))
    if change == "louder":
        soundfile.write(wav, 1.1 * sound, RATE)
    elif change == "damaged session":
        beside(wav).write_bytes(beside(wav).read_bytes()[:-50])
    write_annotation(automatic.annotation, given := out.with_name("given.rttm"))
    by = ["--annotation", given] * job.endswith("by")
    assert command(job.split()[0], wav, *by, "--out", out) == 1
    assert "Müller.session.json" in capsys.readouterr().err and not out.exists()


def test_copies_that_diverged_are_refused(wav, out, automatic, capsys):
    write_session(excluding(automatic, PRIVATE), beside(wav))
    write_session(with_a_note(automatic), out / beside(wav).name)
    assert command("separate", wav, "--out", out) == 1
    assert "hold different corrections" in capsys.readouterr().err


def edit_by_script(path, change):
    document = json.loads(path.read_bytes())
    change(document["annotation"]["tiers"])
    path.write_text(json.dumps(document))
    return annotator.read_session(path).annotation


@pytest.mark.parametrize("write", [write_session, write_format_1])
def test_a_script_may_go_on_editing_a_session_between_runs(wav, out, automatic, write):
    write(automatic, beside(wav))
    for change in (
        lambda tiers: tiers[0]["segments"][0].update(text="typo"),
        lambda tiers: tiers[0]["segments"][0].update(text="mended"),
        lambda tiers: tiers[1]["segments"].pop(),
    ):
        edited = edit_by_script(beside(wav), change)
        for _ in range(2):
            assert annotator.diarize(wav, out).annotation == edited


def test_a_scripts_edits_of_two_copies_diverge(wav, out, automatic):
    write_session(automatic, beside(wav))
    edit_by_script(beside(wav), lambda tiers: tiers[0]["segments"][0].update(text="both"))
    annotator.diarize(wav, out)
    edit_by_script(beside(wav), lambda tiers: tiers[0]["segments"].pop())
    edit_by_script(out / beside(wav).name, lambda tiers: tiers[1]["segments"].pop())
    with pytest.raises(annotator.AnnotatorError, match="hold different corrections"):
        annotator.diarize(wav, out)


def test_names_that_a_script_exchanged_are_a_persons_word(wav, out):
    batch = "batch", wav.parent, "--out", out, "--speakers", "client,therapist", "--jobs", 1
    assert command(*batch) == 0
    names = iter(["therapist", "client"])
    edit_by_script(
        out / beside(wav).name, lambda tiers: [t.update(name=next(names)) for t in tiers]
    )
    assert command(*batch) == 0
    speakers = annotator.read_annotation(out / "Müller.TextGrid").speakers
    assert [tier.name for tier in speakers] == ["therapist", "client"]


@pytest.mark.parametrize("change", ["spelling", "order"])
def test_a_studys_results_under_a_former_name_go(wav, out, sound, change):
    names = ["Müller", unicodedata.normalize("NFD", "Müller")]
    if change == "order":
        wav.unlink()
        names = ["a", "b"]
        for name, channel in zip(names, sound.T, strict=True):
            soundfile.write(wav.with_stem(name), channel, RATE)
    for name, other in names, names[::-1]:
        if change == "order":
            wav.with_name("manifest.csv").write_text(f"file,dyad,session\n{name},D,1\n{other},D,1")
        else:
            wav = wav.rename(wav.with_stem(name))
        assert command("batch", wav.parent, "--out", out, "--jobs", 1) == 0
        assert [grid.samefile(out / f"{name}.TextGrid") for grid in out.glob("*.TextGrid")] == [
            True
        ]
        assert len([*out.glob("*.segments.csv")]) == 2


def test_a_colleagues_session_is_not_undone_by_the_old_textgrid_beside_it(wav, out, tmp_path):
    annotator.diarize(wav, out)
    theirs = shutil.copytree(wav.parent, tmp_path / "theirs") / "out" / beside(wav).name
    for _ in range(3):
        session = annotator.read_session(theirs)
        session = replace(session, annotation=segments.delete(session.annotation, [(0, 0)]))
        write_session(session, theirs)
        annotator.diarize(theirs.parents[1] / wav.name, theirs.parent)
    shutil.copy(theirs, out)
    assert annotator.diarize(wav, out).annotation == session.annotation


def test_converting_an_older_copy_applies_the_later_exclusions(wav, out, annotated):
    unguarded = replace(annotated.annotation, tiers=annotated.annotation.tiers[:-1])
    write_format_1(replace(annotated, annotation=unguarded), older := out / "older.session.json")
    write_annotation(unguarded, export := out / "older.TextGrid")
    for source in older, annotator.read_session(older), export:
        annotator.convert(source, out / "a.csv", overwrite=True)
        assert "SECRET" not in (out / "a.csv").read_text("utf-8")
        labels = {e.label for tier in annotator.to_textgrid(source).tiers for e in tier.entries}
        assert "public" in labels and "SECRET" not in labels


def test_a_track_that_holds_a_newly_excluded_passage_goes(wav, out, automatic):
    tracks = annotator.separate(wav, out)
    write_session(excluding(automatic, (0, 15)), beside(wav))
    annotator.diarize(wav, out)
    assert not any(track.exists() for track in tracks)


def test_another_recordings_session_is_refused(wav, out, automatic):
    other = wav.with_name("other.wav")
    soundfile.write(other, demo()[0][:, -25 * RATE :].T, RATE)
    for job in annotator.features, annotator.separate:
        with pytest.raises(annotator.AnnotatorError, match="another recording"):
            job(other, annotation=automatic, out=out)


def test_tracks_that_are_silent_at_the_same_places_are_different_recordings(out, sound, tmp_path):
    paths = [tmp_path / call / "audio.wav" for call in "ab"]
    for path, order in zip(paths, (1, -1), strict=True):
        path.parent.mkdir()
        soundfile.write(path, np.r_[sound[:, ::order], np.zeros((4 * len(sound), 2))], RATE)
    first, second = map(annotator.diarize, paths)
    assert first.files[0].fingerprint == second.files[0].fingerprint
    write_session(with_a_note(first), out / "audio.session.json")
    annotator.features(paths[0], first, out, jobs=1)
    with pytest.raises(annotator.AnnotatorError, match="another recording"):
        annotator.features(paths[1], second, out, jobs=1)
    assert not annotator.diarize(paths[1], out).corrected


@pytest.mark.parametrize("opened", ["recording", "results"])
def test_running_the_study_raises_no_question_in_the_window(wav, out, opened):
    assert command("batch", wav.parent, "--out", out, "--jobs", 1) == 0
    path = wav if opened == "recording" else out / beside(wav).name
    session = annotator.read_session(out / beside(wav).name)
    for text in "first", "second":
        window = open_session([path], user=None)
        assert not window.store.save(with_a_note(window.session or session, text)).problem
        assert command("batch", wav.parent, "--out", out, "--speakers", "a,b", "--jobs", 1) == 0
        session = with_a_note(session, f"{text} and more")
        assert not window.store.save(session).problem
        window.store.close()
    window = open_session([wav], user=None)
    window.store.close()
    assert window.session.annotation == session.annotation


def written_text(path):
    if path.suffix not in (".xlsx", ".docx"):
        return path.read_text("utf-8")
    with zipfile.ZipFile(path) as book:
        return " ".join(book.read(name).decode(errors="replace") for name in book.namelist())


@pytest.fixture
def annotated(wav, automatic):
    """A session with secret text, notes, codes and reason in the range, and public ones outside."""
    annotation = automatic.annotation
    for lane, tier in enumerate(annotation.tiers):
        for at, segment in enumerate(tier.segments):
            inside = segment.start_s < PRIVATE[1] and segment.end_s > PRIVATE[0]
            annotation = segments.set_text(annotation, (lane, at), "SECRET" if inside else "public")
    marks = Segment(1, 2, "public", checked=True), Segment(7, 8, "SECRET", checked=True)
    others = Tier("Notes", Kind.NOTES, marks), Tier("Codes", Kind.CODES, marks)
    annotation = replace(annotation, tiers=(*annotation.tiers, *others))
    session = excluding(replace(automatic, annotation=annotation), PRIVATE, "SECRET")
    write_session(session, beside(wav))
    return session


def test_only_the_session_file_holds_what_was_written_about_the_range(wav, out, annotated):
    assert command("batch", wav.parent, "--out", out, "--jobs", 1) == 0
    annotator.features(wav, beside(wav), out / "features", jobs=1)
    for suffix in ".TextGrid", ".eaf", ".csv", ".txt", ".rttm":
        assert command("convert", beside(wav), out / f"converted{suffix}") == 0
    texts = {path.name: written_text(path) for path in out.rglob("*.*")}
    assert [name for name, text in texts.items() if "SECRET" in text] == [beside(wav).name]
    with (out / "study.segments.csv").open(encoding="utf-8-sig") as file:
        assert "public" in [row["label"] for row in csv.DictReader(file)]


def test_an_edit_in_praat_loses_nothing_that_the_export_left_out(wav, out, annotated):
    annotator.diarize(wav, out)
    exported = annotator.read_annotation(grid := out / "Müller.TextGrid")
    tiers = enumerate(annotated.annotation.speakers)
    lane, hidden = next(
        (n, at) for n, t in tiers for at, s in enumerate(t.segments) if "S" in s.text
    )
    end_s = exported.tiers[lane].segments[hidden].end_s
    write_annotation(
        segments.move_edge(exported, (lane, hidden), segments.Edge.END, end_s - 0.1), grid
    )
    taken = annotator.diarize(wav, out).annotation
    assert taken.tiers[lane].segments[hidden].end_s == pytest.approx(end_s - 0.1)
    texts = [[[s.text for s in t.segments] for t in a.tiers] for a in (taken, annotated.annotation)]
    assert texts[0] == texts[1] and "SECRET" not in grid.read_text("utf-8")
