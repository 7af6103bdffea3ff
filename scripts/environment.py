"""Makes the checkout's `.venv`, on any system and with nothing but Python and pip. The other scripts import it."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def python_of(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(extras: str) -> Path:
    """Installs this checkout with the extras, unless that is already done, and gives the environment's Python."""
    folder = ROOT / ".venv"
    python, stamp = python_of(folder), folder / f"installed-{extras}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes())
    if not stamp.exists() or stamp.read_text() != wanted.hexdigest():
        print("Installing into .venv ...", file=sys.stderr, flush=True)
        if not python.exists():
            run(os.environ.get("PYTHON", sys.executable), "-m", "venv", folder)
        # uv is several times as fast, but it does not read pip's settings, so it is used only when it is asked for.
        uv = os.environ.get("UV")
        installer = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
        run(*installer, "--quiet", "--constraint", "constraints.txt", "--editable", f".[{extras}]")
        stamp.write_text(wanted.hexdigest())
    return python


def run(*words: object) -> None:
    """Runs a command in the checkout, and ends this script if it fails."""
    if status := subprocess.call(list(map(str, words)), cwd=ROOT):
        sys.exit(status)


def become(*words: object) -> None:
    """Hands this process over to a command, so that signals reach it."""
    command = list(map(str, words))
    if os.name != "nt":
        os.execv(command[0], command)
    try:
        sys.exit(subprocess.call(command))
    except KeyboardInterrupt:  # the console has told the command too
        sys.exit(130)
