"""Random training scenes, each made from its seed alone."""

from dataclasses import dataclass
from pathlib import Path

import damage
import numpy as np
from damage import RATE
from scipy import ndimage, signal

from training import noises
from training.rooms import MeasuredRoom, Room, coloured, tone
from training.talk import CONTEXT, STEP, Script, Utterance, Voice, converse, follow, read_spurts

CORPORA = {"reader": 0.24, "actor": 0.28, "caller": 0.3, "learner": 0.18}
LAYOUTS = {
    **{"lapel": 0.3, "pair": 0.1, "apart": 0.11, "far": 0.2, "measured": 0.04, "call": 0.06},
    **{"ring": 0.12, "line": 0.04, "spread": 0.03},
}
ARRAYS = ("ring", "line", "spread")
STYLES = {"usual": 0.82, "crowded": 0.1, "monologue": 0.08}
LOUDSPEAKERS = 0.17
SWAPS = 0.07
DAMAGE = {
    damage.automatic_gain: 0.1,
    damage.noise_gate: 0.06,
    damage.knocked: 0.04,
    damage.clipped: 0.03,
    damage.narrow_band: 0.04,
    damage.lossy: 0.1,
}


@dataclass
class Scene:
    audio: np.ndarray
    """Shaped (channels, samples)."""
    labels: np.ndarray
    """For each source and STEP: silent (0), pausing (1) or sounding (2)."""
    has_loudspeaker: bool
    """Whether the last source is one."""
    is_call: bool
    """Whether each person is on the channel of their number alone, but for echo."""
    swap_s: float | None
    """When the first two people exchange seats or lapels."""


def render(data: Path, seed: int) -> Scene:
    rng = np.random.default_rng(seed)
    style, layout = (rng.choice(list(odds), p=list(odds.values())) for odds in (STYLES, LAYOUTS))
    count = rng.choice([1, 2, 2, 2, 3, 3, 4, 5, 6] if layout in ARRAYS else [1, *[2] * 10, 3, 3])
    length_s = rng.choice([22, 50, 80, 80, 120, 120, 180, 300 if layout not in ARRAYS else 60])
    if style == "crowded":
        layout, count, length_s = rng.choice(ARRAYS), rng.integers(3, 7), rng.uniform(18, 45)
    elif style == "monologue":  # One restless person says nearly everything.
        layout = rng.choice(["lapel", "lapel", "apart", "pair", "far", "ring"])
        count, length_s = rng.choice([1, 2, 2]), rng.uniform(120, 260)
    count, length = 2 if layout == "call" else count, int(length_s * RATE)

    script = Script(_voices(data, count, rng), length, rng)
    if count == 2 and style == "usual" and rng.random() < 0.4:
        follow(rng.choice(sorted((data / "timings").glob("*.rttm"))), script)
    else:
        converse(script, 0.6 if style == "crowded" else 0.25, 1 if style == "monologue" else 0.1)
    if layout == "measured":
        room = MeasuredRoom(rng.choice(sorted((data / "rooms").glob("*.npz"))), count, rng)
    else:
        room = Room("lapel" if layout == "call" else layout, count, rng)
    if style == "monologue":
        room.move_m = rng.uniform(0.1, 0.18)
    may_swap = count == 2 and layout != "call" and length_s > 70
    swap_s = rng.uniform(0.2, 0.8) * length_s if may_swap and rng.random() < SWAPS else None

    mixer = Mixer(data, room, count, length, layout, rng)
    mixer.add_talk(script.said, swap_s if layout != "lapel" else None)
    mixer.add_disturbances()
    has_loudspeaker = style == "usual" and count < 4 and rng.random() < LOUDSPEAKERS
    if has_loudspeaker:
        mixer.add_loudspeaker()
    audio = mixer.recorded()
    if swap_s and layout == "lapel":
        audio[:, int(swap_s * RATE) :] = audio[::-1, int(swap_s * RATE) :].copy()
    return Scene(audio, mixer.labels, has_loudspeaker, layout == "call", swap_s)


def _voices(data: Path, count: int, rng: np.random.Generator) -> list[Voice]:
    """Choose voices, mostly from one corpus, so that their microphones do not tell them apart."""
    corpora = rng.choice(
        list(CORPORA), count if rng.random() < 0.3 else 1, p=list(CORPORA.values())
    )
    paths: list[Path] = []
    for corpus in np.resize(corpora, count):
        paths.append(rng.choice(sorted({*(data / "speech").glob(f"{corpus}-*")} - {*paths})))
    if rng.random() < 0.07:
        paths[-1] = paths[0]
    laughs, natural_edges = noises.clips(data, "vocal", voiced=True), rng.random() < 0.45
    return [Voice(read_spurts(path), laughs, natural_edges, rng) for path in paths]


class Mixer:
    """Adds up what the microphones of a room hear, and notes who sounds when."""

    def __init__(
        self,
        data: Path,
        room: Room | MeasuredRoom,
        count: int,
        length: int,
        layout: str,
        rng: np.random.Generator,
    ) -> None:
        self.data, self.room, self.count, self.layout, self.rng = data, room, count, layout, rng
        self.audio = np.zeros((room.channels, length), np.float32)
        self.labels = np.zeros((count, length // STEP), np.int8)
        self.gains = [np.linalg.norm(room.response(s), axis=1).max() for s in range(count + 3)]
        self.levels = 10 ** (-rng.uniform(0, rng.choice([3, 12]), count) / 20)
        if rng.random() < 0.4:  # as if the gains had been set with care
            self.levels *= np.mean(self.gains[:count]) / self.gains[:count]
        self.quietest = 0.5 * min(self.gains[:count] * self.levels)
        # On a call, each side may hear the other again from its own loudspeaker.
        self.echoes = [
            (int(rng.uniform(0.03, 0.4) * RATE), 10 ** (rng.uniform(-24, -4) / 20) * heard)
            for heard in (rng.random() < 0.7, rng.random() < 0.25)
        ]

    def _add(self, at: int, heard: np.ndarray) -> None:
        if 0 <= at < self.audio.shape[1]:
            self.audio[:, at : at + heard.shape[1]] += heard[:, : self.audio.shape[1] - at]

    def _through(self, sound: np.ndarray, source: int) -> np.ndarray:
        response = self.room.response(source)
        if self.layout == "call" and source < 2:
            late, gain = self.echoes[source]
            echo = self.room.response(2)[1 - source]
            own, response = response[source], np.zeros((2, len(echo) + late), np.float32)
            response[source, : len(own)] = own
            response[1 - source, late:] = echo * gain * self.gains[source] / np.linalg.norm(echo)
        return signal.oaconvolve(sound.astype(np.float32)[None], response, axes=1)

    def add_talk(self, said: list[Utterance], swap_s: float | None) -> None:
        rng, room, length = self.rng, self.room, self.audio.shape[1]
        next_shift, breaths = rng.uniform(10, 50) * RATE, rng.choice([0, 0.1, 0.3, 0.6])
        may_leave = self.count < 3 and length > 90 * RATE and not swap_s
        leaves = length // 2 if may_leave and rng.random() < 0.06 else length
        for utterance in sorted(said, key=lambda utterance: utterance.start):
            who, start = utterance.who, utterance.start
            if start > leaves:
                room.move_away(rng.integers(self.count))
                leaves = length
            elif start > next_shift:
                room.shift()
                next_shift = start + rng.uniform(8, 60) * RATE
            seat = 1 - who if swap_s and start > swap_s * RATE else who
            dry = utterance.audio * self.levels[who]
            heard = self._through(dry, seat)
            if room.sway_m and len(dry) > RATE // 2:  # moving while speaking
                room.sway(seat)
                glide = np.linspace(0, np.pi / 2, heard.shape[1], dtype=np.float32)
                heard = heard * np.cos(glide) ** 2 + self._through(dry, seat) * np.sin(glide) ** 2
            self._add(start - CONTEXT, heard)
            at = round(start / STEP)
            self.labels[who, at : at + len(utterance.sounding)] = 1 + utterance.sounding
            if rng.random() < breaths:
                sound = noises.breath(self.data, rng) * self.levels[who]
                before_s = rng.uniform(0.05, 0.45) if rng.random() < 0.8 else rng.uniform(0, 6)
                self._add(start - len(sound) - int(before_s * RATE), self._through(sound, seat))

    def add_disturbances(self) -> None:
        rng, (channels, length) = self.rng, self.audio.shape
        for _ in range(int(max(rng.uniform(-3, 10), 0) * length / RATE / 60)):
            level, where = self.quietest * 10 ** (rng.uniform(-18, 5) / 20), rng.random()
            sound = noises.disturbance(self.data, rng) * level
            if where < 0.45:
                source = rng.integers(self.count + 2)
                heard = self._through(sound / self.gains[source], source)
            else:
                touched = np.arange(channels) == rng.integers(channels)
                heard = np.outer(touched | (where < 0.7 and self.layout != "lapel"), sound)
            self._add(rng.integers(length), heard)

    def add_loudspeaker(self) -> None:
        rng, length, source = self.rng, self.audio.shape[1], self.count + 1
        first, last = (0, length)
        if rng.random() < 0.25:
            first = int(rng.uniform(0, 0.5) * length) // STEP * STEP
            last = min(first + int(rng.uniform(0.4, 0.9) * length), length)
        hosts = _voices(self.data, rng.choice([1, 1, 2]), rng)
        sound, sounding = noises.programme(self.data, hosts, last - first, rng)
        level = self.quietest * 10 ** (rng.uniform(-26, -8) / 20) / self.gains[source]
        heard = self._through(sound * level, source)
        if self.layout == "call":
            heard[rng.integers(2)] = 0
        self._add(first, heard)
        self.labels = np.pad(self.labels, ((0, 1), (0, 0)))
        self.labels[-1, first // STEP :][: len(sounding)] = 2 * sounding

    def recorded(self) -> np.ndarray:
        """Return the sound with noise, and with what the equipment does to it."""
        rng, audio, (channels, length) = self.rng, self.audio, self.audio.shape
        noise_rms = self.quietest * 10 ** (-rng.uniform(12, 45) / 20)
        audio += noise_rms * noises.background(self.room.response(self.count + 2), length, rng)
        if self.layout == "apart" and rng.random() < 0.4:
            audio[1] = _over_radio(audio[1], rng)
        if channels == 2 and rng.random() < (0.25 if self.layout == "lapel" else 0.08):
            for row in audio:
                row[:] = _own_device(row, self.quietest, rng)
            if self.layout != "call" and rng.random() < 0.5:
                late = rng.integers(2)
                audio[late] = np.roll(audio[late], int(rng.uniform(0, 0.06) * RATE))
            audio += rng.standard_normal(audio.shape, np.float32) * noise_rms * rng.random()
        if rng.random() < 0.6:
            shared = tone(rng, 4)
            audio = np.array([coloured(row, shared * tone(rng, 1.5)) for row in audio])
        audio *= 10 ** (rng.uniform(-10, 0, (channels, 1)) / 20)
        for harm, chance in DAMAGE.items():
            if rng.random() < chance:
                audio = harm(audio * 0.7 / np.abs(audio).max(), rng)
        return (audio * 0.8 / np.abs(audio).max()).astype(np.float32)


def _over_radio(channel: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Delay a channel as a wireless link does, by an amount that jumps now and then."""
    received, at = np.zeros_like(channel), 400
    while at < len(channel):
        end, delay = at + int(rng.uniform(50, 240) * RATE), rng.integers(0, 260)
        received[at:end] = channel[at - delay :][: len(received[at:end])]
        at = end
    return received


def _own_device(channel: np.ndarray, speech_rms: float, rng: np.random.Generator) -> np.ndarray:
    """Give a channel the noise or the noise reduction of a device of its own."""
    if rng.random() < 0.45:
        noise = signal.lfilter([1], [1, -rng.uniform(0, 0.97)], rng.standard_normal(len(channel)))
        channel = channel + noise / noise.std() * speech_rms * 10 ** (rng.uniform(-28, -8) / 20)
    elif rng.random() < 0.75:  # an expander
        power = ndimage.uniform_filter1d(channel.astype(float) ** 2, rng.integers(300, 1600)).clip(
            0
        )
        knee = (speech_rms * 10 ** (rng.uniform(-28, -12) / 20)) ** 2
        channel = channel * (power / (power + knee)) ** rng.uniform(0.5, 1.5)
    return channel
