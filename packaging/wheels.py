"""Which systems the dependencies have wheels for. Elsewhere pip would start to compile Praat."""

from __future__ import annotations  # Pythons that are too old must get as far as the message

import os
import platform
import sys
import sysconfig

PYTHON_VERSION = (3, 14)
OLDEST_MACOS = (14,)
OLDEST_GLIBC = (2, 34)
COMPILE = "ANNOTATOR_COMPILE"


def lacking(
    python: tuple[int, ...], tag: str, system_version: tuple[int, ...], standard: bool = True
) -> str:
    """Say why annotator cannot be installed from wheels, or return "" if it can.

    `tag` is Python's own platform, such as win-amd64. `system_version` is that of macOS or of
    glibc. A `standard` Python is CPython with its global interpreter lock.
    """
    needed, this = (".".join(map(str, version)) for version in (PYTHON_VERSION, python))
    if python < PYTHON_VERSION:
        return f"it needs Python {needed}, and this is {this}."
    if python > PYTHON_VERSION:
        return (
            f"Praat (parselmouth) and ONNX Runtime have no build for Python {this}. Use {needed}."
        )
    if not standard:
        return "Qt (PySide6) has no build for this kind of Python. Use the standard CPython."
    if tag.startswith("macosx") and tag.endswith("x86_64"):
        return "ONNX Runtime has no build for Intel Macs. On Apple silicon, use the arm64 Python."
    if tag.startswith("macosx"):
        return "" if system_version >= OLDEST_MACOS else "Qt (PySide6) needs macOS 14 or later."
    if tag == "win-arm64":
        return (
            "Praat (parselmouth) has no build for Windows on Arm. "
            "Use the x64 build of Python, which Windows 11 on Arm can run."
        )
    if tag == "win32":
        return "Qt (PySide6) has no build for 32-bit Python. Use the 64-bit one."
    if tag not in ("win-amd64", "linux-x86_64"):
        return f"Praat (parselmouth) or Qt (PySide6) has no build for {tag}."
    if tag.startswith("linux") and system_version < OLDEST_GLIBC:
        return "Qt (PySide6) needs glibc 2.34 or later, as in Ubuntu 22.04, Debian 12 or RHEL 9."
    return ""


def may_compile() -> bool:
    return bool(os.environ.get(COMPILE))


def require_wheels() -> None:
    """Exit, with the reason, on a system that lacks a wheel."""
    version = platform.mac_ver()[0] or platform.libc_ver()[1]
    reason = lacking(
        sys.version_info[:2],
        sysconfig.get_platform().replace("universal2", platform.machine()),
        tuple(int(part) for part in version.split(".") if part.isdecimal()),
        sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED"),
    )
    if reason and not may_compile():
        sys.exit(f"annotator cannot be installed here: {reason}")
