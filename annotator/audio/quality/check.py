"""The recording check: which channels are worth using, and what will hurt the result."""

from dataclasses import dataclass
from itertools import combinations

from annotator.audio.issue import Issue
from annotator.audio.quality.duplicate_channels import Likeness
from annotator.audio.quality.excerpts import Survey, survey
from annotator.audio.quality.faults import MOST_CLIPPED, channel_faults, file_faults, listed
from annotator.audio.recording import Recording
from annotator.progress import Progress, silent

NOISIER_DB = 3.0
TWO_MICROPHONES = (
    "The window still finds the speech, and you assign it with the number keys. Next time, record "
    "two or more microphones, each to a channel or file of its own."
)


@dataclass(frozen=True)
class RecordingCheck:
    usable_channels: tuple[int, ...]
    """Counted from 0 over all the files. Never empty."""
    issues: tuple[Issue, ...] = ()
    """Where there is no spatial information, the first one says why."""

    @property
    def spatial(self) -> bool:
        """Whether speakers can be told apart by where they sit."""
        return len(self.usable_channels) > 1


def check_recording(
    recording: Recording, *, chosen: bool = False, progress: Progress = silent
) -> RecordingCheck:
    """Check the selected channels. If `chosen`, all are kept, unless they amount to mono."""
    heard = survey(recording, progress)
    channels = recording.channels
    issues = list(file_faults(recording))
    if heard.dead.all():
        silence = Issue(
            "The chosen channels are silent." if chosen else "The recording is silent.",
            "Check that the microphones are plugged in and switched on, and watch the meters.",
        )
        return RecordingCheck(channels[:1], (silence, *issues))

    likeness = Likeness(heard)
    rows, useless = _independent_rows(heard, likeness, channels)
    if len(rows) == 1:
        issues.insert(0, _mono(recording, useless))
    else:
        outcome = "It is used because it was chosen." if chosen else "It is left out."
        issues += [Issue(f"{why.problem} {outcome}", why.advice) for why in useless]
        if all(likeness.difference(*pair).is_slight for pair in combinations(rows, 2)):
            issues.append(
                Issue(
                    "The microphones sound very much alike, so speakers may be confused.",
                    "Give each person a lapel microphone, or set the microphones further apart.",
                )
            )
    issues += channel_faults(recording, heard, rows)
    usable = channels if chosen and len(rows) > 1 else tuple(channels[row] for row in rows)
    return RecordingCheck(usable, tuple(issues))


def _independent_rows(
    heard: Survey, likeness: Likeness, channels: tuple[int, ...]
) -> tuple[list[int], list[Issue]]:
    """The rows that are microphones of their own, and what is wrong with each of the others."""
    rows: list[int] = []
    useless = []
    for row, channel in enumerate(channels):
        if heard.dead[row]:
            useless.append(
                Issue(
                    f"Channel {channel + 1} is dead: it holds no speech.",
                    "If a microphone was meant to be there, check its plug, switch and battery.",
                )
            )
            continue
        twin = next((other for other in rows if likeness.difference(other, row).is_copy), None)
        if twin is None:
            rows.append(row)
            continue
        kept, spare = (row, twin) if _is_cleaner(heard, row, twin) else (twin, row)
        rows[rows.index(twin)] = kept  # in the same place, since names follow the channels' order
        useless.append(
            Issue(
                f"Channel {channels[spare] + 1} is a copy of {listed([channels[kept]])}.",
                "That is as it should be for a safety track. Otherwise, check the inputs' routing.",
            )
        )
    for row in rows[::-1]:
        if likeness.is_mixdown(row, [other for other in rows if other != row]):
            rows.remove(row)
            useless.append(
                Issue(
                    f"Channel {channels[row] + 1} is a mix of other channels.",
                    "The recorder's mix track is not needed, and can be switched off.",
                )
            )
    return rows, useless


def _is_cleaner(heard: Survey, row: int, than: int) -> bool:
    """Whether a copy is clearly the better one, as a safety track is when the main one clips."""
    clipped = heard.clipped.mean(axis=1)
    if max(clipped[row], clipped[than]) > MOST_CLIPPED:
        return bool(clipped[row] < clipped[than] / 2)
    range_db = heard.speech_db - heard.noise_db
    return bool(range_db[row] > range_db[than] + NOISIER_DB)


def _mono(recording: Recording, useless: list[Issue]) -> Issue:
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
