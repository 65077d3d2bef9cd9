"""Holds BLAS to one thread during runs: tasks already fill the cores, and the digits must not vary."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """Overlapping limits would race to restore each other's settings, so all runs share one."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0
        self._limited: ThreadpoolController | None = None
        self._limits: list[Any] = []

    def hold(self) -> None:
        with self._lock:
            libraries = _libraries(len(sys.modules))
            if libraries is not self._limited:
                self._limited = libraries
                self._limits.append(libraries.limit(limits=1))
                _let_other_threads_set_limits(libraries)
            self._holders += 1

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                while self._limits:
                    self._limits.pop().restore_original_limits()
                _let_other_threads_set_limits(self._limited)
                self._limited = None


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> ThreadpoolController:
    """Looked for anew after any import, since SciPy and others bring a BLAS of their own."""
    return ThreadpoolController().select(user_api="blas")


def _let_other_threads_set_limits(libraries: Any) -> None:
    """threadpoolctl ignores every thread but the first that set a limit, until that one leaves a block."""
    with libraries.limit():
        pass


_limit = _SharedLimit()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    _limit.hold()
    try:
        yield
    finally:
        _limit.release()
