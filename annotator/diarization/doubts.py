"""Reasons to distrust a result, in words for the user."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotator.audio.recording import Recording
from annotator.diarization.merge import Detection
from annotator.model.annotation import DOUBTFUL_BELOW, Tier
from annotator.model.session import DoubtfulStretch
from annotator.model.spans import Spans, clock, contains, union
from annotator.spatial.stft import Floats

CLOSE_CALL = 0.25  # the chance of another count that is worth a doubt, where none was given
MUCH_OVERLAP = 0.3
LITTLE_SPEECH_S = 2.0
AROUND_A_MOVE_S = 10.0
CROWD, CROWD_S = 5, 60.0  # So many doubtful places in such a time are one doubtful stretch.
MOST_LISTED = 5
NO_SPEECH = "No speech was found in this recording."


def nobody_speaks(hop_s: float) -> Detection:
    """Return the result for a recording without speech."""
    return Detection((), np.zeros((0, 0), np.float32), (NO_SPEECH,), hop_s)


class Trouble(NamedTuple):
    """Time that could not be done well."""

    spans: Spans
    cause: str
    """A few words for a label."""
    message: str

    def stretches(self) -> list[DoubtfulStretch]:
        return [
            DoubtfulStretch(start, end, self.cause) for start, end in self.spans.round(3).tolist()
        ]


def _when(spans: Spans) -> str:
    listed = ", ".join(f"from {clock(start)} to {clock(end)}" for start, end in spans[:MOST_LISTED])
    return listed + (f" and {len(spans) - MOST_LISTED} more times" * (len(spans) > MOST_LISTED))


def about_move(time_s: float, duration_s: float) -> Trouble:
    """Report that two people changed seats or microphones."""
    around = union([time_s - AROUND_A_MOVE_S, time_s + AROUND_A_MOVE_S]).clip(0, duration_s)
    return Trouble(
        around,
        "A change of places",
        f"Two people seem to change places or microphones at about {clock(time_s)}. "
        "Check who is who after that.",
    )


def about_possible_move(time_s: float, duration_s: float) -> Trouble:
    """Report that two people may have changed places, which the result does not follow."""
    return Trouble(
        union([time_s, duration_s]),
        "Perhaps a change of places",
        f"Two people may have changed places or microphones at about {clock(time_s)}. Listen, and "
        "if they did, swap the speakers from there on.",
    )


def about_loudspeaker(spans: Spans) -> Trouble:
    """Report when a radio or music plays."""
    return Trouble(
        spans,
        "A radio or music",
        f"A radio or music seems to play {_when(spans)}. It was given to nobody, and may hide "
        "quiet speech. If it is a person, give the number of speakers and find them again.",
    )


def about_outage(failing: Sequence[int], spans: Spans, recording: Recording) -> Trouble:
    """Report when the `failing` channels deliver nothing or, with none, all hold one mix."""
    spans = spans.clip(0, recording.duration_s)
    failed = " and ".join(str(recording.channels[index] + 1) for index in failing)
    cause = f"Channel {failed} is silent" if failing else "The recording is in mono"
    alone = not failing or len(recording.channels) - len(failing) == 1
    means = "by their voices alone, which is less reliable" if alone else "by the other channels"
    return Trouble(
        spans, cause, f"{cause} {_when(spans)}. There the speakers were told apart {means}."
    )


def about_crowded_doubts(tiers: Sequence[Tier], explained: Spans) -> list[Trouble]:
    """Report where doubtful places crowd together, outside the time that is `explained`."""
    unsure = [
        (segment.start_s, segment.end_s)
        for tier in tiers
        for segment in tier.segments
        if segment.confidence is not None and segment.confidence < DOUBTFUL_BELOW
    ]
    places = np.array(sorted([*unsure, *(span for tier in tiers for span in tier.missed)]))
    places = places.reshape(-1, 2)[~contains(explained, places.reshape(-1, 2).mean(axis=1))]
    crowds = np.c_[places[: max(len(places) - CROWD + 1, 0), 0], places[CROWD - 1 :, 1]]
    spans = union(crowds[crowds[:, 1] - crowds[:, 0] < CROWD_S], bridge_s=CROWD_S / 2)
    message = (
        f"Much is uncertain {_when(spans)}: the voices are faint against the noise or echo, or the "
        "microphones hear the speakers alike. Check the short segments there."
    )
    return [Trouble(spans, "Hard to tell apart", message)] if len(spans) else []


def about_wrong_count(given: int, shown: int, *, kept: bool) -> str:
    """Report that the sound plainly shows another count, and whether the given one was `kept`."""
    asked = "Only one speaker was" if given == 1 else f"{given} speakers were"
    facts = f"{asked} asked for, but the sound plainly shows {shown}"
    if not kept:
        return (
            f"{facts}, so {shown} {'was' if shown == 1 else 'were'} marked. Listen, and say who is "
            f"who. If {given} is right, diarize this recording on its own and give that number."
        )
    harm = "several people may be marked as one" if shown > given else "one person may be split up"
    return (
        f"{facts}, so {harm}. If {shown} is right, diarize again and give that number, "
        "or the names with commas between them."
    )


def about_close_count(given: int | None, one_too_many: float, one_too_few: float) -> list[str]:
    """Report a close call, from the chances that a speaker too many or too few was found."""
    doubts, worth_a_doubt = [], CLOSE_CALL if given is None else 0.5
    if one_too_many > worth_a_doubt:
        doubts.append("Two speakers sit and sound much alike, so they may be one person.")
    if one_too_few > worth_a_doubt:
        doubts.append(
            "Only one speaker was asked for, but there seem to be more. "
            "Give their number, or their names with commas between them."
            if given == 1
            else "One speaker is heard from two places, so there may be one more person. "
            "If so, give the number of speakers and diarize again."
        )
    return doubts


def about_activity(activity: Floats, hop_s: float, wanted: int | None = None) -> list[str]:
    """Report what is odd in the probabilities (speakers, frames) of `wanted` speakers."""
    speaking = activity > 0.5
    if not speaking.any():
        return [NO_SPEECH]
    doubts = []
    talk_s = speaking.sum(axis=1) * hop_s
    if wanted and (heard := np.count_nonzero(talk_s)) < wanted:
        doubts.append(f"Only {heard} of the {wanted} speakers could be found.")
    elif len(talk_s) > 1 and talk_s.min() < LITTLE_SPEECH_S:
        doubts.append("One speaker says very little, so there was little to learn their seat from.")
    talking = speaking.sum(axis=0)
    if np.count_nonzero(talking > 1) > MUCH_OVERLAP * np.count_nonzero(talking):
        doubts.append("The speakers overlap unusually often. Check that this is really so.")
    return doubts
