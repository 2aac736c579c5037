"""How a second recorder's or a camera's clock runs against the session's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClockPiece:
    """A linear piece of the map from the session's clock to a recorder's.

    From `start_s` to `end_s`, session time t is the recorder's t + offset_s + drift * t.
    """

    start_s: float
    end_s: float
    offset_s: float
    drift: float

    def own_s(self, session_s: float) -> float:
        """Convert a session time to the recorder's time."""
        return session_s + self.offset_s + self.drift * session_s

    def session_s(self, own_s: float) -> float:
        """Convert the recorder's time to a session time."""
        return (own_s - self.offset_s) / (1 + self.drift)
