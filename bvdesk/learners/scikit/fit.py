"""Fits estimators that follow scikit-learn's conventions, and checks what they predict. Slow to import."""

import multiprocessing
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from bvdesk.errors import InputError, foreign_code, quoted
from bvdesk.importing import one_importer
from bvdesk.learners.base import Fit, SeparateFits
from bvdesk.learners.no_input import Constants
from bvdesk.learners.scikit.convergence import ran_out_of_iterations
from bvdesk.learners.scikit.copies import global_generators_seeded, parameters_of, seed_estimator
from bvdesk.learning_set import Array, LearningSet

with one_importer:
    from sklearn.exceptions import ConvergenceWarning

if multiprocessing.parent_process() is not None:
    # A worker would print this for every fit; the "unconverged" measure reports it once.
    warnings.filterwarnings("ignore", category=ConvergenceWarning)

_FOR_TEXT = "X holds text, and your estimator gets it untouched: put an encoder before it, in a pipeline."
_NAMING_CLASSES = ("class_weight", "class_weights", "class_names", "classes", "constant", "pos_label")


@dataclass(frozen=True)
class Recipe:
    """How to fit an estimator to one learning set."""

    make: Callable[[], Any]  # a new, unfitted estimator
    labels: Sequence[Any]  # by class number; empty for a numeric target
    fit_params: Mapping[str, Any] = field(default_factory=dict)

    def fit(self, data: LearningSet, seed: int) -> Fit:
        if not data.classes or np.ptp(data.y):
            return self._fit_as_labelled_or_numbered(data, seed)
        try:
            fit = self._fit_as_labelled_or_numbered(data, seed)
            fit.decide(data.x), fit.predict(data.x)
        except InputError:  # most classifiers refuse a learning set with one class
            return Constants(np.eye(data.classes)[data.y[:1]])
        return fit

    def unfitted(
        self, data: LearningSet, seed: int, labels: Mapping[int, Any] | None = None
    ) -> "EstimatorFit":
        with foreign_code():
            estimator = self.make()
            seed_estimator(estimator, seed)
        labels = dict(enumerate(self.labels)) if labels is None else labels
        return EstimatorFit(estimator, labels, data, seed)

    def _fit_as_labelled_or_numbered(self, data: LearningSet, seed: int) -> "EstimatorFit":
        """Some estimators, such as XGBoost's, take only the classes 0, 1, … with none left out."""
        fit = self.unfitted(data, seed)
        try:
            return fit.learn(data, self.fit_params)
        except InputError as refusal:
            numbers = {number: place for place, number in enumerate(fit.present)}
            is_numbered = all(fit.labels[number] == place for number, place in numbers.items())
            if is_numbered or _names_classes(parameters_of(fit.estimator) | dict(self.fit_params)):
                raise
            try:
                return self.unfitted(data, seed, numbers).learn(data, self.fit_params)
            except InputError:
                raise refusal from refusal.__cause__


def _names_classes(parameters: Mapping[str, Any]) -> bool:
    """Whether some parameter would come to mean another class, if the classes were numbered anew."""
    return any(
        name.split("__")[-1] in (*_NAMING_CLASSES, "eval_set")
        and value is not None
        and not (isinstance(value, str) and value.startswith("balanced"))
        for name, value in parameters.items()
    )


@cache
def _openmp(module: str) -> ThreadpoolController:
    """Looked up anew for each estimator's `module`, which may have brought a runtime of its own."""
    return ThreadpoolController().select(user_api="openmp")


class EstimatorFit(Fit):
    """One fitted estimator. `labels` has, by class number, the label that it knows each class by."""

    def __init__(self, estimator: Any, labels: Mapping[int, Any], data: LearningSet, seed: int) -> None:
        self.estimator, self.labels, self.seed = estimator, labels, seed
        self.classes = data.classes
        # In the order of their labels, as estimators list them.
        self.present = sorted(np.unique(data.y).tolist(), key=labels.__getitem__) if labels else []
        # CatBoost answers with the text of a label.
        self._numbers = {key: number for number, label in labels.items() for key in (str(label), label)}

    @contextmanager
    def _calling(self) -> Iterator[None]:
        """OpenMP gets one thread, as the other cores are busy with other fits."""
        with _openmp(type(self.estimator).__module__).limit(limits=1):  # noqa: SIM117
            with global_generators_seeded(self.seed), foreign_code():
                yield

    def learn(self, data: LearningSet, fit_params: Mapping[str, Any]) -> "EstimatorFit":
        x = data.x.copy()  # some estimators work in place
        y = np.array([self.labels[number] for number in data.y.tolist()]) if self.classes else data.y.copy()
        try:
            with self._calling():
                self.estimator.fit(x, y, **fit_params)
        except InputError as error:
            if "could not convert string" in str(error):  # NumPy's words, which name no cure
                raise InputError(f"{str(error).rstrip('.')}. {_FOR_TEXT}") from error.__cause__
            raise
        return self

    def _answer(self, method: str, x: Array) -> Array:
        cases = x.copy()
        with self._calling():
            answer = np.asarray(getattr(self.estimator, method)(cases))
        if answer.ndim not in (1, 2) or len(answer) != len(x):
            raise self._fault(f"gave an array of shape {answer.shape} for {len(x)} cases")
        return answer.reshape(len(x), -1)

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def predict(self, x: Array) -> Array:
        if len(x) and self.classes and self.has_probabilities:
            return self._probabilities(self._answer("predict_proba", x))[None]
        return self.decide(x)

    def decide(self, x: Array) -> Array:
        if not len(x):
            return np.zeros((1, 0, max(1, self.classes)))
        answer = self._answer("predict", x)
        if not self.classes:
            return self._as_numbers(answer, 1)[None]
        # A network answers with one sigmoid output, or with one output for each class.
        is_share = answer.dtype.kind == "f" and not ((answer < 0) | (answer > 1)).any()
        is_labels = answer.shape[1] == 1 and all(label in self._numbers for label in answer[:, 0].tolist())
        if is_share and not is_labels:
            return self._probabilities(answer)[None]
        if answer.shape[1] != 1:
            raise self._fault(f"predicted an array of shape {answer.shape}, and not one class for each case")
        return np.eye(self.classes)[self._class_numbers(answer[:, 0])][None]

    def _as_numbers(self, answer: Array, width: int) -> Array:
        if answer.shape[1] != width:
            raise self._fault(f"gave an array of shape {answer.shape}, not {(len(answer), width)}")
        with foreign_code():
            return answer.astype(float)

    def _probabilities(self, answer: Array) -> Array:
        if (named := getattr(self.estimator, "classes_", None)) is not None:
            columns = self._class_numbers(np.asarray(named))
        elif max(2, answer.shape[1]) == len(self.labels):
            columns = sorted(self.labels, key=self.labels.__getitem__)
        else:
            columns = self.present
        if answer.shape[1] == 1 and len(columns) == 2:
            second = self._as_numbers(answer, 1)
            answer = np.hstack([1 - second, second])
        probabilities = np.zeros((len(answer), self.classes))
        probabilities[:, columns] = given = self._as_numbers(answer, len(columns))
        if ((given < -1e-6) | (given > 1 + 1e-6)).any():
            raise self._fault("gave probabilities outside 0 to 1")
        return probabilities

    def _class_numbers(self, found: Array) -> list[int]:
        try:
            return [self._numbers[label] for label in found.tolist()]
        except KeyError as error:
            (label,) = error.args
            cure = '. If the target is a quantity, use loss = "squared"' * isinstance(label, float)
            raise self._fault(f"predicted {quoted(label)}, which is not one of the classes{cure}") from None

    def _fault(self, what: str) -> InputError:
        return InputError(f"{type(self.estimator).__name__} {what}.")

    def measures(self, variant: int) -> dict[str, float]:
        ran_out = ran_out_of_iterations(self.estimator)
        return {} if ran_out is None else {"unconverged": float(ran_out)}


def estimator_fit(fit: Fit) -> EstimatorFit | None:
    """The estimator in the fit of one variant. None if it has none, as for a learning set with one class."""
    if isinstance(fit, SeparateFits):
        (fit,) = fit.fits
    return fit if isinstance(fit, EstimatorFit) else None
