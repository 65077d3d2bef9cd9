"""Builds the installers and portable archives of the committed tree into dist/. See CONTRIBUTING.md."""

import argparse
import os
import shutil

import build_linux
import build_windows
import payload
from common import DIST, SYSTEMS, require, say

BUILDERS = {"linux": build_linux, "windows": build_windows}
MAX_MEGABYTES = 250


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", nargs="?", choices=SYSTEMS, help="default: both")
    chosen = parser.parse_args().system
    builders = [BUILDERS[chosen]] if chosen else list(BUILDERS.values())
    if not shutil.which("micromamba"):
        raise SystemExit("micromamba is missing: install it from conda-forge, and put it on the PATH.")
    require({"git": "git"} | {tool: package for each in builders for tool, package in each.TOOLS.items()})

    os.umask(0o022)  # every user must be able to read what an administrator installs
    DIST.mkdir(exist_ok=True)
    release = payload.committed_release()
    for builder in builders:
        for file in builder.build(release):
            megabytes = file.stat().st_size / 1e6
            say(f"Built dist/{file.name}: {megabytes:.0f} MB")
            if megabytes >= MAX_MEGABYTES:
                raise SystemExit(f"{file.name} must stay under {MAX_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
