"""The system libraries that Qt needs on Linux. Without one it aborts, and may blame another.

This module loads nothing of Qt's.
"""

import ctypes
import os
import sys
from collections.abc import Mapping

from annotator.errors import AnnotatorError

# Each library, and the Debian or Ubuntu package that holds it.
ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11.so.6": "libx11-6",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libzstd.so.1": "libzstd1",
}
X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
WAYLAND = {
    "libwayland-client.so.0": "libwayland-client0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
}
SOUND = {
    "libbrotlidec.so.1": "libbrotli1",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libpulse.so.0": "libpulse0",
    "libva-drm.so.2": "libva-drm2",
    "libva.so.2": "libva2",
}


def missing(libraries: Mapping[str, str]) -> dict[str, str]:
    """Return the libraries that cannot be loaded. Systems other than Linux need none."""
    if not sys.platform.startswith("linux"):
        return {}
    return {name: package for name, package in libraries.items() if not _loads(name)}


def require_window_libraries() -> None:
    """Raise an error that names the fix, if the window could not open."""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    wayland = "wayland" in platform or (not platform and os.environ.get("WAYLAND_DISPLAY"))
    x11 = not wayland and (not platform or "xcb" in platform)
    absent = missing(ALWAYS | (WAYLAND if wayland else X11 if x11 else {}))
    if absent:
        packages = " ".join((absent | missing(SOUND)).values())
        raise AnnotatorError(
            "The window needs system libraries that are not installed. On Debian or Ubuntu, run:\n"
            f"    sudo apt-get install {packages}\n"
            f"On other systems, install the packages that provide {', '.join(absent)}."
        )
    if x11 and sys.platform.startswith("linux") and not os.environ.get("DISPLAY"):
        raise AnnotatorError(
            "There is no display to open the window on. "
            "The commands in `annotator --help` work without one."
        )


def _loads(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True
