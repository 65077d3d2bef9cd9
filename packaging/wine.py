"""A throwaway Windows under Wine, in which the build compiles kernels and the check installs."""

import os
from pathlib import Path

from common import PACKAGING, emptied, place, run

COMPILER = "x86_64-w64-mingw32-gcc"
FILES = PACKAGING / "windows"


def new_windows(folder: Path, user: str) -> dict[str, str]:
    """Makes one in `folder`/wine, and returns the environment that selects it."""
    prefix = emptied(folder) / "wine"
    environment = os.environ | {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        # No offer to download Mono or Gecko, no entries in this machine's menus, and our own C library.
        "WINEDLLOVERRIDES": "mscoree=;mshtml=;winemenubuilder.exe=;ucrtbase=n,b",
        "HOME": str(folder),
        "USER": user,
        "LC_ALL": "C.UTF-8",
    }
    run("wine", "winecfg", "-v", "win10", env=environment)
    library = prefix / "drive_c" / "windows" / "system32" / "bcryptprimitives.dll"
    run(COMPILER, "-shared", FILES / "wine_random.c", "-o", library)
    return environment


def bridge_gaps(application: Path) -> Path:
    """Adds a file that lets an installed copy run under Wine, and returns it."""
    target = application / "runtime" / "Lib" / "site-packages" / "sitecustomize.py"
    return place(FILES / "wine_gaps.py", target)
