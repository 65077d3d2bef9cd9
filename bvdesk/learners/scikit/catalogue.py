"""scikit-learn's own regressors and classifiers. Importing this module is slow."""

import inspect
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from itertools import takewhile
from math import isnan
from typing import Any

from bvdesk.errors import InputError, quoted
from bvdesk.importing import one_importer
from bvdesk.learners.scikit.checks import needs_adapter

with one_importer:
    from sklearn.base import ClassifierMixin, RegressorMixin, clone
    from sklearn.cross_decomposition import CCA, PLSCanonical
    from sklearn.utils import all_estimators, get_tags


def estimator_paths(classes: bool) -> list[str]:
    """The import paths of the classifiers, or the regressors, that need no arguments and take one target."""
    family = ClassifierMixin if classes else RegressorMixin
    return [
        path
        for path, estimator in _own_estimators().items()
        if issubclass(estimator, family) and _is_ready(estimator)
    ]


def default_params(path: str) -> dict[str, Any]:
    """Those defaults of one of scikit-learn's estimators that a file can hold."""
    return {
        name: value
        for name, value in defaults(estimator_class(path, own_only=True)).items()
        if _is_plain(value) and value not in ("deprecated", "warn")
    }


def defaults(estimator: type) -> dict[str, Any]:
    arguments = inspect.signature(estimator).parameters.values()
    return {
        one.name: one.default for one in arguments if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
    }


def estimator_class(path: str, own_only: bool) -> type:
    """With `own_only` the path is looked up, not imported, so it cannot reach any other code."""
    if not own_only:
        return _imported(path)
    own = _own_estimators()
    if path in own:
        return own[path]
    by_name = {estimator.__name__.casefold(): known for known, estimator in own.items()}
    nearest = get_close_matches(path.rpartition(".")[2].casefold(), by_name, n=1, cutoff=0)[0]
    raise InputError(
        f"has no regressor or classifier {quoted(path, 100)}; the nearest is {quoted(by_name[nearest], 100)}"
    )


def takes_parameter(estimator: type, name: str) -> bool:
    """Whether its constructor's signature allows this keyword."""
    try:
        inspect.signature(estimator).bind_partial(**{name: None})
    except TypeError:
        return False
    return True


def _imported(path: str) -> type:
    module, _, name = path.rpartition(".")
    try:
        found = getattr(import_module(module), name)
    except (Exception, SystemExit) as error:  # a user's module can fail in any way
        raise InputError(
            f"cannot be imported from {quoted(path, 100)} ({type(error).__name__}: {error})"
        ) from error
    if isinstance(found, type) and (reason := needs_adapter(found)):
        raise InputError(reason)
    if not isinstance(found, type) or not all(hasattr(found, method) for method in ("fit", "predict")):
        raise InputError(f"must be a class with fit and predict methods, and {quoted(path, 100)} is not")
    return found


@cache
def _own_estimators() -> dict[str, type]:
    paths = {}
    with one_importer:
        found = all_estimators(type_filter=["classifier", "regressor"])
    for name, estimator in found:
        public = takewhile(lambda part: not part.startswith("_"), estimator.__module__.split("."))
        paths[".".join([*public, name])] = estimator
    return dict(sorted(paths.items()))


def check_parameters(estimator: Any) -> None:
    """Raises scikit-learn's error for a value that it does not allow. `fit` checks that first."""
    try:
        clone(estimator).fit(None, None)
    except Exception as error:  # any other is about the missing data
        if type(error).__name__ == "InvalidParameterError":
            raise


def _is_ready(estimator: type) -> bool:
    if hasattr(estimator.__new__, "deprecated_original"):  # making one would print a warning
        return False
    try:
        built = estimator()
        check_parameters(built)
    except (TypeError, ValueError):
        return False
    needs_two_targets = isinstance(built, CCA | PLSCanonical)  # one for each of their default components
    return bool(get_tags(built).target_tags.single_output) and not needs_two_targets


def _is_plain(value: object) -> bool:
    if isinstance(value, tuple | list):
        return all(_is_plain(item) for item in value)
    return not isnan(value) if isinstance(value, float) else value is None or isinstance(value, int | str)
