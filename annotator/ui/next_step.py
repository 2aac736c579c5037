"""What a person should do next with a session, and the action that does it."""

from dataclasses import dataclass

from annotator.model.annotation import Annotation, is_default_name
from annotator.model.session import Session
from annotator.ui.standing import doubtful_count, unassigned_count
from annotator.ui.wording import counted

FIND, NAME, REVIEW, EXPORT = range(4)
STAGES = {
    "Find speakers": "Diarize Again with My Corrections",
    "Name them": "Who Is This?…",
    "Review": "Review",
    "Export": "Praat TextGrid…",
}
"""Each stage's title, and the text of its action."""
TABLES = "Feature Tables…"


@dataclass(frozen=True)
class NextStep:
    stage: int
    advice: str
    button: str = ""
    """Empty where the next thing is done in the timeline."""

    @property
    def action(self) -> str:
        return TABLES if self.button == TABLES else list(STAGES.values())[self.stage]


def by_hand(session: Session) -> bool:
    """Whether the speech is being marked without the diarizer, as in blind coding."""
    return session.diarization is None and bool(session.annotation.speakers)


def stages_done(session: Session, *, exported: bool) -> tuple[bool, ...]:
    annotation = session.annotation
    found = any(tier.segments for tier in annotation.speakers) or unassigned_count(annotation) > 0
    settled = found and not (doubtful_count(annotation) or unassigned_count(annotation))
    return found, _named(annotation), settled, exported


def next_step(session: Session, *, exported: bool, naming_offered: bool) -> NextStep:
    """Someone who has seen the naming and kept the neutral names is not held there."""
    annotation = session.annotation
    found, named, settled, _ = stages_done(session, exported=exported)
    if by_hand(session) and not (exported or doubtful_count(annotation)):
        advice = "Press Tab to listen. Drag along a speaker's lane where they talk."
        return NextStep(EXPORT, advice, "Export TextGrid…") if found else NextStep(FIND, advice)
    if not found and session.diarization:
        return NextStep(FIND, "No speech was found. See the Recording tab.", "Try again")
    if not found:
        return NextStep(FIND, "Nobody has been marked in this recording yet.", "Find speakers")
    if waiting := unassigned_count(annotation):
        advice = f"{counted(waiting, 'segment')} of speech to give to a speaker, with one key each."
        return NextStep(REVIEW, advice, "Assign speakers")
    if not (named or naming_offered or exported):
        people = counted(len(annotation.speakers), "speaker")
        return NextStep(NAME, f"{people} in this session. Hear who is who.", "Who is this?")
    if not settled:
        places = counted(doubtful_count(annotation), "doubtful place")
        return NextStep(REVIEW, f"{places} to listen to, with one key each.", "Start review")
    if exported:
        return NextStep(
            EXPORT, "The annotation is exported. Vocal features are one step more.", TABLES
        )
    return NextStep(EXPORT, "Nothing doubtful is left.", "Export TextGrid…")


def _named(annotation: Annotation) -> bool:
    return not all(is_default_name(tier.name) for tier in annotation.speakers)
