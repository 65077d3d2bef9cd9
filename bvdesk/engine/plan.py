"""Checks that an experiment can run, and works out what each learner has to do."""

import json
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from math import lcm

from bvdesk.decomposition.full_size.sums import FoldLayout
from bvdesk.decomposition.layout import Layout
from bvdesk.decomposition.losses.base import Loss
from bvdesk.decomposition.losses.catalogue import chosen_loss
from bvdesk.decomposition.term_names import RELABELLED
from bvdesk.decomposition.truth import Truth
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.fit import ScikitSettings, scikit_settings
from bvdesk.engine.group_totals import GroupTotals, truth_of
from bvdesk.engine.kept_models import KeptSizes
from bvdesk.engine.sweep import Position
from bvdesk.engine.weight_space import WeightSpace
from bvdesk.engine.workers.blas import single_threaded_blas
from bvdesk.engine.workers.machine import usable_memory
from bvdesk.errors import InputError, as_sentence
from bvdesk.learners.base import OF_WHOLE_LEARNER, Learner, Trait, shares_work
from bvdesk.learners.log_scale import LogScale
from bvdesk.problems.base import Origin, Source
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.settings import OF_DECISION

TREE_STAGES = ("variance_leaves", "variance_leaves_and_thresholds")
MEMORY_SHARE = 0.5
SMALL_FIT_BYTES = 1_500_000
OBJECT_BYTES = 3000  # of the Python objects behind one variant; a group has about ten times as many
PROCESS_BYTES = 200_000_000
LONGEST_STEP_SECONDS = 0.3
RACED_ROWS = 2500  # on no more rows, every learner gets them all


class ImportNotAllowed(InputError):
    """The experiment would run another package's code, and the user has not agreed."""


def needs_process(learner: Learner, source: Source) -> bool:
    """Whether Stop could not reach a fit in time, except by ending the process that it runs in."""
    return (
        learner.has(Trait.ISOLATED)
        or learner.longest_step(source.shape, source.case_count) > LONGEST_STEP_SECONDS
    )


@dataclass(frozen=True)
class VariantGroup:
    """Variants of one learner that differ in one swept parameter, and learn from the same source."""

    source: Source
    variants: tuple[Learner, ...]
    positions: tuple[Position, ...]
    layout: Layout

    @cached_property
    def truth(self) -> Truth:
        return truth_of(self.source)

    @cached_property
    def is_one_path(self) -> bool:
        return shares_work(self.variants)

    @cached_property
    def is_fitted_together(self) -> bool:
        """Whether its fits are quick enough to gain from making a task's sets' in one go."""
        first = self.variants[0]
        is_foreign = first.has(Trait.USERS_CODE) or first.has(Trait.ISOLATED)
        is_small = not is_foreign and self.working_bytes < SMALL_FIT_BYTES
        return self.is_one_path and (is_small or first.has(Trait.COMPILED))

    @cached_property
    def weight_space(self) -> WeightSpace | None:
        with single_threaded_blas():
            return WeightSpace.of(self.variants, self.source, self.layout) if self.is_one_path else None

    def new_totals(self) -> GroupTotals:
        basis = self.weight_space.basis if self.weight_space else None
        return GroupTotals(self.layout, self.truth, self.kept_sizes, basis)

    @cached_property
    def kept_sizes(self) -> KeptSizes:
        return KeptSizes.of(self.layout, self.source)

    @property
    def predicted_cases(self) -> int:
        kept = self.kept_sizes
        return kept.points + kept.watched_cases if self.weight_space else self.layout.cases

    @property
    def splits_tree_variance(self) -> bool:
        return TREE_STAGES[0] in self.layout.measured

    @cached_property
    def working_bytes(self) -> int:
        return max(variant.working_bytes(self.source.shape, self.layout.cases) for variant in self.variants)

    def bytes(self) -> int:
        """The memory that its results take, however many sets there are."""
        arrays = self.layout.bytes() + self.layout.summary_bytes() + self.kept_sizes.bytes(self.layout)
        return arrays + OBJECT_BYTES * (self.layout.variants + 10)

    def key(self) -> Hashable:
        source = self.source
        files = dict.fromkeys(source.problem.files)  # their content is what counts
        problem = source.problem.resolved(source).to_data() | files
        settings = [{key: value for key, value in problem.items() if key not in OF_DECISION}]
        settings += [variant.to_data() | dict.fromkeys(OF_WHOLE_LEARNER) for variant in self.variants]
        fingerprint = source.table and source.table.fingerprint
        return (
            json.dumps(settings, sort_keys=True),
            source.shape,
            source.has_companions,
            self.layout,
            fingerprint,
            json.dumps(source.verdict.changes, sort_keys=True),
            *["resampled"] * source.is_resampled,
        )


@dataclass(frozen=True)
class LearnerPlan:
    """All that one learner does in a round."""

    learner: Learner
    groups: tuple[VariantGroup, ...]
    seed: int
    precision: float | None
    key: Hashable  # equal for plans that give equal digits
    scikit_settings: ScikitSettings

    @cached_property
    def digest(self) -> str:
        return sha256(repr(self.key).encode()).hexdigest()

    @property
    def sets_per_round(self) -> int:
        return max(group.source.sets_per_round for group in self.groups)

    @cached_property
    def is_isolated(self) -> bool:
        return any(
            needs_process(variant, group.source) for group in self.groups for variant in group.variants
        )

    @cached_property
    def predicted_values(self) -> int:
        """How many numbers it predicts for each learning set."""
        return sum(
            group.layout.variants * group.predicted_cases * group.layout.outputs for group in self.groups
        )

    @cached_property
    def is_batched(self) -> bool:
        """Whether it fits many sets in one call, and each in a millisecond or so."""
        return all(group.weight_space for group in self.groups) and self.holds_gil

    @cached_property
    def working_bytes(self) -> int:
        return max(group.working_bytes for group in self.groups)

    @property
    def task_bytes(self) -> int:
        """Roughly the memory of one task in flight: a fit, its predictions, and maybe a process."""
        predictions = 16 * self.sets_per_round * self.predicted_values
        return self.working_bytes + predictions + PROCESS_BYTES * self.is_isolated

    @cached_property
    def holds_gil(self) -> bool:
        """Whether its time goes into Python between small array operations."""
        is_foreign = (
            self.learner.has(Trait.COMPILED) or self.learner.has(Trait.USERS_CODE) or self.is_isolated
        )
        return not is_foreign and self.working_bytes < SMALL_FIT_BYTES

    def rounds_for(self, sets: int) -> int:
        return -(-sets // self.sets_per_round)


@dataclass(frozen=True)
class Plan:
    """An experiment that is ready to run: its defaults are written out, and its problem is opened."""

    experiment: Experiment
    loss: Loss
    placed: Mapping[Position, Source]  # one for each swept problem and learning size
    learners: tuple[LearnerPlan, ...]
    tables: TableStore
    allowed_imports: frozenset[str]

    @cached_property
    def most_tasks(self) -> int:
        """How many tasks the machine's memory can hold at once."""
        spare = memory_limit() - _resting_bytes(self.learners)
        return max(1, int(spare // max(planned.task_bytes for planned in self.learners)))

    @property
    def sources(self) -> tuple[Source, ...]:
        return tuple(self.placed.values())

    @property
    def is_at_full_size(self) -> bool:
        return all(source.folds for source in self.sources)

    @property
    def origin(self) -> Origin:
        return self.experiment.origin

    @property
    def has_inputs(self) -> bool:
        """Whether it can be fitted again. A caller's arrays and estimators end with their Python session."""
        parts = (part for learner in self.experiment.learners for part in learner.parts())
        can_draw = self.experiment.problem.origin.can_continue or self.tables.user_data is not None
        return can_draw and all(part.is_at_hand for part in parts)

    def can_refit(self, learner: Learner) -> bool:
        """Whether its inputs are at hand, and the user has agreed to any import that it needs."""
        return self.has_inputs and all(
            part.foreign_import() in {None, *self.allowed_imports} for part in learner.parts()
        )


def make_plan(
    experiment: Experiment,
    tables: TableStore,
    allowed_imports: Collection[str] = (),
    viewing: bool = False,
    placed: Mapping[Position, Source] | None = None,
) -> Plan:
    """With `viewing`, nothing will be fitted, so no learner is imported or checked against the problem.

    `placed` sources stand in for the problem's own.
    """
    if not viewing:
        _check_imports(experiment, allowed_imports)
    if placed is None:
        placed = open_sources(experiment, tables)
        _check_own_set(experiment, next(iter(placed.values())))
    sources = tuple(placed.values())
    loss = _suited_loss(experiment, sources)
    experiment = _resolved(experiment, loss, sources)
    learners = tuple(_learner_plan(experiment, loss, learner, placed) for learner in experiment.learners)
    if not viewing:
        for index, planned in enumerate(learners):
            _check_suits(planned, index)
    _check_size(learners, viewing)
    return Plan(experiment, loss, placed, learners, tables, frozenset(allowed_imports))


def open_sources(experiment: Experiment, tables: TableStore) -> dict[Position, Source]:
    try:
        return {
            position: one.problem.without_own_set().open(
                Sizes.of(one.seed, one.learning_size, one.test_size), tables
            )
            for position, one in experiment.contexts().items()
        }
    except InputError as error:
        for swept, _, path, _ in experiment.axes:
            if error.field == (swept.parameter,):
                raise InputError(f"{swept.parameter} {error.reason}", (*path, "values")) from None
        raise


def _check_own_set(experiment: Experiment, source: Source) -> None:
    if own := experiment.problem.own_set:
        try:
            source.own_points(own)
        except InputError as error:
            raise error.inside("problem", "own_set") from None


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


def _suited_loss(experiment: Experiment, sources: tuple[Source, ...]) -> Loss:
    has_classes = bool(sources[0].shape.classes)
    if any(bool(source.shape.classes) != has_classes for source in sources):
        path = next(axis.path for axis in experiment.axes if axis.swept.varies_problem)
        raise InputError(
            "must give problems that all have classes, or all a numeric target.", (*path, "values")
        )
    try:
        loss = chosen_loss(
            experiment.loss, has_classes, min(source.shape.lowest_target for source in sources)
        )
    except InputError as error:
        labels = sources[0].shape.labels
        may_be_counts = experiment.problem.files and labels and isinstance(labels.values[0], int)
        cure = ' If the target\'s numbers are quantities, set task to "regression".' * bool(may_be_counts)
        raise InputError(error.reason + cure, error.field) from None
    if experiment.variance_sources and not loss.has_disagreement:
        raise InputError(
            f"is not defined under the {loss.title}. Choose another loss.", ("variance_sources",)
        )
    if experiment.diversity and not loss.is_quadratic:
        cure = f'Set loss to "{"brier" if has_classes else "squared"}", or switch diversity off.'
        raise InputError(f"is not defined under the {loss.title}. {cure}", ("diversity",))
    return loss


def _resolved(experiment: Experiment, loss: Loss, sources: tuple[Source, ...]) -> Experiment:
    first, varies_problem = sources[0], any(axis.swept.varies_problem for axis in experiment.axes)
    sizes = {None if source.folds else source.shape.learning_size for source in sources}
    whole = lcm(*(source.folds or source.sets_per_round for source in sources))  # rounds or repeats
    return experiment.model_copy(
        update={
            "problem": experiment.problem if varies_problem else experiment.problem.resolved(first),
            "learning_size": experiment.learning_size or (sizes.pop() if len(sizes) == 1 else None) or None,
            "learning_sets": -(-experiment.learning_sets // whole) * whole,
            "loss": loss.name,
            "decomposition": loss.decomposition(experiment.decomposition, first.knows_bayes_model).name
            or None,
        }
    )


def _learner_plan(
    experiment: Experiment, loss: Loss, learner: Learner, sources: Mapping[Position, Source]
) -> LearnerPlan:
    lines: dict[Position, dict[Position, Learner]] = defaultdict(dict)  # in each, one parameter varies
    for position, variant in experiment.variants(learner).items():
        lines[Position() if position.along is None else position.line][position] = variant
    measured: tuple[str, ...] = ("train_error",) * experiment.problem.origin.is_fitted_here
    is_plain = not any(source.is_on_log_scale for source in sources.values())
    if experiment.variance_sources:
        measured += TREE_STAGES if learner.has(Trait.TREE) and is_plain else ("variance_own",)
        measured += (RELABELLED,) * all(source.can_relabel for source in sources.values())
    has_diversity = experiment.diversity and learner.has(Trait.ENSEMBLE) and is_plain
    sources = {place: _within_reach(source, learner) for place, source in sources.items()}
    groups = tuple(
        VariantGroup(
            source,
            tuple(map(LogScale.around, line.values()) if source.is_on_log_scale else line.values()),
            tuple(map(place.filled_from, line)),
            _layout(loss, source, len(line), measured, has_diversity),
        )
        for place, source in sources.items()
        for line in lines.values()
    )
    key = (experiment.seed, experiment.precision, *(group.key() for group in groups))
    settings = scikit_settings() if learner.has(Trait.USERS_CODE) else None
    return LearnerPlan(learner, groups, experiment.seed, experiment.precision, key, settings)


def _within_reach(source: Source, learner: Learner) -> Source:
    """Held to the learner's `max_rows`. Until a race has settled "auto", that is as few as are quick."""
    rows, most = source.shape.learning_size, learner.max_rows
    if most == "auto":
        most = None if rows <= RACED_ROWS else learner.quick_rows(source.shape)
    if not (source.folds and source.row_count) or most is None or most >= source.fold_share * rows:
        return source
    return source.at_full_size(most, source.has_companions)


def _layout(
    loss: Loss, source: Source, variants: int, measured: tuple[str, ...], has_diversity: bool
) -> Layout:
    sizes = variants, source.case_count, max(1, source.shape.classes), source.sets_per_round
    is_weighted = source.weights is not None
    if is_weighted:  # unweighted, it could not be compared with the error
        measured = tuple(term for term in measured if term != "train_error")
    if source.folds:
        return FoldLayout(
            loss,
            *sizes,
            False,
            measured,
            is_weighted=is_weighted,
            has_diversity=has_diversity,
            folds=source.folds,
            fold_share=source.fold_share,
            rows_per_input=source.shape.learning_size / max(1, source.shape.inputs),
        )
    cases_per_row = (
        source.case_count / source.row_count if source.row_count and source.tests_every_case else 1.0
    )
    return Layout(
        loss,
        *sizes,
        source.tests_every_case,
        measured,
        source.table_luck,
        is_weighted,
        cases_per_row,
        has_diversity,
    )


def _check_suits(planned: LearnerPlan, index: int) -> None:
    for group in planned.groups:
        loss = group.layout.loss
        for variant in group.variants:
            refusal = variant.refusal(group.source.shape)
            if not refusal and loss.needs_probabilities and variant.has(Trait.NO_PROBABILITIES):
                refusal = f"gives no probabilities, which the {loss.title} needs"
            if refusal:
                who = (
                    f"{variant.title} ({variant.kind})"
                    if group.source.problem.origin.can_continue and variant.kind != "python"
                    else variant.describe()
                )
                raise InputError(f"{who} {as_sentence(refusal)}", ("learners", index))
        if group.splits_tree_variance:
            group.source.check_companions()


def memory_limit() -> float:
    """The most bytes that one piece of work may take."""
    return MEMORY_SHARE * usable_memory()


def check_memory(needed: float, cure: str) -> None:
    if needed > (limit := memory_limit()):
        raise InputError(
            f"This experiment needs about {needed / 1e9:,.1f} GB of memory, and "
            f"{limit / 1e9:.1f} GB is the most that it may use here. Reduce {cure}."
        )


def _resting_bytes(learners: tuple[LearnerPlan, ...]) -> int:
    """The results and the test cases. Summarising and saving take about as much again as the sums."""
    groups = [group for planned in learners for group in planned.groups]
    inputs = sum(8 * source.case_count * source.shape.inputs for source in {group.source for group in groups})
    return inputs + sum(group.bytes() + group.layout.bytes() for group in groups)


def _check_size(learners: tuple[LearnerPlan, ...], viewing: bool) -> None:
    """There must be room for two fits. Beyond that, `Plan.most_tasks` keeps the workers within the limit."""
    resting, fitting = (
        _resting_bytes(learners),
        0 if viewing else 2 * max(one.working_bytes for one in learners),
    )
    if not learners[0].groups[0].source.problem.origin.is_fitted_here:
        check_memory(resting, "the number of test cases")
    if fitting > resting:
        check_memory(resting + fitting, "learning_size, test_size or the size of the models")
    check_memory(resting + fitting, "test_size, the number of sweep values or the number of learners")
