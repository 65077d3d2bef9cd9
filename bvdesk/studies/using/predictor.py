"""A measured learner, fitted to all the rows, with all that its predictions come with."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.engine.diagnosed import Diagnosis, learner_named
from bvdesk.engine.driver import finish
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.fit import FitFailed, ScikitSettings, failures_reported, fit_guard, fit_once, learner_seed
from bvdesk.engine.plan import needs_process
from bvdesk.engine.run import Run
from bvdesk.engine.totals import ResultCache
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.errors import InputError
from bvdesk.figures.scene import Scene
from bvdesk.learners.base import Fit, Learner
from bvdesk.learning_set import Array, LearningSet
from bvdesk.problems.resampling.cross_validation import CrossValidation
from bvdesk.problems.table_source import Preparer, RowSource, TableSource
from bvdesk.studies.full_size import full_size_plan, rows_in_context
from bvdesk.studies.using.bands import Bands
from bvdesk.studies.using.deciding import Finder
from bvdesk.studies.using.rule import Rule
from bvdesk.studies.using.unusual import Outskirts
from bvdesk.studies.what_ifs import plain_table
from bvdesk.tables.new_rows import Schema
from bvdesk.tables.settings import TableChoices

OTHER_TABLES, SMALL_ROWS = 20, 1000  # a small table gets twice as many, which cost little there
USUAL_LEVEL = 0.9
_SET_NUMBER = 10**7  # for its seed; no run has so many sets


@dataclass(frozen=True)
class Recipe:
    """How the measured learner is fitted, and how it decides."""

    learner: Learner
    seed: int
    settings: ScikitSettings
    scores_decisions: bool
    rule: Rule | None

    def fitted(
        self, data: LearningSet, prepare: Preparer, number: int = 0, is_isolated: bool = False
    ) -> "Model":
        seed = learner_seed(self.seed, _SET_NUMBER + number)
        return Model(self, fit_once(self.learner, data, seed, _itself, self.settings, is_isolated), prepare)


def _itself(fit: Fit) -> Fit:
    return fit


@dataclass(frozen=True)
class Model:
    """A fit with its preparation. It holds none of the table, unless the fit does."""

    recipe: Recipe
    fit: Fit
    prepare: Preparer

    def answers(self, x: Any) -> tuple[Array, Array]:
        """The (cases, outputs) numbers or probabilities, and the (cases,) numbers or class numbers."""
        recipe, inputs = self.recipe, self.prepare(x)
        try:
            with failures_reported(), fit_guard([recipe.learner], recipe.settings):
                outputs = self.fit.predict(inputs)[0]
                scored = self.fit.decide(inputs)[0] if recipe.scores_decisions else outputs
        except FitFailed as failure:
            raise InputError(f"The model cannot predict these rows: {failure}") from None
        if recipe.rule:
            outputs = recipe.rule.probabilities(outputs)
            return outputs, recipe.rule.decisions(outputs, scored)
        return outputs, scored.argmax(axis=1) if outputs.shape[1] > 1 else outputs[:, 0]


def schema_of(source: TableSource) -> Schema:
    problem, table = source.problem, source.table
    if isinstance(problem, TableChoices):
        return Schema.of(source.dataset, table, problem)
    return Schema.of(source.dataset, table and table.row_labels, TableChoices())


def check_level(level: object) -> None:
    if isinstance(level, bool) or not isinstance(level, int | float) or not 0 < level < 1:
        raise InputError(f"must lie between 0 and 1, as 0.9 does, not {level}.", ("level",))


class Predictor:
    """Its models are fitted on first use, from the table and the seed, and so always give the same digits."""

    def __init__(
        self, estimate: Estimate, name: str | None, cache: ResultCache | None = None, isolates: bool = False
    ) -> None:
        """`estimate` has a diagnosis. If it `isolates`, a fit that could hang is made in a worker process."""
        assert estimate.diagnosis is not None
        self.row = row = _measured_row(estimate, estimate.diagnosis, name, cache)
        assert isinstance(row.source, RowSource)
        self.name, self.source, self._isolates = (
            learner_named(estimate.diagnosis, name).learner,
            row.source,
            isolates,
        )
        rule = Finder(row).rule if row.source.sought else None
        planned = estimate.plan.learners[row.learner_index]
        self.recipe = Recipe(
            row.settings, planned.seed, planned.scikit_settings, estimate.loss.scores_decisions, rule
        )
        self._table = plain_table(row.source)

    @property
    def prepares(self) -> bool:
        """Whether it takes what `schema` makes. The user's own estimator takes their X as it is."""
        return isinstance(self.source, TableSource)

    @cached_property
    def schema(self) -> Schema | None:
        """None if the user's X is no plain table."""
        return schema_of(self._table) if self._table else None

    def _rows(self, number: int) -> Array:
        assert isinstance(self.source.resampler, CrossValidation)
        return self.source.resampler.final_rows(number)

    def _fitted(self, number: int) -> Model:
        checkpoint()
        is_isolated = self._isolates and needs_process(self.row.settings, self.source)
        return self.recipe.fitted(*self.source.for_use(self._rows(number)), number, is_isolated)

    @cached_property
    def model(self) -> Model:
        try:
            return self._fitted(0)
        except FitFailed as failure:
            raise InputError(f"{self.name} cannot be fitted to all the rows: {failure}") from None

    @cached_property
    def _other_models(self) -> list[Model]:
        """Of bootstrap samples. One that cannot be fitted is left out."""
        models = []
        for number in range(1, 1 + OTHER_TABLES * (1 + (self.source.shape.learning_size <= SMALL_ROWS))):
            with suppress(FitFailed):
                models.append(self._fitted(number))
        return models

    @cached_property
    def _bands(self) -> Bands:
        return Bands.of(self.row)

    @cached_property
    def _outskirts(self) -> Outskirts | None:
        return Outskirts(self._table.dataset, np.arange(self.source.row_count)) if self._table else None

    def predict(self, x: Any, plain: Array | None, level: float) -> dict[str, Array]:
        """The columns for these cases. `plain` is what `schema` makes of them, if it can."""
        outputs, answers = self.model.answers(x)
        others = []
        for model in self._other_models:
            checkpoint()
            others.append(model.answers(x)[1])
        unusual = (
            self._outskirts.of(plain)
            if self._outskirts and plain is not None
            else np.zeros(len(answers), bool)
        )
        unknown = np.full(len(answers), np.nan)
        if not self.source.class_names:
            low, high = self._bands.around(answers, level)
            spread = np.std(others, axis=0, ddof=1) if len(others) > 1 else unknown
            return {
                "prediction": answers,
                "low": low,
                "high": high,
                "instability": spread,
                "unusual": unusual,
            }
        shown = self.source.sought.positive if self.source.sought else answers
        return {
            "decision": answers,
            "probability": outputs[np.arange(len(answers)), shown],
            "flips": np.mean(np.array(others) != answers, axis=0) if others else unknown,
            "unusual": unusual,
        }


def _measured_row(
    estimate: Estimate, diagnosis: Diagnosis, name: str | None, cache: ResultCache | None
) -> Row:
    wanted, plan = learner_named(diagnosis, name).learner, estimate.plan
    if not all(source.row_count for source in plan.sources):
        raise InputError("A model for new rows needs a table. This problem is generated.")
    if not plan.has_inputs:
        raise plan.origin.refusal("its model cannot be fitted again")
    if not all(map(plan.can_refit, plan.experiment.learners)):
        raise InputError(
            "The model would import a package that has not been allowed. Give that consent first."
        )
    if not plan.is_at_full_size:
        estimate = finish(
            Run(full_size_plan(estimate), cache), usable_cores() if plan.origin.can_continue else 1
        )
    scene = Scene(replace(estimate, diagnosis=None))
    return next(row for row in rows_in_context(estimate) if scene.name_of(row) == wanted)
