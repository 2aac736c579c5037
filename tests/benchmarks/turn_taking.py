"""Backchannels and interruptions in real consultations.

    python tests/benchmarks/turn_taking.py TIMINGS_DIR [--transcripts TEXTGRIDS_DIR]

TIMINGS_DIR has an RTTM file for each. TEXTGRIDS_DIR has PriMock57's *_doctor and *_patient
TextGrids, whose words say how often timing alone takes a short answer for a backchannel.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from annotator.formats.annotations import read_annotation
from annotator.measures.language import heard_as, is_question
from annotator.measures.settings import MeasureSettings
from annotator.measures.turns import find_floor
from annotator.model.spans import as_spans


def floor_of(annotation, settings):
    return find_floor(annotation, as_spans((0, annotation.end_s)), settings)


def wordless(annotation):
    tiers = (
        replace(tier, segments=tuple(replace(each, text="") for each in tier.segments))
        for tier in annotation.tiers
    )
    return replace(annotation, tiers=tuple(tiers))


def by_words(floor, longest_s):
    """Flag the short answers to a partner's question, and the other short words of a listener."""
    answers, listening = np.zeros((2, len(floor.sources)), bool)
    for at, segment in enumerate(floor.sources[1:], 1):
        before = floor.sources[at - 1]
        if segment.duration_s <= longest_s and floor.speaker[at - 1] != floor.speaker[at]:
            answers[at] = is_question(before) and segment.end_s > before.end_s
            listening[at] = not answers[at] and bool(heard_as(segment))
    return answers, listening


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("timings", type=Path)
    parser.add_argument("--transcripts", type=Path)
    args, settings = parser.parse_args(), MeasureSettings()
    floors = [floor_of(read_annotation(path), settings) for path in args.timings.glob("*.rttm")]
    latency_s = np.concatenate([floor.latency_s[1:] for floor in floors])
    minutes = sum(floor.spans.max() for floor in floors) / 60
    print(
        f"{len(floors)} consultations, {len(latency_s)} changes of speaker, median latency "
        f"{np.median(latency_s):.2f} s; {np.mean(latency_s < 0):.0%} overlap and "
        f"{np.mean(latency_s <= -settings.interruption_s):.0%} interrupt; "
        f"{sum(floor.backchannel.sum() for floor in floors) / minutes:.1f} backchannels a minute"
    )
    rows = []
    for doctor in args.transcripts.glob("*_doctor.TextGrid") if args.transcripts else ():
        annotation = read_annotation([doctor, str(doctor).replace("_doctor.", "_patient.")])
        worded, timed = (floor_of(each, settings) for each in (annotation, wordless(annotation)))
        rows.append(
            [*by_words(worded, settings.backchannel_s), timed.backchannel, worded.backchannel]
        )
    if rows:
        answers, listening, *found = np.concatenate(rows, axis=1)
        for way, flags in zip(("By timing alone", "With the words"), found, strict=True):
            print(
                f"{way}, {flags[answers].mean():.0%} of {answers.sum()} short answers and "
                f"{flags[listening].mean():.0%} of {listening.sum()} continuers are backchannels"
            )


if __name__ == "__main__":
    main()
