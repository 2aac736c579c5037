# PyInstaller's recipe for Linux, Windows and macOS. Run it through build.py.

import sys

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.insert(0, SPECPATH)
from build import ICON, NOTICES
from contents import (
    HIDDEN_IMPORTS,
    ROOT,
    excluded_modules,
    with_pythons_libraries,
    without_orphans,
    without_unused_qt,
)
from notices import notices

from annotator.version import VERSION

analysis = Analysis(
    [str(ROOT / "annotator" / "__main__.py")],
    pathex=[str(ROOT)],
    datas=[(str(ROOT / "resources"), "annotator/resources"), *collect_data_files("docx")],
    hiddenimports=[*collect_submodules("annotator"), *HIDDEN_IMPORTS],  # commands are imported by name
    excludes=excluded_modules(),
)
binaries = with_pythons_libraries(without_orphans(without_unused_qt(analysis.binaries)))
datas = without_unused_qt(analysis.datas)
NOTICES.write_text(notices(source for _, source, _ in binaries), encoding="utf-8")
datas.append((NOTICES.name, str(NOTICES), "DATA"))
modules = PYZ(analysis.pure)


def program(name, *, console):
    icon = None if sys.platform == "linux" else str(ICON)
    return EXE(
        modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon
    )


# Outside Linux a program either has a terminal or has none, so the commands get their own.
if sys.platform == "linux":
    programs = [program("annotator", console=True)]
else:
    programs = [program("annotator", console=False), program("annotator-cli", console=True)]
folder = COLLECT(*programs, binaries, datas, name="annotator")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Annotator.app",
        icon=str(ICON),
        version=VERSION,
        info_plist={
            "CFBundleExecutable": "annotator",
            "LSBackgroundOnly": False,  # PyInstaller sets it when the last program has a terminal
            "NSHighResolutionCapable": True,
        },
    )
