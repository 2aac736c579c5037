"""Our transcript against faster-whisper's defaults on the mixdown, with the same model.

    transcription.py OUT_DIR --data DIR [--scenes ...] [--model small] [--seeds 11 12]

Renders scenes with words.py, and runs each side as a process of its own, one after the other.
Ours is `annotator transcribe`, from the recording to all its files. The peer only transcribes: its
words are given to speakers afterwards, outside its time, from the scene's true annotation, which
is more than any diarizer would do for it.

The scenes `calls` and `acted` of natural.py have no written reference. Theirs is model-labelled:
the peer's transcript of each person's dry voice alone. So their figure is what the room and the
partner cost, and leaves out the errors that the model makes anyway.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import natural
import numpy as np
import soundfile
import words

from annotator.formats.annotations import read_annotation
from annotator.inference.models import model_named
from annotator.measures.language import tokens
from annotator.model import spans

PEER = """
import csv, sys, soundfile
from faster_whisper import WhisperModel
model, recording, table = sys.argv[1:]
mixdown = soundfile.read(recording, dtype="float32", always_2d=True)[0].mean(axis=1)
segments, _ = WhisperModel(model, compute_type="int8").transcribe(mixdown, word_timestamps=True)
with open(table, "w", newline="", encoding="utf-8") as file:
    csv.writer(file).writerows((w.start, w.end, w.word) for s in segments for w in s.words)
"""


def measured(command):
    """Return a command's wall time, processor time and peak memory in MB."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def with_speakers(raw, truth, table):
    """Give each of the peer's words to whoever speaks most around it."""
    with raw.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    times = spans.as_spans([row[:2] for row in rows])
    speakers = read_annotation(truth).speakers
    around = [
        spans.covered_s(tier.spans, times)
        + 1e-3 * spans.covered_s(tier.spans, times + np.r_[-3, 3])
        for tier in speakers
    ]
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["speaker", "start_s", "word"])
        for who, (start_s, _, word) in zip(np.argmax(around, axis=0), rows, strict=True):
            writer.writerow([speakers[who].name, start_s, word])


def render_natural(scene, stem, seconds, data, rng, model):
    mixture, events = natural.render(scene, seconds, data, rng)
    events = [each for each in events if each[1] + len(each[2]) / natural.RATE < seconds]
    end = max(round(start * natural.RATE) + len(audio) for _, start, audio in events)
    said, dry, raw = {}, stem.with_suffix(".dry.wav"), stem.with_suffix(".dry.csv")
    for who, name in enumerate(natural.NAMES):
        own = [np.pad(audio, (0, natural.RATE // 3)) for each, _, audio in events if each == who]
        soundfile.write(dry, np.concatenate(own), natural.RATE, "FLOAT")
        measured([sys.executable, "-c", PEER, model, dry, raw])
        with raw.open(encoding="utf-8", newline="") as file:
            said[name] = "".join(row[2] for row in csv.reader(file))
    stem.with_suffix(".json").write_text(json.dumps(said))
    natural.write(stem, mixture[:, :end], events)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--data", type=Path, required=True, help="holds speech/ and natural/")
    parser.add_argument("--model", default="small")
    parser.add_argument("--scenes", nargs="+", default=["lapel-still", "table-pair"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12])
    parser.add_argument("--minutes", type=float, default=3)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    model, english = model_named(args.model).require(), words.plain
    print(f"{'':22}{'cpWER %':>8}{'wall s':>8}{'CPU s':>8}{'MB':>8}")
    for scene in args.scenes:
        results = {"ours": [], "peer": []}
        for seed in args.seeds:
            stem = args.out / f"words-{scene}-{seed}"
            wav, folder = stem.with_suffix(".wav"), args.out / f"{stem.name}-results"
            seconds, rng = args.minutes * 60, np.random.default_rng(seed)
            is_natural = scene in natural.MEASURED
            # words.py keeps only the letters of English.
            words.plain = (lambda text: " ".join(tokens(text))) if is_natural else english
            if is_natural and not wav.exists():
                render_natural(scene, stem, seconds, args.data / "natural", rng, model)
            elif not wav.exists():
                words.render(scene, stem, seconds, args.data / "speech", rng)
            shutil.rmtree(folder, ignore_errors=True)
            command = "-m", "annotator", "transcribe", wav, "--out", folder, "--model", args.model
            costs = {
                "ours": measured([sys.executable, *command]),
                "peer": measured([sys.executable, "-c", PEER, model, wav, folder / "raw.csv"]),
            }
            tables = {"ours": folder / f"{stem.name}.words.csv", "peer": folder / "peer.csv"}
            with_speakers(folder / "raw.csv", stem.with_suffix(".rttm"), tables["peer"])
            for side, rows in results.items():
                rows.append([words.cp_wer(stem.with_suffix(".json"), tables[side]), *costs[side]])
                print(f"{f'{scene}-{seed} {side}':22}" + "".join(f"{n:8.1f}" for n in rows[-1]))
        ratios = np.mean(results["ours"], axis=0) / np.mean(results["peer"], axis=0)
        print(f"{f'{scene} ours/peer':22}" + "".join(f"{n:8.2f}" for n in ratios), flush=True)


if __name__ == "__main__":
    main()
