"""Worker processes, for fits that hold the GIL, hang, crash or cannot be interrupted.

Each call has a process to itself, so a crash is blamed on the right task and Stop kills no other.
"""

import atexit
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any, TypeVar, cast

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError
from bvdesk.importing import one_importer

Value = TypeVar("Value")
GRACE_SECONDS = 0.3  # a new process costs more than this, so a short task may end first
IDLE_SECONDS = 600
# Without it, Python looks for modules in the current folder first, where the user's data may lie.
_SAFE_PATH = "PYTHONSAFEPATH"
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_ENVIRONMENT = dict.fromkeys((*_THREAD_LIMITS, _SAFE_PATH), "1")

_idle: list["_Worker"] = []
_starting = Lock()


class Crashed(Exception):
    """The task took its process down."""


class _Worker:
    """One process, which performs one call at a time."""

    def __init__(self) -> None:
        with one_importer:
            from multiprocessing import Pipe

            from loky import ProcessPoolExecutor

        from bvdesk.engine.workers.process_start import prepare_worker

        self._lifeline = Pipe(duplex=False) if sys.platform == "linux" else (None, None)
        with _helpers_kept_from_current_folder():
            self.executor = ProcessPoolExecutor(
                1,
                timeout=IDLE_SECONDS,
                initializer=prepare_worker,
                initargs=(os.getpid(), self._lifeline[0]),
                env=_ENVIRONMENT,
            )
            self.future: Future[Any] = self.executor.submit(os.getpid)

    def result(self) -> Any:
        while not wait([self.future], timeout=0.05).done:
            checkpoint()
        checkpoint()  # a signal that stops the program may have ended the worker too
        return self.future.result()

    def perform(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self.future = self.executor.submit(function, *arguments)
        return self.result()

    def give_back(self) -> None:
        is_done = wait([self.future], timeout=GRACE_SECONDS).done
        if is_done and not isinstance(self.future.exception(), BrokenExecutor):
            _idle.append(self)
        else:
            self.executor.shutdown(wait=False, kill_workers=True)


@contextmanager
def _helpers_kept_from_current_folder() -> Iterator[None]:
    """loky starts helper processes beside the first worker, and gives them this process's environment."""
    with _starting:
        before = os.environ.get(_SAFE_PATH)
        os.environ[_SAFE_PATH] = "1"
        try:
            yield
        finally:
            if before is None:
                del os.environ[_SAFE_PATH]
            else:
                os.environ[_SAFE_PATH] = before


def call(function: Callable[[], Value]) -> Value:
    """Blocks until the result is in. Cancelling the calling thread ends the process."""
    with one_importer:
        from loky.backend.reduction import dumps

    packed, worker = bytes(dumps(function)), _ready_worker()
    try:
        return cast(Value, worker.perform(_with_search_path, list(sys.path), packed))
    except BrokenExecutor:
        raise Crashed("it crashed its worker process") from None
    finally:
        worker.give_back()


def _ready_worker() -> _Worker:
    """One that has just answered. Killing one that is not yet reading would block its sender for ever."""
    while True:
        worker, is_new = None, False
        with suppress(IndexError):
            worker = _idle.pop()
        if worker is None:
            worker, is_new = _Worker(), True
        try:
            worker.result() if is_new else worker.perform(os.getpid)
        except BrokenExecutor as error:  # it died while idle, which is no task's fault
            worker.executor.shutdown(wait=False, kill_workers=True)
            if is_new:
                raise InputError("A worker process could not start. The machine may lack memory.") from error
        except BaseException:
            worker.give_back()
            raise
        else:
            return worker


@atexit.register
def close() -> None:
    while _idle:
        _idle.pop().executor.shutdown(wait=True, kill_workers=True)


def _with_search_path(search_path: list[str], packed: bytes) -> Any:
    """Unpacks last, since the function's module may lie in a folder added after this process started."""
    sys.path[:] = search_path
    return pickle.loads(packed)()
