"""Times reading and saving a session, and how long autosave holds up the window's thread.

python tests/benchmarks/session_file.py
"""

import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from annotator.formats.session_file import StoredSession, encode_session, read_session
from annotator.model.annotation import Annotation, Segment, Tier
from annotator.model.session import Diarization, RecordingFile, Session
from annotator.safe_write import write_bytes
from annotator.storage.autosave import Autosave
from annotator.storage.store import Store


def diarized(file, count, duration_s):
    """A session whose two speakers take even turns, with the automatic result kept as well."""
    random, step_s = np.random.default_rng(0), duration_s / count
    segments = [
        Segment(n * step_s, (n + random.uniform(0.5, 1)) * step_s, confidence=random.random())
        for n in range(count)
    ]
    tiers = tuple(Tier(f"Speaker {n + 1}", segments=tuple(segments[n::2])) for n in range(2))
    annotation = Annotation(duration_s, tiers)
    return Session(files=(file,), annotation=annotation, diarization=Diarization(annotation, "0"))


def write_session(session, path):
    write_bytes(path, encode_session(StoredSession(session), path))


def timed_ms(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - start)


def measure(count, folder):
    path = folder / f"{count}.session.json"
    session = diarized(RecordingFile(folder / "a.wav", 0), count, float(count))
    write_ms = statistics.median(timed_ms(write_session, session, path) for _ in range(3))
    copies = [path.copy(folder / f"{n}.session.json") for n in range(3)]  # The last is remembered.
    read_ms = statistics.median(timed_ms(read_session, copy) for copy in copies)

    reports, delays_ms, stalls_ms = [], [], []
    autosave = Autosave(Store(path), lambda: reports.append(None))
    for _ in range(21):
        tier = session.annotation.tiers[0]
        shorter = session.annotation.with_tier(0, replace(tier, segments=tier.segments[1:]))
        session, start = replace(session, annotation=shorter), time.perf_counter()
        reports.clear()
        autosave.keep(session)
        while not reports:
            stalls_ms.append(timed_ms(time.sleep, 0.001) - 1)
        delays_ms.append(1000 * (time.perf_counter() - start))
        time.sleep(0.15)
    autosave.close()
    print(
        f"{count} segments, {path.stat().st_size / 1e6:.1f} MB: read {read_ms:.0f} ms, write "
        f"{write_ms:.0f} ms, edit to disk {statistics.median(delays_ms):.0f} ms, other threads "
        f"held up for {max(stalls_ms):.0f} ms at most"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for segment_count in (3000, 30000):
            measure(segment_count, Path(scratch))
