"""Gives the system back the memory that finished runs have freed."""

import ctypes
import sys

import psutil
from PySide6.QtCore import QObject, QTimer

from bvdesk.gui.common.background import pool

UNTRIMMED_BYTES = 400_000_000  # a smaller window keeps what it has freed, which the next run will ask for


class MemoryTrimmer(QTimer):
    """glibc keeps what each thread frees, so without this a long day's window holds twice what it uses."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=1000)
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
        self._process = psutil.Process()
        self.timeout.connect(self._look)
        self.start()

    def _look(self) -> None:
        if self._process.memory_info().rss > UNTRIMMED_BYTES and (trim := self._trim) is not None:
            pool().start(lambda: trim(0))
