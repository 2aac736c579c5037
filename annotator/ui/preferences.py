"""What the window remembers between runs: its size and look, recent files, and a few settings."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

from annotator.errors import AnnotatorError
from annotator.measures.settings import MeasureSettings
from annotator.ui import preferences

MOST_RECENT = 8
REMEMBERED = (
    "bin_s",
    "backchannel_s",
    "backchannel_pause_s",
    "interruption_s",
    "lag_s",
    "lag_window_s",
)
"""The measuring settings that are a lab's convention. The others belong to one recording."""


def store() -> QSettings:
    return QSettings(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, "annotator", "annotator"
    )


def recent() -> list[list[Path]]:
    """Return the files of each recording or session that was opened lately, the latest first."""
    try:
        return [list(map(Path, paths)) for paths in json.loads(str(store().value("recent", "[]")))]
    except ValueError, TypeError:
        return []


def remember(paths: Sequence[Path]) -> None:
    """Put these files at the top of the recent ones."""
    latest = [path.absolute() for path in paths]
    entries = [latest, *(entry for entry in recent() if entry[:1] != latest[:1])][:MOST_RECENT]
    store().setValue("recent", json.dumps([list(map(str, entry)) for entry in entries]))


def forget() -> None:
    store().remove("recent")


def measure_settings() -> MeasureSettings:
    """Return the default settings for measuring, with the remembered ones filled in."""
    settings, store = MeasureSettings(), preferences.store()
    for name in REMEMBERED:
        with suppress(ValueError, AnnotatorError):  # never set, or edited into nonsense
            stored: dict[str, Any] = {name: float(str(store.value(f"measures/{name}")))}
            settings = replace(settings, **stored)
    return settings


def remember_measure_settings(settings: MeasureSettings) -> None:
    for name in REMEMBERED:
        preferences.store().setValue(f"measures/{name}", getattr(settings, name))
