"""Checks the arguments of `bvdesk.from_predictions`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas

from bvdesk.api.arguments.row_labels import row_label_table
from bvdesk.api.arguments.targets import (
    as_classes,
    as_numbers,
    check_index,
    holds_numbers,
    in_other_order,
    index_of,
    target_name,
    target_values,
)
from bvdesk.decomposition.losses.base import Loss
from bvdesk.decomposition.losses.catalogue import LOSSES, DecompositionName, LossName
from bvdesk.engine.experiment import MAX_LEARNERS
from bvdesk.errors import FieldPath, InputError, quoted
from bvdesk.learning_set import Array
from bvdesk.parameters import Settings, parameter
from bvdesk.tables.design import weight_remarks
from bvdesk.tables.table import Column, Table
from bvdesk.tables.targets import MAX_CLASSES, looks_like_classes
from bvdesk.tables.wording import listed

SUM_TOLERANCE = 0.02  # probabilities that were saved with two decimals still pass
_SHAPES = "(learning sets, cases), or (learning sets, cases, classes) for probabilities"


class _Choices(Settings):
    loss: LossName | None = parameter(None, "Loss", "What an error costs.")
    decomposition: DecompositionName | None = parameter(None, "Decomposition", "How the error rate is split.")


@dataclass(frozen=True, eq=False)
class CheckedPredictions:
    """Each learner's predictions, and the targets of their test cases."""

    table: Table  # the targets, then any weights
    labels: list[Any]  # of the classes, if any
    learners: dict[str, tuple[FieldPath, Array]]  # by name, with the field that errors about it name
    choices: _Choices

    def sets_of(self, array: Array, loss: Loss) -> Iterator[Array]:
        """Each learning set's (cases, outputs), as a new array."""
        labels = self.labels
        if not labels:
            if array.ndim == 3 or array.dtype.kind not in "iufb":
                raise InputError(f"must hold one number for each set and case, as the {loss.title} needs.")
            yield from (own[:, None].astype(float) for own in array)
        elif array.ndim == 3 or _is_probability(array, labels[:2]):
            yield from (_probabilities(own, number, len(labels)) for number, own in enumerate(array))
        elif loss.needs_probabilities:
            raise InputError(
                f"holds classes, but the {loss.title} needs (learning sets, cases, classes) probabilities."
            )
        else:
            yield from (np.eye(len(labels))[pandas.Index(labels).get_indexer(own.tolist())] for own in array)


def checked_predictions(
    predictions: Any, y: Any, loss: object, decomposition: object, sample_weight: Any
) -> CheckedPredictions:
    choices = _Choices.parse({"loss": loss, "decomposition": decomposition})
    values = target_values(y)
    if len(values) < 2:
        raise InputError(f"must hold at least 2 test cases, not {len(values)}.", ("y",))
    arrays = _named_arrays(predictions, len(values))
    for given in predictions.values() if isinstance(predictions, Mapping) else [predictions]:
        _check_order(given, y)
    has_classes, remarks = _task(values, list(arrays.values()), choices)
    labels: list[Any] = []
    if has_classes:
        labels = _labels(values, arrays, remarks)
        target = pandas.Index(labels).get_indexer(values.tolist()).astype(float)
    else:
        target = as_numbers(values)
    name = target_name(y)
    columns = [Column(name, "text" if labels else "number", target, tuple(map(str, labels)))]
    if sample_weight is not None:
        columns.append(
            Column(f"weight of {name}", "number", _weights(sample_weight, y, len(values), remarks))
        )
    for (learner, _), array in arrays.items():
        remarks += _doubts(learner, array)
    row_labels = row_label_table(index_of(len(values), y), labels)
    table = Table(tuple(columns), tuple(dict.fromkeys(remarks)), row_labels=row_labels)
    learners = {learner: (field, array) for (learner, field), array in arrays.items()}
    return CheckedPredictions(table, labels, learners, choices)


def _named_arrays(predictions: Any, cases: int) -> dict[tuple[str, FieldPath], Array]:
    """By each learner's name, and the field that errors about it name."""
    if not isinstance(predictions, Mapping):
        return {("Predictions", ("predictions",)): _array(predictions, cases, ("predictions",))}
    if not 0 < len(predictions) <= MAX_LEARNERS or len(set(map(str, predictions))) < len(predictions):
        reason = f"must hold 1 to {MAX_LEARNERS} learners with different names, not {len(predictions)}."
        raise InputError(reason, ("predictions",))
    fields = {name: ("predictions", str(name)) for name in predictions}
    return {
        (str(name), fields[name]): _array(given, cases, fields[name]) for name, given in predictions.items()
    }


def _array(given: Any, cases: int, field: FieldPath) -> Array:
    try:
        array = np.asarray(given)
    except ValueError:
        raise InputError(
            "has learning sets of different lengths. Each must predict every case.", field
        ) from None
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim not in (2, 3):
        raise InputError(f"must have the shape {_SHAPES}, not {array.shape}.", field)
    if array.shape[1] != cases:
        cure = (
            "Transpose it: each row is one learning set."
            if len(array) == cases
            else f"The shape is {_SHAPES}."
        )
        raise InputError(f"has the shape {array.shape}, but y has {cases:,} cases. {cure}", field)
    if len(array) < 2:
        raise InputError(f"must hold at least 2 learning sets for a variance, not {len(array)}.", field)
    if array.dtype.kind == "U" and not isinstance(given, np.ndarray):  # numpy has made text of any NaN
        array = np.asarray(given, dtype=object).reshape(array.shape)
    is_bad = ~np.isfinite(array) if array.dtype.kind == "f" else pandas.isna(array)
    if np.ma.isMaskedArray(given):
        is_bad = is_bad | np.ma.getmaskarray(given).reshape(array.shape)
    if is_bad.any():
        first = ", ".join(map(str, np.unravel_index(is_bad.argmax(), array.shape)))
        reason = f"has {is_bad.sum():,} NaN, missing or infinite values, the first at [{first}]."
        raise InputError(f"{reason} Drop those learning sets, or those cases.", field)
    return array.astype(float) if holds_numbers(array.ravel()) else array


def _check_order(given: Any, y: Any) -> None:
    """Cases are matched by position, which is suspect if pandas has their labels in another order."""
    sets = (
        [given.iloc[0]]
        if isinstance(given, pandas.DataFrame)
        else given
        if isinstance(given, list | tuple)
        else []
    )
    labelled = [one for one in (y, *sets) if isinstance(one, pandas.Series | pandas.DataFrame)]
    for one in labelled[1:]:
        if in_other_order(labelled[0], one):
            raise InputError(
                "has the cases' labels in another order than y or the first set, so matching them by "
                "position may be wrong. Put all in one order, or pass arrays to match by position.",
                ("predictions",),
            )


def _task(y: Array, arrays: list[Array], choices: _Choices) -> tuple[bool, list[str]]:
    """Whether the target has classes, and a warning if that is a guess that could be wrong."""
    if choices.loss:
        return LOSSES[choices.loss].for_classes, []
    is_numeric = y.dtype.kind in "iuf" or holds_numbers(y)
    if choices.decomposition or not is_numeric or any(array.ndim == 3 for array in arrays):
        return True, []
    if not looks_like_classes(y.astype(float)):
        are_codes = np.ptp(y) < MAX_CLASSES and all(np.isin(array, y[y == y // 1]).all() for array in arrays)
        guess = (
            "y and the predictions are whole numbers, taken for quantities. For classes, pass "
            'loss="zero_one".'
        )
        return False, [guess] * bool(are_codes)
    if all(array.dtype.kind != "f" or (array == np.floor(array)).all() for array in arrays):
        guess = 'y has a few whole numbers, which are taken for classes. For quantities, pass loss="squared".'
        return True, [guess] * (len(np.unique(y)) > 2)
    guess = 'y has two values, which are taken for numbers. For probabilities of a class, pass loss="brier".'
    return False, [guess] * (len(np.unique(y)) == 2)


def _is_probability(array: Array, labels: list[Any]) -> bool:
    """Whether a (sets, cases) array holds the probabilities of the second of two classes."""
    is_share = array.dtype.kind == "f" and len(labels) == 2 and array.min() >= 0 and array.max() <= 1
    return bool(is_share and not np.isin(array, (0, 1)).all())


def _labels(y: Array, arrays: Mapping[tuple[str, FieldPath], Array], remarks: list[str]) -> list[Any]:
    """Those of y, sorted; then any that are only predicted."""
    own: list[Any] = as_classes(y)[0].tolist()
    labels = own.copy()
    for (learner, field), array in arrays.items():
        if array.ndim == 3 and array.shape[2] != len(own):
            reason = f"has probabilities for {array.shape[2]} classes, but y has {len(own)}"
            raise InputError(f"{reason}: {listed([quoted(label) for label in own])}.", field)
        if array.ndim == 3 or _is_probability(array, own):
            continue
        found = pandas.unique(array.ravel()).tolist()
        strange = [label for label in found if label not in own]
        shown = listed([quoted(label) for label in strange[:10]]) if strange else ""
        is_fraction = any(isinstance(label, float) and not label.is_integer() for label in strange)
        if len(strange) == len(found) or is_fraction or len({*labels, *strange}) > MAX_CLASSES:
            reason = f"holds {shown}, but the classes of y are {listed([quoted(label) for label in own])}."
            raise InputError(f"{reason} Give the same labels, or a probability for each class.", field)
        if strange:
            remarks.append(f"{learner} predicts {shown}, which y never has. Check that the labels agree.")
            labels += [label for label in strange if label not in labels]
    if len(set(map(str, labels))) < len(labels):
        raise InputError(
            "gives as text some labels that are numbers elsewhere. Use one type.", ("predictions",)
        )
    return labels


def _probabilities(given: Array, number: int, classes: int) -> Array:
    if given.dtype.kind not in "iufb":
        raise InputError("has three axes, so it must hold probabilities, and these are not numbers.")
    shares = np.column_stack([1 - given, given]) if given.ndim == 1 else given.astype(float)
    is_bad = (shares < -1e-6).any(axis=1) | (np.abs(shares.sum(axis=1) - 1) > SUM_TOLERANCE + 1e-9)
    if is_bad.any():
        case = int(is_bad.argmax())
        found = quoted(shares[case].round(3).tolist())
        raise InputError(f"must hold probabilities that sum to 1, but [{number}, {case}] is {found}.")
    return np.pad(shares.astype(float), ((0, 0), (0, classes - shares.shape[1])))


def _weights(given: Any, y: Any, cases: int, remarks: list[str]) -> Array:
    field = ("sample_weight",)
    try:
        weights: Array = np.ma.filled(np.ma.array(given, dtype=float), np.nan)
    except (TypeError, ValueError):
        raise InputError("must hold a number for each case.", field) from None
    if weights.shape != (cases,):
        raise InputError(f"has the shape {weights.shape}, but y has {cases:,} cases.", field)
    if not np.isfinite(weights).all() or weights.min() < 0 or np.count_nonzero(weights) < 2:
        raise InputError("must hold finite numbers, none negative and at least two above 0.", field)
    check_index(y, given, field, "y")
    remarks += weight_remarks(weights)
    return weights.copy()


def _doubts(learner: str, array: Array) -> Iterator[str]:
    if array.shape[0] == array.shape[1]:
        yield "There are as many learning sets as cases. Check that each row of the predictions is one set."
    if all((own == array[0]).all() for own in array[1:]):
        yield f"{learner} predicts the same from every learning set. Check that each model had its own set."
