"""Processor time of all that handles a transcript, at the usual size and at ten times that.

    transcript_speed.py [--minutes 50 500]

The words are made up, so it needs no model. The window's steps are those that run on its thread.
"""

import argparse
import os
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from annotator.audio.recording import open_recording
from annotator.formats.annotations import file_content
from annotator.model.annotation import Annotation, Origin, Segment, Tier
from annotator.model.edits import segments
from annotator.model.text import spread
from annotator.model.transcript import paragraphs
from annotator.transcription.laying import Utterance, lay
from annotator.transcription.transcriber import Heard, with_heard
from annotator.workflow.opening import new_session
from annotator.workflow.search import search


def conversation(seconds, rng):
    """Return segments without text, and the words to hear in them."""
    vocabulary = ["".join(rng.choice([*"etaoinshrdlu"], rng.integers(2, 8))) for _ in range(3000)]
    heard, now, lane = [], 0.0, 0
    while now < seconds - 20:
        span = now, now + min(rng.lognormal(0.5, 0.7), 15)
        ranks = rng.zipf(1.2, round(3 * (span[1] - now)) + 1) % len(vocabulary)
        words = spread([vocabulary[rank] for rank in ranks], span, Origin.PROGRAM)
        heard.append(Heard(lane, span, words, "small", "en"))
        now, lane = span[1] + 0.4, lane ^ (rng.random() < 0.3)
    tiers = (
        Tier(name, segments=tuple(Segment(*h.span) for h in heard if h.lane == lane))
        for lane, name in enumerate(("Client", "Therapist"))
    )
    return Annotation(seconds, tuple(tiers)), heard


def show(name, step):
    began = time.thread_time()
    step()
    print(f"{name:44}{1000 * (time.thread_time() - began):8.1f} ms", flush=True)


def in_window(recording, bare, heard):
    from PySide6.QtWidgets import QApplication

    from annotator.ui.application import build_window
    from annotator.ui.transcript.pane import TranscriptPane

    window = build_window()
    window.resize(1920, 1080)
    window.show()
    workspace, most = window.workspace, with_heard(bare, heard[50:])
    workspace.open(recording, replace(new_session(recording), annotation=most))
    while not window.tasks.idle:
        QApplication.processEvents()
    view = window.findChild(TranscriptPane).view
    view.grab()

    def arrive(session):
        return replace(session, annotation=with_heard(session.annotation, heard[:50]))

    def drawn(step, *arguments):
        step(*arguments)
        view.viewport().repaint()

    show("window: take in a round of words", partial(workspace.fill_in, arrive))
    show("window: the reading view follows it", partial(drawn, view.refresh))
    workspace.edit("Split", segments.split_before_word(workspace.annotation, (0, 3), 1))
    show("window: the reading view follows an edit", partial(drawn, view.refresh))
    show("window: jump to the middle", partial(drawn, workspace.move_playhead, bare.end_s / 2))
    show("window: the next word", partial(drawn, workspace.move_playhead, bare.end_s / 2 + 1))
    window.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, nargs="+", default=[50, 500])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": folder}
        from annotator.ui.application import start

        _, first = start([])
        first.close()
        for minutes in args.minutes:
            bare, heard = conversation(minutes * 60, np.random.default_rng(0))
            talk = with_heard(bare, heard)
            print(f"{minutes:g} minutes, {sum(len(each.words) for each in heard)} words")
            script = [Utterance(each.speaker, each.text) for each in paragraphs(talk)]
            show("search", partial(search, talk, heard[9].words[0].text))
            show("lay a transcript by length", partial(lay, bare, script))
            show("lay a transcript by words", partial(lay, talk, script))
            for name in "a.TextGrid", "a.eaf", "a.words.csv", "a.srt", "a.docx":
                show(f"write {name[1:]}", partial(file_content, talk, Path(name)))
            path = Path(folder, f"{minutes}.flac")
            soundfile.write(path, np.zeros(round(minutes * 60 * 8000), np.int16), 8000)
            in_window(open_recording([path]), bare, heard)


if __name__ == "__main__":
    main()
