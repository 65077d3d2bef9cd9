"""How the state meets the outside: it tells listeners what has changed, and borrows threads and timers."""

from collections.abc import Callable, Generator
from concurrent.futures import Executor
from typing import Any, Protocol

from bvdesk.errors import InputError


class Notifier:
    """Calls its listeners in the order that they were connected. They read what is new from the state."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[], object]] = []

    def connect(self, listener: Callable[[], object]) -> None:
        self._listeners.append(listener)

    def notify(self) -> None:
        for listener in self._listeners:
            listener()


class Job(Protocol):
    """Works through one generator at a time, in the background."""

    busy: bool

    def start(self, steps: Generator[Any, None, Any]) -> None:
        """Cancels the generator before it."""

    def cancel(self) -> None:
        """Nothing more is heard of the current generator."""


class Timer(Protocol):
    """Calls its action once, after a delay."""

    @property
    def is_active(self) -> bool: ...

    def start(self, seconds: float) -> None:
        """The wait begins anew if it had begun."""

    def stop(self) -> None: ...


class Scheduler(Protocol):
    """Threads and time. Every callback comes later, and on the thread that owns the state."""

    def job(
        self,
        on_yield: Callable[[Any], object],
        on_return: Callable[[Any], object],
        on_refusal: Callable[[InputError], object],
    ) -> Job: ...

    def timer(self, action: Callable[[], object]) -> Timer: ...

    def now(self) -> float:
        """In seconds, from any start."""

    @staticmethod
    def executor(workers: int) -> Executor:
        """For a run's fits. A job calls it, on its own thread."""
