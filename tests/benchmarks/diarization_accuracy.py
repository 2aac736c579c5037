"""Diarize every scene in a folder with default settings, and score the results.

    diarization_accuracy.py SCENES_DIR [--pipeline NAME] [--method NAME] [--counting NAME]
                            [--chance anchors|probabilities] [--corrections N]

Prints score.py's columns, and:
  asked     places a minute that the review asks about
  caught    phantoms and missed utterances that lie in such a place or in a doubtful stretch
  frames    speaker-frames that are right
  warned    recordings whose result came with a doubt
With --corrections, each speaker's first N mostly wrong utterances of over a second are put right,
the scene is diarized again, and `before` and `after` are the error rates outside them.
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from chance import ABLATIONS
from score import read_rttm, score

from annotator.agreement.comparison import Scoring, compare
from annotator.diarization.diarizer import detect
from annotator.diarization.merge import adopt
from annotator.formats.annotations import read_annotation, write_annotation
from annotator.model import spans
from annotator.model.edits import lanes, segments
from annotator.model.review import open_places
from annotator.model.settings import Counting, DiarizationSettings, Method, Pipeline
from annotator.workflow.diarize import automatic_session
from annotator.workflow.opening import open_checked

STEP_S = 0.01


def matched_lanes(speech, found):
    """Return, for each true speaker, the lane that shares most time with them, or None."""
    shared = np.array(
        [[spans.covered_s(tier.spans, own).sum() for tier in found.tiers] for own in speech]
    )
    lanes_of = [None] * len(shared)
    for _ in range(min(shared.shape)):
        speaker, lane = np.unravel_index(shared.argmax(), shared.shape)
        lanes_of[speaker], shared[speaker], shared[:, lane] = int(lane), -1, -1
    return lanes_of


def right_frames(truth, found):
    """Return the share of the speaker-frames that are right."""
    times_s = np.arange(STEP_S / 2, found.end_s, STEP_S)
    own_lanes = matched_lanes([tier.spans for tier in truth.speakers], found)
    return np.mean(
        [
            spans.contains(tier.spans, times_s)
            == (lane is not None and spans.contains(found.tiers[lane].spans, times_s))
            for tier, lane in zip(truth.speakers, own_lanes, strict=True)
        ]
    )


def review_figures(truth, session):
    """Measure how much the review asks, and how many of the plain mistakes it comes by."""
    places, found, wrong = open_places(session), session.annotation, [spans.as_spans([])]
    doubted = spans.union(
        [place.span for place in places],
        [(stretch.start_s, stretch.end_s) for stretch in session.diarization.stretches],
    )
    own_lanes = matched_lanes([tier.spans for tier in truth.speakers], found)
    for tier, lane in zip(truth.speakers, own_lanes, strict=True):
        heard = spans.as_spans([]) if lane is None else found.tiers[lane].spans
        for one, other in (tier.spans, heard), (heard, tier.spans):
            wrong.append(one[spans.covered_s(other, one) < np.diff(one)[:, 0] / 4])
    caught = spans.covered_s(doubted, np.concatenate(wrong)) > 0
    return {
        "asked": len(places) * 60 / found.end_s,
        "caught": 100 * caught.mean() if len(caught) else np.nan,
    }


def after_corrections(recording, session, truth, count):
    """Correct each speaker's first mistakes, diarize again, and score the rest both times."""
    annotation = session.annotation
    # A person names the speakers by how the session begins, and works forwards from there.
    start = spans.as_spans([0, recording.duration_s / 4])
    own_lanes = matched_lanes([spans.intersect(t.spans, start) for t in truth.speakers], annotation)
    wrong = []
    for tier, lane in zip(truth.speakers, own_lanes, strict=True):
        found = spans.as_spans([]) if lane is None else annotation.tiers[lane].spans
        lengths_s = np.diff(tier.spans)[:, 0]
        missed = (spans.covered_s(found, tier.spans) < lengths_s / 2) & (lengths_s > 1)
        wrong += tier.spans[missed][:count].tolist()
    for span in wrong:
        for lane in range(len(annotation.tiers)):
            annotation = segments.erase(annotation, lane, tuple(span))
        for who, tier in enumerate(truth.speakers):
            for piece in spans.intersect(tier.spans, spans.as_spans(span)).tolist():
                if own_lanes[who] is None:
                    annotation, own_lanes[who] = (
                        lanes.add_speaker(annotation),
                        len(annotation.tiers),
                    )
                    session = lanes.recounted(session, annotation)
                annotation = segments.add(annotation, own_lanes[who], tuple(piece))
    corrected = replace(session, annotation=annotation)
    again = adopt(corrected, detect(recording, corrected))
    rest = spans.subtract(spans.as_spans([0, recording.duration_s]), spans.union(wrong))
    scoring = Scoring(ranges=tuple(map(tuple, rest.tolist())))
    return {
        name: 100 * compare(truth, result.annotation, scoring).agreement.errors.der
        for name, result in (("before", corrected), ("after", again))
    }


def figures(rttm, settings, corrections):
    """Diarize the scene that belongs to an RTTM file, and return its row of figures."""
    files = sorted(rttm.parent.glob(f"{rttm.stem}_?.wav")) or [
        path for suffix in (".wav", ".flac", ".mp3") if (path := rttm.with_suffix(suffix)).exists()
    ]
    recording, truth = open_checked(files)[0], read_annotation(rttm)
    session = automatic_session(recording, settings)
    with tempfile.TemporaryDirectory() as folder:
        write_annotation(session.annotation, output := Path(folder, rttm.name))
        row = score(read_rttm(rttm), read_rttm(output))
    row |= review_figures(truth, session)
    row |= {"frames": 100 * right_frames(truth, session.annotation)}
    row |= {"warned": 100 * bool(session.doubts)}
    return row | (after_corrections(recording, session, truth, corrections) if corrections else {})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--pipeline", type=Pipeline, default=Pipeline.ADAPTIVE)
    parser.add_argument("--chance", choices=ABLATIONS)
    parser.add_argument("--method", type=Method, default=Method.MAX_CORR)
    parser.add_argument("--counting", type=Counting, default=Counting.SEATS)
    parser.add_argument("--corrections", type=int, default=0)
    args = parser.parse_args()
    settings = DiarizationSettings(
        pipeline=args.pipeline, method=args.method, counting=args.counting
    )
    if args.chance:
        ABLATIONS[args.chance]().start()
    by_scene = defaultdict(list)
    for rttm in sorted(args.scenes.glob("*.rttm")):
        by_scene[rttm.stem.rpartition("-")[0]].append(rttm)
    for scene, rttms in by_scene.items():
        rows = [figures(rttm, settings, args.corrections) for rttm in rttms]
        means = (f"{name} {np.nanmean([row[name] for row in rows]):5.1f} " for name in rows[0])
        print(f"{scene:20}", *means, flush=True)


if __name__ == "__main__":
    main()
