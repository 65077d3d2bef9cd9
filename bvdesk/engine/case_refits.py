"""Refits a row's models, for their predictions at a test case where those were not kept."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import partial
from threading import Lock
from typing import Any
from weakref import ref

import numpy as np
from cachetools import LRUCache, cached

from bvdesk.cancellation import checkpoint
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.fitting import FIT_FAILURES, learner_seed
from bvdesk.engine.kept_models import CELLS, LISTED_SETS
from bvdesk.engine.plan import needs_process
from bvdesk.engine.workers import processes
from bvdesk.engine.workers.blas import single_threaded_blas
from bvdesk.engine.workers.scikit_settings import scikit_configured
from bvdesk.learners.base import Learner
from bvdesk.learning_set import Array
from bvdesk.problems.base import Source

REMEMBERED_BYTES = 50_000_000


def predictions_at(estimate: Estimate, row: Row, case: int) -> Array | None:
    """(sets, outputs), of the first sets; NaN where one was not tested there. None if they cannot be had."""
    if (kept := row.kept_at(case)) is not None:
        return kept
    plan = estimate.plan
    if plan is None or not plan.may_fit(row.settings):
        return None
    if not (row.cases.can_refit or plan.tables.user_data):
        return None
    planned, source, outputs = plan.learners[row.learner_index], row.source, row.cases.truth.shape[1]
    # The case's neighbours are predicted too, so that the next pick takes no fit.
    width = max(1, CELLS // (LISTED_SETS * outputs))
    first = case - case % width
    block = range(first, min(first + width, source.case_count))
    decides, settings = estimate.loss.scores_decisions, planned.scikit_settings
    # A live estimator's description does not say all that it is, so its results are known by the object.
    owner = planned.key if row.cases.can_refit else ref(plan.tables)
    found = [np.empty((0, outputs))]
    for index in range(min(row.sets, LISTED_SETS) // source.sets_per_round):
        checkpoint()
        refit = partial(_round, row.settings, source, planned.seed, index, block, decides, settings)
        key = owner, row.learner_index, row.position, index, block
        with suppress(processes.Crashed):  # the run has counted it as failed
            found.append(_remembered(key, refit, needs_process(row.settings, source))[:, case - first])
    return np.concatenate(found)


@cached(LRUCache(REMEMBERED_BYTES, lambda array: array.nbytes + 1000), key=lambda key, *_: key, lock=Lock())
def _remembered(_key: Hashable, refit: Callable[[], Array], is_isolated: bool) -> Array:
    return np.asarray(processes.call(refit) if is_isolated else refit())


def _round(
    learner: Learner,
    source: Source,
    seed: int,
    index: int,
    block: range,
    decides: bool,
    settings: Mapping[str, Any] | None,
) -> Array:
    """(the round's sets, the block's cases, outputs)."""
    round = source.round(index)
    cases = np.arange(source.case_count) if round.cases is None else round.cases
    wanted = np.flatnonzero((block.start <= cases) & (cases < block.stop))
    values = np.full((len(round.draws), len(block), max(1, source.shape.classes)), np.nan)
    learner.load()
    with single_threaded_blas(), scikit_configured(settings), np.errstate(all="ignore"):
        for at, draw in enumerate(round.draws if wanted.size else ()):
            with suppress(*FIT_FAILURES):  # the run has counted and reported it
                fit = learner.fit(draw.data, learner_seed(seed, index * len(round.draws) + at))
                answer = fit.decide if decides else fit.predict
                values[at, cases[wanted] - block.start] = answer(draw.test_x[wanted])[0]
    return values
