"""The two annotations that are compared in the window, and the lanes that show them."""

from dataclasses import dataclass, replace

from annotator.agreement import coverage
from annotator.agreement.overlay import Difference, Overlay
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.session import Session
from annotator.ui.theme import Theme
from annotator.ui.workspace import GuestLane


@dataclass(frozen=True, eq=False)
class Side:
    title: str
    imported: Annotation | None = None

    def annotation(self, session: Session) -> Annotation:
        if self is AUTOMATIC:
            return session.diarization.annotation if session.diarization else Annotation(0.0)
        return self.imported or session.annotation


SESSION = Side("This session")
AUTOMATIC = Side("Automatic result")


def difference_colours(theme: Theme) -> dict[str, str]:
    return {
        Difference.MISSED: theme.accent,
        Difference.ADDED: theme.good,
        Difference.WRONG_SPEAKER: theme.danger,
    }


def guest_lanes(
    sides: tuple[Side, Side], session: Session, differences: tuple[Segment, ...], theme: Theme
) -> list[GuestLane]:
    """The disagreements, and each side's speakers in the order and colour of their match."""
    own = session.annotation
    tier = Tier("Disagreements", Kind.OTHER, differences)
    lanes = [GuestLane(tier, theme.danger, difference_colours(theme))]
    for side, role in zip(sides, ("Ref.", "Other"), strict=True):
        if side is SESSION:
            continue
        guest = side.annotation(session)
        pairs = Overlay.of(own, guest, coverage.whole(own, guest)).pairs
        speakers = [(at, guest.speakers[i]) for at, (_, i) in enumerate(pairs) if i is not None]
        lanes += [
            GuestLane(replace(speaker, name=f"{role}: {speaker.name}"), theme.speaker(place))
            for place, speaker in speakers
        ]
    return lanes
