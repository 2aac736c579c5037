"""A comparison of two annotations that follows the session as it is edited.

Each side's speakers appear as read-only lanes, next to the session's speakers that they match.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from PySide6.QtCore import QObject, QTimer, Signal

from annotator.agreement.comparison import Comparison, Scoring, coded_sides, compare
from annotator.agreement.consensus import adopt
from annotator.agreement.disputes import CodeQuestion, questions
from annotator.agreement.overlay import Difference, Overlay, disagreements, match_speakers
from annotator.errors import AnnotatorError
from annotator.model.annotation import Annotation, Kind, Segment, Tier
from annotator.model.edits.lanes import lanes_of
from annotator.model.exclusion import redact, with_exclusions
from annotator.model.session import Session
from annotator.model.spans import Span
from annotator.progress import Progress
from annotator.ui import theme
from annotator.ui.shell.window import Window
from annotator.ui.speaker_slots import code_colours, slots_of, speaker_slots
from annotator.ui.tasks import BackgroundTask
from annotator.ui.theme import Theme
from annotator.ui.workspace import GuestLane

OTHER_CODES = "other codes"
SETTLE_MS = 120
CONTEXT_S = 0.5
"""Played before and after a disagreement, which is often too short to judge alone."""
SHORTEST_STOP_S = 0.2
"""Nearly every boundary differs by less than this."""


@dataclass(frozen=True, eq=False)
class Side:
    """One of the two annotations: a file's, the session's own, or its automatic result."""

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


def _guest_lanes(
    sides: tuple[Side, Side],
    session: Session,
    differences: tuple[Segment, ...],
    groups: Container[str],
    theme: Theme,
) -> list[GuestLane]:
    """Return a lane of disagreements, and the lanes of each side that is not the session.

    A role keeps its own colour. Any other speaker has that of their match in the session.
    """
    own, own_slots = session.annotation, slots_of(session.annotation)
    tier = Tier("Disagreements", Kind.OTHER, differences)
    lanes = [GuestLane(tier, theme.danger, difference_colours(theme))]
    for side, role in zip(sides, ("Ref.", "Other"), strict=True):
        if side is SESSION:
            continue
        guest = side.annotation(session)
        pairs = match_speakers(own, guest)
        matches = [(ours, guest.speakers[theirs]) for ours, theirs in pairs if theirs is not None]
        spare = count(max(own_slots.values(), default=0) + 1)
        wished = {
            tier.name: next(spare) if ours is None else own_slots[own.speakers[ours].name]
            for ours, tier in matches
        }
        slots = speaker_slots(wished, wished)
        lanes += [
            GuestLane(
                replace(tier, name=f"{role}: {tier.name}"),
                theme.speaker(slots[tier.name]),
                under=None if ours is None else lanes_of(own, Kind.SPEAKER)[ours],
            )
            for ours, tier in matches
        ]
        own_codes = {own.tiers[lane].name: lane for lane in lanes_of(own, Kind.CODES)}
        lanes += [
            GuestLane(
                replace(tier, name=f"{role}: {tier.name}"),
                theme.accent,
                code_colours(session.codebook, theme),
                under=own_codes.get(tier.name),
            )
            for tier in guest.tiers
            if tier.name in groups and tier.kind in (Kind.CODES, Kind.OTHER)
        ]
    return lanes


@dataclass(frozen=True)
class ComparisonResult:
    annotations: tuple[Annotation, Annotation]
    comparison: Comparison
    stops: list[Segment]
    """The disagreements that are long enough to show and step to."""
    lanes: list[GuestLane]
    about_codes: dict[Span, list[CodeQuestion]]
    """Those of the stops at which the codes differ."""


class Comparer(QObject):
    """Compares the chosen sides in a worker after every edit, and steps through the result."""

    started = Signal()
    """The sides were chosen."""
    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self.sides: tuple[Side, Side] | None = None
        """The reference and the other."""
        self.scoring = Scoring()
        self.shortest_stop_s = SHORTEST_STOP_S
        self.result: ComparisonResult | None = None
        self.problem = ""
        self._task: BackgroundTask | None = None
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self.refresh)
        self._workspace.changed.connect(self._refresh_soon)
        self._workspace.closing.connect(self.stop)
        window.theme_changed.connect(self._refresh_soon)

    @property
    def active(self) -> bool:
        return self.sides is not None

    def start(self, reference: Side, other: Side) -> None:
        self.sides, self.result, self.problem = (reference, other), None, ""
        self.refresh()
        self._window.commands.refresh()
        self.started.emit()
        self.changed.emit()

    def stop(self) -> None:
        self.sides = None
        self.refresh()
        self._show(None, "")

    def refresh(self) -> None:
        self._timer.stop()
        if self._task:
            self._task.cancel()
        if self.sides:
            state = (self.sides, self._workspace.session, self.scoring, self.shortest_stop_s)
            self._task = self._window.tasks.start(
                "Comparing",
                partial(_compare, *state, theme.current()),
                lambda result: self._show(result, ""),
                failed=lambda error: self._show(None, str(error)),
                quiet=True,
            )

    def step(self, direction: int) -> None:
        """Select and play the next disagreement after the selection, or with -1 the one before."""
        if not self.result:
            return
        stops, selection = self.result.stops, self._workspace.selection
        earlier = bisect_left(stops, selection.span, key=lambda stop: (stop.start_s, stop.end_s))
        later = bisect_right(stops, selection.span, key=lambda stop: (stop.start_s, stop.end_s))
        index = earlier - 1 if direction < 0 else earlier if selection.is_cursor else later
        if not 0 <= index < len(stops):
            where = "before" if direction < 0 else "after"
            self._window.say(f"There is no disagreement {where} this.")
            return
        stop, duration_s = stops[index], self._workspace.recording.duration_s
        self._workspace.go_to(max(stop.start_s, 0.0), min(stop.end_s, duration_s))
        self._workspace.play(
            max(stop.start_s - CONTEXT_S, 0.0), min(stop.end_s + CONTEXT_S, duration_s)
        )
        self._window.say(f"Disagreement {index + 1:,} of {len(stops):,}: {stop.text}")

    def adopt(self, side: int) -> None:
        """Make the session say what the reference (0) or the other (1) says of the selection."""
        workspace = self._workspace
        span = workspace.selection.span
        if not self.sides or span[0] == span[1]:
            raise AnnotatorError("Select a disagreement first.")
        chosen = self.sides[side].annotation(workspace.session)
        name = ("Adopt the Reference", "Adopt the Other")[side]
        annotation, coder = workspace.annotation, self._window.saver.coder
        asked = self.result.about_codes.get(span, []) if self.result else []
        for question in asked:
            annotation = question.taken(annotation, [list(question.answers)[side]], coder)
        workspace.edit(name, annotation if asked else adopt(annotation, chosen, span))
        if self.result and any((s.start_s, s.end_s) == span for s in self.result.stops):
            self.step(1)

    def _refresh_soon(self) -> None:
        if self.active:
            self._timer.start()

    def _show(self, result: ComparisonResult | None, problem: str) -> None:
        self.result, self.problem = result, problem
        self._workspace.set_guests("compare", result.lanes if result else [])
        self.changed.emit()


def _compare(
    sides: tuple[Side, Side],
    session: Session,
    scoring: Scoring,
    shortest_stop_s: float,
    colours: theme.Theme,
    progress: Progress,
) -> ComparisonResult:
    excluded = session.annotation.time_of(Kind.EXCLUDED)
    reference, other = (redact(with_exclusions(s.annotation(session), excluded)) for s in sides)
    comparison = compare(reference, other, scoring)
    progress(0.5, "Finding the disagreements")
    differences = disagreements(Overlay.of(reference, other, comparison.scored))
    stops = [each for each in differences if each.duration_s >= shortest_stop_s - 1e-9]
    stops *= comparison.has_speech
    groups = comparison.coding.coincidences
    lanes = _guest_lanes(sides, session, tuple(stops), groups, colours)
    about_codes: dict[Span, list[CodeQuestion]] = {}
    for each in questions(coded_sides(reference, other)[0], comparison.scored, scoring.tolerance_s):
        if isinstance(each, CodeQuestion) and not each.agreed:
            about_codes.setdefault(each.span, []).append(each)
    stops += [Segment(*span, OTHER_CODES) for span in about_codes]
    stops.sort(key=lambda stop: (stop.start_s, stop.end_s))
    return ComparisonResult((reference, other), comparison, stops, lanes, about_codes)


class VoiceComparer(QObject):
    """Keeps both sides' vocal measures up to date, once the user has asked for them."""

    changed = Signal()

    def __init__(self, window: Window, comparer: Comparer) -> None:
        super().__init__(comparer)
        self._window, self._comparer = window, comparer
        self._task: BackgroundTask | None = None
        self.measured: Comparison | None = None
        """The present comparison with its voices, once they are measured."""
        comparer.changed.connect(self._follow)

    @property
    def wanted(self) -> bool:
        """Whether the measures were asked for, and have not been cancelled since."""
        return self._task is not None and not self._task.cancelled

    def measure(self, *, quiet: bool = False) -> None:
        from annotator.workflow.compare import with_voices

        result, recording = self._comparer.result, self._window.workspace.recording
        if result is None:
            return
        analyser = self._window.analysing.analyser

        def work(progress: Progress) -> Comparison:
            return with_voices(
                result.comparison,
                recording,
                result.annotations,
                analyser=analyser,
                progress=progress,
            )

        self._stop()
        self._task = self._window.tasks.start(
            "Measuring voices", work, self._done, failed=self._failed, quiet=quiet
        )

    def _follow(self) -> None:
        quiet, self.measured = self.measured is not None, None
        if not self._comparer.active:
            self._stop()
        elif self.wanted:
            self.measure(quiet=quiet)

    def _done(self, measured: Comparison) -> None:
        self.measured = measured
        self.changed.emit()

    def _failed(self, error: AnnotatorError) -> None:
        self._stop()
        self._window.report(str(error))

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()
