"""Whatever is clicked and pressed, nothing raises, and the work can be saved and undone."""

import os
import random
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QApplication

from annotator.formats.annotations import write_annotation
from annotator.formats.session_file import read_session
from annotator.model.annotation import Kind, Segment, Tier
from tests.sessions import write_session

GROUPS = ("edit.", "select.", "review.", "speakers.", "codes.", "view.")
SLOW_OR_ASKING = {
    *("speakers.name", "speakers.rename_lane", "speakers.diarize", "codes.load", "codes.coder"),
    "codes.codebook",
    *("select.find", "view.probabilities", "view.study", "view.spectrogram"),
    *("view.look.system", "view.look.light", "view.look.dark"),
}
SEEDS = range(int(os.environ.get("ANY_USE_SEEDS", "2")))


def use_at_random(hand, chance):
    lanes = [None, *range(len(hand.tiers))]
    view = hand.workspace.view
    if chance.random() < 0.2:
        hand.click(chance.uniform(*view), chance.choice(lanes))
    elif chance.random() < 0.2:
        lane = chance.choice(lanes)
        edges = [] if lane is None else hand.tiers[lane].spans.ravel().tolist()
        from_s = chance.choice([*edges, chance.uniform(*view)])
        hand.drag(from_s, chance.uniform(*view), lane, to_lane=chance.choice(lanes))
    else:
        commands = hand.window.commands
        actions = [
            commands[each]
            for each in commands.records
            if each.startswith(GROUPS) and each not in SLOW_OR_ASKING and commands[each].isEnabled()
        ]
        chance.choice(actions).trigger()
    QApplication.processEvents()


@pytest.mark.parametrize("seed", SEEDS)
def test_any_use(hand, tmp_path, seed):
    workspace, chance = hand.workspace, random.Random(seed)
    tiers = (
        *hand.tiers,
        Tier("Unassigned", Kind.UNASSIGNED, (Segment(3.2, 3.8), Segment(19.5, 20))),
        Tier("Tones", Kind.POINTS, (Segment(2, 2, "H"), Segment(5, 5, "L"))),
        Tier("Words", Kind.OTHER, (Segment(1, 2, "so"), Segment(2, 3, "then"))),
    )
    hand.choose("codes.example")
    annotation = replace(workspace.annotation, tiers=tiers)
    workspace.start_from(first := replace(workspace.session, annotation=annotation))
    for _ in range(120):
        use_at_random(hand, chance)
    write_session(workspace.session, tmp_path / "any.session.json")
    assert read_session(tmp_path / "any.session.json") == workspace.session
    write_annotation(workspace.annotation, tmp_path / "any.TextGrid")
    while hand.steps:
        workspace.undo()
    assert workspace.session is first
