"""Files shipped with the program."""

from pathlib import Path


def resource(name: str) -> Path:
    """Return a file of `resources/`, which is inside the built package and beside it in a clone."""
    package = Path(__file__).parent
    built = package / "resources"
    return (built if built.is_dir() else package.parent / "resources") / name
