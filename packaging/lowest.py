"""Run the tests on the lowest version of everything that annotator and its tests require.

python packaging/lowest.py        any further arguments go to pytest
"""

import os
import re
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv-lowest"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def pinned(requirement: str) -> str:
    """`name==LOW` for `name>=LOW,<HIGH`. A requirement of any other form is an error."""
    bounds = re.fullmatch(r"([\w.-]+)>=([\w.]+),<[\w.]+", requirement)
    if not bounds:
        raise ValueError(f"{requirement} needs a lower and an upper bound")
    return f"{bounds[1]}=={bounds[2]}"


def main(arguments: list[str]) -> int:
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    project = settings["project"]
    extras = project["optional-dependencies"]
    required = [*project["dependencies"], *extras["cluster"], *extras["test"]]
    builder = [*map(pinned, settings["build-system"]["requires"]), "editables"]
    venv.create(ENVIRONMENT, clear=True, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--only-binary=:all:"]
    subprocess.run([*pip, *builder, *dict.fromkeys(map(pinned, required))], check=True)
    subprocess.run([*pip, "--no-deps", "--no-build-isolation", "--editable", ROOT], check=True)
    return subprocess.call([PYTHON, "-m", "pytest", *arguments], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
