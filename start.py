"""Runs evilpy from a checkout, with nothing installed but Python. It keeps what it needs in .venv.

python3 start.py shell        or any other command of evilpy's
python3 start.py test         arguments go to pytest
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra: str) -> None:
    """Once for each version of pyproject.toml."""
    stamp, wanted = VENV / f"installed{extra}", f"{ROOT}\n".encode() + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing evilpy{extra} in {VENV} ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".{extra}"]
    if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    subprocess.call([PYTHON, "-m", "compileall", "-q", "evilpy", "structs"], cwd=ROOT)  # pip skips editable sources
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 15):  # noqa: UP036 (pip has not checked it yet)
        sys.exit("evilpy needs Python 3.15 or later.")
    is_test = arguments[:1] == ["test"]
    install("[test]" if is_test else "")
    signal.signal(signal.SIGINT, lambda number, frame: None)  # Ctrl-C is for the child
    if is_test:
        return subprocess.call([PYTHON, "-m", "pytest", "--numprocesses", "auto", *arguments[1:]], cwd=ROOT)
    return subprocess.call([PYTHON, "-m", "evilpy", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
