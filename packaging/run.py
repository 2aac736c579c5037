"""Set annotator up in this folder's .venv, then run it or its tests. Needs nothing but Python.

python packaging/run.py demo        any of annotator's own arguments
python packaging/run.py test        any further arguments go to pytest

Started with another Python, it hands over to the version in .python-version if that is installed.
Where Debian or Ubuntu lacks Qt's libraries it installs them too, which asks for your password.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from wheels import PYTHON_VERSION, may_compile, require_wheels

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LIST_MISSING = (
    "from annotator.ui.system_libraries import ALWAYS, SOUND, X11, missing;"
    "print(*missing(ALWAYS | SOUND | X11).values())"
)


def needed_python():
    """The command for the Python that annotator needs, or None if it is not installed."""
    version = ".".join(map(str, PYTHON_VERSION))
    command = ["py", f"-{version}"] if os.name == "nt" else [f"python{version}"]
    if (
        shutil.which(command[0])
        and not subprocess.run([*command, "-V"], capture_output=True).returncode
    ):
        return command
    return None


def made_by_another_python():
    settings = ENVIRONMENT / "pyvenv.cfg"
    this = "version = {}.{}.".format(*sys.version_info)
    return settings.exists() and this not in settings.read_text(encoding="utf-8")


def install(extra):
    """Install the checkout with that extra, unless done since the requirements last changed."""
    requirements = (ROOT / "pyproject.toml").read_bytes()
    stamp = ENVIRONMENT / f"installed-{extra or 'base'}"
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == requirements:
        return
    print(f"Installing into {ENVIRONMENT}. This takes a minute or two.", file=sys.stderr)
    venv.create(
        ENVIRONMENT, clear=made_by_another_python(), with_pip=True, symlinks=os.name != "nt"
    )
    target = f".[{extra}]" if extra else "."
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    pip += [] if may_compile() else ["--only-binary=:all:"]
    subprocess.run([*pip, "--editable", target], cwd=ROOT, check=True)
    stamp.write_bytes(requirements)


def install_system_libraries():
    """Those that Qt needs on Debian and Ubuntu. Elsewhere, the app names any that it lacks."""
    if not shutil.which("apt-get"):
        return
    packages = subprocess.check_output([PYTHON, "-c", LIST_MISSING], text=True).split()
    if not packages:
        return
    print(f"Qt needs these system packages: {' '.join(packages)}", file=sys.stderr)
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if not sudo or shutil.which("sudo"):
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        subprocess.call([*apt, "update"])
        subprocess.call([*apt, "install", "--no-install-recommends", *packages])


def main(arguments):
    if sys.version_info[:2] != PYTHON_VERSION and (python := needed_python()):
        return subprocess.call([*python, __file__, *arguments])
    require_wheels()
    testing = arguments[:1] == ["test"]
    install("test" if testing else "")
    if testing or arguments in ([], ["demo"]):
        install_system_libraries()
    if testing:
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([PYTHON, "-m", "annotator", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError:
        sys.exit("Setting up failed, for the reason above.")
    except KeyboardInterrupt:
        sys.exit(130)
