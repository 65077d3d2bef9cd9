"""Model selection as a learner: it picks a value of one parameter from its own learning set, then fits."""

from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from typing import Annotated, Literal, Self, cast

import numpy as np
from pydantic import PlainValidator, model_validator

from bvdesk.errors import InputError, quoted, suggestion
from bvdesk.learners.base import BaseLearner, Fit, Learner, SeparateFits, Trait
from bvdesk.learners.explanations import Criterion
from bvdesk.learners.linear.basis import BasisModel
from bvdesk.learners.selection import criteria
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import Parameter, SweepValue, sweep_values
from bvdesk.parameters import parameter as declare  # `Select` has a field of that name

FORMULAS = {"srm": criteria.structural_risk, "mdl": criteria.description_length, "aic": criteria.akaike}
# Parameters that smooth a model as they rise. Others, unless a learner's `complexity` says so, enrich it.
SMOOTHING = frozenset(
    {
        "ln_lambda",
        "width",
        "weight_decay",
        "early_stopping",
        "epsilon",
        "alpha",
        "n_neighbors",
        "min_samples_leaf",
    }
)


class Selected(Fit):
    """The fit of the chosen candidate, with the scores that chose it."""

    def __init__(self, model: Fit, criterion: Criterion) -> None:
        self.model = model
        self.criterion = criterion

    def predict(self, x: Array) -> Array:
        return self.model.predict(x)

    def decide(self, x: Array) -> Array:
        return self.model.decide(x)

    def predict_with_diversity(self, x: Array) -> tuple[Array, Array]:
        return self.model.predict_with_diversity(x)

    def measures(self, variant: int) -> dict[str, float]:
        return {**self.model.measures(0), "chosen": float(self.criterion.chosen)}

    def explain(self, variant: int) -> Criterion:
        return self.criterion


class Select(Learner):
    """A learner that tunes one parameter of its base, on each learning set anew."""

    title = "Model selection"
    summary = (
        "Chooses a parameter of another learner anew on each learning set, by validation or a criterion."
    )
    traits = Trait.SELECTS
    kind: Literal["select"] = "select"
    base: BaseLearner = declare(..., "Learner", "The learner whose parameter is chosen.")
    parameter: str = declare(..., "Parameter", 'The name of the parameter to choose, such as "k".')
    values: Annotated[tuple[SweepValue, ...], PlainValidator(sweep_values)] = declare(
        ..., "Values", "The values to choose among. A tie goes to the smoother model."
    )
    by: Literal["holdout", "kfold", "loo", "srm", "mdl", "aic", "evidence"] = declare(
        "kfold",
        "Chosen by",
        "The error on held-out rows, over k folds or leaving one out; or, for linear and basis regression, "
        "structural risk, description length, Akaike's criterion or the Bayesian evidence.",
        sweep=("holdout", "kfold", "loo"),
    )
    folds: int = declare(
        10,
        "Folds",
        "How many parts k-fold validation cuts.",
        low=2,
        high=1000,
        slider=(2, 20),
        sweep=(2, 3, 5, 10, 20),
    )
    holdout: float = declare(
        1 / 3,
        "Held-out share",
        "The share of the rows that hold-out validation tests on.",
        low=0.01,
        high=0.9,
        slider=(0.05, 0.9),
        sweep=(0.1, 0.2, 0.3, 0.5, 0.7),
        advanced=True,
    )
    prior: tuple[float, ...] | None = declare(
        None,
        "Prior",
        "A weight for each value, which multiplies its evidence.",
        absent="all alike",
        advanced=True,
    )

    @model_validator(mode="after")
    def _check_candidates(self) -> Self:
        if self.base.locate(self.parameter) is None:
            known = [
                name for part in self.base.parts() for name in part.parameters() if part.declaration(name)
            ]
            hint = suggestion(self.parameter, known) if known else "It has none to choose."
            raise InputError(
                f"{self.base.title} has no parameter {quoted(self.parameter)}. {hint}", ("parameter",)
            )
        self.candidates()
        prior = self.prior
        if prior is not None and (len(prior) != len(self.values) or min(prior) < 0 or not any(prior)):
            reason = f"must hold {len(self.values)} weights, one for each value, none negative and not all 0."
            raise InputError(reason, ("prior",))
        return self

    def candidates(self) -> list[Learner]:
        """The base learner at each of the values."""
        return list(_candidates(self.base, self._path(), self.values))

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        fit = variants[0]._select(data, seed)
        return fit if len(variants) == 1 else SeparateFits([fit] * len(variants))

    def _select(self, data: LearningSet, seed: int) -> Selected:
        candidates = self.candidates()
        eligible = criteria.suitable(candidates, data)
        if not eligible or self._missing_criterion(data.classes):
            raise InputError(f"{self.title} {self.refusal(Shape(data.x.shape[1], data.classes, len(data)))}.")
        scores = np.full(len(candidates), np.inf)
        scores[eligible] = self._scores([candidates[position] for position in eligible], data, seed)
        if self.by == "evidence" and self.prior:
            with np.errstate(divide="ignore"):
                scores -= np.log(np.array(self.prior) / sum(self.prior))
        least = scores.min()
        tied = [position for position in eligible if scores[position] <= least + 1e-9 * abs(least)]
        chosen = min(tied, key=self._richness)
        return Selected(candidates[chosen].fit(data, seed), Criterion(self._wording()[1], scores, chosen))

    def _scores(self, candidates: Sequence[Learner], data: LearningSet, seed: int) -> Array:
        if self.by in FORMULAS:
            return criteria.penalised_error(FORMULAS[self.by], candidates, data)
        if self.by == "evidence":
            return criteria.negative_log_evidence(candidates, data, self._path() == ("ln_lambda",))
        is_linear = all(isinstance(one, BasisModel) and one.has_hat_matrix for one in candidates)
        if self.by == "loo" and is_linear and data.structure.is_plain and not data.classes:
            return criteria.hat_leave_one_out(candidates, data)
        return criteria.held_out_error(candidates, data, self.splits(data, seed), seed)

    def splits(self, data: LearningSet, seed: int) -> Iterable[tuple[Array, Array]]:
        """For each fold of a validation, masks over the rows to learn from and to test on.

        With groups "loo" leaves out one group, and with times it predicts each moment from those before.
        """
        if self.by == "loo":
            return data.folds(len(data), None)
        rng = np.random.default_rng([seed, 1])  # apart from the stream that the base draws from
        if self.by == "holdout":
            held_out = data.held_out(self.holdout, rng)
            return [(~held_out, held_out)]
        return data.folds(self.folds, rng)

    def _missing_criterion(self, classes: int) -> str | None:
        if self.by in (*FORMULAS, "evidence") and (classes or not isinstance(self.base, BasisModel)):
            return (
                f"by {self._wording()[0]} needs a linear, polynomial or Gaussian-basis model of a numeric "
                'target; "holdout", "kfold" and "loo" suit any learner'
            )
        if self.by == "evidence" and any(cast(BasisModel, one).penalty == "l1" for one in self.candidates()):
            return 'by evidence needs the penalty "l2"; every other procedure suits the lasso'
        return None

    def _path(self) -> tuple[str, ...]:
        located = self.base.locate(self.parameter)
        assert located is not None
        return located[0]

    def _richness(self, position: int) -> tuple[int, float]:
        """Numbers from smooth to rich, then words as listed, then absence: no penalty, or no limit."""
        value, path = self.values[position], self._path()
        if value is None or isinstance(value, str):
            return (2 if value is None else 1), position
        smooths = path[-1] in SMOOTHING or any(
            part.complexity == (path[-1], -1) for part in self.base.parts()
        )
        return 0, -value if smooths else value

    def _wording(self) -> tuple[str, str]:
        """What the procedure is called, and what it minimises."""
        return {
            "holdout": ("hold-out", "Held-out error"),
            "kfold": (f"{self.folds}-fold", f"{self.folds}-fold error"),
            "loo": ("leave-one-out", "Leave-one-out error"),
            "srm": ("SRM", "Bound on the risk"),
            "mdl": ("MDL", "Description length"),
            "aic": ("AIC", "Akaike's criterion"),
            "evidence": ("evidence", "−ln (evidence × prior)" if self.prior else "−ln evidence"),
        }[self.by]

    def describe(self, hidden: Container[str] = ()) -> str:
        chosen = self.parameter.rpartition(".")[2]
        base = self.base.describe([chosen])
        if "by" in hidden:
            return f"{base}, {chosen} selected"
        procedure = "k-fold" if "folds" in hidden and self.by == "kfold" else self._wording()[0]
        return f"{base} by {procedure}"

    def declaration(self, name: str) -> Parameter | None:
        return None if name == "parameter" else super().declaration(name)

    def locate(self, name: str) -> tuple[tuple[str, ...], Parameter] | None:
        """A sweep cannot set the parameter that is being chosen: there this learner is a level line."""
        located = super().locate(name)
        return None if located and located[0] == ("base", *self._path()) else located

    def refusal(self, shape: Shape) -> str | None:
        if missing := self._missing_criterion(shape.classes):
            return missing
        if shape.estimand == "variance":
            return "needs a target to validate against, and a variance has none"
        reasons = [candidate.refusal(shape) for candidate in self.candidates()]
        return f"has no value to choose: {self.base.title} {reasons[0]}" if all(reasons) else None

    def working_bytes(self, shape: Shape, cases: int) -> int:
        usable = [candidate for candidate in self.candidates() if not candidate.refusal(shape)]
        one_fit = max((candidate.working_bytes(shape, cases) for candidate in usable), default=0)
        return 2 * one_fit + 16 * len(usable) * shape.learning_size * max(1, shape.classes)

    def longest_step(self, shape: Shape, cases: int) -> float:
        usable = [candidate for candidate in self.candidates() if not candidate.refusal(shape)]
        return max((candidate.longest_step(shape, cases) for candidate in usable), default=0)

    def load(self) -> None:
        self.base.load()

    def has(self, trait: Trait) -> bool:
        if trait is Trait.NO_PROBABILITIES:  # the value that is chosen may decide it
            return any(candidate.has(trait) for candidate in self.candidates())
        return super().has(trait)

    def foreign_import(self) -> str | None:
        return self.base.foreign_import()


@lru_cache(maxsize=64)  # each fit needs them, and validating them takes longer than a small fit
def _candidates(base: Learner, path: tuple[str, ...], values: tuple[SweepValue, ...]) -> tuple[Learner, ...]:
    candidates = []
    for position, value in enumerate(values):
        try:
            candidates.append(base.changed_at(path, value))
        except InputError as error:
            raise InputError(error.reason, ("values", position)) from None
    return tuple(candidates)


def as_selection(learner: Learner) -> Select | None:
    return cast(Select, learner) if learner.has(Trait.SELECTS) else None
