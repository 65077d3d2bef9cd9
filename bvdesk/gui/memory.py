"""Gives the system back the memory that finished runs have freed."""

import ctypes
import sys

import psutil
from PySide6.QtCore import QObject, QTimer

from bvdesk.gui.common.background import pool

SLACK_BYTES = 30_000_000  # freed memory up to this much is kept, as the next run would only ask for it again


class MemoryTrimmer(QTimer):
    """glibc keeps what each thread frees, so without this a long day's window holds twice what it uses."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=1000)
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
        self._process = psutil.Process()
        self._least = self._process.memory_info().rss  # since the last trim
        self.timeout.connect(self._look)
        self.start()

    def _look(self) -> None:
        held = self._process.memory_info().rss
        self._least = min(self._least, held)
        if held > self._least + SLACK_BYTES and (trim := self._trim) is not None:
            self._least = held
            pool().start(lambda: trim(0))
