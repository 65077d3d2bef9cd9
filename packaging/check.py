"""Installs what build.py made, with no network, and checks it against the source install that runs this.

Needs root, for private mounts and a private network. The first time, it downloads a small Debian.
Screenshots and exports go to build/installers/evidence.

Every install opens the window, imports xlsx, Parquet, SPSS and packed CSV files, runs a scikit-learn
estimator in workers and exports a PDF. Its numbers must match to a millionth of the largest. Besides:

- The .deb on a desktop, and the setup for one user under Wine: an upgrade, the menu entry, the three places,
  a diagnosis, predictions, a handout, marks, feedback, printed slides, an animation, uninstalling.
- The .deb on a minimal Debian with a read-only home, and the Windows archive in a read-only folder: a slide
  whose formula comes line by line.
- The Linux archive on a read-only exFAT volume, and the setup for all users in a folder of its own.

Wine 8 lacks three parts of Windows 10: see windows/wine_gaps.py and wine_random.c.
"""

import argparse
import os
import sys

import check_linux
import check_windows
from check_product import Reference
from check_screen import virtual_screen
from common import DIST, SYSTEMS, archive_name, installer_name, require, run, say

from bvdesk.version import VERSION

CHECKERS = {"linux": check_linux, "windows": check_windows}
TOOLS = {
    "unshare": "util-linux",
    "ip": "iproute2",
    "Xvfb": "xvfb",
    "xdotool": "xdotool",
    "openbox": "openbox",
}
# Mounts and processes made inside end with the check, however it ends.
ISOLATION = ("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", nargs="?", choices=SYSTEMS, help="default: both")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    systems = [options.system] if options.system else SYSTEMS
    if options.isolated:
        check(systems)
    else:
        prepare(systems)
        os.execvp(ISOLATION[0], [*ISOLATION, sys.executable, *sys.argv, "--isolated"])


def prepare(systems: list[str]) -> None:
    """The part that may need the network."""
    if os.geteuid() != 0:
        raise SystemExit("Run this as root, with the Python of a source install.")
    require(TOOLS | {tool: package for system in systems for tool, package in CHECKERS[system].TOOLS.items()})
    for system in systems:
        for name in (installer_name(system, VERSION), archive_name(system, VERSION)):
            if not (DIST / name).is_file():
                raise SystemExit(f"There is no dist/{name}. Run packaging/build.py first.")
    os.umask(0o022)
    if "linux" in systems:
        check_linux.prepare_roots()


def check(systems: list[str]) -> None:
    run("ip", "link", "set", "lo", "up")
    reference = Reference()
    with virtual_screen():
        for system in systems:
            CHECKERS[system].check(reference)
    say("All checks passed. Now look at the pictures in build/installers/evidence.")


if __name__ == "__main__":
    main()
