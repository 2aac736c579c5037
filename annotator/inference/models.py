"""The pretrained models that can be fetched, and the folder that keeps them.

Each model is pinned to one revision in its publisher's repository, and each of its files to a size
and a SHA-256. To offer another model, add it to `MODELS`.
"""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from platformdirs import user_data_path

from annotator.errors import AnnotatorError


class Purpose(StrEnum):
    WORDS = "speech recogniser"


@dataclass(frozen=True)
class ModelFile:
    path: str
    """Within the repository."""
    size_bytes: int
    sha256: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(frozen=True, kw_only=True)
class Model:
    name: str
    purpose: Purpose
    summary: str
    licence: str
    repository: str
    revision: str
    files: tuple[ModelFile, ...]
    convert: Callable[[Path, Path], None] | None = None
    """Writes what is kept into an empty folder, from a folder of the files. None keeps those."""

    @property
    def size_bytes(self) -> int:
        """The size of the download."""
        return sum(file.size_bytes for file in self.files)

    @property
    def folder(self) -> Path:
        """Named after the repository, since the models' folder may hold other things too."""
        return models_folder() / f"{self.repository.replace('/', '-')}-{self.revision[:8]}"

    @property
    def download_folder(self) -> Path:
        """Holds what has arrived so far."""
        return self.folder.with_name(f"{self.folder.name}.download")

    @property
    def is_installed(self) -> bool:
        """Whether it is ready for use. Its folder appears whole or not at all."""
        return self.folder.is_dir()

    def require(self) -> Path:
        """Return its folder, or say how to get it. Nothing is fetched unasked."""
        if not self.is_installed:
            raise AnnotatorError(
                f"The {self.purpose} “{self.name}” is not on this computer. Fetch it "
                f"({size_text(self.size_bytes)}) with: annotator models get {self.name}"
            )
        return self.folder

    def remove(self) -> bool:
        """Delete it and any unfinished download, and return whether there was either."""
        found = [folder for folder in (self.folder, self.download_folder) if folder.exists()]
        for folder in found:
            shutil.rmtree(folder)
        return bool(found)


def models_folder() -> Path:
    named = os.environ.get("ANNOTATOR_MODELS")
    return Path(named or user_data_path("annotator", appauthor=False) / "models").expanduser()


def model_named(name: str) -> Model:
    if (model := MODELS.get(name.strip().lower())) is None:
        raise AnnotatorError(f"There is no model “{name}”. There are {', '.join(MODELS)}.")
    return model


def size_text(size_bytes: int) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.0f} MB"


def convert_whisper(source: Path, target: Path) -> None:
    from annotator.inference.whisper_weights import convert

    convert(source, target)


def _whisper(
    name: str, summary: str, licence: str, repository: str, revision: str, *files: tuple[int, str]
) -> Model:
    names = "config.json", "generation_config.json", "tokenizer.json", "model.safetensors"
    return Model(
        name=name,
        purpose=Purpose.WORDS,
        summary=summary,
        licence=licence,
        repository=repository,
        revision=revision,
        files=tuple(ModelFile(path, *file) for path, file in zip(names, files, strict=True)),
        convert=convert_whisper,
    )


_TOKENIZER = 2_480_466, "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566"

MODELS = {
    model.name: model
    for model in (
        _whisper(
            "tiny",
            "fastest, with many errors",
            "Apache-2.0",
            "openai/whisper-tiny",
            "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
            (1983, "ffdccec4f3211f4c63310f2b7098f309fe70f3952cedc5e4d11e43f5b2379b98"),
            (3747, "a5d5325911f16e74001a72fa13d6e208eee51548f994646de1f4b4cc8b35b512"),
            _TOKENIZER,
            (151_061_672, "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395"),
        ),
        _whisper(
            "base",
            "fast, for clear English",
            "Apache-2.0",
            "openai/whisper-base",
            "e37978b90ca9030d5170a5c07aadb050351a65bb",
            (1983, "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1"),
            (3807, "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4"),
            _TOKENIZER,
            (290_403_936, "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b"),
        ),
        _whisper(
            "small",
            "the choice for a laptop",
            "Apache-2.0",
            "openai/whisper-small",
            "973afd24965f72e36ca33b3055d56a652f456b4d",
            (1967, "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4"),
            (3868, "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53"),
            _TOKENIZER,
            (966_995_080, "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b"),
        ),
        _whisper(
            "turbo",
            "best, above all outside English, and slow",
            "MIT",
            "openai/whisper-large-v3-turbo",
            "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
            (1256, "c5b526b3e3cd64cd8940dabb45e8ba726629e22d8ed389c29b552f9140daf04a"),
            (3772, "cce11bfe3aaa6ae9e072ea2637caaec8795e68d9b67e655a5af16ee509681a4c"),
            (2_710_337, "297b13372ac43916285644fb9687add3cc62ee2a1adb60da3dc25cc94c1871fd"),
            (1_617_824_864, "542566a422ae4f3fd23f1ba11add198fca01bbf82e66e6a2857b3f608b1eb9d1"),
        ),
    )
}
