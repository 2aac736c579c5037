"""The faults of a usable channel that hurt the result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from annotator.audio.issue import Issue
from annotator.audio.quality.crosstalk import is_deaf
from annotator.audio.quality.excerpts import EXCERPT_S, TINY, Survey
from annotator.audio.recording import Recording
from annotator.audio.track import Track
from annotator.model.spans import clock

MOST_CLIPPED = 2e-4
LOWEST_SPEECH_DB = -50.0
LEAST_RANGE_DB = 22.0
LOUDEST_HUM_DB = -25.0
"""Relative to loud speech."""
MOST_DROPPED = 0.1
LONGEST_UNSHARED_S = 30.0


@dataclass(frozen=True)
class Fault:
    shows: Callable[[Survey, int], bool]
    """Whether it shows in a row of the survey."""
    problem: str
    """With {} for the channels."""
    advice: str


def _hums(survey: Survey, row: int) -> bool:
    steady = np.median(survey.low_power[row], axis=0) + TINY
    for hum_hz in (50, 60, 100, 120, 150, 180):
        at = round(hum_hz * EXCERPT_S)
        line, around = steady[at - 1 : at + 2], steady[[at - 4, at - 3, at + 3, at + 4]]
        loud = 10 * np.log10(line.sum()) > survey.speech_db[row] + LOUDEST_HUM_DB
        if loud and line.max() > 10 * np.median(around):
            return True
    return False


def _drops_out(survey: Survey, row: int) -> bool:
    heard = survey.sounding[~survey.dead].any(axis=(0, 2))
    quiet = survey.power[row].max(axis=1) < 10 ** ((survey.speech_db[row] - 70) / 10)
    if np.sum(heard & quiet) <= MOST_DROPPED * heard.sum():
        return False
    levels_db = 10 * np.log10(survey.power.mean(axis=2) + TINY)
    others_db = np.delete(levels_db, row, axis=0).max(axis=0)
    return not is_deaf(others_db, levels_db[row])  # in a call, each side is silent in turn


FAULTS = (
    Fault(
        lambda survey, row: bool(survey.clipped[row].mean() > MOST_CLIPPED),
        "Loud speech is clipped on {}, which distorts the measures of loudness and voice quality.",
        "Lower the gain until loud speech peaks near -12 dB.",
    ),
    Fault(
        lambda survey, row: bool(survey.speech_db[row] < LOWEST_SPEECH_DB),
        "The level is very low on {}, so soft speech may be lost.",
        "Raise the gain until loud speech peaks near -12 dB, and record at 24 bits.",
    ),
    Fault(
        lambda survey, row: bool(survey.speech_db[row] - survey.noise_db[row] < LEAST_RANGE_DB),
        "There is much background noise on {}, so soft speech may be missed.",
        "Switch off fans, close the windows, and put the microphones nearer to the speakers.",
    ),
    Fault(
        _hums,
        "There is mains hum on {}, which can disturb the measures of pitch and voice quality.",
        "Run the recorder on batteries, and keep its cables away from power leads.",
    ),
    Fault(
        _drops_out,
        "There is no sound on {} for part of the session, and speakers may be confused there.",
        "Check the batteries and plugs, and switch off any noise gate.",
    ),
)


def channel_faults(recording: Recording, survey: Survey, rows: list[int]) -> Iterator[Issue]:
    """The faults in these rows of the survey."""
    absent = {
        channel
        for track, own in recording.track_channels()
        if recording.is_call or _absent_s(track, recording) > LONGEST_UNSHARED_S
        for channel in own
    }
    for fault in FAULTS:
        shown = [recording.channels[row] for row in rows if fault.shows(survey, row)]
        if fault.shows is _drops_out:  # a call has silences, and `file_faults` tells the rest
            shown = [channel for channel in shown if channel not in absent]
        if shown:
            yield Issue(fault.problem.format(listed(shown)), fault.advice)


def file_faults(recording: Recording) -> Iterator[Issue]:
    """Damage to the files, and time for which only one of two recorders ran."""
    advice = "Start all recorders before the session begins, and stop them after it ends."
    first = recording.tracks[0].source.name
    for track, channels in recording.track_channels():
        yield from track.source.issues
        if not track.stretches or set(channels).isdisjoint(recording.channels):
            continue
        if (absent_s := _absent_s(track, recording)) > LONGEST_UNSHARED_S and not track.of_call:
            yield Issue(
                f"{track.source.name} was not recording for {clock(absent_s)} of {first}, "
                "and speakers may be confused there.",
                advice,
            )
        unused_s = track.source.duration_s - track.shared_s(recording.duration_s)
        if unused_s > (1 if track.of_call else LONGEST_UNSHARED_S):
            yield Issue(
                f"{clock(unused_s)} of {track.source.name} is left out, because {first}, "
                "which sets the times, was not recording then.",
                f"To annotate that part, open {track.source.name} first. {advice}",
            )


def _absent_s(track: Track, recording: Recording) -> float:
    return recording.duration_s - track.shared_s(recording.duration_s)


def listed(channels: list[int]) -> str:
    """As people count them: "channel 1", "channels 1, 2 and 4"."""
    *most, last = (str(channel + 1) for channel in channels)
    return f"channels {', '.join(most)} and {last}" if most else f"channel {last}"
