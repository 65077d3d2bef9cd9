"""Makes unfitted copies of a user's estimator, and seeds everything random in them. Slow to import."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np

from bvdesk.importing import one_importer

with one_importer:
    from sklearn.base import clone

MAX_SEED = 2**31 - 1


def copy_of(estimator: Any) -> Any:
    try:
        return clone(estimator, safe=False)
    except RuntimeError:  # its constructor copies an argument, as CatBoost's does with cat_features
        return deepcopy(estimator)


def parameters_of(estimator: Any) -> dict[str, Any]:
    """By scikit-learn's names, however nested: "ridge__alpha"."""
    return estimator.get_params(deep=True) if _has_parameters(estimator) else {}


def _has_parameters(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def unset_seeds(estimator: Any) -> list[str]:
    """The names of the `random_state` parameters that the user left open."""
    return sorted(
        name
        for name, value in parameters_of(estimator).items()
        if name.split("__")[-1] == "random_state" and value is None
    )


def seed_estimator(estimator: Any, seed: int) -> None:
    """Sets every open `random_state`: also those of splitters, and of the estimators in a parameter grid."""
    rng = np.random.default_rng(seed)
    _seed_parameters(estimator, rng)
    for part in nested_objects(estimator):
        if _has_parameters(part):
            _seed_parameters(part, rng)
        elif getattr(part, "random_state", 0) is None and getattr(part, "shuffle", True):
            part.random_state = int(rng.integers(MAX_SEED))


def _seed_parameters(estimator: Any, rng: np.random.Generator) -> None:
    if names := unset_seeds(estimator):
        states = rng.integers(MAX_SEED, size=len(names)).tolist()
        estimator.set_params(**dict(zip(names, states, strict=True)))


def nested_objects(value: Any) -> Iterator[Any]:
    """The value, then whatever its parameters hold, through lists and dicts too."""
    if isinstance(value, Mapping | list | tuple):
        inner = value.values() if isinstance(value, Mapping) else value
    else:
        yield value
        inner = value.get_params(deep=False).values() if _has_parameters(value) else ()
    for item in inner:
        yield from nested_objects(item)


@contextmanager
def global_generators_seeded(seed: int) -> Iterator[None]:
    """For code that has no `random_state`, such as `mutual_info_regression` inside `SelectKBest`."""
    before = np.random.get_state(), random.getstate()
    np.random.seed(seed)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(before[0])
        random.setstate(before[1])
