"""Lets long work notice that nobody waits for it any more."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


class Cancelled(BaseException):
    """Raised inside work that was stopped. Not an Exception, so that it is never counted as a failed fit."""


@contextmanager
def cancelled_by(stop: Event) -> Iterator[None]:
    """Inside this block, on this thread, `checkpoint` raises once `stop` is set."""
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def checkpoint() -> None:
    """Call this between the steps of anything that may take longer than a tenth of a second."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise Cancelled
