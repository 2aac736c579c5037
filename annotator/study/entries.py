"""A study, and its recordings."""

from dataclasses import dataclass, field
from pathlib import Path

from annotator.formats.manifest import Listing
from annotator.storage.paths import EXPORTS

STUDY_STEM = "study"


@dataclass(frozen=True)
class Entry:
    """One recording of a study."""

    name: str
    """Its results' place in the output folder, like `dyad-1/week-3`. No two are the same."""
    paths: tuple[Path, ...]
    out: Path
    listing: Listing = field(default_factory=Listing)
    problem: str = ""
    """Why it cannot be worked on, where that is known before it is opened."""
    sessions: tuple[Path, ...] = ()
    """The session files in the study's folders that may be its own, whatever their names."""

    @property
    def size_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.paths if path.is_file())

    @property
    def exports(self) -> list[Path]:
        return [self.result(suffix.lstrip(".")) for suffix in EXPORTS]

    def result(self, ending: str) -> Path:
        return self.out / f"{self.paths[0].stem}.{ending}"


@dataclass(frozen=True)
class Study:
    folder: Path
    out: Path
    entries: tuple[Entry, ...]
    manifest: Path | None = None
    left_out: tuple[tuple[str, str], ...] = ()
    """The files that look like recordings and are not taken as such, each with the reason."""
