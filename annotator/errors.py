"""The errors that the fronts show to people."""


class AnnotatorError(Exception):
    """A problem that the user can act on. The message is plain text that names the cause."""


class Cancelled(AnnotatorError):
    """The user stopped the work."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)


def cause_of(error: BaseException) -> str:
    """Any failure, in words for the person who has to go on from it."""
    if isinstance(error, AnnotatorError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory."
    return f"It failed unexpectedly: {error} ({type(error).__name__})."
