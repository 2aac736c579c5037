"""Which recogniser a name, a folder or the default means."""

import hashlib
from functools import partial
from pathlib import Path

from annotator.errors import AnnotatorError
from annotator.inference.models import MODELS, Model, Purpose, convert_whisper, models_folder
from annotator.progress import Progress
from annotator.transcription.languages import language_code
from annotator.transcription.transcriber import Choice

PREFERRED = ("small", "turbo", "base", "tiny")
"""The default is the first of these that is on the computer."""


def recognisers() -> list[Model]:
    return [model for model in MODELS.values() if model.purpose is Purpose.WORDS]


def default_model() -> Model:
    here = (MODELS[name] for name in PREFERRED if MODELS[name].is_installed)
    return next(here, MODELS[PREFERRED[0]])


def choose(model: str | Path | None = None, language: str | None = None) -> Choice:
    """Return the recogniser to use, or say why there is none. Nothing is downloaded."""
    code, named = language_code(language), {each.name: each for each in recognisers()}
    if not model or (isinstance(model, str) and model.lower() in named):
        listed = named[str(model).lower()] if model else default_model()
        return Choice(listed.name, listed.require(), code)
    folder = Path(model).expanduser().resolve()
    if not folder.is_dir():
        raise AnnotatorError(f"“{model}” is neither a folder nor one of {', '.join(named)}.")
    name = next((each.name for each in named.values() if each.folder.name == folder.name), None)
    return Choice(name or folder.name, _runnable(folder), code)


def install_job(job: tuple[str, Path | None], progress: Progress) -> None:
    """Install a model by name, from the hub or a folder, as a job for a worker process."""
    from annotator.inference.fetching import install

    install(MODELS[job[0]], job[1], progress=progress)


def _runnable(folder: Path) -> Path:
    """Return a folder in CTranslate2's format. Published weights are converted, once."""
    from annotator.inference.fetching import build_once

    if (folder / "model.bin").is_file():
        return folder
    weights = folder / "model.safetensors"
    if not weights.is_file():
        raise AnnotatorError(
            f"{folder} holds no Whisper model: it has neither model.safetensors nor model.bin."
        )
    state = repr((str(weights), weights.stat().st_size, weights.stat().st_mtime_ns))
    converted = models_folder() / f"converted-{hashlib.sha256(state.encode()).hexdigest()[:16]}"
    return build_once(converted, partial(convert_whisper, folder))
