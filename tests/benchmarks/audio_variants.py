"""Diarize a scene as clinics might have recorded it, and compare each result with the clean WAV's.

    python tests/benchmarks/audio_variants.py SCENE.wav [--only WORD,WORD]

SCENE.wav is a two-channel scene from scenes.py, with its .rttm beside it. Needs the ffmpeg program.
Prints each variant's error rate and its distance from the clean file's, in points.
"""

import argparse
import io
import subprocess
import tempfile
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np
import soundfile
import soxr
from score import read_rttm, score

from annotator.cli.main import run

MOST_POINTS = 1.5
PICTURE = "-f lavfi -i color=s=64x48:r=25 -shortest -c:v mpeg4 -ar 48000"
ENCODED = {
    "8k.wav": "-ar 8000",
    "44k 16-bit.WAV": "-ar 44100",
    "96k 32-bit.wav": "-ar 96000 -c:a pcm_s32le",
    "192k float.wav": "-ar 192000 -c:a pcm_f32le",
    "broadcast.wav": "-ar 48000 -c:a pcm_s24le -write_bext 1",
    "rf64.wav": "-ar 48000 -c:a pcm_s24le -rf64 always",
    "פגישה.flac": "",
    "lossless.aiff": "-ar 44100",
    "128k.mp3": "-ar 44100",
    "default-16k.mp3": "",
    "untagged.mp3": "-ar 44100 -write_xing 0",
    "vorbis.ogg": "-ar 44100",
    "default-16k.ogg": "",
    "voice.opus": "",
    "aac.m4a": "-ar 44100",
    "default-16k.m4a": "",
    "128k.wma": "-ar 44100",
    "default-16k.wma": "",
    "video.mp4": PICTURE,
    "video.MOV": f"{PICTURE} -c:a pcm_s16le",
}


def faulty(clean: np.ndarray, rate: int) -> dict[str, np.ndarray]:
    """Return the scene with each channel fault, shaped (samples, channels)."""
    left, right = clean.T
    time_s = np.arange(len(clean))[:, None] / rate
    rng = np.random.default_rng(0)
    hum = sum(np.sin(2 * np.pi * 50 * n * time_s + n) / n for n in (1, 2, 3, 5, 7))
    holes = clean.copy()
    holes[rng.integers(len(clean), size=500), rng.integers(2, size=500)] = np.nan
    holes[30 * rate : 30 * rate + 200] = np.inf
    ceiling = np.quantile(np.abs(clean), 0.99)
    return {
        "dead channel": np.c_[left, 1e-4 * rng.standard_normal(len(left)), right],
        "duplicate": np.c_[left, left, right],
        "safety tracks": np.c_[np.clip(4 * clean, -1, 1), clean / 2],
        "mixdown": np.c_[(left + right) / 2, left, right],
        "inverted": np.c_[left, -right],
        "dc offset": clean + np.array([0.1, -0.05]),
        "hum": clean + clean.std() * hum * [0.5, 0.3],
        "clipping": np.clip(clean / ceiling, -1, 1),
        "low level": clean / 100,
        "low level 16-bit": np.round(clean / 30 * 2**15) / 2**15,
        "silent start": clean * (time_s > 1.9),
        "nan": holes,
    }


def variants(scene: Path, folder: Path):
    """Yield each variant's name, and a function that writes its files."""
    clean, rate = soundfile.read(scene)

    def write(name, samples, rate_hz=rate, subtype="FLOAT"):
        soundfile.write(folder / name, samples, rate_hz, subtype)
        return folder / name

    def encode(name, options, source=scene):
        command = ["ffmpeg", "-v", "error", "-i", source, *options.split(), folder / name]
        subprocess.run(command, check=True)
        return folder / name

    def unfinished():
        path = write("unfinished.wav", clean, subtype="PCM_24")
        with path.open("r+b") as file:
            file.seek(file.read(100).index(b"data") + 4)
            file.write(bytes(4))
        return [path]

    def parts(name, samples, rate_hz=rate, count=3):
        pieces = enumerate(np.array_split(samples, count))
        return [write(f"{name}{number}.wav", piece, rate_hz) for number, piece in pieces]

    def first():
        return write("a.wav", clean[:, 0])

    def second(late_s):
        samples = np.roll(clean[:, 1], -late_s * rate)[: len(clean) - late_s * rate]
        if late_s < 0:
            samples = np.r_[clean[late_s * rate :, 1][::-1], clean[:, 1]]
        return soxr.resample(samples, rate, 44100 * (1 + 150e-6))

    yield "clean", lambda: [scene]
    for name, options in ENCODED.items():
        yield name, lambda name=name, options=options: [encode(name, options)]
    for name, samples in faulty(clean, rate).items():
        yield name, lambda samples=samples: [write("faulty.wav", samples)]
    yield "unfinished header", unfinished
    yield "consecutive parts", lambda: parts("part", clean)
    yield "file per microphone", lambda: [first(), write("b.wav", clean[:, 1])]
    yield "recorder 2 early", lambda: [first(), write("b.wav", second(-120), 44100)]
    yield "recorder 2 late", lambda: [first(), write("b.wav", second(15), 44100)]
    yield "recorder 2 very late", lambda: [first(), write("b.wav", second(120), 44100)]
    yield "recorder 2 mp3", lambda: [first(), encode("b.mp3", "", write("b.wav", second(1), 44100))]
    yield "recorders in parts", lambda: parts("a", clean[:, 0]) + parts("b", second(1), 44100, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scene", type=Path)
    parser.add_argument(
        "--only", default="", help="run the variants with these words in their names"
    )
    args = parser.parse_args()
    truth, clean_der = read_rttm(args.scene.with_suffix(".rttm")), np.nan
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, make in variants(args.scene, folder):
            if name != "clean" and not any(word in name for word in args.only.split(",")):
                continue
            paths = make()
            with redirect_stderr(io.StringIO()) as said:
                failed = run(["diarize", *map(str, paths), "--out", temporary], lambda _: 1)
            if failed:
                print(f"{name:22} FAILED {said.getvalue().splitlines()[-1]}")
            else:
                der = score(truth, read_rttm(folder / f"{paths[0].stem}.rttm"))["der"]
                clean_der = der if name == "clean" else clean_der
                verdict = "ok  " if abs(der - clean_der) <= MOST_POINTS else "OVER"
                told = [line[9:50] for line in said.getvalue().splitlines() if "Warning" in line]
                print(f"{name:22} {der:5.1f} {der - clean_der:+5.1f} {verdict}", *told, flush=True)
            for path in folder.iterdir():
                path.unlink()


if __name__ == "__main__":
    main()
