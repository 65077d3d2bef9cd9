"""What the window needs of the operating system. This is imported before Qt, which may be unable to load."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

_BASE_PACKAGES = "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon0"
_X11_PACKAGES = (
    "libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 "
    "libxcb-render-util0 libxcb-shape0 libxcb-xkb1"
)


def missing_requirement(headless_is_fine: bool) -> str | None:
    """What keeps the window from opening, and the cure. A screenshot can be drawn with no display."""
    if sys.platform != "linux":
        return None
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if not platform and not os.environ.get("DISPLAY") and not os.environ.get("WAYLAND_DISPLAY"):
        if not headless_is_fine:
            return "There is no display to open the window on. `bvdesk run FILE` needs none."
        platform = os.environ["QT_QPA_PLATFORM"] = "offscreen"
    uses_x11 = platform == "xcb" or (not platform and not os.environ.get("WAYLAND_DISPLAY"))
    specification = find_spec("PySide6")
    assert specification is not None and specification.origin is not None
    plugin = Path(specification.origin).parent / "Qt/plugins/platforms"
    plugin /= "libqxcb.so" if uses_x11 else "libqoffscreen.so"
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
    except OSError as error:
        return (
            f"Qt needs a system library that is missing ({error}). On Debian or Ubuntu, run:\n"
            f"  sudo apt-get install {_BASE_PACKAGES} {_X11_PACKAGES}"
        )
    return None
