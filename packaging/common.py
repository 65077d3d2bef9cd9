"""Places, names and small helpers that building and checking share."""

import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

PACKAGING = Path(__file__).resolve().parent
REPOSITORY = PACKAGING.parent
WORK = REPOSITORY / "build" / "installers"
DIST = REPOSITORY / "dist"
SYSTEMS = ("linux", "windows")
Command = Sequence[str | Path]

_STARTED = time.monotonic()


def installer_name(system: str, version: str) -> str:
    return f"bvdesk_{version}_amd64.deb" if system == "linux" else f"bvdesk-{version}-setup.exe"


def archive_name(system: str, version: str) -> str:
    return f"bvdesk-{version}-{system}-portable.{'tar.xz' if system == 'linux' else 'zip'}"


def say(message: str) -> None:
    print(f"[{time.monotonic() - _STARTED:4.0f} s] {message}", flush=True)


def run(*command: str | Path, **options: Any) -> str:
    """Returns what the command printed. If it fails, so does the script, showing why."""
    words = [str(word) for word in command]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", **options)
    if done.returncode:
        raise SystemExit(
            f"{' '.join(words)}\nended with status {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return done.stdout


def require(packages: dict[str, str]) -> None:
    """Stops unless each program (a key) is there, naming the packages (the values) that bring them."""
    if missing := sorted({package for program, package in packages.items() if not shutil.which(program)}):
        raise SystemExit(f"Some tools are missing. On Debian: sudo apt-get install {' '.join(missing)}")


def remove(folder: Path, *patterns: str) -> None:
    for pattern in patterns:
        for path in list(folder.glob(pattern)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def emptied(folder: Path) -> Path:
    remove(folder.parent, folder.name)
    folder.mkdir(parents=True)
    return folder


def place(source: Path, target: Path) -> Path:
    """Copies a file or a folder. Links become the files that they point to, since FAT has no links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)
    return target
