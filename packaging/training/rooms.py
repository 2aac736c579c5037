"""Random rooms, seats and microphones, by the image-source method with heads that turn and sway."""

from pathlib import Path

import numpy as np
from damage import RATE
from scipy import fft

SPEED_M_S = 343
OVERSAMPLING = 4
BANDS_HZ = (250, 1200, 5000)
NEAR_M = 9.0  # Images beyond this are thinned out at random, and those left are made louder.
IN_LINE = 0.5  # the chance that two people are in one direction from a far recorder
MEASURED_STEP_DEG = 5


def tone(rng: np.random.Generator, spread_db: float, bins: int = 65) -> np.ndarray:
    """Draw a smooth random frequency response."""
    knots = rng.normal(0, spread_db, 7)
    return 10 ** (np.interp(np.linspace(0, 1, bins) ** 0.5, np.linspace(0, 1, 7), knots) / 20)


def coloured(audio: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Filter sound by a frequency response, without shifting its phase."""
    size = fft.next_fast_len(audio.shape[-1] + 256, real=True)
    gains = np.interp(np.linspace(0, 1, size // 2 + 1), np.linspace(0, 1, len(response)), response)
    return fft.irfft(fft.rfft(audio, size) * gains.astype(np.float32), size)[..., : audio.shape[-1]]


def _towards(angles: np.ndarray) -> np.ndarray:
    return np.c_[np.cos(angles), np.sin(angles), np.zeros(len(angles))]


class Room:
    """A shoebox with seats and microphones. Sources are the people, and then three things."""

    def __init__(self, layout: str, count: int, rng: np.random.Generator) -> None:
        self.rng, self.layout, self.count = rng, layout, count
        self.size = rng.uniform([3.6, 3.3, 2.4], [7, 5.5, 3.2])
        self.t60_s = rng.uniform(0.18, 0.75)
        self.move_m = rng.choice([0, 0.06, 0.12, 0.18], p=[0.35, 0.2, 0.35, 0.1])
        self.sway_m = rng.choice([0, 0.01, 0.02, 0.04]) * bool(self.move_m)
        natural = rng.random() < 0.7  # as against bare walls and point sources
        self.directivity = natural * np.array([0.15, 0.5, 0.85]) * rng.uniform(0.4, 1)
        self._place_images(natural)

        centre = np.append(self.size[:2] / 2 + rng.uniform(-0.25, 0.25, 2), 0)
        if layout == "line" or (layout in ("pair", "apart") and count > 1):
            reach = rng.uniform(0.3 if count == 2 else 0.9, 1)
            angles = np.pi / 2 + np.linspace(-1, 1, count) * reach * 1.45
        else:
            angles = np.arange(count) * 2 * np.pi / count + rng.uniform(0, 7)
            angles[1:2] += rng.uniform(-1.5, 1.5) * (count == 2)
        angles = rng.permutation(angles + rng.uniform(-1, 1, count) * min(0.25, 1.2 / count))
        outward = _towards(angles)
        radius = rng.uniform(0.5 + 0.04 * count, 1.3) * rng.uniform(0.9, 1.1, (count, 1))
        things = rng.uniform(0.06, 0.94, (3, 3)) * self.size
        self.places = np.r_[centre + outward * radius + [0, 0, 1.15], things]
        self.facing = np.r_[angles + np.pi + rng.normal(0, 0.4, count), rng.uniform(0, 7, 3)]
        self.lapels = -0.04 * outward - np.outer(rng.uniform(0.1, 0.35, count), [0, 0, 1])
        self.spare_lapel = centre - outward * radius + [0, 0, 0.9]  # beside a lone speaker
        turns = np.exp(2j * np.pi * np.arange(around := rng.choice([3, 4, 4, 4, 6])) / around)
        table = {
            "pair": np.array([-1, 1]) * rng.uniform(0.04, 0.11),
            "apart": np.array([-1, 1]) * rng.uniform(0.12, 0.4),
            "far": np.array([-1, 1]) * rng.uniform(0.05, 0.35) * np.exp(1j * rng.uniform(0, 7)),
            "ring": turns * rng.uniform(0.035, 0.09),
            "line": np.linspace(-1, 1, 4) * rng.uniform(0.08, 0.15),
            "spread": rng.uniform(-0.4, 0.4, (rng.choice([3, 4, 8]), 2)) @ [1, 1j],
        }.get(layout, np.zeros(0))
        self.table = centre + np.c_[table.real, table.imag, np.full(len(table), 0.72)]
        if layout == "far":  # A recorder stands anywhere, and people sit anywhere.
            self.table += np.append(
                rng.uniform(-0.28, 0.28, 2) * self.size[:2], rng.uniform(0, 0.6)
            )
            for who in range(count):
                self.move_away(who, 0.55)
            if count > 1 and rng.random() < IN_LINE:
                self._line_up_seats()
        self.channels = len(table) or max(count, 2)
        # Some pairs are directional, and a body shades the microphone that it wears.
        shade = {"pair": max(rng.uniform(-0.8, 0.9), 0), "lapel": rng.uniform(0, 0.6)}
        self.shade = natural * shade.get(layout, 0) * np.array([rng.uniform(0.1, 1), 0.8, 1])
        self.pointing = -np.resize(outward, (self.channels, 3))
        if layout == "pair":
            self.pointing = _towards(np.pi / 2 + np.array([1, -1]) * rng.uniform(0.7, 1.5))
        self.lean = np.zeros((count + 3, 3))
        self.head = np.zeros((count + 3, 4))  # an offset and a turn
        self._known: dict[int, np.ndarray] = {}

    def _place_images(self, natural: bool) -> None:
        rng, reach_m = self.rng, min(0.8 * self.t60_s, 0.5) * SPEED_M_S
        self.taps = fft.next_fast_len(int((reach_m + 9) / SPEED_M_S * RATE) + 64, real=True)
        axes = [np.arange(-(n := int(reach_m / side) + 1), n + 1) for side in self.size]
        cells = np.stack(np.meshgrid(*axes), -1).reshape(-1, 3)
        far_m = np.linalg.norm(cells * self.size, axis=1)
        chance = np.minimum((2 * NEAR_M / (far_m + NEAR_M)) ** 2, 1)
        kept = (far_m < reach_m) & (rng.random(len(cells)) < chance)
        cells, chance = cells[kept], chance[kept]
        order = np.abs(cells).sum(axis=1)
        self.mirrors = (1 - 2 * (cells % 2)).astype(np.float32)
        scatter = natural * rng.normal(0, 0.12, cells.shape) * np.sqrt(order)[:, None].clip(0, 2)
        self.corners = ((cells + cells % 2) * self.size + scatter).astype(np.float32)
        free_path_m = 2 * self.size.prod() / (self.size @ np.roll(self.size, 1))
        t60s_s = self.t60_s * np.exp(natural * rng.normal([0, 0, -0.35], 0.12))
        kept_amplitude = 10 ** (-3 * free_path_m / SPEED_M_S / t60s_s)
        signs = np.where(order > 2, rng.choice([-1, 1], len(order)), 1)
        uneven = np.exp(natural * rng.normal(0, 0.35, len(order)) * (order > 0))
        strengths = kept_amplitude[:, None] ** order * signs * uneven / np.sqrt(chance)
        self.strengths = strengths.astype(np.float32)
        frequencies = np.log(fft.rfftfreq(self.taps, 1 / RATE) + 1)
        self.bands = np.array([np.interp(frequencies, np.log(BANDS_HZ), row) for row in np.eye(3)])

    def move_away(self, who: int, apart_m: float = 0.9) -> None:
        """Give someone a chair elsewhere in the room."""
        others = np.r_[np.delete(self.places[: self.count], who, axis=0), self.table]
        for _ in range(50):
            seat = np.append(self.rng.uniform(0.12, 0.88, 2) * self.size[:2], 1.15)
            if np.linalg.norm(others - seat, axis=1).min(initial=np.inf) > apart_m:
                self.places[who], self._known = seat, {}
                return

    def _line_up_seats(self) -> None:
        """Seat the second person so that the pair hears them from nearly the first's direction."""
        for _ in range(100):
            paths_m = np.linalg.norm(self.places[:2, None] - self.table, axis=2)
            if abs(np.diff(np.diff(paths_m), axis=0).item()) < 3.5 * SPEED_M_S / RATE:
                return
            self.move_away(1, 0.55)

    def shift(self) -> None:
        """Let everyone shift in their chair."""
        step = self.rng.standard_normal((self.count, 3)) * [1, 1, 0.3]
        self.lean[: self.count] = 0.8 * self.lean[: self.count] + 0.3 * self.move_m * step
        self._known = {} if self.move_m else self._known

    def sway(self, who: int) -> None:
        """Let someone move and turn their head."""
        if self.sway_m:
            step = self.rng.standard_normal(4) * self.sway_m * [1, 1, 0.5, 12]
            self.head[who] = 0.7 * self.head[who] + 0.7 * step
            self._known.pop(who, None)

    def response(self, source: int) -> np.ndarray:
        """Return a source's impulse responses as things stand, shaped (microphones, taps)."""
        if source not in self._known:
            bodies = np.clip(self.places + self.lean, 0.2, self.size - 0.2)
            worn = np.r_[bodies[: self.count] + self.lapels, self.spare_lapel][: self.channels]
            mouth = (bodies[source] + self.head[source, :3]).astype(np.float32)
            facing = _towards(self.facing[[source]] + self.head[source, 3]).astype(np.float32)
            images, facings = self.corners + self.mirrors * mouth, self.mirrors * facing
            self._known[source] = np.array(
                [
                    self._heard(images - mic.astype(np.float32), facings, pointing)
                    for mic, pointing in zip(
                        self.table if len(self.table) else worn, self.pointing, strict=True
                    )
                ],
                np.float32,
            )
        return self._known[source]

    def _heard(self, images: np.ndarray, facings: np.ndarray, pointing: np.ndarray) -> np.ndarray:
        """Sum the images, whose places are given from one microphone."""
        far_m = np.sqrt(np.einsum("ij,ij->i", images, images)).clip(0.08)
        turned_away = (1 + np.einsum("ij,ij->i", images, facings) / far_m) / 2
        behind = (1 - images @ pointing.astype(np.float32) / far_m) / 2
        length = OVERSAMPLING * self.taps
        late, early = np.modf((far_m / SPEED_M_S * RATE + 8) * OVERSAMPLING)
        at = np.r_[early, early + 1].astype(np.intp).clip(0, length - 1)
        spectrum = 0
        for band, strengths in enumerate(self.strengths):
            heights = strengths / far_m * (1 - self.directivity[band] * turned_away)
            heights *= 1 - self.shade[band] * behind
            pulses = np.bincount(at, np.r_[heights * (1 - late), heights * late], length)
            spectrum += fft.rfft(pulses.astype(np.float32))[: self.taps // 2 + 1] * self.bands[band]
        return fft.irfft(spectrum * np.minimum(np.linspace(16, 0, len(spectrum)), 1), self.taps)


class MeasuredRoom:
    """Responses measured every few degrees. It has the methods of `Room`."""

    channels, sway_m = 2, 0.0

    def __init__(self, path: Path, count: int, rng: np.random.Generator) -> None:
        self.rng, self.count, self.responses = rng, count, np.load(path)["responses"]
        self.move_m = rng.choice([0, 0.1])
        apart = rng.integers(15 if self.move_m else 10, 70) // MEASURED_STEP_DEG + bool(self.move_m)
        first = rng.integers(1, len(self.responses) - 1 - apart * (count - 1))
        seats = rng.permutation(first + apart * np.arange(count))
        self.places = np.r_[seats, rng.choice(np.setdiff1d(range(len(self.responses)), seats), 3)]
        self.lean = np.zeros(count + 3, int)

    def move_away(self, who: int) -> None:
        self.shift()

    def shift(self) -> None:
        self.lean[: self.count] = self.rng.integers(-1, 2, self.count) * bool(self.move_m)

    def sway(self, who: int) -> None:
        """A loudspeaker was measured, which holds still."""

    def response(self, source: int) -> np.ndarray:
        response = self.responses[self.places[source] + self.lean[source]]
        return response[:, max(np.abs(response).argmax(axis=1).min() - 24, 0) :][:, :5600]
