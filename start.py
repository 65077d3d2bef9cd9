"""Sets bvdesk up in .venv, beside this file, and starts it. Needs only Python 3.11 to 3.14.

python3 start.py [ARGUMENTS]     opens the window, or does whatever `bvdesk ARGUMENTS` does
python3 start.py test [OPTIONS]  runs the tests, with no display
python3 start.py lint            runs ruff, mypy and import-linter
"""

from __future__ import annotations  # so that an old Python gets as far as being told

import ctypes.util
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")
# What the wheels pinned in constraints.txt are built for.
NEWEST_PYTHON = (3, 14)
OLDEST_GLIBC = {"x86_64": (2, 34), "aarch64": (2, 39)}
OLDEST_MACOS = (14,)
# What the oldest wheels that pyproject.toml allows are built for.
OLDEST_UNPINNED_GLIBC = {"x86_64": (2, 28), "aarch64": (2, 39)}
OLDEST_UNPINNED_MACOS = (12,)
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


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def refusal() -> str | None:
    """Why the pinned versions cannot be installed here, and what to do instead."""
    machine, python = platform.machine(), sys.version_info[:2]
    pythons = f"Python 3.11 to {dotted(NEWEST_PYTHON)}"
    installer = "Use an installer, which brings its own Python: see docs/installing.md."
    tools, runner = Path("env", TOOLS.name), "python3.11" if python < (3, 11) else f'"{sys.executable}"'
    unpinned = "\n    ".join(
        [
            "Install versions that suit this machine, though bvdesk is not tested with them:",
            f"{runner} -m venv env",
            f"{tools / 'pip'} install --prefer-binary .",
            str(tools / "bvdesk"),
        ]
    )
    installers = [installer] if sys.platform == "win32" else []

    def explained(need: str, found: str, ways_out: list[str]) -> str:
        advice = ways_out or ["Use another machine: docs/installing.md lists those that bvdesk runs on."]
        return "\n- ".join([f"The packages that start.py installs need {need}; this is {found}.", *advice])

    if sys.platform == "linux":
        if machine not in OLDEST_GLIBC:
            return explained("a 64-bit Intel, AMD or Arm processor", machine, [])
        library, version = platform.libc_ver()
        glibc = numbers(version) if library == "glibc" else ()
        suits_unpinned = glibc >= OLDEST_UNPINNED_GLIBC[machine]
        installers = [installer] if suits_unpinned and machine == "x86_64" else []
        if glibc < OLDEST_GLIBC[machine]:
            found = f"glibc {version}" if glibc else "a Linux without glibc"
            ways_out = [*installers, unpinned] if suits_unpinned else []
            return explained(f"glibc {dotted(OLDEST_GLIBC[machine])} or later", found, ways_out)
    if sys.platform == "darwin":
        version = platform.mac_ver()[0]
        if numbers(version) < OLDEST_MACOS or machine != "arm64":
            need = f"macOS {dotted(OLDEST_MACOS)} or later on Apple Silicon"
            ways_out = [unpinned] if numbers(version) >= OLDEST_UNPINNED_MACOS else []
            return explained(need, f"macOS {version} on {machine}", ways_out)
    ways_out = [f"Run start.py with a 64-bit {pythons}.", *installers]
    if sys.maxsize < 2**32:
        return explained("a 64-bit Python", "a 32-bit one", ways_out)
    if python < (3, 11):
        return explained(pythons, dotted(python), ways_out)
    if python > NEWEST_PYTHON:
        return explained(pythons, dotted(python), [*ways_out, unpinned])
    return None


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


def is_venv_sound() -> bool:
    """Whether .venv was made in this place and by this Python, and has a pip."""
    report = "import pip, sys; print(ascii((sys.version, sys.base_prefix)))"
    try:
        settings = (VENV / "pyvenv.cfg").read_text(encoding="utf-8", errors="replace")
        answer = subprocess.run([TOOLS / "python", "-I", "-c", report], capture_output=True).stdout
    except OSError:
        return False
    return str(VENV) in settings and answer.strip() == ascii((sys.version, sys.base_prefix)).encode()


def provide_venv() -> None:
    if is_venv_sound():
        return
    if VENV.is_symlink():
        raise SystemExit(f"{VENV} is a link to something that this Python cannot use. Remove the link.")
    if (VENV / "pyvenv.cfg").is_file():
        print("Rebuilding .venv, which is broken, was moved, or was made by another Python.", file=sys.stderr)
    elif VENV.is_file() or any(VENV.glob("*")):
        raise SystemExit(f"{VENV} is not a virtual environment. Move it away, and start again.")
    if subprocess.call([sys.executable, "-m", "venv", "--clear", str(VENV)]):
        raise SystemExit(
            "Cannot make .venv. If Python's venv module is missing, run:\n  sudo apt-get install python3-venv"
        )


def provide_packages(extras: str) -> None:
    """Does nothing, and needs no network, while the pinned versions stay as they are."""
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed{extras}-{hashlib.sha256(recipe + bytes(ROOT)).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing bvdesk's packages into .venv; this takes a minute or two, once.", file=sys.stderr)
    install = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-c", "constraints.txt")
    run(TOOLS / "python", *install, "-e", f".{extras}", cwd=ROOT, stdout=sys.stderr)
    run(TOOLS / "python", "-m", "compileall", "-q", "bvdesk", cwd=ROOT)  # pip skips this when editable
    stamp.touch()


def main(arguments: list[str]) -> None:
    reason = refusal()
    if reason:
        raise SystemExit(reason)
    command = arguments[0] if arguments else "open"
    if command not in ("run", "list"):
        provide_qt_libraries()
    provide_venv()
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
