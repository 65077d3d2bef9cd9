"""What a worker process does before its first task."""

import os
import signal
import sys
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread

import psutil

_lifelines: list[Connection] = []  # closing one would cut it


def prepare_worker(parent: int, lifeline: Connection | None) -> None:
    # Standard output belongs to the results, and convergence is reported in them.
    warnings.simplefilter("ignore")
    with suppress(OSError):  # a window without a console has neither stream
        os.dup2(2, 1)
    # Ctrl+C is for the parent to act on: here it would look like a failed fit.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setsid()
    if lifeline is not None:
        _die_when_cut(lifeline)
    Thread(target=_end_after, args=(parent,), daemon=True).start()


def _die_when_cut(lifeline: Connection) -> None:
    """Has Linux kill this process and its children once the parent's end closes, whoever holds the GIL."""
    if sys.platform == "linux":
        import fcntl

        _lifelines.append(lifeline)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _end_after(parent: int) -> None:
    with suppress(psutil.Error):
        psutil.Process(parent).wait()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(1)
