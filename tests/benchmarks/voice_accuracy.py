"""Each segment's voice measures, against Praat on the speaker's clean image.

    python tests/benchmarks/voice_accuracy.py SCENES_DIR

SCENES_DIR holds what `scenes.py --images` wrote. The pitch reference is a plain Praat analysis of
each segment in the image, at the channel that the tables name. No one pitch range is right for all
segments: one that is fitted to the speaker halves their high notes, and a wide one takes in hiss.
So both are tried, and a segment's pitch is known where their medians agree within a semitone.
Overlapped segments are scored twice: in the separated voice, and with overlaps left out.
"""

import argparse
from collections import defaultdict
from itertools import compress
from pathlib import Path

import numpy as np
import parselmouth
import soundfile

from annotator.formats.annotations import read_annotation
from annotator.measures.pipeline import measure
from annotator.measures.settings import MeasureSettings
from annotator.measures.tables import numbers
from annotator.measures.voice.analyser import Analyser
from annotator.model.exclusion import redact
from annotator.workflow.opening import open_checked


def clean_measures(image, channel, spans, own):
    """Return the image's median pitch, mean intensity, HF500 and wide pitch, shaped (spans, 4)."""
    samples, rate_hz = soundfile.read(image)
    parts = (samples[round(a * rate_hz) : round(b * rate_hz), channel - 1] for a, b in spans)
    sounds = [parselmouth.Sound(part, rate_hz) for part in parts]
    wide = [f0_hz(sound, (60, 700))[1] for sound in sounds]
    fitted = np.percentile(np.concatenate([*compress(wide, own)]), [25, 75]) * [0.75, 1.5]
    found = np.full((len(spans), 4), np.nan)
    for row, sound, wide_hz in zip(found, sounds, wide, strict=True):
        times_s, voiced_hz = f0_hz(sound, fitted)
        if len(voiced_hz) and len(wide_hz):
            loudness = sound.get_intensity(), hf500(sound, times_s)
            row[:] = np.median(voiced_hz), *loudness, np.median(wide_hz)
    return found


def close(a_hz, b_hz):
    return np.abs(12 * np.log2(a_hz / b_hz)) <= 1


def f0_hz(sound, pitch_range_hz):
    pitch = sound.to_pitch(0.01, *pitch_range_hz)
    f0 = pitch.selected_array["frequency"]
    return pitch.xs()[f0 > 0], f0[f0 > 0]


def hf500(sound, times_s):
    half = round(0.0125 * sound.sampling_frequency)
    centres = np.round(times_s * sound.sampling_frequency).astype(int)
    frames = np.pad(sound.values[0], half)[centres[:, None] + np.arange(2 * half)]
    spectrum = np.abs(np.fft.rfft(frames * np.hanning(2 * half), 16 * half)).sum(axis=0)
    hz = np.fft.rfftfreq(16 * half, 1 / sound.sampling_frequency)
    return np.log(
        spectrum[(hz > 500) & (hz <= 8000)].sum() / spectrum[(hz >= 80) & (hz <= 500)].sum()
    )


def score(rttm, analyser):
    """Return an array of the facts about each segment, for each way of treating overlaps."""
    audio = sorted(rttm.parent.glob(f"{rttm.stem}_?.wav")) or [rttm.with_suffix(".wav")]
    recording, annotation = open_checked(audio)[0], read_annotation(rttm)
    facts, clean = {}, None
    for way, separate in ("separated", True), ("left out", False):
        settings = MeasureSettings(separate_overlaps=separate)
        tables = measure(recording, redact(annotation), settings=settings, analyser=analyser)
        segments, speakers = tables["segments"], tables["speakers"]
        spans = np.c_[segments["start_s"], segments["end_s"]]
        who = np.array([speakers["speaker"].index(name) for name in segments["speaker"]])
        if clean is None:
            images = (rttm.with_suffix(f".{name}.wav") for name in speakers["speaker"])
            clean = np.array(
                [
                    clean_measures(image, speakers["channel"][index], spans, who == index)
                    for index, image in enumerate(images)
                ]
            )
        own = clean[who, np.arange(len(who))]
        found_hz = numbers(segments["f0_median_hz"])
        right = close(found_hz, np.sqrt(own[:, 0] * own[:, 3]))
        facts[way] = np.rec.fromarrays(
            [
                numbers(segments["overlap_fraction"]) > 0,
                numbers(segments["duration_s"]) >= 1,
                np.isnan(found_hz),
                right,
                close(found_hz, clean[:, :, 0]).any(axis=0) & ~right,
                close(own[:, 0], own[:, 3]),
                close(found_hz, own[:, 0]),
                close(found_hz, own[:, 3]),
                np.abs(numbers(segments["intensity_mean_db"]) - own[:, 1]),
                np.abs(numbers(segments["hf500"]) - own[:, 2]),
            ],
            names="overlapped,long,empty,right,partners,known,as_fitted,as_wide,intensity_db,hf500",
        )
    return facts


def describe(rows):
    wrong = ~(rows["empty"] | rows["right"])
    return (
        f"{len(rows):5} segments: {rows['right'].mean():6.1%} right {rows['empty'].mean():6.1%} "
        f"empty {wrong.mean():5.1%} wrong ({rows['partners'].sum()} near a partner's); median "
        f"error {np.nanmedian(rows['intensity_db']):.2f} dB, "
        f"HF500 {np.nanmedian(rows['hf500']):.3f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", type=Path)
    folder = parser.parse_args().scenes
    scenes = defaultdict(list)
    with Analyser() as analyser:
        for rttm in sorted(folder.glob("*.rttm")):
            if any(folder.glob(f"{rttm.stem}.*.wav")):
                scenes[rttm.stem.rpartition("-")[0]].append(score(rttm, analyser))
    scenes["all"] = [facts for seeds in scenes.values() for facts in seeds]
    for scene, seeds in scenes.items():
        print(scene)
        for way in "separated", "left out":
            rows = np.concatenate([facts[way] for facts in seeds])
            clear, known = rows[~rows["overlapped"] & rows["long"]], rows[rows["known"]]
            if way == "separated":
                print(f"  {'clear, 1 s+':22}{describe(clear[clear['known']])}")
                either = (clear["as_fitted"] | clear["as_wide"]).mean()
                print(
                    f"  {'with the unknown':22}{len(clear):5} segments: {either:6.1%} as either "
                    f"reference, {clear['as_fitted'].mean():.1%} as the fitted, "
                    f"{clear['as_wide'].mean():.1%} as the wide"
                )
            print(f"  {'overlapped, ' + way:22}{describe(known[known['overlapped']])}")


if __name__ == "__main__":
    main()
