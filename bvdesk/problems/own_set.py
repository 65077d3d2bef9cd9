"""A learning set whose points were placed by hand. It is drawn and fitted, but never counted in the terms."""

from math import isfinite
from typing import Annotated, Self

import numpy as np
from pydantic import PlainValidator, model_validator

from bvdesk.errors import InputError, quoted, suggestion
from bvdesk.learning_set import Array
from bvdesk.parameters import Settings

MOST_POINTS = 1000
LARGEST = 1e15


def is_coordinate(value: object) -> bool:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return is_number and abs(value) <= LARGEST and isfinite(value)  # type: ignore[arg-type]


def listed(values: object, least: int = 1) -> list[object]:
    values = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(values, list | tuple) or not least <= len(values) <= MOST_POINTS:
        raise InputError(f"must be a list of {least} to {MOST_POINTS:,} points, not {quoted(values)}.")
    return list(values)


def is_pair(point: object) -> bool:
    return isinstance(point, list | tuple) and len(point) == 2 and all(map(is_coordinate, point))


def _inputs(values: object) -> tuple[object, ...]:
    points = listed(values)
    if all(map(is_pair, points)):
        return tuple(map(tuple, points))  # type: ignore[arg-type]
    for point in points:
        if not is_coordinate(point):
            raise InputError(f"must hold only numbers, or only pairs of numbers, not {quoted(point)}.")
    return tuple(points)


def _targets(values: object) -> tuple[object, ...]:
    for value in listed(values):
        if not (is_coordinate(value) or isinstance(value, str)):
            raise InputError(f"must hold numbers or the names of classes, not {quoted(value)}.")
    return tuple(listed(values))


class OwnSet(Settings):
    """Points with one input and a numeric target, or with two inputs and a class."""

    x: Annotated[tuple[float, ...] | tuple[tuple[float, float], ...], PlainValidator(_inputs)]
    y: Annotated[tuple[float | str, ...], PlainValidator(_targets)]

    @model_validator(mode="after")
    def _has_a_target_for_each(self) -> Self:
        if len(self.x) != len(self.y):
            raise InputError(f"must hold {len(self.x)} values, as x does, not {len(self.y)}.", ("y",))
        return self

    @classmethod
    def of(cls, x: Array, y: Array, class_names: tuple[str, ...]) -> Self:
        """From what `arrays` gives."""
        if class_names:
            return cls.parse({"x": x, "y": [class_names[int(label)] for label in y]})
        return cls.parse({"x": x[:, 0], "y": y})

    def arrays(self, class_names: tuple[str, ...], is_table: bool) -> tuple[Array, Array]:
        """(points, inputs), and the targets or class numbers."""
        x = np.array(self.x, float).reshape(len(self.y), -1)
        if x.shape[1] != 1 + bool(class_names):
            each = "a pair of inputs" if class_names else "one number"
            raise InputError(f"must hold {each} for each point.", ("x",))
        if class_names:
            return x, np.array([_class_number(one, class_names, is_table) for one in self.y], np.int64)
        if word := next((one for one in self.y if isinstance(one, str)), None):
            raise InputError(f"must hold numbers, not {quoted(word)}.", ("y",))
        return x, np.array(self.y, float)


def _class_number(label: float | str, names: tuple[str, ...], is_table: bool) -> int:
    """A table's labels may be numbers themselves, so only a generated problem's classes go by position."""
    if str(label) in names:
        return names.index(str(label))
    if not is_table and label in range(len(names)):
        return int(label)
    raise InputError(f"has no class {quoted(label)}. {suggestion(label, names)}", ("y",))
