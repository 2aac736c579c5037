"""The measuring settings that the window remembers between recordings."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from annotator.errors import AnnotatorError
from annotator.measures.settings import MeasureSettings
from annotator.ui import preferences

REMEMBERED = ("bin_s", "backchannel_s")
"""The settings that are a lab's convention. The others belong to one recording."""


def remembered() -> MeasureSettings:
    settings, store = MeasureSettings(), preferences.store()
    for name in REMEMBERED:
        with suppress(ValueError, AnnotatorError):  # never set, or edited into nonsense
            stored: dict[str, Any] = {name: float(str(store.value(f"measures/{name}")))}
            settings = replace(settings, **stored)
    return settings


def remember(settings: MeasureSettings) -> None:
    for name in REMEMBERED:
        preferences.store().setValue(f"measures/{name}", getattr(settings, name))
