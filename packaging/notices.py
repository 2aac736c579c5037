"""The third-party notices of the app, gathered from what is installed where it is built."""

import platform
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution
from pathlib import Path

from contents import from_linux, required

PREFACE = """\
Third-party notices for Annotator

This app contains Praat, through Parselmouth, both under the GNU General Public License, version 3.
The app as a whole is therefore distributed under that licence, whose text is below, under
praat-parselmouth. It comes with no warranty. Whoever passes it on must also pass on, or offer, its
source: annotator's own, and that of the packages below at the versions listed.

Qt and PySide6 are used under their GPL-3.0 option (https://download.qt.io/official_releases/).
PyAV (av) carries FFmpeg and its codec libraries, under the LGPL and, for x264 and x265, the GPL
(https://github.com/PyAV-Org/pyav-ffmpeg). soundfile carries libsndfile, under the LGPL.
The program that starts the app is PyInstaller's bootloader, under the GPL with an exception.
The demo's voices are credited in the README.txt beside it.
"""
LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


def notices(binaries: Iterable[str]) -> str:
    """Return the notices' text. `binaries` are where the app's compiled libraries came from."""
    sections = [PREFACE, _python(), *map(_package, required()), *_system_packages(binaries)]
    return f"\n\n{'=' * 79}\n".join(sections)


def _python() -> str:
    folders = (Path(sysconfig.get_path("stdlib")), Path(sysconfig.get_config_var("installed_base")))
    texts = [_text(file) for folder in folders for file in folder.glob("LICENSE.txt")]
    heading = f"Python {platform.python_version()}\nhttps://docs.python.org/3/license.html"
    return "\n\n".join([heading, *texts[:1]])


def _package(package: Distribution) -> str:
    about = package.metadata
    licence = about.get("License-Expression") or about.get("License") or "see below"
    links = [*about.get_all("Home-page", []), *about.get_all("Project-URL", [])]
    files = (
        file
        for file in package.files or []
        if (LICENCE_FILE.search(file.name) or "licenses" in file.parts)
        and file.suffix not in (".py", ".pyc")
    )
    heading = [f"{package.name} {package.version}", f"Licence: {licence.splitlines()[0]}", *links]
    texts = dict.fromkeys(_text(Path(file.locate())) for file in files)
    return "\n\n".join(["\n".join(heading), *texts])


def _system_packages(binaries: Iterable[str]) -> list[str]:
    """Return the notices of the libraries that a build on Debian or Ubuntu takes from it."""
    patterns = [f"*/{Path(path).name}" for path in binaries if from_linux(path)]
    if not patterns or not shutil.which("dpkg"):
        return []
    owners = subprocess.run(["dpkg", "--search", *patterns], capture_output=True, text=True).stdout
    names = sorted(set(re.findall(r"^([\w.+-]+):", owners, re.MULTILINE)))
    files = (Path("/usr/share/doc", name, "copyright") for name in names)
    return [f"{file.parent.name}\n\n{_text(file) if file.exists() else ''}" for file in files]


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace").strip()
