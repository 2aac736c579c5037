"""Two coders, from their blind coding to their agreement and consensus."""

import shutil
from dataclasses import replace

from annotator.formats.session_file import read_session
from annotator.model.annotation import Kind, Segment, Tier
from annotator.model.coding import CONSENSUS, coders, episodes
from annotator.model.edits import segments
from annotator.storage.codings import read_codings
from annotator.storage.locate import locate
from annotator.storage.store import Store
from annotator.ui.shell.session_saving import known_coder
from annotator.workflow.questions import Choice
from tests.sessions import write_session
from tests.ui.coding.test_codes import coded


def work(hand, name, marks, rating):
    hand.become(name)
    assert coded(hand) == []
    for start_s, end_s, key in marks:
        hand.drag(start_s, end_s)
        hand.press(key)
    hand.choose("codes.rate")
    hand.press(rating)
    hand.push("Code")
    hand.choose("codes.finished")


def test_from_blind_coding_to_a_consensus(coding, dialogue):
    session_file = dialogue.with_suffix(".session.json")
    before = session_file.read_bytes()
    work(coding, "Ann", [(1, 3, "Q"), (4, 8, "R"), (13, 16, "C")], "2")
    work(coding, "Ben", [(1.4, 3, "Q"), (4, 8, "P")], "4")
    assert known_coder() is None
    coding.push("Agreement…")
    table = coding.dialog()
    found = table.found.pooled["codes"]
    assert [round(found[tier]["kappa"], 1) for tier in found] == [0.9, 0.4, 0.0]
    assert found["Alliance"]["confusion_events"]["rupture"]["repair"] == 1
    assert "Ann and Ben" in table.text.toPlainText()
    coding.push("Settle the disagreements", table)
    coding.back()
    assert coded(coding) == [("question", 1.2, 3)]
    assert [lane.tier.name for lane in coding.workspace.guests] == ["Ann", "Ben"]
    coding.press("2", "0")
    assert not coding.workspace.annotation.finished
    coding.press("3")
    coding.push("Done")
    assert coded(coding) == [("question", 1.2, 3), ("repair", 4, 8)]
    coding.push("Consensus: leave")
    assert coded(coding) == [("question", 1.4, 3), ("repair", 4, 8)]
    coding.window.close_recording()
    consensus = read_codings(locate([dialogue]))[CONSENSUS]
    assert [each.segment.text for each in episodes(consensus)] == ["question", "repair"]
    assert (consensus.ratings[0].value, consensus.finished) == (3, (CONSENSUS,))
    assert session_file.read_bytes() == before


def test_a_colleagues_file_is_added_by_opening_it(coding, dialogue, tmp_path):
    work(coding, "Ben", [(4, 8, "P")], "4")
    coding.become("Ann")
    sent = tmp_path / "downloads" / "visit.Ben.coding (1).json"
    sent.parent.mkdir()
    shutil.move(dialogue.with_suffix(".Ben.coding.json"), sent)
    coding.open(sent)
    assert "Ben's work on visit.wav was added" in coding.window.notices.texts["coder"]
    assert (coded(coding), list(read_codings(locate([dialogue])))) == ([], ["Ben"])


def test_coding_beside_a_colleagues_window_leaves_no_copy(coding, dialogue, monkeypatch):
    coding.become("Ben")
    coding.window.close_recording()
    colleague = Store(dialogue.with_suffix(".session.json"))
    monkeypatch.setattr("annotator.ui.shell.session_saving.ask", lambda *_: Choice.WORK_ON_COPY)
    coding.open(dialogue)
    coding.click(2, 0)
    coding.press("R")
    coding.window.close_recording()
    colleague.close()
    saved = sorted(path.name for path in dialogue.parent.glob("*.json"))
    assert saved == ["visit.Ben.coding.json", "visit.session.json"]


def test_codes_without_a_name_are_hidden_from_a_coder_until_they_claim_them(coding, dialogue):
    old = Tier("Alliance", Kind.CODES, (Segment(1, 2, "rupture"),))
    coding.workspace.edit("Old", replace(coding.workspace.annotation, tiers=(*coding.tiers, old)))
    coding.become("Ben")
    assert coded(coding) == []
    coding.window.saver.save_now()
    assert coders(read_session(dialogue.with_suffix(".session.json")).annotation) == [""]
    coding.window.close_recording()
    coding.open(dialogue)
    coding.window.notices.dismiss("recording")
    coding.push("They are mine")
    coding.dialog().claim.setChecked(True)
    coding.say_name("Ann")
    assert coded(coding) == [("rupture", 1, 2)]
    coding.window.close_recording()
    assert coders(read_session(dialogue.with_suffix(".session.json")).annotation) == []
    assert list(read_codings(locate([dialogue]))) == ["Ann"]


def test_a_colleagues_correction_of_the_speakers_is_no_conflict_for_a_coder(coding, dialogue):
    coding.become("Ben")
    home = dialogue.with_suffix(".session.json")
    session = read_session(home)
    corrected = replace(session, annotation=segments.delete(session.annotation, [(0, 0)]))
    write_session(corrected, home)
    coding.click(5, 1)
    coding.press("R")
    coding.window.saver.save_now()
    assert "saving" not in coding.window.notices.texts
    coding.window.close_recording()
    assert (read_session(home), list(read_codings(locate([dialogue])))) == (corrected, ["Ben"])


def test_working_alone_keeps_the_codes_in_the_session_file_and_is_remembered(coding, dialogue):
    coding.click(2, 0)
    coding.press("R")
    coding.push("I work alone", coding.dialog())
    coding.window.close_recording()
    stored = read_session(dialogue.with_suffix(".session.json"))
    assert (coders(stored.annotation), len(stored.codebook), known_coder()) == ([""], 6, "")
