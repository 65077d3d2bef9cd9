"""Checks that an experiment can run, and works out what each learner has to do."""

import json
import sys
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import psutil

from bvdesk.decomposition.accumulator import Layout
from bvdesk.decomposition.rules import Truth
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.kept_models import GallerySizes
from bvdesk.engine.workers.scikit_settings import scikit_settings
from bvdesk.errors import InputError, as_sentence
from bvdesk.learners.base import Learner, shares_work
from bvdesk.losses import LOSS_TITLES, Loss
from bvdesk.parameters import SweepValue
from bvdesk.problems.base import Sizes, Source
from bvdesk.problems.table_store import TableStore

MEMORY_SHARE = 0.5
SMALL_FIT_BYTES = 1_500_000
OBJECT_BYTES = 3000  # of the Python objects behind one variant; a part has about ten times as many
PROCESS_BYTES = 200_000_000
LONGEST_STEP_SECONDS = 0.3


class ImportNotAllowed(InputError):
    """The experiment would run another package's code, and the user has not agreed."""


def needs_process(learner: Learner, source: Source) -> bool:
    """Whether Stop could not reach a fit in time, except by ending the process that it runs in."""
    if any(part.is_isolated() for part in learner.parts()):
        return True
    return learner.longest_step(source.shape, source.case_count) > LONGEST_STEP_SECONDS


@dataclass(frozen=True)
class Part:
    """Variants of one learner that are fitted together, on one source."""

    source: Source
    variants: tuple[Learner, ...]
    sweep_values: tuple[SweepValue, ...]
    layout: Layout

    @cached_property
    def truth(self) -> Truth:
        source = self.source
        return Truth(source.truth.T[:, None, :].copy(), source.knows_bayes_model, source.noise)

    @cached_property
    def rounding_error(self) -> float:
        """The loss that a perfect fit may still show, from losing its predictions' last few bits."""
        return float((64 * sys.float_info.epsilon) ** 2 * (self.source.truth**2).mean())

    @cached_property
    def is_one_path(self) -> bool:
        return shares_work(self.variants)

    @cached_property
    def gallery(self) -> GallerySizes:
        display = self.source.display
        return GallerySizes.of(self.layout, display.size if display else 0, self.source.shape.inputs)

    def bytes(self) -> int:
        """The memory that its results take, however many sets there are."""
        arrays = self.layout.bytes() + self.layout.summary_bytes() + self.gallery.bytes(self.layout)
        return arrays + OBJECT_BYTES * (self.layout.variants + 10)


@dataclass(frozen=True)
class LearnerPlan:
    """All that one learner does in a round."""

    learner: Learner
    parts: tuple[Part, ...]
    follows_sweep: bool
    seed: int
    precision: float | None
    key: Hashable  # equal for learners that give equal digits
    scikit_settings: Mapping[str, Any] | None

    @property
    def sets_per_round(self) -> int:
        return max(part.source.sets_per_round for part in self.parts)

    @cached_property
    def is_isolated(self) -> bool:
        return any(needs_process(variant, part.source) for part in self.parts for variant in part.variants)

    @cached_property
    def task_bytes(self) -> int:
        """Roughly the memory of one task in flight: a fit, its predictions, and maybe a process."""
        predictions = sum(
            part.layout.variants * part.layout.cases * part.layout.outputs for part in self.parts
        )
        fitting = max(map(_working_bytes, self.parts)) + 16 * self.sets_per_round * predictions
        return fitting + PROCESS_BYTES * self.is_isolated

    @cached_property
    def holds_gil(self) -> bool:
        """Whether its time goes into Python between small array operations."""
        if self.learner.is_compiled() or self.learner.is_users_estimator() or self.is_isolated:
            return False
        return all(_working_bytes(part) < SMALL_FIT_BYTES for part in self.parts)

    def rounds_for(self, sets: int) -> int:
        return -(-sets // self.sets_per_round)


@dataclass(frozen=True)
class Plan:
    experiment: Experiment  # resolved
    sources: tuple[Source, ...]
    learners: tuple[LearnerPlan, ...]
    tables: TableStore
    allowed_imports: frozenset[str]

    @property
    def loss(self) -> Loss:
        assert self.experiment.loss is not None
        return self.experiment.loss

    @cached_property
    def most_tasks(self) -> int:
        """How many tasks the machine's memory can hold at once."""
        spare = _memory_limit() - _resting_bytes(self.learners)
        return max(1, int(spare // max(planned.task_bytes for planned in self.learners)))

    def may_fit(self, learner: Learner) -> bool:
        return all(part.foreign_import() in {None, *self.allowed_imports} for part in learner.parts())


def make_plan(
    experiment: Experiment, tables: TableStore, allowed_imports: Collection[str] = (), viewing: bool = False
) -> Plan:
    """With `viewing`, nothing will be fitted, so no learner is imported or checked against the problem."""
    if not viewing:
        _check_imports(experiment, allowed_imports)
    sources = open_sources(experiment, tables)
    experiment = _resolved(experiment, sources)
    learners = tuple(_course(experiment, learner, sources) for learner in experiment.learners)
    if not viewing:
        for position, planned in enumerate(learners):
            _check_suits(planned, position)
    _check_size(learners, viewing)
    return Plan(experiment, sources, learners, tables, frozenset(allowed_imports))


def open_sources(experiment: Experiment, tables: TableStore) -> tuple[Source, ...]:
    sizes = experiment.seed, experiment.test_size
    try:
        return tuple(
            problem.open(Sizes(sizes[0], size, sizes[1]), tables) for problem, size in experiment.contexts()
        )
    except InputError as error:
        if experiment.sweep and error.field == (experiment.sweep.parameter,):
            raise InputError(f"{experiment.sweep.parameter} {error.reason}", ("sweep", "values")) from None
        raise


def _check_imports(experiment: Experiment, allowed: Collection[str]) -> None:
    foreign = experiment.foreign_imports()
    refused = [path for path in foreign if path not in allowed]
    if refused:
        raise ImportNotAllowed(
            f"{', '.join(refused)} is not one of scikit-learn's own estimators, and importing it runs its "
            "code. If you trust it, pass --allow-import (in Python, allow_import=True).",
            ("learners",),
        )
    if foreign and experiment.sweep:
        experiment.check_sweep()


def _resolved(experiment: Experiment, sources: tuple[Source, ...]) -> Experiment:
    first = sources[0]
    has_classes = bool(first.shape.classes)
    if any(bool(source.shape.classes) != has_classes for source in sources):
        raise InputError(
            "must give problems that all have classes, or all a numeric target.", ("sweep", "values")
        )
    loss = experiment.loss or ("zero_one" if has_classes else "squared")
    if (loss != "squared") != has_classes:
        allowed = (
            '"zero_one", "log" or "brier" for classes' if has_classes else '"squared" for a numeric target'
        )
        raise InputError(f'must be {allowed}, not "{loss}".', ("loss",))
    if loss == "log" and experiment.variance_sources:
        raise InputError("is not defined under the log loss. Choose another loss.", ("variance_sources",))
    decomposition = experiment.decomposition or ("domingos" if first.knows_bayes_model else "kohavi_wolpert")
    varies_problem = experiment.sweep is not None and experiment.sweep.parameter.startswith("problem")
    sizes = {source.shape.learning_size for source in sources}
    pairs = max(source.sets_per_round for source in sources)
    return experiment.model_copy(
        update={
            "problem": experiment.problem if varies_problem else experiment.problem.resolved(first),
            "learning_size": experiment.learning_size or (sizes.pop() if len(sizes) == 1 else None),
            "learning_sets": -(-experiment.learning_sets // pairs) * pairs,
            "loss": loss,
            "decomposition": decomposition if loss == "zero_one" else None,
        }
    )


def _course(experiment: Experiment, learner: Learner, sources: tuple[Source, ...]) -> LearnerPlan:
    sweep, variants = experiment.sweep, experiment.variants(learner)
    if sweep and not sweep.varies_learners:
        shares = [(source, (learner,), (value,)) for source, value in zip(sources, sweep.values, strict=True)]
        parts = tuple(Part(*share, _layout(experiment, learner, share[0], 1)) for share in shares)
    else:
        values = sweep.values if sweep and variants else (None,)
        layout = _layout(experiment, learner, sources[0], len(values))
        parts = (Part(sources[0], variants or (learner,), values, layout),)
    key = (experiment.seed, experiment.precision, *map(_part_key, parts))
    follows_sweep = sweep is not None and (variants is not None or not sweep.varies_learners)
    settings = scikit_settings() if any(part.is_users_estimator() for part in learner.parts()) else None
    return LearnerPlan(learner, parts, follows_sweep, experiment.seed, experiment.precision, key, settings)


def _part_key(part: Part) -> Hashable:
    source = part.source
    settings = [source.problem.resolved(source).to_data() | {"path": None}]  # its content is what counts
    settings += [variant.to_data() | {"name": None} for variant in part.variants]
    return (
        json.dumps(settings, sort_keys=True),
        source.shape,
        part.layout,
        source.table and source.table.fingerprint,
    )


def _layout(experiment: Experiment, learner: Learner, source: Source, variants: int) -> Layout:
    assert experiment.loss is not None
    scalars = ["train_error"]
    if experiment.variance_sources and learner.has_variance_stages():
        scalars += ["variance_leaves", "variance_leaves_and_thresholds"]
    elif experiment.variance_sources:
        scalars.append("variance_own")
    return Layout(
        experiment.loss,
        variants,
        source.case_count,
        max(1, source.shape.classes),
        source.sets_per_round,
        source.tests_every_case,
        tuple(scalars),
        source.table_luck,
    )


def _check_suits(planned: LearnerPlan, position: int) -> None:
    for part in planned.parts:
        loss = part.layout.loss
        for variant in part.variants:
            refusal = variant.refusal(part.source.shape)
            if not refusal and loss in ("log", "brier") and not variant.gives_probabilities():
                refusal = f"gives no probabilities, which the {LOSS_TITLES[loss]} needs"
            if refusal:
                raise InputError(
                    f"{variant.title} ({variant.kind}) {as_sentence(refusal)}", ("learners", position)
                )
        if "variance_leaves" in part.layout.scalars:
            part.source.check_companions()


def _memory_limit() -> float:
    return MEMORY_SHARE * psutil.virtual_memory().total


def _resting_bytes(learners: tuple[LearnerPlan, ...]) -> int:
    """The results and the test cases. Summarising and saving take about as much again as the sums."""
    parts = [part for planned in learners for part in planned.parts]
    inputs = sum(8 * source.case_count * source.shape.inputs for source in {part.source for part in parts})
    return inputs + sum(part.bytes() + part.layout.bytes() for part in parts)


def _check_size(learners: tuple[LearnerPlan, ...], viewing: bool) -> None:
    """There must be room for two fits. Beyond that, `Plan.most_tasks` keeps the workers within the limit."""
    resting, limit = _resting_bytes(learners), _memory_limit()
    fitting = (
        0 if viewing else 2 * max(_working_bytes(part) for planned in learners for part in planned.parts)
    )
    if resting + fitting > limit:
        cure = (
            "learning_size, test_size or the size of the models"
            if fitting > resting
            else "test_size, the number of sweep values or the number of learners"
        )
        raise InputError(
            f"This experiment needs about {(resting + fitting) / 1e9:,.1f} GB of memory, and "
            f"{limit / 1e9:.1f} GB is the most that it may use here. Reduce {cure}."
        )


def _working_bytes(part: Part) -> int:
    return max(variant.working_bytes(part.source.shape, part.source.case_count) for variant in part.variants)
