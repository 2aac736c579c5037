"""Time coding and agreement, in processor time: python tests/benchmarks/coders.py"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from annotator.agreement.disputes import questions, with_agreed
from annotator.formats.session_file import StoredSession, encode_session
from annotator.model.annotation import Annotation, Kind, Rating, Segment, Tier
from annotator.model.codebook import Code
from annotator.model.edits import codes
from annotator.model.session import RecordingFile, Session
from annotator.workflow.agreement import agreement_of, read_sessions
from annotator.workflow.coding import CoderView


def coding(coder, minutes, seed):
    """Three groups, each with a code every 20 s, a fifth of which the other coder has otherwise."""
    shared, own = np.random.default_rng(seed), np.random.default_rng([seed, len(coder)])
    starts_s = np.arange(0, minutes * 60, 20.0)
    tiers = []
    for name in "XYZ":
        labels = shared.integers(0, 4, len(starts_s)) + (own.random(len(starts_s)) < 0.2)
        times = (starts_s + own.random(len(starts_s))).tolist()
        marks = (Segment(s, s + 8, f"code {n}") for s, n in zip(times, labels, strict=True))
        tiers.append(Tier(name, Kind.CODES, tuple(marks), coder=coder))
    ratings = (
        Rating(scale, s, s + 300.0, float(own.integers(1, 6)), coder=coder)
        for scale in "ST"
        for s in range(0, minutes * 60, 300)
    )
    return Annotation(minutes * 60.0, tuple(tiers), 0.0, tuple(ratings), (coder,))


def timed(work, *arguments):
    began = time.process_time()
    result = work(*arguments)
    return result, time.process_time() - began


def agree(folder):
    found = agreement_of(read_sessions([folder])[0])
    return found.pooled, found.by_session


def one_key(view, shown):
    coded, _ = codes.add(shown.annotation, Code("new", "X"), [(100, 130)], "Ann")
    edited = replace(shown, annotation=coded)
    return view.shared(edited), view.own(edited)


def start_consensus(session):
    return with_agreed(Annotation(1e6), questions(session.codings, session.scored, 2.0))


def main():
    import scipy.special  # noqa: F401

    for count, minutes in (1, 50), (1, 500), (200, 50):
        with tempfile.TemporaryDirectory() as name:
            for seed in range(count):
                files = (RecordingFile(Path(name, f"s{seed}.wav"), 1, "", f"sound {seed}"),)
                for coder in "Ann", "Benjamin":
                    session = Session(files=files, annotation=coding(coder, minutes, seed))
                    path = Path(name, f"s{seed}.{coder}.coding.json")
                    path.write_bytes(encode_session(StoredSession(session), path))
            print(f"{count} x {minutes} minutes: agreement {timed(agree, Path(name))[1]:.3f} s")
            if count == 1:
                (read,) = read_sessions([Path(name)])[0].values()
                own = replace(session, annotation=coding("Ann", minutes, 0))
                view = CoderView(replace(own, annotation=Annotation(minutes * 60.0)), "Ann", own)
                print(f"  a code's key {1000 * timed(one_key, view, view.shown(None))[1]:.1f} ms")
                print(f"  starting the consensus {timed(start_consensus, read)[1]:.3f} s")


if __name__ == "__main__":
    main()
