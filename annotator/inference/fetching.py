"""Installing a model, from its publisher's hub or from a folder.

This is the only code that opens a connection to the internet. A request names a file and nothing
else: no account, no identifier, and nothing about a recording.
"""

import hashlib
import os
import shutil
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import URLError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import filelock
import truststore

from annotator.errors import AnnotatorError
from annotator.inference.models import Model, ModelFile, size_text
from annotator.progress import Progress, part, silent
from annotator.safe_write import make_folder

HUB = "https://huggingface.co"
"""`HF_ENDPOINT` names an institution's mirror instead, as it does for the hub's own clients."""
TIMEOUT_S = 60.0
"""`HF_HUB_DOWNLOAD_TIMEOUT` overrides it."""
CHUNK_BYTES = 2**18
CHECKSUMS = "SHA256SUMS"
"""Lists an installed model's files, so that a copy of it can be checked."""
FETCHED = 0.9
"""The share of the progress that the files' arrival takes."""


def install(model: Model, source: Path | None = None, *, progress: Progress = silent) -> Path:
    """Download a model, or take it from a folder, and return where it is kept.

    An interrupted download goes on where it stopped.
    """
    with _exclusive(model.folder):
        if model.is_installed:
            return model.folder
        if source is None:
            _download(model, part(progress, 0, FETCHED))
        elif (source / model.folder.name).is_dir() or source.name == model.folder.name:
            return _copy_installed(model, source)
        else:
            _check_folder(model, source, part(progress, 0, FETCHED))
        progress(FETCHED, f"Preparing “{model.name}”")
        arrived = source or model.download_folder

        def keep(source: Path, target: Path) -> None:
            for file in model.files:
                shutil.copyfile(source / file.name, target / file.name)

        _build(model.folder, lambda target: (model.convert or keep)(arrived, target))
        shutil.rmtree(model.download_folder, ignore_errors=True)
    return model.folder


def build_once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Make a folder among the models with `fill`, unless it is there."""
    if not folder.is_dir():
        with _exclusive(folder, wait=True):
            if not folder.is_dir():
                _build(folder, fill)
    return folder


@contextmanager
def _exclusive(folder: Path, *, wait: bool = False) -> Iterator[None]:
    make_folder(folder.parent)
    try:
        with filelock.FileLock(folder.with_name(f".{folder.name}.lock"), -1 if wait else 0):
            yield
    except filelock.Timeout as error:
        raise AnnotatorError("Another window or command is fetching this model.") from error
    except OSError as error:
        raise AnnotatorError(
            f"Cannot keep the model in {folder.parent}: {error.strerror or error}."
        ) from error


def _build(folder: Path, fill: Callable[[Path], object]) -> None:
    """Fill a folder under another name, so that it appears whole or not at all."""
    staged = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    try:
        fill(staged)
        (staged / CHECKSUMS).write_text(_checksums(staged))
        staged.rename(folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _copy_installed(model: Model, source: Path) -> Path:
    """Copy a model that another computer installed."""
    own = source if source.name == model.folder.name else source / model.folder.name
    damaged = AnnotatorError(f"The model in {own} is incomplete or damaged. Copy it again.")
    if not (own / CHECKSUMS).is_file():
        raise damaged
    listed = (own / CHECKSUMS).read_text(errors="replace").split()

    def copy(target: Path) -> None:
        for path in own.iterdir():
            if path.name in listed:
                shutil.copyfile(path, target / path.name)
        if not listed or _checksums(target).split() != listed:
            raise damaged

    _build(model.folder, copy)
    return model.folder


def _check_folder(model: Model, source: Path, progress: Progress) -> None:
    for file in model.files:
        progress(0, f"Checking “{model.name}”")
        if not (source / file.name).is_file():
            names = ", ".join(each.name for each in model.files)
            raise AnnotatorError(
                f"{source} lacks {file.name}. It needs these files of {model.repository}: {names}."
            )
        if not _is_intact(source / file.name, file):
            raise AnnotatorError(
                f"{source / file.name} is damaged, or is not the file of {model.repository} at "
                f"revision {model.revision[:8]}."
            )


def _download(model: Model, progress: Progress) -> None:
    model.download_folder.mkdir(exist_ok=True)
    hub = os.environ.get("HF_ENDPOINT", HUB).rstrip("/")
    step, done = f"Downloading “{model.name}” ({size_text(model.size_bytes)})", 0
    for file in model.files:
        path = model.download_folder / file.name
        url = f"{hub}/{model.repository}/resolve/{model.revision}/{file.path}"
        try:
            for size_bytes in _receive(url, path, file.size_bytes):
                progress((done + size_bytes) / model.size_bytes, step)
        except (URLError, HTTPException, ConnectionError, TimeoutError, ssl.SSLError) as error:
            raise AnnotatorError(
                f"Cannot download “{model.name}” from {urlsplit(hub).netloc}: "
                f"{getattr(error, 'reason', error)}. Trying again goes on where it stopped. "
                "Without a network, take the model from a folder."
            ) from error
        if not _is_intact(path, file):
            path.unlink()
            raise AnnotatorError(
                f"{file.name} of “{model.name}” arrived damaged, and was deleted. Try again."
            )
        done += file.size_bytes


def _receive(url: str, path: Path, size_bytes: int) -> Iterator[int]:
    """Complete a file, and yield its size as it grows."""
    with path.open("ab") as file:
        yield (have := file.tell())
        if have >= size_bytes:
            return
        request = Request(url, headers={"Range": f"bytes={have}-"} if have else {})
        timeout_s = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", TIMEOUT_S))
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # the system's certificates
        with urlopen(request, timeout=timeout_s, context=context) as response:
            if response.status != HTTPStatus.PARTIAL_CONTENT:
                have = file.truncate(0)
            while have < size_bytes and (chunk := response.read1(CHUNK_BYTES)):
                yield (have := have + file.write(chunk))
            if have < size_bytes and response.length != 0:
                raise ConnectionError("the connection was closed")


def _is_intact(path: Path, file: ModelFile) -> bool:
    return _sha256(path) == file.sha256


def _checksums(folder: Path) -> str:
    return "".join(f"{_sha256(path)}  {path.name}\n" for path in sorted(folder.iterdir()))


def _sha256(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
