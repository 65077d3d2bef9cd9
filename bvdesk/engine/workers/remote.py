"""Sends tasks to someone else's executor, whose workers may come and go with any code."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import TypeVar

from bvdesk.errors import InputError
from bvdesk.version import VERSION, code_digest

Outcome = TypeVar("Outcome")


def submit_remotely(executor: Executor, task: Callable[[], Outcome]) -> Future[Outcome]:
    return executor.submit(_perform_with, code_digest(), task)


def _perform_with(digest: str, task: Callable[[], Outcome]) -> Outcome:
    if digest != code_digest():
        raise InputError(
            f"A worker has another build of bvdesk ({VERSION}), which could give other digits. "
            "Install the same one on every worker."
        )
    return task()
