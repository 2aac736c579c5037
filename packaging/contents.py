"""What goes into the app: the packages that annotator requires, and the parts of Qt it uses."""

import re
import sys
import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from PyInstaller.depend.bindepend import get_imports

ROOT = Path(__file__).resolve().parents[1]
HIDDEN_IMPORTS = ["PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"]
"""pyqtgraph imports these by name as it loads, though we draw without OpenGL."""
QT_MODULES = {
    *("QtCore", "QtGui", "QtWidgets", "QtMultimedia"),
    "QtNetwork",  # for QtMultimedia
    *("QtOpenGL", "QtOpenGLWidgets", "QtSvg"),  # for pyqtgraph
}
UNUSED_QT_FILES = re.compile(
    r"""
    Qt6?(Quick|Qml|Pdf|VirtualKeyboard|EglFS|EglFs|FFmpegStub)
    | /translations/
    | /plugins/(tls|networkinformation|generic|egldeviceintegrations)/
    | /plugins/multimedia/.*ffmpeg
    | /plugins/imageformats/(?!(lib)?q(svg|ico))
    | /plugins/.*q(tvirtualkeyboard|eglfs|linuxfb|vnc|minimal|vkkhr|gtk3)
    | /(lib)?(avcodec|avformat|avutil|swresample|swscale)[.-]  # QAudioSink needs no decoder
    | /opengl32sw
    | /plugins/(xcbglintegrations|wayland-graphics-integration-client)/
    """,
    re.VERBOSE,
)
Files = list[tuple[str, str, str]]
"""PyInstaller's entries: the name in the app, the source, and the kind."""


def required() -> list[metadata.Distribution]:
    """Return the installed distributions that annotator needs, directly or not."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    waiting, found = list(project["dependencies"]), {}
    while waiting:
        requirement = Requirement(waiting.pop())
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            distribution = metadata.distribution(requirement.name)
            if distribution.name not in found:
                found[distribution.name] = distribution
                waiting += distribution.requires or []
    return sorted(found.values(), key=lambda distribution: distribution.name.casefold())


def excluded_modules() -> list[str]:
    """List the modules to leave out of the app.

    Libraries import whatever else is installed, which would make the app depend on chance.
    """
    import PySide6

    wanted = {"annotator", *(distribution.name for distribution in required())}
    owners = metadata.packages_distributions()
    return [
        *(module for module, names in owners.items() if wanted.isdisjoint(names)),
        *(f"PySide6.{module}" for module in PySide6.__all__ if module not in QT_MODULES),
        "tkinter",
    ]


def without_unused_qt(files: Files) -> Files:
    """Leave out Qt's unused files, and the links to them."""

    def unused(name: str) -> bool:
        return "PySide6" in name and bool(UNUSED_QT_FILES.search(Path(name).as_posix()))

    return [
        (name, source, kind)
        for name, source, kind in files
        if not unused(source if kind == "SYMLINK" else name)
    ]


def from_linux(source: str) -> bool:
    """Tell whether this is one of the system's own libraries, and not Python's."""
    return bool(re.fullmatch(r"(/usr)?/lib(64|/[\w-]+-gnu\w*)/(?!.*python).*", source))


def without_orphans(binaries: Files) -> Files:
    """Leave out the system libraries, such as GTK, that only Qt's unused files needed."""
    if not any(from_linux(source) for _, source, _ in binaries):
        return binaries
    own = [source for _, source, kind in binaries if kind != "SYMLINK" and not from_linux(source)]
    needed = {name for source in own for name, _ in get_imports(source)}  # indirect ones too
    return [entry for entry in binaries if not from_linux(entry[1]) or entry[0] in needed]


def with_pythons_libraries(binaries: Files) -> Files:
    """Take Python's own copy of a library that the system has too, as conda's has of Expat.

    The app holds one file of each name, and Python's modules may need the newer one.
    """

    def preferred(name: str, source: str) -> str:
        own = Path(sys.base_prefix, "lib", name)
        return str(own) if from_linux(source) and own.is_file() else source

    return [(name, preferred(name, source), kind) for name, source, kind in binaries]
