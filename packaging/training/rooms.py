"""Random rooms, seats and microphones, with the colouring that image sources leave out."""

import numpy as np
import pyroomacoustics as pra
from damage import RATE
from scipy import fft

LAYOUTS = {"lapel": 0.34, "pair": 0.17, "apart": 0.14, "ring": 0.22, "line": 0.07, "spread": 0.06}
FILTER_DELAY = 40  # pyroomacoustics centres each arrival this many samples late


def tone(rng: np.random.Generator, spread_db: float, bins: int) -> np.ndarray:
    """Draw a smooth random frequency response."""
    knots = rng.normal(0, spread_db, 7)
    return 10 ** (np.interp(np.linspace(0, 1, bins) ** 0.5, np.linspace(0, 1, 7), knots) / 20)


def coloured(audio: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Filter sound by a frequency response, without shifting its phase."""
    size = fft.next_fast_len(audio.shape[-1] + 256, real=True)
    gains = np.interp(np.linspace(0, 1, size // 2 + 1), np.linspace(0, 1, len(response)), response)
    return fft.irfft(fft.rfft(audio, size) * gains.astype(np.float32), size)[..., : audio.shape[-1]]


class Room:
    """A shoebox with seats and microphones, in which people move a little with each `pose`."""

    def __init__(self, layout: str, count: int, rng: np.random.Generator) -> None:
        self.rng, self.layout = rng, layout
        self.size = rng.uniform([3.6, 3.3, 2.4], [6.5, 5.5, 3.2])
        self.t60_s = rng.uniform(0.2, 0.7)
        self.move_m = rng.choice([0, 0.06, 0.12, 0.12, 0.18])
        self.realism = rng.choice([0, 1, 1])
        centre = np.append(self.size[:2] / 2 + rng.uniform(-0.25, 0.25, 2), 0)
        if layout == "line" or (layout in ("pair", "apart") and count > 1):
            reach = rng.uniform(0.6 if count == 2 else 0.9, 1)
            angles = np.pi / 2 + np.linspace(-1, 1, count) * reach * 1.45
        else:
            angles = np.arange(count) * 2 * np.pi / count + rng.uniform(0, 7)
            if count == 2:
                angles[1] += rng.uniform(-1.5, 1.5)
        angles = rng.permutation(angles + rng.uniform(-1, 1, count) * min(0.3, 1.2 / count))
        outward = np.c_[np.cos(angles), np.sin(angles), np.zeros(count)]
        radius = rng.uniform(0.5 + 0.04 * count, 1.3) * rng.uniform(0.9, 1.1, (count, 1))
        self.mouths = centre + outward * radius + [0, 0, 1.15]
        self.lapels = -0.04 * outward - np.outer(rng.uniform(0.1, 0.35, count), [0, 0, 1])
        if count == 1:  # the other lapel's wearer says nothing
            self.silent_lapel = centre - outward * radius + [0, 0, 0.9]
        turns = np.exp(2j * np.pi * np.arange(around := rng.choice([3, 4, 4, 4, 6])) / around)
        table = {
            "lapel": np.zeros(0),
            "pair": np.array([-1, 1]) * rng.uniform(0.04, 0.11),
            "apart": np.array([-1, 1]) * rng.uniform(0.12, 0.4),
            "ring": turns * rng.uniform(0.035, 0.09),
            "line": np.linspace(-1, 1, 4) * rng.uniform(0.08, 0.15),
            "spread": rng.uniform(-0.4, 0.4, (rng.choice([3, 4, 8]), 2)) @ [1, 1j],
        }[layout]
        self.table = centre + np.c_[table.real, table.imag, np.full(len(table), 0.72)]
        self.lean = np.zeros((count, 3))
        mics = max(count, 2) if layout == "lapel" else len(table)
        # Mouths and microphones are directional, which colours each direct path differently.
        shadow_db = self.realism * rng.uniform(0, 2.5)
        self.direct = np.array(
            [[tone(rng, shadow_db, 65) for _ in range(mics)] for _ in range(count + 2)]
        ) * 10 ** (self.realism * rng.uniform(-1, 4) / 20)
        self.treble_decay = self.realism * rng.uniform(0, 15)
        # Some pairs are directional, or have a head or a housing between them.
        self.shade_db = max(rng.spawn(1)[0].uniform(-16, 20), 0) * (layout == "pair")
        self.noises = rng.uniform(0.1, 0.9, (2, 3)) * self.size

    def move_away(self, who: int) -> None:
        """Give someone a chair elsewhere in the room."""
        for _ in range(50):
            seat = np.append(self.rng.uniform(0.2, 0.8, 2) * self.size[:2], 1.15)
            if np.linalg.norm(self.mouths - seat, axis=1).min() > 0.9:
                self.mouths[who] = seat
                return

    def pose(self) -> np.ndarray:
        """Move everyone, and return responses (speakers and then two noises, microphones, taps)."""
        rng = self.rng
        step = rng.standard_normal(self.lean.shape) * [1, 1, 0.3]
        self.lean = 0.8 * self.lean + 0.3 * self.move_m * step
        bodies = np.clip(self.mouths + self.lean, 0.25, self.size - 0.25)
        mics = bodies + self.lapels if self.layout == "lapel" else self.table
        if len(mics) == 1:
            mics = np.r_[mics, self.silent_lapel]
        heads = bodies + rng.standard_normal(bodies.shape) * self.move_m / 8
        absorption, order = pra.inverse_sabine(self.t60_s, self.size)
        room = pra.ShoeBox(
            self.size, fs=RATE, materials=pra.Material(absorption), max_order=min(order, 32)
        )
        sources = np.r_[heads, self.noises]
        for position in sources:
            room.add_source(position)
        room.add_microphone_array(mics.T)
        room.compute_rir()
        taps = int(self.t60_s * RATE)
        responses = np.zeros((len(sources), len(mics), taps), np.float32)
        for source, mic in np.ndindex(responses.shape[:2]):
            response = np.pad(room.rir[mic][source], (0, taps))[:taps]
            arrival = FILTER_DELAY + np.linalg.norm(sources[source] - mics[mic]) / 343 * RATE
            direct = response * (np.arange(taps) < arrival + 24)
            late = response - direct
            treble = coloured(late, np.linspace(0, 1, 9))
            late += treble * (np.exp(-self.treble_decay * np.arange(taps) / RATE) - 1)
            turned = tone(rng, self.realism * self.move_m * 8, 65)
            if self.shade_db:
                towards, facing = (mics[1 - mic] - point for point in (sources[source], mics[mic]))
                cosine = towards @ facing / np.linalg.norm(towards) / np.linalg.norm(facing)
                turned *= 10 ** (cosine * self.shade_db * np.linspace(0.01, 1, 65) ** 0.5 / 30)
            responses[source, mic] = late + coloured(direct, self.direct[source, mic] * turned)
        return responses[..., FILTER_DELAY:]
