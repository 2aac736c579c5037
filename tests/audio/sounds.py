"""Small synthetic recordings, and the files that hold them."""

from functools import cache

import av
import numpy as np
import soundfile

RATE = 16_000


@cache
def dialogue(seconds=30, *, seed=0, delay=64, crosstalk=0.3):
    """Return (2, samples) of two people who take turns at noise, each nearer one microphone."""
    rng = np.random.default_rng(seed)
    size = seconds * RATE
    voices, at = np.zeros((2, size + RATE)), RATE // 2
    while at < size:
        length = rng.integers(RATE // 10, RATE // 2)
        burst = np.convolve(rng.standard_normal(length), np.hanning(5), "same")
        voices[at // (3 * RATE) % 2, at : at + length] = 0.05 * burst * np.hanning(length) ** 0.3
        at += length + rng.integers(RATE // 20, RATE // 2)
    heard = (voices + crosstalk * np.roll(voices[::-1], delay, axis=1))[:, :size]
    room = [np.convolve(rng.standard_normal(size), rng.standard_normal(200), "same") for _ in "12"]
    sound = (heard + 5e-5 * np.array(room)).astype(np.float32)
    sound.flags.writeable = False
    return sound


def write(path, sound, rate=RATE, subtype="FLOAT", **options):
    soundfile.write(path, np.transpose(sound), rate, subtype, **options)
    return path


def encode(path, sound, codec, *, rate=RATE, picture=False, stamp=lambda at: at, **options):
    """Encode with PyAV. `stamp` maps a frame's first sample to its timestamp, in samples."""
    layout = "stereo" if len(sound) == 2 else "mono"
    with av.open(str(path), "w", options=options) as container:
        if picture:  # MXF wants it first
            video = container.add_stream("mpeg2video", 25, width=16, height=16)
        stream = container.add_stream(codec, rate, layout=layout)
        stream.cctx.bit_rate = (48_000 if rate == RATE else 128_000) * len(sound)
        if picture:
            for number in range(25 * sound.shape[1] // rate):
                still = av.VideoFrame(16, 16, "yuv420p")
                still.pts = number
                container.mux(video.encode(still))
            container.mux(video.encode(None))
        for at in range(0, sound.shape[1], 1024):
            samples = np.ascontiguousarray(sound[:, at : at + 1024], np.float32)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", layout)
            frame.rate, frame.pts = rate, stamp(at)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def chunk(name, body, size=None):
    """Return a RIFF chunk. `size` makes its header claim another length."""
    claimed = len(body) if size is None else size
    return name + claimed.to_bytes(4, "little") + body + bytes(len(body) % 2)


def error_db(found, wanted):
    return 10 * np.log10(np.sum((found - wanted) ** 2) / np.sum(wanted**2) + 1e-20)
