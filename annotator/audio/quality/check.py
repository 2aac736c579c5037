"""The recording check: which channels are worth using, and what will hurt the result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from annotator.audio.quality.channel_pairs import ChannelComparison, is_deaf
from annotator.audio.quality.excerpts import EXCERPT_S, TINY, Excerpts, take_excerpts
from annotator.audio.recording import Recording
from annotator.audio.source import Issue
from annotator.audio.track import Track
from annotator.model.spans import clock
from annotator.progress import Progress, silent

MOST_CLIPPED = 2e-4
LOWEST_SPEECH_DB = -50.0
LEAST_RANGE_DB = 22.0
LOUDEST_HUM_DB = -25.0
"""This is relative to loud speech."""
MOST_DROPPED = 0.1
LONGEST_UNSHARED_S = 30.0
NOISIER_DB = 3.0
TWO_MICROPHONES = (
    "The window still finds the speech, and you assign it with the number keys. Next time, record "
    "two or more microphones, each to a channel or file of its own."
)


@dataclass(frozen=True)
class RecordingCheck:
    """The channels to use, and the warnings to show."""

    usable_channels: tuple[int, ...]
    """There is at least one. They are counted from 0 over all the files."""
    issues: tuple[Issue, ...] = ()
    """Where there is no spatial information, the first one says why."""

    @property
    def spatial(self) -> bool:
        """Whether speakers can be told apart by where they sit."""
        return len(self.usable_channels) > 1


def check_recording(
    recording: Recording, *, chosen: bool = False, progress: Progress = silent
) -> RecordingCheck:
    """Check the selected channels. If a person has `chosen` them, keep all unless they are mono."""
    excerpts = take_excerpts(recording, progress)
    channels = recording.channels
    issues = list(_file_issues(recording))
    if excerpts.dead.all():
        silence = Issue(
            "The chosen channels are silent." if chosen else "The recording is silent.",
            "Check that the microphones are plugged in and switched on, and watch the meters.",
        )
        return RecordingCheck(channels[:1], (silence, *issues))

    comparison = ChannelComparison(excerpts)
    rows, useless = _independent_rows(excerpts, comparison, channels)
    if len(rows) == 1:
        issues.insert(0, _mono_issue(recording, useless))
    else:
        outcome = "It is used because it was chosen." if chosen else "It is left out."
        issues += [Issue(f"{why.problem} {outcome}", why.advice) for why in useless]
        if all(comparison.difference(*pair).is_slight for pair in combinations(rows, 2)):
            issues.append(
                Issue(
                    "The microphones sound very much alike, so speakers may be confused.",
                    "Give each person a lapel microphone, or set the microphones further apart.",
                )
            )
    issues += _channel_issues(recording, excerpts, rows)
    usable = channels if chosen and len(rows) > 1 else tuple(channels[row] for row in rows)
    return RecordingCheck(usable, tuple(issues))


def _independent_rows(
    excerpts: Excerpts, comparison: ChannelComparison, channels: tuple[int, ...]
) -> tuple[list[int], list[Issue]]:
    """Return the rows that are microphones of their own, and an issue for each of the others."""
    rows: list[int] = []
    useless = []
    for row, channel in enumerate(channels):
        if excerpts.dead[row]:
            useless.append(
                Issue(
                    f"Channel {channel + 1} is dead: it holds no speech.",
                    "If a microphone was meant to be there, check its plug, switch and battery.",
                )
            )
            continue
        twin = next((other for other in rows if comparison.difference(other, row).is_copy), None)
        if twin is None:
            rows.append(row)
            continue
        kept, spare = (row, twin) if _is_cleaner(excerpts, row, twin) else (twin, row)
        rows[rows.index(twin)] = kept  # in the same place, since names follow the channels' order
        useless.append(
            Issue(
                f"Channel {channels[spare] + 1} is a copy of {_listed([channels[kept]])}.",
                "That is as it should be for a safety track. Otherwise, check the inputs' routing.",
            )
        )
    for row in rows[::-1]:
        if comparison.is_mixdown(row, [other for other in rows if other != row]):
            rows.remove(row)
            useless.append(
                Issue(
                    f"Channel {channels[row] + 1} is a mix of other channels.",
                    "The recorder's mix track is not needed, and can be switched off.",
                )
            )
    return rows, useless


def _is_cleaner(excerpts: Excerpts, row: int, than: int) -> bool:
    """Return whether one copy is clearly better, as a safety track is when the main one clips."""
    clipped = excerpts.clipped.mean(axis=1)
    if max(clipped[row], clipped[than]) > MOST_CLIPPED:
        return bool(clipped[row] < clipped[than] / 2)
    range_db = excerpts.speech_db - excerpts.noise_db
    return bool(range_db[row] > range_db[than] + NOISIER_DB)


def _mono_issue(recording: Recording, useless: list[Issue]) -> Issue:
    """Explain why only one channel is left."""
    if useless:
        cause = " ".join(why.problem for why in useless) + " So the recording is in effect mono"
    elif len(recording.channel_names) > 1:
        cause = "Only one channel is chosen, so the recording is mono"
    elif len(recording.paths) > 1:
        cause = "The files are consecutive parts of one mono recording"
    else:
        cause = "The recording is mono"
    return Issue(
        f"{cause}: it has no spatial information, and speakers cannot be told apart automatically.",
        TWO_MICROPHONES,
    )


@dataclass(frozen=True)
class _Fault:
    """Something that can be wrong with a channel that is still usable."""

    shows: Callable[[Excerpts, int], bool]
    """The detector, which takes a channel's row in the excerpts."""
    problem: str
    """The message, with {} in place of the channels."""
    advice: str


def _hums(excerpts: Excerpts, row: int) -> bool:
    """Return whether a loud, steady line stands out at a mains frequency or a low harmonic."""
    steady = np.median(excerpts.low_power[row], axis=0) + TINY
    for hum_hz in (50, 60, 100, 120, 150, 180):
        at = round(hum_hz * EXCERPT_S)
        line, around = steady[at - 1 : at + 2], steady[[at - 4, at - 3, at + 3, at + 4]]
        loud = 10 * np.log10(line.sum()) > excerpts.speech_db[row] + LOUDEST_HUM_DB
        if loud and line.max() > 10 * np.median(around):
            return True
    return False


def _drops_out(excerpts: Excerpts, row: int) -> bool:
    """Return whether a channel often falls silent, other than as one side of a call does."""
    live = excerpts.sounding[~excerpts.dead].any(axis=(0, 2))
    quiet = excerpts.power[row].max(axis=1) < 10 ** ((excerpts.speech_db[row] - 70) / 10)
    if np.sum(live & quiet) <= MOST_DROPPED * live.sum():
        return False
    levels_db = 10 * np.log10(excerpts.power.mean(axis=2) + TINY)
    others_db = np.delete(levels_db, row, axis=0).max(axis=0)
    return not is_deaf(others_db, levels_db[row])  # in a call, each side is silent in turn


FAULTS = (
    _Fault(
        lambda excerpts, row: bool(excerpts.clipped[row].mean() > MOST_CLIPPED),
        "Loud speech is clipped on {}, which distorts the measures of loudness and voice quality.",
        "Lower the gain until loud speech peaks near -12 dB.",
    ),
    _Fault(
        lambda excerpts, row: bool(excerpts.speech_db[row] < LOWEST_SPEECH_DB),
        "The level is very low on {}, so soft speech may be lost.",
        "Raise the gain until loud speech peaks near -12 dB, and record at 24 bits.",
    ),
    _Fault(
        lambda excerpts, row: bool(
            excerpts.speech_db[row] - excerpts.noise_db[row] < LEAST_RANGE_DB
        ),
        "There is much background noise on {}, so soft speech may be missed.",
        "Switch off fans, close the windows, and put the microphones nearer to the speakers.",
    ),
    _Fault(
        _hums,
        "There is mains hum on {}, which can disturb the measures of pitch and voice quality.",
        "Run the recorder on batteries, and keep its cables away from power leads.",
    ),
    _Fault(
        _drops_out,
        "There is no sound on {} for part of the session, and speakers may be confused there.",
        "Check the batteries and plugs, and switch off any noise gate.",
    ),
)


def _channel_issues(recording: Recording, excerpts: Excerpts, rows: list[int]) -> Iterator[Issue]:
    """Yield an issue for each fault that any of these rows shows."""
    absent = {
        channel
        for track, own in recording.track_channels()
        if recording.is_call or _absent_s(track, recording) > LONGEST_UNSHARED_S
        for channel in own
    }
    for fault in FAULTS:
        shown = [recording.channels[row] for row in rows if fault.shows(excerpts, row)]
        if fault.shows is _drops_out:  # a call has silences, and `_file_issues` tells the rest
            shown = [channel for channel in shown if channel not in absent]
        if shown:
            yield Issue(fault.problem.format(_listed(shown)), fault.advice)


def _file_issues(recording: Recording) -> Iterator[Issue]:
    """Yield issues about damaged files, and about time for which only one recorder ran."""
    advice = "Start all recorders before the session begins, and stop them after it ends."
    first = recording.tracks[0].source.name
    for track, channels in recording.track_channels():
        yield from track.source.issues
        if not track.pieces or set(channels).isdisjoint(recording.channels):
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


def _listed(channels: list[int]) -> str:
    """Name channels as people count them: "channel 1", "channels 1, 2 and 4"."""
    *most, last = (str(channel + 1) for channel in channels)
    return f"channels {', '.join(most)} and {last}" if most else f"channel {last}"
