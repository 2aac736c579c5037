"""Whisper (Radford et al. 2023) through CTranslate2: a window of one voice in, timed words out.

Whisper's encoder was trained on 30 s, and its attention costs the square of the length. Here it
encodes only the window itself. On that alone the decoder would never find the end and would repeat
itself, so a little of what the encoder makes of the silent end of a full 30 s is appended.
"""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2 import StorageView

from annotator.errors import AnnotatorError
from annotator.inference.whisper_weights import ENDING_FILE, FRAMES, encode, encoded_ending
from annotator.model.annotation import Origin, Word
from annotator.spatial.stft import Floats, power, stft
from annotator.transcription.tokens import (
    Vocabulary,
    is_mark,
    text_of,
    without_echoes,
    without_loops,
    word_bounds,
)
from annotator.transcription.windows import RATE_HZ

FFT_SIZE, HOP = 400, 160
STEP_S = 0.02
"""The time of one of the encoder's frames."""
SILENT_FRAMES = 50
"""The silence that is encoded after a window."""
LEAST_ENDING = 150
"""The least of the encoded ending that is appended to that."""

SLOWEST_WORD_S, SLOWEST_BYTE_S = 0.3, 0.07
"""A word that seems longer than these allow has taken in the pause or noise before it."""

MOST_WORKERS = 4
MOST_DECODING = 8
"""The windows that are being decoded at one time. Each holds about 70 MB with `small`."""
REUSED_MB = 256
"""CTranslate2 keeps this much freed memory, which saves a quarter of the encoder's time."""

NO_SPEECH = 0.4
LEAST_LOG_PROBABILITY = -1.0
"""A window holds no speech if it is over the first and under the second."""


class Recogniser:
    """A loaded model. It runs on a GPU that works, and otherwise on `threads` cores."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._workers = min(threads, MOST_WORKERS)
        try:
            self._vocabulary = Vocabulary(folder)
            self._model = _load(folder, self._workers, threads // self._workers)
            stored = folder / ENDING_FILE
            self._ending = np.load(stored) if stored.exists() else encoded_ending(self._model)
        except (OSError, RuntimeError, ValueError) as error:
            raise AnnotatorError(
                f"The model in {folder} is damaged. Remove it and get it again. ({error})"
            ) from error

    def knows(self, language: str) -> bool:
        return language in (self._vocabulary.special if self._model.is_multilingual else ["en"])

    def in_parallel[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> Generator[R]:
        """Yield the results in order, from as many threads as the model can serve at once."""
        with ThreadPoolExecutor(self._workers) as pool:
            yield from pool.map(function, items)

    def encode(self, samples: Floats, *, in_full: bool = False) -> Floats:
        """Return the encoder's output for up to 30 s, shaped (frames, width)."""
        frames = FRAMES if in_full else min(len(samples) // HOP + SILENT_FRAMES, FRAMES)
        return encode(self._model, log_mel(samples, self._model.n_mels, frames))

    def languages(self, encoded: Floats) -> dict[str, float]:
        """Return the probability of each language in a window."""
        if not self._model.is_multilingual:
            return {"en": 1.0}
        (found,) = self._model.detect_language(self._with_endings([encoded]))
        return {token.strip("<|>"): probability for token, probability in found}

    def decode(
        self, windows: Sequence[Floats], encoded: Sequence[Floats], language: str
    ) -> list[list[Word]]:
        """Return the words in each window's samples, with times from its start."""
        start = ["startoftranscript", *[language, "transcribe"] * self._model.is_multilingual]
        prompt = [self._vocabulary.special[name] for name in start]

        def decode(batch: np.ndarray) -> dict[int, list[Word]]:
            found = self._generate([encoded[at] for at in batch], prompt)
            return {
                at: self._words(tokens, windows[at], encoded[at], prompt)
                for at, tokens in zip(batch.tolist(), found, strict=True)
            }

        # A batch is as slow as its longest window, so those of like length go together.
        count = min(self._workers * ceil(len(windows) / MOST_DECODING), len(windows))
        batches = np.array_split(np.argsort([-len(each) for each in windows]), count)
        words = {at: w for each in self.in_parallel(decode, batches) for at, w in each.items()}
        return [words[at] for at in range(len(windows))]

    def _with_endings(self, encoded: Sequence[Floats]) -> StorageView:
        frames = min(max(map(len, encoded)) + LEAST_ENDING, len(self._ending))
        filled = [
            np.concatenate([each, self._ending[len(self._ending) - frames + len(each) :]])
            for each in encoded
        ]
        return StorageView.from_array(np.stack(filled, dtype=np.float32))

    def _generate(
        self, encoded: Sequence[Floats], prompt: list[int], beams: int = 1
    ) -> list[list[int]]:
        results = self._model.generate(
            self._with_endings(encoded),
            [[*prompt, self._vocabulary.special["notimestamps"]]] * len(encoded),
            beam_size=beams,
            return_scores=True,
            return_no_speech_prob=True,
        )
        return [
            []
            if each.no_speech_prob > NO_SPEECH and each.scores[0] < LEAST_LOG_PROBABILITY
            else [token for token in each.sequences_ids[0] if token < self._vocabulary.end]
            for each in results
        ]

    def _words(
        self, tokens: list[int], samples: Floats, encoded: Floats, prompt: list[int]
    ) -> list[Word]:
        """Return the tokens' words or, if they are stuck in a loop, those of the window in full."""
        if without_loops(tokens) != tokens:
            encoded = self.encode(samples, in_full=True)
            (tokens,) = self._generate([encoded], prompt)
            if without_loops(tokens) != tokens:
                (tokens,) = self._generate([encoded], prompt, beams=3)
        return without_echoes(self._timed(without_loops(tokens), samples, encoded, prompt))

    def _timed(
        self, tokens: list[int], samples: Floats, encoded: Floats, prompt: list[int]
    ) -> list[Word]:
        """Gather the tokens into words, timed by warping the decoder's attention onto the sound."""
        if not tokens:
            return []
        frames = max(min(len(samples) // HOP, 2 * len(encoded)), SILENT_FRAMES)
        (aligned,) = self._model.align(self._with_endings([encoded]), prompt, [tokens], frames)
        rows, columns = np.array(aligned.alignments).T
        starts_s = (columns[np.searchsorted(rows, np.arange(len(tokens) + 1))] * STEP_S).tolist()
        pieces, probabilities = self._vocabulary.pieces(tokens), aligned.text_token_probs
        words = []
        for word in word_bounds(pieces):
            text = text_of(pieces, word)
            # The pause after a word falls to its punctuation, which is left out of its time.
            spoken = [at for at in word if not is_mark(pieces[at])]
            if spoken and text:
                confidence = round(min(probabilities[at] for at in spoken), 2)
                start_s, end_s = starts_s[spoken[0]], starts_s[spoken[-1] + 1]
                start_s = max(start_s, end_s - SLOWEST_WORD_S - SLOWEST_BYTE_S * len(text.encode()))
                words.append(Word(start_s, end_s, text, confidence, Origin.PROGRAM))
        return words


def _load(folder: Path, workers: int, threads: int) -> Any:
    """Load the model onto a GPU, unless that lacks the memory or NVIDIA's libraries."""
    os.environ.setdefault("CT2_CPU_ALLOCATOR_CACHE_MB", str(REUSED_MB))
    if ctranslate2.get_cuda_device_count():
        try:
            model = ctranslate2.models.Whisper(str(folder), "cuda", compute_type="auto")
            encode(model, np.zeros((model.n_mels, SILENT_FRAMES), np.float32))
            return model
        except RuntimeError:
            pass
    return ctranslate2.models.Whisper(
        str(folder), compute_type="int8", inter_threads=workers, intra_threads=threads
    )


def log_mel(samples: Floats, bands: int, frames: int) -> Floats:
    """Return Whisper's input for samples that silence fills up, shaped (bands, frames)."""
    filled = np.pad(samples, (0, frames * HOP - len(samples)))
    spectra = stft(np.pad(filled, FFT_SIZE // 2, "reflect"), FFT_SIZE, HOP)[:-1]
    levels = np.log10(np.maximum(_mel_filters(bands) @ power(spectra).T, 1e-10))
    return np.ascontiguousarray((np.maximum(levels, levels.max() - 8) + 4) / 4, np.float32)


@cache
def _mel_filters(bands: int) -> Floats:
    """Return triangles of equal area on Slaney's mel scale, which is linear up to 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE_HZ / 2000) / step, bands + 2)
    edges_hz = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins_hz = np.fft.rfftfreq(FFT_SIZE, 1 / RATE_HZ)
    corners = np.lib.stride_tricks.sliding_window_view(edges_hz, 3)
    return np.array([np.interp(bins_hz, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners], np.float32)
