"""Frees what finished runs leave behind, and gives it back to the system."""

import ctypes
import gc
import linecache
import platform
import sys
import time
from functools import partial

import psutil
from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtWidgets import QApplication

from bvdesk.gui.common.background import pool

SMALL_BYTES = 400_000_000  # a smaller window keeps what it has freed, which the next run will ask for
GROWTH_BYTES = 25_000_000  # between searches of every object for cycles
MANY_MODULES = 200
LARGE_BYTES = 700_000_000  # a larger window searches its frozen objects too, which takes a fifth of a second
THAW_SECONDS = 60  # between those searches, which also wait until nothing runs
_M_ARENA_MAX = -8  # from glibc's malloc.h


class MemoryKeeper(GarbageCollector):  # type: ignore[misc]
    """Collects cycles on the GUI thread, where Qt objects may be destroyed.

    Python goes by the number of objects, and so would leave a few old ones that hold big arrays for minutes.
    """

    def __init__(self) -> None:
        super().__init__(interval=1.0)
        self._glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
        if self._glibc:
            self._glibc.mallopt(_M_ARENA_MAX, 1)  # or each thread's heap would keep up to 64 MB past trimming
        self._process = psutil.Process()
        self._modules = len(sys.modules)
        self._least = 0  # bytes held since the last full collection
        self._owes_thaw = False
        self._next_thaw = 0.0

    def check(self) -> None:
        held = self._process.memory_info().rss
        self._least = min(self._least, held)
        has_grown = held > max(SMALL_BYTES, self._least + GROWTH_BYTES)
        self._owes_thaw = held > LARGE_BYTES and (has_grown or self._owes_thaw)
        thaws = self._owes_thaw and time.monotonic() >= self._next_thaw and not pool().activeThreadCount()
        if (has_grown or thaws) and not QApplication.mouseButtons():
            linecache.clearcache()  # Qt has read into it the source of every module imported: up to 50 MB
            if thaws:  # results that were in use when they were frozen may be garbage by now
                self._owes_thaw, self._next_thaw = False, time.monotonic() + THAW_SECONDS
                gc.unfreeze()
            gc.collect()  # a pause that a drag would feel
            self._least = held
            # The modules' objects would slow every later search.
            if thaws or len(sys.modules) > self._modules + MANY_MODULES:
                self._modules = len(sys.modules)
                gc.freeze()
        else:
            super().check()
        if held > SMALL_BYTES and self._glibc:
            pool().start(partial(self._glibc.malloc_trim, 0))
