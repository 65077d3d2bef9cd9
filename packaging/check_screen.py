"""A virtual screen, and windows opened on it as a user would open them."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from common import WORK, run, say
from PIL import Image, ImageGrab

EVIDENCE = WORK / "evidence"
DISPLAY = ":77"
PATIENCE_SECONDS = 240
KEY_SECONDS = 3
DRAWING_SECONDS = 10  # for the opening lesson to fill its plots


def expect(holds: object, claim: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {claim}")
    say(f"ok: {claim}")


def comes_true(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.5)
    return True


@contextmanager
def virtual_screen() -> Iterator[None]:
    """It listens only on an abstract socket, which belongs to this network and reaches into a chroot."""
    os.environ["DISPLAY"] = DISPLAY
    EVIDENCE.mkdir(parents=True, exist_ok=True)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    size = ("-screen", "0", "1366x768x24")
    server = subprocess.Popen(["Xvfb", DISPLAY, *size, "-nolock", "-nolisten", "unix", "-noreset"], **quiet)
    expect(
        comes_true(lambda: subprocess.call(["xdotool", "getmouselocation"], **quiet) == 0), "a screen is up"
    )
    subprocess.Popen(["openbox"], **quiet)
    try:
        yield
    finally:
        server.terminate()


def _windows(title: str) -> list[str]:
    search = ["xdotool", "search", "--onlyvisible", "--name", title]
    return subprocess.run(search, capture_output=True, text=True).stdout.split()


def photograph(name: str) -> Image.Image:
    (picture := ImageGrab.grab(xdisplay=DISPLAY)).save(EVIDENCE / f"{name}.png")
    return picture


def press(*keys: str) -> None:
    """In bvdesk's window, which gets time to draw after each."""
    for key in keys:
        run("xdotool", "windowactivate", "--sync", _windows("bvdesk")[0], "key", key)
        time.sleep(KEY_SECONDS)


def check_places(name: str) -> None:
    """In a window that is open."""
    for key, place in (("ctrl+1", "Learn"), ("ctrl+3", "My table")):
        press(key)
        is_there = comes_true(lambda place=place: _windows(f"{place}.*bvdesk"))
        photograph(f"{name}-{place.split()[-1].lower()}")
        expect(is_there, f"{name}: the rail leads to {place}")
    press("ctrl+2")


@contextmanager
def window(command: list[str | Path], name: str, title: str = "bvdesk") -> Iterator[None]:
    """Starts `command`, waits for a window with `title`, photographs the screen, and at the end closes it."""
    with (EVIDENCE / f"{name}.log").open("wb") as log:
        # Through a pipe, because Python under Wine cannot start with its output in a file.
        copier = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=log)
    with copier.stdin as output:
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    has_opened = comes_true(lambda: _windows(title))
    time.sleep(DRAWING_SECONDS)
    photograph(name)
    expect(has_opened and _windows(title), f'{name}: a window with "{title}" in its title opens')
    yield
    run("xdotool", "windowactivate", "--sync", _windows(title)[0], "key", "alt+F4")
    expect(comes_true(lambda: not _windows("bvdesk")), f"{name}: the window closes")
