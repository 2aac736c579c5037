import runpy
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
WHEELS = runpy.run_path(ROOT / "packaging" / "wheels.py")
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def test_every_requirement_has_both_bounds():
    pinned = runpy.run_path(ROOT / "packaging" / "lowest.py")["pinned"]
    project = SETTINGS["project"]
    groups = [SETTINGS["build-system"]["requires"], project["dependencies"]]
    for group in [*groups, *project["optional-dependencies"].values()]:
        assert all("==" in pinned(requirement) for requirement in group)
    with pytest.raises(ValueError, match="upper bound"):
        pinned("av>=14")


def test_every_file_names_the_same_python():
    major, minor = WHEELS["PYTHON_VERSION"]
    assert SETTINGS["project"]["requires-python"] == f">={major}.{minor},<{major}.{minor + 1}"
    assert (ROOT / ".python-version").read_text(encoding="utf-8").strip() == f"{major}.{minor}"


@pytest.mark.parametrize(
    "system",
    [
        ((3, 14), "linux-x86_64", (2, 36)),
        ((3, 14), "win-amd64", ()),
        ((3, 14), "macosx-11.0-arm64", (14, 0)),
        ((3, 14), "macosx-11.0-arm64", (26, 1)),
    ],
)
def test_systems_with_wheels_pass(system):
    assert not WHEELS["lacking"](*system)


@pytest.mark.parametrize(
    ("system", "cause"),
    [
        (((3, 13), "win-amd64", ()), "needs Python 3.14"),
        (((3, 15), "linux-x86_64", (2, 36)), "no build for Python 3.15. Use 3.14"),
        (((3, 14), "win-arm64", ()), "x64 build of Python"),
        (((3, 14), "win32", ()), "64-bit"),
        (((3, 14), "macosx-10.15-x86_64", (14, 0)), "Intel Macs"),
        (((3, 14), "macosx-11.0-arm64", (13, 6, 1)), "macOS 14"),
        (((3, 14), "linux-aarch64", (2, 39)), "no build for linux-aarch64"),
        (((3, 14), "linux-x86_64", (2, 31)), "glibc 2.34"),
        (((3, 14), "linux-x86_64", ()), "glibc 2.34"),
        (((3, 14), "win-amd64", (), False), "standard CPython"),
    ],
)
def test_a_lacking_wheel_is_named(system, cause):
    assert cause in WHEELS["lacking"](*system)


def test_installing_stops_unless_asked_to_compile(monkeypatch):
    monkeypatch.setattr("sysconfig.get_platform", lambda: "win-arm64")
    monkeypatch.delenv("ANNOTATOR_COMPILE", raising=False)
    with pytest.raises(SystemExit, match="Windows on Arm"):
        WHEELS["require_wheels"]()
    monkeypatch.setenv("ANNOTATOR_COMPILE", "1")
    assert WHEELS["require_wheels"]() is None
