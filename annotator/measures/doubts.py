"""Signs in the audio that an annotation belongs to another recording, or to other people."""

from annotator.errors import AnnotatorError
from annotator.measures.tables import Table
from annotator.measures.voice.frames import SILENCE_DB
from annotator.measures.voice.tracks import Tracks

LEAST_SNR_DB = 6.0
LEAST_VOICED_FRACTION = 0.1
MOST_CROSSTALK = 0.15
LEAST_PAUSE_DEPTH_DB = 7.0
"""In 45 scenes a fitting annotation gave 11 dB or more, and another scene's under 6 dB."""


def doubts(speakers: Table, tracks: Tracks) -> list[str]:
    """Warnings about each speaker. Raises `AnnotatorError` if nobody makes any sound."""
    talking = [index for index, time_s in enumerate(speakers["talk_time_s"]) if time_s]
    if all(tracks.profiles[index].speech_db < SILENCE_DB + 1 for index in talking):
        raise AnnotatorError(
            "The recording is silent wherever the annotation has speech, so they do not fit."
        )
    found = []
    if tracks.pause_depth_db < LEAST_PAUSE_DEPTH_DB:
        found.append(
            "The annotation's pauses are about as loud as its speech, so it probably belongs to "
            "another recording or is shifted in time. If so, these tables are wrong."
        )
    for index in talking:
        name, voiced = speakers["speaker"][index], speakers["voiced_fraction"][index]
        share = tracks.crosstalk_share[index]
        if voiced is None:
            found.append(f"{name} speaks too little alone for their voice to be summarised.")
        elif voiced < LEAST_VOICED_FRACTION or tracks.profiles[index].snr_db < LEAST_SNR_DB:
            found.append(
                f"The recording has little or no speech where {name} is annotated. The annotation "
                "may not fit this recording, or the voice is very faint or whispered."
            )
        if share > MOST_CROSSTALK:
            found.append(
                f"{share:.0%} of the voice annotated as {name} comes from someone else's "
                "microphone, and is left out. Check that the annotation fits this recording."
            )
    return found
