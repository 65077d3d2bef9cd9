"""The one way to fit a learner. Runs, views and `decompose` all fit, and fail, through here."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np

from bvdesk.engine.workers import processes
from bvdesk.engine.workers.blas import single_threaded_blas
from bvdesk.errors import InputError
from bvdesk.learners.base import Fit, Fits, Learner
from bvdesk.learning_set import LearningSet
from bvdesk.problems.sampling import Stream

Found = TypeVar("Found")
ScikitSettings = Mapping[str, Any] | None


class FitFailed(Exception):
    """A learner could not fit or predict on some data. The message is the reason."""


def learner_seed(seed: int, set_number: int, further: int = 0) -> int:
    """For the fit to a learning set, or for one of the `further` fits that go with it."""
    sequence = np.random.SeedSequence(seed, spawn_key=(Stream.LEARNER, set_number))
    return int(sequence.generate_state(further + 1)[further])


def scikit_settings() -> ScikitSettings:
    """What `sklearn.set_config` has set. That belongs to the calling thread, and must be carried to a fit."""
    read = getattr(sys.modules.get("sklearn"), "get_config", None)  # if it is not imported, nothing is set
    return read() if read else None


@contextmanager
def fit_guard(learners: Iterable[Learner], settings: ScikitSettings) -> Iterator[None]:
    """The conditions of every fit: its code loaded, one BLAS thread, and the user's scikit-learn settings."""
    for learner in learners:
        learner.load()
    with single_threaded_blas(), np.errstate(all="ignore"), ExitStack() as stack:
        if settings is not None:
            from sklearn import config_context

            stack.enter_context(config_context(**settings))
        yield


@contextmanager
def failures_reported() -> Iterator[None]:
    """Turns what unlucky data can raise into `FitFailed`. Any other error is a bug of ours, and surfaces."""
    try:
        yield
    except (InputError, np.linalg.LinAlgError) as error:  # `foreign_code` makes an InputError of a user's
        raise FitFailed(str(error)) from error


def fit_and_read(
    variants: Sequence[Learner],
    sets: Sequence[LearningSet],
    seeds: Sequence[int],
    read: Callable[[Fits], Found],
) -> Found:
    """Fits variants that share a path to each set, and gives what `read` finds. It needs a `fit_guard`."""
    with failures_reported():
        return read(variants[0].fit_each(variants, sets, seeds))


def fit_once(
    learner: Learner,
    data: LearningSet,
    seed: int,
    read: Callable[[Fit], Found],
    settings: ScikitSettings,
    is_isolated: bool = False,
) -> Found:
    """`fit_and_read` for one fit outside a run, under its own guard and, if isolated, in a worker process."""
    if is_isolated:
        try:
            work: Callable[[], Found] = partial(fit_once, learner, data, seed, read, settings)
            return processes.call(work)
        except processes.Crashed as crash:
            raise FitFailed(str(crash)) from None
    with failures_reported(), fit_guard([learner], settings):
        return fit_and_read([learner], [data], [seed], lambda fits: read(fits.fits[0]))
