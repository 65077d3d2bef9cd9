"""Runs work on the window's thread pool, and brings results back to the GUI thread."""

import traceback
import weakref
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Executor, Future
from contextlib import closing
from functools import cache, partial
from threading import Event, Lock
from time import monotonic
from typing import Any

import shiboken6
from PySide6.QtCore import QObject, Qt, QThreadPool, QTimer, Signal

from bvdesk.cancellation import Cancelled, cancelled_by, checkpoint
from bvdesk.errors import InputError
from bvdesk.state.scheduling import Job, Timer

STACK_BYTES = 16 * 2**20  # macOS gives a thread 512 kB, which LLVM and OpenBLAS overrun


class _Courier(QObject):
    """The one long-lived receiver: signals that belong to a runnable lose results when it is deleted."""

    sent = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.sent.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, action: Callable[[], None]) -> None:
        action()


@cache
def _courier() -> _Courier:
    return _Courier()


@cache
def pool() -> QThreadPool:
    threads = QThreadPool()
    # Callers bound their own work. A fit that cannot be interrupted must not keep the next run waiting.
    threads.setMaxThreadCount(4 * threads.maxThreadCount() + 16)
    threads.setStackSize(STACK_BYTES)
    return threads


class PoolExecutor(Executor):
    """Lets the engine's driver feed the `QThreadPool`, with at most so many of its threads."""

    def __init__(self, workers: int) -> None:
        self._idle = workers
        self._queue: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._lock = Lock()

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        with self._lock:
            self._queue.append((future, partial(function, *args, **kwargs)))
            if self._idle:
                self._idle -= 1
                pool().start(self._drain)
        return future

    def _drain(self) -> None:
        while True:
            with self._lock:
                if not self._queue:
                    self._idle += 1
                    return
                future, work = self._queue.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:
                    # The future and its traceback form a cycle, which would keep an abandoned fit's arrays.
                    traceback.clear_frames(error.__traceback__)
                    future.set_exception(error)


class LatestJob(QObject):
    """Owns one piece of background work at a time. Whatever a replaced job says is dropped."""

    reported = Signal(object)
    finished = Signal(object)
    refused = Signal(object)  # an InputError

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._stop = Event()
        self._next: Callable[[], object] | None = None
        self.busy = False
        _courier()  # it must be born on the GUI thread

    def submit(self, function: Callable[[], object]) -> None:
        self.submit_reporting(lambda _report: function())

    def submit_next(self, function: Callable[[], object]) -> None:
        """Lets the current job end first, so that a stream of requests cannot starve them all."""
        if self.busy:
            self._next = function
        else:
            self.submit(function)

    def submit_reporting(self, function: Callable[[Callable[[object], None]], object]) -> None:
        """`function` is given a way to emit `reported` while it works."""
        self.cancel()
        self._stop = Event()
        self.busy = True
        # Workers hold Qt objects weakly, so that none is ever destroyed off the GUI thread.
        pool().start(partial(_work, function, weakref.ref(self), self._stop))

    def cancel(self) -> None:
        self._stop.set()
        self._next = None
        self.busy = False


def _work(
    function: Callable[[Callable[[object], None]], object], job: "weakref.ref[LatestJob]", stop: Event
) -> None:
    def send(signal: str, value: object) -> None:
        _courier().sent.emit(partial(_arrive, job, stop, signal, value))

    try:
        with cancelled_by(stop):
            checkpoint()
            send("finished", function(partial(send, "reported")))
    except Cancelled:
        pass
    except InputError as error:
        send("refused", error)
    except Exception as error:
        send("raised", error)


def _arrive(reference: "weakref.ref[LatestJob]", stop: Event, signal: str, value: Any) -> None:
    job = reference()
    if stop.is_set() or job is None or not shiboken6.isValid(job):
        return
    job.busy = signal == "reported"
    if not job.busy and job._next is not None:
        job.submit(job._next)
    if signal == "raised":
        job.refused.emit(InputError(f"An unexpected error stopped this: {value!r}"))
        raise value
    getattr(job, signal).emit(value)


class _GeneratorJob(LatestJob):
    def start(self, steps: Generator[Any, None, Any]) -> None:
        self.submit_reporting(partial(_exhaust, steps))


def _exhaust(steps: Generator[Any, None, Any], report: Callable[[object], None]) -> object:
    with closing(steps):
        try:
            while True:
                report(next(steps))
        except StopIteration as end:
            return end.value


class _Timer:
    def __init__(self, parent: QObject, action: Callable[[], object]) -> None:
        self._timer = QTimer(parent, singleShot=True)
        self._timer.timeout.connect(action)

    @property
    def is_active(self) -> bool:
        return self._timer.isActive()

    def start(self, seconds: float) -> None:
        self._timer.start(round(1000 * seconds))

    def stop(self) -> None:
        self._timer.stop()


class QtScheduler:
    """The state's `Scheduler`, made of the thread pool and Qt's timers. They end with their parent."""

    def __init__(self, parent: QObject) -> None:
        self._parent = parent

    def job(
        self,
        on_yield: Callable[[Any], object],
        on_return: Callable[[Any], object],
        on_refusal: Callable[[InputError], object],
    ) -> Job:
        job = _GeneratorJob(self._parent)
        job.reported.connect(on_yield)
        job.finished.connect(on_return)
        job.refused.connect(on_refusal)
        return job

    def timer(self, action: Callable[[], object]) -> Timer:
        return _Timer(self._parent, action)

    def now(self) -> float:
        return monotonic()

    @staticmethod
    def executor(workers: int) -> Executor:
        return PoolExecutor(workers)
