"""Reasons to distrust a result, in words for the user."""

import numpy as np

from annotator.diarization.chunks import HOP_S
from annotator.diarization.finding import Found
from annotator.diarization.outages import Outages
from annotator.model.settings import DiarizationSettings
from annotator.model.spans import clock
from annotator.spatial.stft import Floats

CLOSE_CALL = 0.25
UNSURE_SHARE = 0.12
MUCH_OVERLAP = 0.3
LITTLE_SPEECH_S = 2.0
NO_SPEECH = "No speech was found in this recording."


def about_speakers(found: Found, settings: DiarizationSettings) -> list[str]:
    speakers = found.speakers
    doubts = [
        f"Two people seem to change places at about {clock(time_s)}. Check who is who."
        for time_s in found.moves_s
    ]
    if speakers.one_too_many > (CLOSE_CALL if settings.count is None else 0.5):
        doubts.append("Two speakers sit and sound much alike, so they may be one person.")
    if settings.count == 1 and speakers.one_too_few > 0.5:
        doubts.append(
            "Only one speaker was asked for, but there seem to be more. "
            "Give their number, or their names with commas between them."
        )
    elif speakers.one_too_few > (CLOSE_CALL if settings.count is None else 0.5):
        doubts.append(
            "One speaker is heard from two places, so there may be one more person. "
            "If so, give the number of speakers and diarize again."
        )
    return doubts


def about_outages(outages: Outages, channels: tuple[int, ...], duration_s: float) -> list[str]:
    if not outages.channels:
        return []
    failed = " and ".join(str(channels[index] + 1) for index in outages.channels)
    when = ", ".join(
        f"from {clock(start_s)} to {clock(min(end_s, duration_s))}"
        for start_s, end_s in outages.spans[:5]
    )
    alone = len(channels) - len(outages.channels) == 1
    means = "by their voices alone, which is less reliable" if alone else "by the other channels"
    return [f"Channel {failed} is silent {when}. There the speakers were told apart {means}."]


def about_activity(activity: Floats, wanted: int | None) -> list[str]:
    """Takes each speaker's probabilities, shaped (speakers, frames)."""
    speaking = activity > 0.5
    if not speaking.any():
        return [NO_SPEECH]
    doubts = []
    talk_s = speaking.sum(axis=1) * HOP_S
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
