"""Sets bvdesk up in .venv, beside this file, and starts it. Needs only Python 3.11 or later.

python3 start.py [ARGUMENTS]     opens the window, or does whatever `bvdesk ARGUMENTS` does
python3 start.py test [OPTIONS]  runs the tests, with no display
python3 start.py lint            runs ruff, mypy and import-linter
"""

import ctypes.util
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")
# What Qt loads from the system, and the Debian package of each.
QT_LIBRARIES = {
    "EGL": "libegl1",
    "GL": "libgl1",
    "glib-2.0": "libglib2.0-0",
    "dbus-1": "libdbus-1-3",
    "fontconfig": "libfontconfig1",
    "xkbcommon": "libxkbcommon0",
    "xkbcommon-x11": "libxkbcommon-x11-0",
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-image": "libxcb-image0",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-randr": "libxcb-randr0",
    "xcb-render-util": "libxcb-render-util0",
    "xcb-shape": "libxcb-shape0",
    "xcb-xkb": "libxcb-xkb1",
}


def run(*command: object, **options: object) -> None:
    status = subprocess.call([str(word) for word in command], **options)
    if status:
        raise SystemExit(status)


def provide_qt_libraries() -> None:
    """Installs them if that needs no password; otherwise names the command."""
    if sys.platform != "linux":
        return
    missing = [package for name, package in QT_LIBRARIES.items() if not ctypes.util.find_library(name)]
    if missing and os.geteuid() == 0 and shutil.which("apt-get"):
        quietly = {"env": os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, "stdout": sys.stderr}
        run("apt-get", "update", "-qq", **quietly)
        run("apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing, **quietly)
    elif missing:
        command = f"sudo apt-get install {' '.join(missing)}"
        print(f"Qt needs system libraries that seem to be missing. Run:\n  {command}", file=sys.stderr)


def provide_packages(extras: str) -> None:
    """Does nothing, and needs no network, while the pinned versions stay as they are."""
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed{extras}-{hashlib.sha256(recipe + bytes(ROOT)).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing bvdesk's packages into .venv; this takes a minute or two, once.", file=sys.stderr)
    if not any(TOOLS.glob("pip*")) and subprocess.call([sys.executable, "-m", "venv", str(VENV)]):
        raise SystemExit("Python's venv module is missing. Run:\n  sudo apt-get install python3-venv")
    install = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-c", "constraints.txt")
    run(TOOLS / "python", *install, "-e", f".{extras}", cwd=ROOT, stdout=sys.stderr)
    run(TOOLS / "python", "-m", "compileall", "-q", "bvdesk", cwd=ROOT)  # pip skips this when editable
    stamp.touch()


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        raise SystemExit("bvdesk needs Python 3.11 or later.")
    command = arguments[0] if arguments else "open"
    if command not in ("run", "list"):
        provide_qt_libraries()
    provide_packages("[dev]" if command in ("test", "lint") else "")
    if command == "test":
        offscreen = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        in_parallel = ("-n", "2", "--dist", "loadfile")  # a later -n 0 turns this off
        run(TOOLS / "python", "-m", "pytest", *in_parallel, *arguments[1:], cwd=ROOT, env=offscreen)
    elif command == "lint":
        for tool, *options in (
            ("ruff", "check"),
            ("ruff", "format", "--check"),
            ("mypy",),
            ("lint-imports",),
        ):
            run(TOOLS / tool, *options, cwd=ROOT)
    else:
        run(TOOLS / "bvdesk", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
