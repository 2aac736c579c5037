"""How far the vocal measures move from one annotation to the other."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.agreement.comparison import Comparison, SpeakerMeasures
from annotator.agreement.report import VOICE_MEASURES
from annotator.errors import AnnotatorError
from annotator.model import spans
from annotator.model.annotation import Annotation
from annotator.model.exclusion import redact
from annotator.model.settings import Files
from annotator.progress import Progress, part, silent
from annotator.workflow.compare import Measuring

if TYPE_CHECKING:
    from annotator.audio.recording import Recording
    from annotator.measures.voice.analyser import Analyser


def with_voices(
    comparison: Comparison,
    recording: "Recording",
    pair: tuple[Annotation, Annotation],
    *,
    analyser: "Analyser",
    progress: Progress = silent,
) -> Comparison:
    """Add each annotation's vocal measures, over the scored time, to the comparison."""
    from annotator.measures.pipeline import measure
    from annotator.measures.settings import MeasureSettings

    unscored = spans.subtract(spans.as_spans((0, recording.duration_s)), comparison.scored)
    settings = MeasureSettings(excluded=tuple((start, end) for start, end in unscored.tolist()))

    def voices(side: int) -> SpeakerMeasures:
        if not any(speaker.speech.other_s for speaker in comparison.agreement.speakers) and side:
            return {}
        table = measure(
            recording,
            redact(pair[side]),
            settings=settings,
            progress=part(progress, side / 2, (side + 1) / 2),
            analyser=analyser,
        ).tables["speakers"]
        return {
            name: {column: table[column][row] for column in VOICE_MEASURES}
            for row, name in enumerate(table["speaker"])
        }

    return replace(comparison, voices=(voices(0), voices(1)))


@contextmanager
def measuring_from(recordings: list[Path], files: Files | None) -> Iterator[Measuring]:
    """Yield a function that measures these files, or a pair's namesake in this folder."""
    from annotator.audio.decode.signatures import AUDIO_SUFFIXES
    from annotator.measures.voice.analyser import Analyser
    from annotator.storage.locate import locate
    from annotator.workflow.opening import open_checked

    folder = recordings[0] if recordings[0].is_dir() else None
    everything = sorted(folder.rglob("*")) if folder else []
    audio = [path for path in everything if path.suffix.lower() in AUDIO_SUFFIXES]
    served: set[str] = set()

    def measuring(
        name: str, comparison: Comparison, pair: tuple[Annotation, Annotation], progress: Progress
    ) -> Comparison:
        served.add(name)
        if folder is None and len(served) > 1:
            raise AnnotatorError("For several pairs, --recording must be a folder.")
        ending = f"/{name}".casefold()
        paths = [p for p in audio if f"/{p.with_suffix('').as_posix()}".casefold().endswith(ending)]
        if folder and len(paths) != 1:
            raise AnnotatorError(f"{folder} holds {len(paths)} recordings named {name}, not one.")
        recording, _ = open_checked(paths or recordings, files=files)
        work = locate(recording.paths)
        pair = work.for_output(pair[0], recording)[0], work.for_output(pair[1], recording)[0]
        return with_voices(comparison, recording, pair, analyser=analyser, progress=progress)

    with Analyser() as analyser:
        yield measuring
