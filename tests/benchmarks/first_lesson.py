"""A lesson's first run after installing, against its second. Each run is a new process, timed whole."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bvdesk.learners.warming import compile_for_installers
from tests.benchmarks.timing import heading, row, seconds, shown

SCRIPT = """
import pathlib, sys, bvdesk
from bvdesk.learners import compiled
compiled.SHIPPED = pathlib.Path(sys.argv[2], "kernels")
bvdesk.run(sys.argv[1])
"""


def run_lesson(lesson, shipped, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-c", SCRIPT, lesson, shipped], env=environment, check=True)


def main():
    with TemporaryDirectory() as shipped:
        compiling = seconds(partial(compile_for_installers, Path(shipped)))
        heading("lesson", "second time", "first, from an installer", "goal", "first, from source, unwarmed")
        for lesson in ("bagging", "learners"):
            with TemporaryDirectory() as cache:
                installed = seconds(partial(run_lesson, lesson, shipped, cache))
                cold, second = (seconds(partial(run_lesson, lesson, cache, cache)) for _ in range(2))
            row(lesson, shown(second), f"{installed / second:.2f}×", "1.5×", f"{cold / second:.2f}×")
    print(f"\nWarming every kernel takes {shown(compiling)}. After it, the first time is as the second.")


if __name__ == "__main__":
    main()
