"""Worker processes for estimators that hold the GIL, hang or crash.

Each call has a process to itself, so a crash is blamed on the right task and Stop kills no other.
"""

import atexit
import os
import pickle
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from typing import Any, TypeVar

from bvdesk.cancellation import checkpoint
from bvdesk.importing import one_importer

Value = TypeVar("Value")
GRACE_SECONDS = 0.3  # a new process costs more than this, so a short task may end first
IDLE_SECONDS = 600
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_idle: list[Any] = []


class Crashed(Exception):
    pass


def call(function: Callable[[], Value]) -> Value:
    """Blocks until the result is in. Cancelling the calling thread ends the process."""
    with one_importer:
        from loky.backend.reduction import dumps

    packed, worker = bytes(dumps(function)), _borrow()
    # Killing a process that is not yet reading would leave the thread that sends to it blocked for ever.
    future = worker.submit(os.getpid)
    try:
        _await(future)
        checkpoint()
        future = worker.submit(_with_search_path, list(sys.path), packed)
        return _await(future)
    except BrokenExecutor:
        raise Crashed("it crashed its worker process") from None
    finally:
        _give_back(worker, future)


def _await(future: Future[Value]) -> Value:
    while not wait([future], timeout=0.05).done:
        checkpoint()
    return future.result()


@atexit.register
def close() -> None:
    while _idle:
        _idle.pop().shutdown(wait=True, kill_workers=True)


def _borrow() -> Any:
    with one_importer:
        from loky import ProcessPoolExecutor

    with suppress(IndexError):
        return _idle.pop()
    return ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=_quieten, env=_ONE_THREAD)


def _give_back(worker: Any, future: Future[Any]) -> None:
    if wait([future], timeout=GRACE_SECONDS).done and not isinstance(future.exception(), BrokenExecutor):
        _idle.append(worker)
    else:
        worker.shutdown(wait=False, kill_workers=True)


def _quieten() -> None:
    """Standard output belongs to the results, and convergence is reported in them."""
    warnings.simplefilter("ignore")
    with suppress(OSError):  # a window without a console has neither stream
        os.dup2(2, 1)


def _with_search_path(search_path: list[str], packed: bytes) -> Any:
    """Unpacks last, since the function's module may lie in a folder added after this process started."""
    sys.path[:] = search_path
    return pickle.loads(packed)()
