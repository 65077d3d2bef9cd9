"""Finds whether a fitted estimator, or any that it holds, ran out of iterations."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np


def ran_out_of_iterations(estimator: Any) -> bool | None:
    """None if no part of it iterates until it converges.

    This reads `n_iter_`, because warnings cannot be caught safely while other threads fit.
    """
    limited = [part for part in _estimators_in(estimator, set()) if _has_iterated_to_converge(part)]
    return any(np.max(part.n_iter_) >= part.max_iter for part in limited) if limited else None


def _has_iterated_to_converge(part: Any) -> bool:
    done, limit = getattr(part, "n_iter_", None), getattr(part, "max_iter", None)
    if done is None or not np.size(done) or not isinstance(limit, Integral) or int(limit) <= 0:
        return False
    # For boosting, and for those that never test convergence, `max_iter` is the number that was asked for.
    never_tests = getattr(part, "tol", 0) is None or getattr(part, "evaluate_every", 1) in (0, -1)
    return not never_tests and not hasattr(part, "staged_predict")


def _estimators_in(value: Any, seen: set[int]) -> Iterator[Any]:
    """The value if it is an estimator, then all that it holds: steps, members, the winner of a search."""
    if isinstance(value, str | float | int | type | None) or id(value) in seen:
        return
    seen.add(id(value))
    if isinstance(value, Mapping | list | tuple):
        inner = value.values() if isinstance(value, Mapping) else value
    elif hasattr(type(value), "fit") or hasattr(type(value), "predict_proba"):  # a calibrated fold has no fit
        yield value
        inner = getattr(value, "__dict__", {}).values()
    else:
        return
    for item in inner:
        yield from _estimators_in(item, seen)
