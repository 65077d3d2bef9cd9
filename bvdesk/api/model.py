"""A diagnosis's model as a scikit-learn estimator, and its predictions as a frame."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from bvdesk.api.arguments.inputs import Examples, distinct_names, row_count
from bvdesk.api.arguments.new_inputs import NewInputs
from bvdesk.api.arguments.targets import as_numbers, index_of
from bvdesk.engine.fit import FitFailed
from bvdesk.errors import InputError, quoted
from bvdesk.learners.scikit.fit import estimator_fit
from bvdesk.learning_set import Array, LearningSet
from bvdesk.problems.arrays import as_user_rows
from bvdesk.problems.table_source import prepared_for_use
from bvdesk.studies.using.predictor import Model, Predictor, Recipe
from bvdesk.tables.dataset import Dataset
from bvdesk.tables.new_rows import Tally


@dataclass(frozen=True, repr=False, eq=False)
class Blueprint:
    """All that it takes to fit the model again."""

    name: str
    recipe: Recipe
    inputs: NewInputs | None  # None for the user's own estimator, which takes X as it is
    class_names: tuple[str, ...]
    labels: Array  # for each of those, as the caller's y has it

    def __repr__(self) -> str:
        return f"<{self.name}>"

    def __deepcopy__(self, _memo: object) -> Self:
        return self


class _TableModel(BaseEstimator):  # type: ignore[misc]
    """What the regressor and the classifier share."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint

    def fit(self, X: Any, y: Any) -> Self:
        """Learns the preparation and the model anew. The rows count as independent; any calibration stays."""
        plan, given = self.blueprint, Examples.checked(X, y)
        targets, rows, inputs = self._targets(given.y), np.arange(len(given)), plan.inputs
        if inputs is None:
            prepare: Any = partial(as_user_rows, False, rows)
            data = LearningSet(prepare(given.x), targets, len(plan.class_names), rows)
        else:
            columns = inputs.columns(X)
            inputs = replace(inputs, schema=(schema := inputs.schema.with_categories_of(columns)))
            dataset = Dataset(
                schema.matrix(columns, Tally()),
                targets,
                schema.names,
                schema.categories,
                given.target_name,
                plan.class_names or None,
            )
            data, prepare = prepared_for_use(dataset, rows)
        try:
            return self._with(plan.recipe.fitted(data, prepare), inputs)
        except FitFailed as failure:
            raise InputError(f"{plan.name} cannot be fitted: {failure}") from None

    def _with(self, model: Model, inputs: NewInputs | None) -> Self:
        self.model_, self.inputs_ = model, inputs
        if inputs:
            self.n_features_in_ = len(inputs.positional)
        return self

    def _targets(self, y: Array) -> Array:
        return as_numbers(y)

    def _answers(self, X: Any) -> tuple[Array, Array]:
        check_is_fitted(self)
        if self.inputs_:
            X = self.inputs_.schema.matrix(self.inputs_.columns(X), tally := Tally())
            for sentence in Tally(unseen=tally.unseen, examples=tally.examples).sentences():
                warnings.warn(sentence, stacklevel=3)
        return self.model_.answers(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class TableRegressor(RegressorMixin, _TableModel):  # type: ignore[misc]
    """Predicts a number from a table with text, dates and gaps. `DiagnosisResult.model` makes one."""

    def predict(self, X: Any) -> Array:
        return self._answers(X)[1]


class TableClassifier(ClassifierMixin, _TableModel):  # type: ignore[misc]
    """Predicts a class from a table with text, dates and gaps. `DiagnosisResult.model` makes one."""

    def _with(self, model: Model, inputs: NewInputs | None) -> Self:
        self._labels = getattr(self, "_labels", self.blueprint.labels)
        self.classes_ = np.sort(self._labels)
        return super()._with(model, inputs)

    def _targets(self, y: Array) -> Array:
        """Some of scikit-learn's tools first number the classes, in their sorted order."""
        own, found = self.blueprint.labels, set(y.tolist())
        for labels in (own, own.argsort().argsort()):
            codes = {label: code for code, label in enumerate(labels.tolist())}
            if found <= codes.keys():
                self._labels = labels
                return np.array([codes[one] for one in y.tolist()], np.int64)
        unknown = next(iter(found - set(own.tolist())))
        raise InputError(f"holds the class {quoted(unknown)}, which the diagnosis did not have.", ("y",))

    def predict(self, X: Any) -> Array:
        decisions = self._answers(X)[1]
        return np.asarray(self._labels[decisions])

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self._answers(X)[0][:, np.argsort(self._labels)])


def _labels(predictor: Predictor, given: Sequence[object]) -> Array:
    """Each class as the caller's y has it, or else as a file's is best given: a whole number, or text."""
    known = predictor.source.shape.labels
    if known is None:
        return np.empty(0)
    spelt = {text: one for one in given for text in (str(one).removesuffix(".0"), str(one))}
    values = [spelt.get(name, value) for name, value in zip(known.names, known.values, strict=True)]
    return np.array(values, object if any(isinstance(one, str) for one in values) else None)


def _inputs(predictor: Predictor, columns: Sequence[str] | None) -> NewInputs | None:
    schema = predictor.schema
    return (
        NewInputs(schema, tuple(distinct_names(list(columns))) if columns else schema.names)
        if schema
        else None
    )


def estimator_of(predictor: Predictor, columns: Sequence[str] | None, labels: Sequence[object]) -> Any:
    rule, own = predictor.recipe.rule, estimator_fit(predictor.model.fit)
    if own and not predictor.prepares and not (rule and rule.sought.miss_cost):
        return deepcopy(own.estimator)
    names, inputs = predictor.source.class_names, _inputs(predictor, columns) if predictor.prepares else None
    blueprint = Blueprint(predictor.name, predictor.recipe, inputs, names, _labels(predictor, labels))
    return (TableClassifier if names else TableRegressor)(blueprint)._with(predictor.model, inputs)


def predicted_frame(
    predictor: Predictor, x: Any, level: float, columns: Sequence[str] | None, labels: Sequence[object]
) -> tuple[pandas.DataFrame, list[str]]:
    """With what the caller should be told."""
    inputs, tally, plain = _inputs(predictor, columns), Tally(), None
    if inputs and predictor.prepares:
        plain = inputs.schema.matrix(inputs.columns(x), tally)
    elif inputs:
        with suppress(InputError):  # the user's estimator says what it cannot take
            plain = inputs.schema.matrix(inputs.columns(x), Tally())
    found = predictor.predict(plain if predictor.prepares else x, plain, level)
    if "decision" in found:
        found["decision"] = _labels(predictor, labels)[found["decision"]]
    return pandas.DataFrame(found, index_of(row_count(x), x, None)), tally.sentences()
