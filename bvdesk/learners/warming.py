"""Compiles every kernel before it is needed: when an installer is built, or while the window is idle."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from bvdesk.learners.catalogue import parse_learner
from bvdesk.learners.trees.tree import Tree, tiny_learning_set

DELAY_SECONDS = 2.0  # the first plot comes first
# Between them they load every kernel but the one that refits a tree. The most used come first.
LEARNERS = (
    {"kind": "tree"},
    {"kind": "knn"},
    {"kind": "histogram_boosting"},
    {"kind": "mlp"},
    {"kind": "tree", "pruning": "holdout"},
    {"kind": "boosting"},
    {"kind": "dual_pc", "base": {"kind": "tree"}},
    {"kind": "tree", "threshold": "median"},
    {"kind": "best_subset"},
)


def warm_in_background() -> None:
    """Returns at once. A process of its own does the work, since compiling holds the GIL."""
    timer = threading.Timer(DELAY_SECONDS, _call_in_process, [f"warm_while_idle({os.getpid()})"])
    timer.daemon = True
    timer.start()


def compile_for_installers(folder: Path | None = None) -> None:
    """Compiles for the baseline processor, into `compiled.SHIPPED` or else `folder`/kernels."""
    from bvdesk.learners.compiled import BASELINE_CPU, BASELINE_FEATURES, SHIPPED

    _call_in_process(
        "load_every_kernel()",
        NUMBA_CPU_NAME=BASELINE_CPU,
        NUMBA_CPU_FEATURES=BASELINE_FEATURES,
        NUMBA_CACHE_DIR=str(folder or SHIPPED.parent),
    ).check_returncode()


def _call_in_process(call: str, **variables: str) -> subprocess.CompletedProcess[bytes]:
    # It finds modules where this process does, and never in the current folder.
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    command = [sys.executable, "-B", "-P", "-c", f"import {__name__}; {__name__}.{call}"]
    return subprocess.run(command, env=os.environ | variables)


def load_every_kernel() -> None:
    for learner in LEARNERS:
        parse_learner(learner).load()
    data = tiny_learning_set()
    for tree in (Tree(), Tree(threshold="median")):
        for refit in tree.variance_stages(data, 0):
            refit(data)


def _end_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(0)


def warm_while_idle(parent: int) -> None:
    """Gives way to every other process, and ends if the process `parent` does."""
    psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS if sys.platform == "win32" else 19)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    from bvdesk.learners.compiled import cache_folder

    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=cache_folder()).close()
    except OSError:
        return  # the work could not be kept
    load_every_kernel()
