"""Which files hold a session's picture, and where each of them lies on the session's clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotator.audio.decode.compressed import CompressedStream
from annotator.audio.decode.packet_index import (
    MPEG_STREAMS,
    PacketIndex,
    open_container,
    picture_streams,
)
from annotator.audio.decode.readers import open_file
from annotator.audio.recording import Recording
from annotator.audio.source import Joined, Source, Stacked
from annotator.audio.sync.alignment import align, align_distant
from annotator.audio.sync.coarse_offset import measure_levels
from annotator.audio.track import Track
from annotator.errors import AnnotatorError
from annotator.model.clock import ClockPiece
from annotator.progress import Progress, part, silent

USUAL_RATE_HZ = 30.0
"""The frame rate of a file that states none that can be believed."""
HIGHEST_RATE_HZ = 240


@dataclass(frozen=True, eq=False)
class Footage:
    """The picture of one file. It holds no frames.

    A file's own clock is that of its sound, as `audio` reads it.
    """

    path: Path
    stream_index: int
    frame_rate_hz: float
    """The average. A phone slows down in poor light, so each frame has a time of its own."""
    pixel_aspect: float
    """A pixel's width over its height, which in DV and AVCHD is not 1."""
    clock: tuple[ClockPiece, ...]
    sound: PacketIndex | None = field(repr=False)
    """In an MPEG stream, which has no index of its own, the sound's index leads to the frames."""

    def piece_at(self, time_s: float) -> ClockPiece | None:
        return next((each for each in self.clock if each.start_s <= time_s < each.end_s), None)


def footage_at(footage: Sequence[Footage], time_s: float) -> tuple[Footage, ClockPiece] | None:
    """Return the first file that was being filmed at a time of the session, with its clock."""
    return next(((each, piece) for each in footage if (piece := each.piece_at(time_s))), None)


def own_footage(recording: Recording) -> Iterator[Footage]:
    """Yield the pictures of the recording's own files, placed as their sound is."""
    for track in recording.tracks:
        source, start_s = track.source, 0.0
        for each in source.parts if isinstance(source, Joined) else [source]:
            if each.has_picture:
                clock = _part_clock(track, start_s, each.duration_s)
                yield footage_of(_first_sound(each).path, clock)
            start_s += each.duration_s


def footage_of(path: Path, clock: Sequence[ClockPiece]) -> Footage:
    """Return the picture of a file that has one. Of several, the largest is taken."""
    with open_container(path) as container:
        streams = [stream for stream in picture_streams(container) if stream.cctx]
        if not streams:
            raise AnnotatorError(f"The picture of {path.name} is in a coding that is not known.")
        stream = max(streams, key=lambda each: each.cctx.width * each.cctx.height)
        # Interlaced files may count their fields as frames in one rate, but not in both.
        rates_hz = [float(rate) for rate in (stream.average_rate, stream.guessed_rate) if rate]
        rate_hz = min((hz for hz in rates_hz if hz <= HIGHEST_RATE_HZ), default=USUAL_RATE_HZ)
        aspect = float(stream.sample_aspect_ratio or 1)
        is_mpeg = container.format.name in MPEG_STREAMS
        sound = _first_sound(open_file(path, silent)).index if is_mpeg else None
        return Footage(path, stream.index, rate_hz, aspect, tuple(clock), sound)


def align_camera(
    recording: Recording, paths: Sequence[Path], progress: Progress
) -> Iterator[tuple[Source, tuple[ClockPiece, ...]]]:
    """Yield each of a camera's files with its place in the session, found by its sound."""
    count = len(paths)
    sources = [
        open_file(path, part(progress, 0.2 * at / count, 0.2 * (at + 1) / count))
        for at, path in enumerate(paths)
    ]
    for source in sources:
        if not source.has_picture:
            raise AnnotatorError(f"{source.name} has no picture.")
    used = (track for track, own in recording.track_channels() if {*own} & {*recording.channels})
    on_clock = (track for track in used if not track.pieces)
    ours = next(on_clock, recording.tracks[0]).source
    our_levels = measure_levels(ours, part(progress, 0.2, 0.4))
    for at, source in enumerate(sources):
        step = part(progress, 0.4 + 0.6 * at / count, 0.4 + 0.6 * (at + 1) / count)
        levels = our_levels, measure_levels(source, part(step, 0, 0.6))
        track = align(ours, source, levels, part(step, 0.6, 0.8)) or align_distant(
            ours, source, levels, part(step, 0.8, 1)
        )
        if not track:
            raise AnnotatorError(
                f"{source.name} did not record the same sound as {ours.name}, so its picture "
                "cannot be placed. Is it of this session, and was its microphone on?"
            )
        yield source, _part_clock(track, 0.0, source.duration_s)


def _first_sound(source: Source) -> CompressedStream:
    sound = source.tracks[0] if isinstance(source, Stacked) else source
    assert isinstance(sound, CompressedStream)
    return sound


def _part_clock(track: Track, start_s: float, length_s: float) -> tuple[ClockPiece, ...]:
    """Return the clock of the file that holds this stretch of a recorder's time."""
    pieces = (
        replace(
            piece,
            start_s=max(piece.start_s, piece.session_s(start_s)),
            end_s=min(piece.end_s, piece.session_s(start_s + length_s)),
            offset_s=piece.offset_s - start_s,
        )
        for piece in track.pieces or [ClockPiece(0.0, track.source.duration_s, 0.0, 0.0)]
    )
    return tuple(piece for piece in pieces if piece.start_s < piece.end_s)
