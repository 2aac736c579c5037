"""Work to be done, as small values. Equal values give equal samples, so results can be kept."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from annotator.audio.recording import Recording
from annotator.audio.source import Samples
from annotator.separation.excerpt import Activity, Excerpt
from annotator.separation.schemes import Separator
from annotator.spatial.stft import istft


@dataclass(frozen=True, kw_only=True)
class Block:
    """Consecutive frames that are separated with one set of the speakers' positions."""

    separator: Separator
    microphones: tuple[int, ...]
    frames: range
    lessons: tuple[range, ...]
    """Further frames to learn from."""
    activity: bytes
    """That of the frames and then of the lessons, packed."""

    @property
    def samples(self) -> range:
        return self.separator.grid.under(self.frames)

    def separate(self, recording: Recording) -> Samples:
        """The voices in `samples`. They fade in and out, to add up with the blocks beside."""
        grid = self.separator.grid
        rows = _thinned(len(recording.channels), self.separator.most_channels, self.microphones)
        used = recording.select([recording.channels[row] for row in rows])
        excerpt = Excerpt(
            np.concatenate([grid.spectra(used, run) for run in (self.frames, *self.lessons)], 1),
            Activity.unpacked(self.activity, speakers=len(self.microphones)),
            len(self.frames),
        )
        spectra = self.separator.separate(excerpt, [rows.index(row) for row in self.microphones])
        return istft(spectra, grid.hop)


@dataclass(frozen=True)
class Request:
    """The voices in a range of samples."""

    samples: range
    speaker_count: int
    blocks: tuple[Block, ...]

    def read(self, recording: Recording) -> Samples:
        return self.join(block.separate(recording) for block in self.blocks)

    def join(self, pieces: Iterable[Samples]) -> Samples:
        """(speakers, samples), from the result of each block."""
        voices = np.zeros((self.speaker_count, len(self.samples)), np.float32)
        for block, piece in zip(self.blocks, pieces, strict=True):
            at = block.samples.start - self.samples.start
            inside = piece[:, max(-at, 0) : len(self.samples) - at]
            voices[:, max(at, 0) :][:, : inside.shape[1]] += inside
        return voices


def _thinned(count: int, most: int, keep: Sequence[int]) -> list[int]:
    """The channels in `keep`, and others spread over the array until there are `most`."""
    spread = np.linspace(0, count, min(count, most), endpoint=False).astype(int).tolist()
    return sorted(list(dict.fromkeys([*keep, *spread]))[: max(most, len(set(keep)))])
