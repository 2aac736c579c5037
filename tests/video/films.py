"""Small videos whose frames say what time it is, written as cameras and phones write them."""

from fractions import Fraction

import av
import numpy as np

RATE_HZ = 48000
WIDTH, HEIGHT = 192, 112
BITS = 12
LOCATION = "+48.8577+002.2950/"


def numbered(number):
    """A grey picture with its number in stripes across the top half, and a bright lower left."""
    grey = np.full((HEIGHT, WIDTH), 90, np.uint8)
    grey[: HEIGHT // 2] = np.repeat([235 * (number >> bit & 1) for bit in range(BITS)], 16)
    grey[HEIGHT // 2 :, : WIDTH // 2] = 180
    return grey


def number_of(grey):
    """The number in an upright picture of any size, or None if it is blank."""
    if grey.max() < 30:
        return None
    height, width = grey.shape
    assert grey[height * 3 // 4, width // 4] > grey[height * 3 // 4, width * 3 // 4] + 40
    stripes = grey[height // 4, ((np.arange(BITS) + 0.5) * width / BITS).astype(int)]
    return int((stripes > 120) @ (1 << np.arange(BITS)))


def talk(seconds, seed=0):
    """Two channels of noise in bursts like syllables, which differs with the seed."""
    random = np.random.default_rng(seed)
    loudness = np.repeat(random.random(seconds * 8) ** 4 + 0.02, RATE_HZ // 8)
    noise = np.convolve(random.normal(0, 0.3, len(loudness)), np.ones(6) / 6, "same")
    sound = noise * loudness
    return np.stack([sound, 0.5 * np.roll(sound, 40) + random.normal(0, 0.002, len(sound))])


def film(
    path,
    sound,
    *,
    codec="libx264",
    audio="aac",
    rate=25,
    numbers=None,
    start_s=0,
    store=lambda grey: grey,
    prepare=lambda container, stream: None,
    **options,
):
    """Write a video in which frame n starts at n / rate. `numbers` may leave frames out."""
    numbers = range(int(sound.shape[1] * rate / RATE_HZ)) if numbers is None else numbers
    with av.open(str(path), "w") as container:
        height, width = store(numbered(0)).shape
        video = container.add_stream(codec, rate, options, width=width, height=height)
        video.cctx.thread_count = 1
        track = container.add_stream(audio, RATE_HZ, layout="stereo", bit_rate=192_000)
        prepare(container, video)
        done, colours = 0, av.video.reformatter.VideoReformatter()
        for number in [*numbers, None]:
            until = sound.shape[1] if number is None else int(number * RATE_HZ / rate)
            if until > done:
                samples = np.ascontiguousarray(sound[:, done:until], np.float32)
                block = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
                block.rate, block.time_base = RATE_HZ, Fraction(1, RATE_HZ)
                block.pts, done = done + start_s * RATE_HZ, until
                container.mux(track.encode(block))
            if number is not None:
                grey = np.ascontiguousarray(store(numbered(number)))
                frame = av.VideoFrame.from_ndarray(grey, "gray")
                frame = colours.reformat(frame, format=video.cctx.pix_fmt, threads=1)
                frame.pts, frame.time_base = number + int(start_s * rate), 1 / Fraction(rate)
                container.mux(video.encode(frame))
        container.mux([*video.encode(None), *track.encode(None)])
    return path


def watch(path):
    """The time and number of every frame of a file, by plain decoding."""
    with av.open(str(path)) as container:
        frames = container.decode(video=0)
        return [(each.time, number_of(each.to_ndarray()[: each.height])) for each in frames]
