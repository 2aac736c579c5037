"""What a large, finished study costs to open and to bring up to date.

    python tests/benchmarks/archive_speed.py RECORDING [--recordings 100 1000]

The recording is worked through once, and its results are copied to make the archive. There are 20
sessions to a dyad, and five therapists share all the dyads, so their baselines grow with the study.
After the archive is stacked, one more recording is added to it, and diarized and measured for real.
"""

import argparse
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from batch_scaling import batch

from annotator.formats.session_file import StoredSession, encode_session
from annotator.storage.identity import describe
from annotator.storage.locate import read_copy
from annotator.study.cache import RUN_RECORD, read_run_record, stamps_of, write_record
from annotator.study.discovery import find_study
from annotator.study.entries import StudySettings
from annotator.study.scan import scan_study


def make_study(recording, count, folder):
    rows = ["file,dyad,session,speakers,people"]
    for index in range(count):
        dyad, session = divmod(index, 20)
        link = folder / f"dyad-{dyad}" / f"week-{session + 1}" / recording.name
        if not link.exists():
            link.parent.mkdir(parents=True)
            link.symlink_to(recording.resolve())
        people = f"C{dyad}|T{dyad % 5}"
        rows.append(f"{link.relative_to(folder)},{dyad},{session + 1},client|therapist,{people}")
    (folder / "manifest.csv").write_text("\n".join(rows), encoding="utf-8")


def copy_results(model, entry):
    record = read_run_record(model)
    entry.out.mkdir(parents=True)
    for name in record.written:
        os.link(model.out / name, entry.out / name)
    source, target = model.result("session.json"), entry.result("session.json")
    copy = read_copy(source, source)
    session = replace(copy.session, files=(describe(entry.paths[0], copy.session.files[0].sound),))
    target.write_bytes(encode_session(StoredSession(session, copy.ancestry, copy.exports), target))
    write_record(
        replace(record, stamps=stamps_of(entry, StudySettings())), entry.result(RUN_RECORD)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording", type=Path)
    parser.add_argument("--recordings", type=int, nargs="+", default=[100, 1000])
    args = parser.parse_args()
    cores = os.cpu_count()
    with tempfile.TemporaryDirectory() as scratch:
        make_study(args.recording, 1, first := Path(scratch, "first"))
        alone_s = batch(first, first / "out", cores)[0]
        (model,) = find_study(first, first / "out").entries
        print(f"A study of the one recording takes {alone_s:.1f} s.")
        print("recordings  stacking all s  listing s  nothing new s  adding one s  main MB  all MB")
        for count in args.recordings:
            folder, out = Path(scratch, f"study-{count}"), Path(scratch, f"out-{count}")
            make_study(args.recording, count, folder)
            for entry in find_study(folder, out).entries:
                copy_results(model, entry)
            stacking_s = batch(folder, out, cores)[0]
            started_s = time.perf_counter()
            scan_study(find_study(folder, out), StudySettings())
            listing_s = time.perf_counter() - started_s
            again_s = batch(folder, out, cores)[0]
            make_study(args.recording, count + 1, folder)
            adding_s, main_mb, all_mb = batch(folder, out, cores)
            print(
                f"{count:10}{stacking_s:16.1f}{listing_s:11.1f}{again_s:15.1f}{adding_s:14.1f}"
                f"{main_mb:9.0f}{all_mb:8.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
