"""Reasons to distrust a result, in words for the user."""

from collections.abc import Sequence

import numpy as np

from annotator.audio.recording import Recording
from annotator.diarization.merge import Detection
from annotator.model.spans import Spans, clock
from annotator.spatial.stft import Floats

CLOSE_CALL = 0.25  # the chance of another count that is worth a doubt, where none was given
UNSURE_SHARE = 0.12  # expected errors, as a share of the speech
MUCH_OVERLAP = 0.3
LITTLE_SPEECH_S = 2.0
NO_SPEECH = "No speech was found in this recording."


def nobody_speaks(hop_s: float) -> Detection:
    """Return the result for a recording without speech."""
    return Detection((), np.zeros((0, 0), np.float32), (NO_SPEECH,), hop_s)


def about_seats(moves_s: Sequence[float]) -> list[str]:
    """Report the times at which two people changed seats."""
    return [
        f"Two people seem to change places at about {clock(time_s)}. Check who is who."
        for time_s in moves_s
    ]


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


def about_outages(failing: Sequence[int], spans: Spans, recording: Recording) -> list[str]:
    """Report when the `failing` channels, counted among those in use, deliver nothing."""
    if not failing:
        return []
    failed = " and ".join(str(recording.channels[index] + 1) for index in failing)
    when = ", ".join(
        f"from {clock(start_s)} to {clock(min(end_s, recording.duration_s))}"
        for start_s, end_s in spans[:5]
    )
    alone = len(recording.channels) - len(failing) == 1
    means = "by their voices alone, which is less reliable" if alone else "by the other channels"
    return [f"Channel {failed} is silent {when}. There the speakers were told apart {means}."]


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
    if np.minimum(activity, 1 - activity).sum() > UNSURE_SHARE * speaking.sum():
        doubts.append(
            "Much of the result is uncertain: the voices are faint against the noise or echo, "
            "or the microphones hear the speakers alike. Check it throughout."
        )
    talking = speaking.sum(axis=0)
    if np.count_nonzero(talking > 1) > MUCH_OVERLAP * np.count_nonzero(talking):
        doubts.append("The speakers overlap unusually often. Check that this is really so.")
    return doubts
