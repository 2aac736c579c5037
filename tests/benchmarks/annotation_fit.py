"""How often right and wrong annotations are refused, or get a warning.

    python tests/benchmarks/annotation_fit.py FOLDER...

Each folder holds recordings with an RTTM of the same stem, as `scenes.py` writes them. Every
recording is tried with its own annotation, whole, in part and made rougher, with its automatic
result, and with the annotations of other seeds and recordings that are about as long.
"""

import argparse
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

import annotator
from annotator.audio.recording import Recording
from annotator.errors import AnnotatorError
from annotator.measures.fit import require_fitting
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.spans import Spans, as_spans, intersect, union
from annotator.workflow.opening import open_checked

WRONG_PER_RECORDING = 10
VERDICTS = ("passed", "warned", "refused")


def speakers_of(annotation: Annotation) -> list[Spans]:
    return [tier.spans for tier in annotation.speakers]


def own_variants(
    recording: Recording, own: list[Spans], random: np.random.Generator
) -> Iterator[tuple[str, list[Spans]]]:
    """Yield each kind of annotation that is the recording's own."""
    yield "whole", own
    with suppress(AnnotatorError), warnings.catch_warnings(action="ignore"):  # It may be mono.
        yield "automatic", speakers_of(annotator.diarize(list(recording.paths)).annotation)
    for third in range(3):
        part = as_spans((third, third + 1)) * recording.duration_s / 3
        yield "a third of the time", [intersect(spans, part) for spans in own]
    for index, spans in enumerate(own):
        yield "one speaker", [spans]
        if len(own) > 2:
            yield "all speakers but one", own[:index] + own[index + 1 :]
    yield "whole seconds", [spans.round() for spans in own]
    yield "padded by 0.3 s", [spans + np.array([-0.3, 0.3]) for spans in own]
    for sd_s in 0.25, 0.5:
        yield f"errors of {sd_s} s", [s + random.normal(0, sd_s, s.shape) for s in own]
    turns = [union(spans, bridge_s=3) for spans in own]
    yield "turns, errors of 1 s", [spans + random.normal(0, 1, spans.shape) for spans in turns]
    yield "1 s late", [spans + 1 for spans in own]


def verdict(recording: Recording, speakers: list[Spans]) -> str:
    whole = as_spans((0, recording.duration_s))
    tiers = tuple(
        Tier(str(index), segments=tuple(Segment(*s) for s in intersect(union(own), whole).tolist()))
        for index, own in enumerate(speakers)
    )
    try:
        warned = require_fitting(recording, Annotation(recording.duration_s, tiers))
    except AnnotatorError:
        return "refused"
    return "warned" if warned else "passed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    rttms = [rttm for folder in parser.parse_args().folders for rttm in folder.glob("*.rttm")]
    annotations = {rttm: annotator.read_annotation(rttm) for rttm in sorted(rttms)}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    random = np.random.default_rng(0)
    for rttm, annotation in annotations.items():
        beside = [*rttm.parent.glob(f"{rttm.stem}.*"), *rttm.parent.glob(f"{rttm.stem}_[ab].wav")]
        paths = sorted(p for p in beside if p != rttm and len(p.suffixes) == 1)
        recording = open_checked(paths)[0]
        for kind, speakers in own_variants(recording, speakers_of(annotation), random):
            counts[kind][found := verdict(recording, speakers)] += 1
            if found == "refused" or (found == "warned" and kind in ("whole", "automatic")):
                print(f"{rttm.stem}, {kind}: {found}", flush=True)
        others = [
            other
            for path, other in annotations.items()
            # Scenes of one seed may share their script, and so may two renderings of one call.
            if path.stem.rpartition("-")[2] != rttm.stem.rpartition("-")[2]
            and other.end_s != annotation.end_s
            and abs(other.end_s / recording.duration_s - 1) < 0.25
        ]
        kind = f"wrong, about {max(round(recording.duration_s / 60), 1)} min"
        for index in random.permutation(len(others))[:WRONG_PER_RECORDING]:
            counts[kind][verdict(recording, speakers_of(others[index]))] += 1
    print(f"{len(annotations)} recordings".ljust(24), *(f"{name:>8}" for name in VERDICTS))
    for kind, found_as in counts.items():
        print(kind.ljust(24), *(f"{found_as[name]:8}" for name in VERDICTS))


if __name__ == "__main__":
    main()
