"""One fit outside a run, with the guards that a run gives its fits."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from bvdesk.engine.fitting import FIT_FAILURES
from bvdesk.engine.plan import needs_process
from bvdesk.engine.workers import processes
from bvdesk.engine.workers.blas import single_threaded_blas
from bvdesk.learners.base import Learner
from bvdesk.problems.base import Source

Found = TypeVar("Found")


class FitFailed(Exception):
    """Says why."""


def fit_once(learner: Learner, source: Source, work: Callable[[], Found]) -> Found:
    """What `work` finds by fitting the learner. It may be sent to a worker process."""
    guarded = partial(_guarded, learner, work)
    try:
        return processes.call(guarded) if needs_process(learner, source) else guarded()
    except processes.Crashed as crash:
        raise FitFailed(str(crash)) from None


def _guarded(learner: Learner, work: Callable[[], Found]) -> Found:
    try:
        learner.load()
        with single_threaded_blas():
            return work()
    except FIT_FAILURES as error:
        raise FitFailed(str(error)) from error
