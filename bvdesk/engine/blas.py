"""Holds BLAS to one thread during runs: tasks already fill the cores, and the digits must not vary."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController


class _Holders:
    """Overlapping limits would race to restore each other's settings, so all runs share one."""

    lock = Lock()
    count = 0
    limit: Any = None


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def _let_other_threads_set_limits() -> None:
    """threadpoolctl ignores every thread but the first that set a limit, until that one leaves a block."""
    with _controller().limit():
        pass


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    with _Holders.lock:
        if _Holders.count == 0:
            _Holders.limit = _controller().limit(limits=1, user_api="blas")
            _let_other_threads_set_limits()
        _Holders.count += 1
    try:
        yield
    finally:
        with _Holders.lock:
            _Holders.count -= 1
            if _Holders.count == 0:
                _Holders.limit.restore_original_limits()
                _let_other_threads_set_limits()
