"""An estimator's arguments: as a file holds them, as scikit-learn takes them, and as a sweep sees them."""

from collections.abc import Mapping
from math import inf, isnan
from typing import Any

import numpy as np

from bvdesk.errors import InputError, folded, quoted, suggestion
from bvdesk.learning_set import ClassLabels
from bvdesk.parameters import Parameter, unspelt


def plain_argument(value: object, name: str, depth: int = 0) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return unspelt(value)
    if value is None or isinstance(value, int) or (isinstance(value, float) and not isnan(value)):
        return value
    if depth < 5 and isinstance(value, list | tuple):
        return tuple(plain_argument(item, name, depth + 1) for item in value)
    if depth < 5 and isinstance(value, Mapping):
        return {str(key): plain_argument(item, name, depth + 1) for key, item in value.items()}
    raise InputError(f"must be a number, text, true, false or a list of them, not {quoted(value)}.", (name,))


def for_scikit(name: str, value: object, labels: ClassLabels | None) -> object:
    """A file's keys are always text, but an estimator wants numbers, or the labels of the classes."""
    if not isinstance(value, dict):
        return value
    if labels is not None and name in ("class_weight", "class_weights"):
        return {_label(key, name, labels): item for key, item in value.items()}
    return {int(key) if key.removeprefix("-").isdecimal() else key: item for key, item in value.items()}


def _label(key: str, name: str, labels: ClassLabels) -> str | int:
    for spell in (str, folded):
        for known in (labels.values, labels.names):
            alike = [at for at, one in enumerate(known) if spell(str(one)) == spell(key)]
            if len(alike) == 1:
                return labels.values[alike[0]]
    raise InputError(f"has no class {quoted(key)} for {name}. {suggestion(key, labels.names)}")


def declared_argument(key: str, value: object) -> Parameter:
    """What a sweep needs to know of an estimator's argument, guessed from its present value."""
    hints: dict[str, Any] = {"type": "number"}
    if isinstance(value, bool):
        hints = {"type": "flag", "sweep": (False, True)}
    elif isinstance(value, int):
        around = {max(1, round(value * factor)) for factor in (0.2, 0.5, 1, 2, 5)}
        hints = {"type": "integer", "sweep": tuple(sorted(around))}
    elif value == inf:
        hints |= {"log": True, "sweep": (0.1, 1.0, 10.0, 100.0, inf)}
    elif isinstance(value, float) and value > 0:
        hints |= {"log": True, "sweep": tuple(float(f"{value * 10.0**power:.6g}") for power in range(-2, 3))}
    elif isinstance(value, str):
        hints = {"type": "text", "sweep": (value,)}
    help = f"The estimator's argument {key}."
    return Parameter(key, help, name=f"params.{key}", optional=True, takes_text=True, absent="None", **hints)


def holds_many_models(class_name: str) -> bool:
    """Whether an estimator is a forest, a bagging or a boosting. Unimported, only its name tells."""
    return any(word in class_name for word in ("Forest", "Trees", "Boost", "Bagging", "LGBM", "XGB"))
