"""A warning about a recording, as people are shown it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Issue:
    """Something that may hurt the result, and what to do about it. Both are plain sentences."""

    problem: str
    advice: str

    def __str__(self) -> str:
        return f"{self.problem} {self.advice}"
