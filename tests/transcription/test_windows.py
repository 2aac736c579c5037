"""Planning, packing and unpacking, and tokens, none of which needs a model."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy import signal

from annotator.audio.recording import open_recording
from annotator.errors import AnnotatorError
from annotator.model.annotation import Annotation, Origin, Segment, Tier, Word
from annotator.model.edits import segments
from annotator.model.exclusion import with_exclusions
from annotator.transcription import tokens, windows
from annotator.transcription.dereverberation import Dereverberated
from annotator.transcription.languages import language_code
from annotator.transcription.transcriber import Heard, to_hear_again, with_heard
from tests.speech import TALK, said


def lane(name, *spans):
    return Tier(name, segments=tuple(Segment(*span, confidence=0.9) for span in spans))


def recorded(folder, samples):
    soundfile.write(folder / "sound.wav", samples.T, 16_000, "FLOAT")
    return open_recording([folder / "sound.wav"])


def test_a_round_starts_at_the_cursor_and_wraps_around():
    talk = Annotation(200, (lane("A", *((at, at + 15) for at in range(0, 200, 20))),))
    starts_s = [span[0] for _, span in windows.next_round(talk, 165, 3)]
    assert starts_s == [160, 180, 0]


def test_long_speech_is_cut_where_it_is_quiet_and_never_heard_in_excluded_time(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, (1, 60 * 16_000))
    noise[:, 15 * 16_000 : 15 * 16_000 + 4000] = 0
    talk = with_exclusions(Annotation(60, (lane("A", (1, 50), (50, 52)),)), [(30, 35)])
    pieces = [*windows.pieces_of(recorded(tmp_path, noise), talk, windows.next_round(talk, 0, 9))]
    edges_s = [time_s for piece in pieces for time_s in piece.sound]
    assert edges_s == pytest.approx([0.85, 15.1, 15.1, 30, 35, 50, 50, 52.2], abs=0.06)
    assert [len(window) for window in windows.packed(pieces)] == [1, 1, 1, 1]


def test_a_word_stays_with_its_phrase_when_the_sound_before_it_was_skipped():
    window = [windows.Piece(0, s, s, s) for s in ((10, 11), (20, 20.5), (30, 32))]
    heard = [
        Word(0, 0.9, "Right."),
        Word(1.5, 1.9, "I"),
        Word(2.3, 3, "wonder"),
        Word(3, 4, "why."),
    ]
    found = windows.unpacked(window, heard)
    assert [[word.text for word in found[piece]] for piece in window] == [
        ["Right."],
        [],
        ["I", "wonder", "why."],
    ]
    assert found[window[2]][2].start_s == pytest.approx(30.7)


def test_words_arrive_around_the_edits_that_were_made_meanwhile():
    talk = Annotation(20, (lane("A", (1, 2), (3, 4), (5, 6), (7, 8), (9, 10)), lane("B")))
    heard = [
        Heard(0, (s, s + 1), (Word(s, s + 1, "yes", 0.9, Origin.PROGRAM),), "tiny", "en")
        for s in (1, 3, 5, 7, 9)
    ]
    talk = segments.split(segments.set_text(talk, (0, 0), "mine"), 0, 5.5)
    talk = with_exclusions(segments.reassign(talk, [(0, 1)], 1), [(9.5, 12)])
    filled = with_heard(talk, heard)
    assert [[s.text for s in tier.segments] for tier in filled.speakers] == [
        ["mine", "", "", "yes", ""],
        ["yes"],
    ]
    assert [segment.start_s for _, segment in windows.waiting(filled)] == [5, 5.5]


def test_hearing_again_spares_corrections():
    corrected = segments.set_text(segments.set_text(TALK, (0, 0), "How was it?"), (0, 1), "")
    typed = replace(
        corrected.tiers[1], segments=(Segment(4, 8, "typed in Praat"), said(9, 10, "so"))
    )
    again = to_hear_again(corrected.with_tier(1, typed), lambda _: True)
    assert [(at, segment.start_s) for at, segment in windows.waiting(again)] == [(0, 9), (1, 9)]


@pytest.mark.parametrize(
    ("pieces", "words"),
    [
        ([" Well", ",", " don", "'t", " ¿", "qué", "?"], ["Well,", "don't", "¿qué?"]),
        ([" Ça", " va", " ?", " Oui"], ["Ça", "va ?", "Oui"]),
        (["我们", b"\xe8\xb0", b"\xa2", "。", "好"], ["我们", "谢。", "好"]),
    ],
)
def test_tokens_are_gathered_into_words(pieces, words):
    pieces = [each if isinstance(each, bytes) else each.encode() for each in pieces]
    assert [tokens.text_of(pieces, word) for word in tokens.word_bounds(pieces)] == words


def test_a_loop_is_cut_and_a_stutter_is_not():
    assert tokens.without_loops([1, *[2, 3] * 40, 2]) == [1, 2, 3]
    assert tokens.without_loops([1, 2, 2, 2, 3, 2, 2]) == [1, 2, 2, 2, 3, 2, 2]


def test_a_repetition_stays_only_if_there_was_time_for_it():
    spoken = list(said(0, 3, "I don't know, I don't know.").words)
    assert tokens.without_echoes(spoken) == spoken
    echoed = [*said(0, 1, "I don't know.").words, *said(1, 1.1, "I don't know.").words]
    assert tokens.without_echoes(echoed) == echoed[:3]


def test_a_language_goes_by_code_or_name():
    assert [*map(language_code, ("DE", "pt-BR", "hebrew", "auto", None))] == [
        "de",
        "pt",
        "he",
        "",
        "",
    ]
    with pytest.raises(AnnotatorError, match="Klingon"):
        language_code("Klingon")


def test_dereverberation_takes_out_the_echo_and_keeps_the_sound(tmp_path):
    random = np.random.default_rng(0)
    bursts = np.arange(160_000) % 4000 < 800
    dry = random.normal(0, 0.1, 160_000) * bursts
    room = random.normal(0, 0.03, (2, 3000)) * np.exp(-np.arange(3000) / 900)
    room[:, :500], room[:, 0] = 0, 1
    wet = signal.oaconvolve(dry[None], room, axes=1)[:, :160_000].astype(np.float32)
    cleaned = Dereverberated.learned(recorded(tmp_path, wet), wet, 0).select([0]).read(2, 8)[0]
    heard, sounding = wet[0, 32_000:128_000], bursts[32_000:128_000]
    assert cleaned[~sounding].std() < 0.7 * heard[~sounding].std()
    assert np.corrcoef(cleaned, dry[32_000:128_000])[0, 1] > 0.93
