"""What is diagnosed: some learners, their rows, and the words for both."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bvdesk.decomposition.losses.base import Loss
from bvdesk.decomposition.losses.catalogue import LOSSES
from bvdesk.diagnosis.folds import Drawer, Material, material_of
from bvdesk.diagnosis.trouble_spots import Inputs
from bvdesk.engine.diagnosed import diagnosis_key
from bvdesk.engine.estimate import Estimate, Row, least_error
from bvdesk.engine.plan import Plan
from bvdesk.errors import InputError
from bvdesk.figures.scene import Scene
from bvdesk.figures.wording import number
from bvdesk.findings import Finding, sentences
from bvdesk.learners.base import Learner
from bvdesk.learning_set import Array, Shape
from bvdesk.problems.base import Source, observed_truth
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_source import RowSource, TableSource
from bvdesk.tables.wording import counted


@dataclass(frozen=True, eq=False)
class Subject:
    """Each learner of an estimate, at its best swept value, on the problem where the error is least."""

    plan: Plan
    source: Source
    rows: dict[str, Row]  # by name
    material: Material
    table: TableSource | None  # the rows as bvdesk's own learners need them, if there are such

    @classmethod
    def of(cls, estimate: Estimate) -> "Subject":
        plan = estimate.plan
        if not plan.has_inputs:
            raise plan.origin.refusal("the learners cannot be fitted again, as a diagnosis must")
        if not all(map(plan.can_refit, plan.experiment.learners)):
            raise InputError(
                "A diagnosis would import a package that has not been allowed. Run the experiment with "
                "that consent first."
            )
        scene = Scene(estimate)
        source = scene.row.source
        own = ([row for row in rows if row.source is source] for rows in estimate.by_learner)
        rows = [least_error(some) or some[0] for some in own]
        table = _as_table(source, plan)
        return cls(
            plan,
            source,
            {scene.name_of(row): row for row in rows},
            material_of(source, plan.experiment.seed),
            table,
        )

    @property
    def loss(self) -> Loss:
        return self.plan.loss

    @property
    def classes(self) -> int:
        return self.source.shape.classes

    @property
    def bound_loss(self) -> Loss:
        """Votes and logarithms have no unbiased bias² + noise, so classes are bounded by the Brier score."""
        return LOSSES["brier"] if self.classes else self.loss

    @property
    def noise_share(self) -> float:
        """The loss's noise over the bound's, or 0: Kohavi and Wolpert's is half the Brier score's."""
        return 1.0 if self.loss == self.bound_loss else 0.5 * self.loss.scores_decisions

    @cached_property
    def key(self) -> str:
        return diagnosis_key(self.plan)

    @property
    def probed(self) -> tuple[Drawer, Shape] | None:
        """What bvdesk's own learners can be fitted to."""
        if self.table:
            return self.table, self.table.shape
        return None if self.source.row_count else (self.material.drawer, self.source.shape)

    @cached_property
    def constant(self) -> Array:
        own = self.source.constant
        return observed_truth(self.material.y, self.classes).mean(axis=0) if own is None else own

    @property
    def true_noise(self) -> float | None:
        source = self.source
        if not source.knows_bayes_model or not self.bound_loss.is_quadratic:
            return source.problem.table_noise if self.bound_loss.is_quadratic else None
        return float(
            1 - (source.truth**2).sum(axis=1).mean() if source.noise is None else source.noise.mean()
        )

    @cached_property
    def inputs(self) -> Inputs | None:
        cases, table = self.material.case_rows, self.table
        if table is None:
            names = () if self.source.row_count else self.source.input_names
            return (
                Inputs(self.source.test_inputs[cases], names, [None] * len(names), [False] * len(names), 1)
                if names
                else None
            )
        dates = [self.source.is_date(at) for at in range(len(table.input_names))]
        is_sample = not self.material.shares_cases and self.material.structure.times is None
        rows_per_case = self.material.rows / len(cases) if is_sample else 1
        return Inputs(
            table.dataset.x[cases], table.input_names, table.dataset.categories, dates, rows_per_case
        )

    @cached_property
    def setting(self) -> str:
        source = self.source
        task = f"{'classification' if self.classes else 'regression'} of {source.target_name}"
        about = [
            f"{task} from {counted(len(source.input_names), 'input')}",
            counted(self.material.rows, "row"),
            *source.design.phrases(),
        ]
        return (
            f"{source.problem.describe()}: {', '.join(about)}; {self.loss.title}; seed "
            f"{self.plan.experiment.seed}."
        )

    @cached_property
    def findings(self) -> list[Finding]:
        about_learners = [one for row in self.rows.values() for one in row.snapshot.findings]
        return list(dict.fromkeys([*self.source.findings, *about_learners]))

    @cached_property
    def warnings(self) -> list[str]:
        own = self.source.dataset.remarks if isinstance(self.source, RowSource) else ()
        return sentences(self.findings, [*self._limits(), *own])

    def _limits(self) -> Iterator[str]:
        if any(row.position.is_swept for row in self.rows.values()):
            yield "Each learner is taken at the swept value where it erred least, which flatters it a little."
        if self.material.structure.times is not None:
            yield (
                "More data means more rows from the same period. Drift counts as noise or bias, and the "
                "intervals are rough."
            )
        if not self.loss.has_disagreement:
            yield f"The {self.loss.title} has no unbiased variance, so none is given, and no least bias."
        if self.probed is None:
            yield (
                "X is no plain table, so the ceiling rests on your learners alone, and no regions are sought."
            )

    def shown(self, value: float) -> str:
        """A target, or a prediction of one."""
        return self.source.class_names[int(value)] if self.classes else number(float(value), 4)

    def names_of(self, rows: Array) -> list[tuple[int, str]]:
        """Each row's position in the user's table, and its label."""
        source = self.source
        assert isinstance(source, RowSource)
        return list(zip(source.row_numbers(rows).tolist(), map(str, source.row_labels(rows)), strict=True))

    def settings_of(self, learner: Learner) -> dict[str, object] | None:
        """As a file has them, unless they hold a live estimator."""
        return learner.to_data() if self.plan.origin.can_continue else None


def _as_table(source: Source, plan: Plan) -> TableSource | None:
    """The X of `decompose` counts if it is a table whose columns were all kept."""
    if isinstance(source, TableSource):
        return source
    kept = source.table and source.table.row_labels
    columns = kept.columns[1:] if kept else ()
    if not isinstance(source, RowSource) or not columns or len(columns) != len(source.input_names):
        return None
    x, categories = (
        np.column_stack([one.values for one in columns]),
        tuple(one.labels or None for one in columns),
    )
    sizes = Sizes(plan.experiment.seed, None, plan.experiment.test_size)
    return TableSource(
        source.problem, replace(source.dataset, x=x, categories=categories), source.protocol, sizes
    )
