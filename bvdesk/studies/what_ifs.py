"""The other learners that a diagnosis tries: for the noise ceiling, and for its advice."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from bvdesk.engine.estimate import Estimate, Row, least_error
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.engine.sweep import Position
from bvdesk.learners.base import Learner, Trait
from bvdesk.learners.ensembles.bagging import Bagging
from bvdesk.learners.log_scale import LogScale
from bvdesk.learners.selection.screened import Screened
from bvdesk.parameters import Parameter, show_value
from bvdesk.problems.base import Source
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_source import RowSource, TableSource
from bvdesk.studies.full_size import context_of
from bvdesk.studies.standard import for_table

# Learners of low bias, by the most rows that each is tried on.
_FLEXIBLE: tuple[dict[str, object], ...] = (
    {"kind": "tuned_gaussian_process", "name": "A tuned Gaussian process", "max_rows": 3000},
    {"kind": "extra_trees", "name": "Extra trees", "size": 50, "max_rows": 10_000},
    {"kind": "histogram_boosting", "name": "Histogram boosting", "max_rows": 100_000},
)
BAGGED_ROWS = 20_000  # on more, bagging would take longer than all the rest
GENERATED_SETS = 10
SKEWED = 1.0


def trial_plans(measured: Estimate) -> list[Plan]:
    """One repeat of the same folds, with no companions: for flexible learners, and changes to the best."""
    plan, source, best = measured.plan, context_of(measured)[1], least_error(measured.rows)
    own = {(one.base if isinstance(one, Screened) else one).kind for one in plan.experiment.learners}
    flexible = [
        for_table(one, source.shape.learning_size, source.shape.inputs)
        for one in _FLEXIBLE
        if one["kind"] not in own
    ]
    table = plain_table(source) if source.row_count else source
    plans = [
        _plan(plan, table, flexible) if table else None,
        _plan(plan, source, [*_what_ifs(best), *_on_log_scale(best)]) if best else None,
    ]
    return [one for one in plans if one]


def _plan(plan: Plan, source: Source, learners: Iterable[Learner]) -> Plan | None:
    suited = tuple(learner for learner in learners if not learner.refusal(source.shape))
    if not suited:
        return None
    settings = {"learners": suited, "learning_sets": source.folds if source.row_count else GENERATED_SETS}
    settings |= {"sweep": None, "precision": None, "variance_sources": False, "diversity": False}
    placed = {Position(): source.at_full_size(has_companions=False)}
    return make_plan(
        plan.experiment.model_copy(update=settings), plan.tables, plan.allowed_imports, placed=placed
    )


def plain_table(source: Source) -> TableSource | None:
    """Its rows as bvdesk's own learners need them. The X of `decompose` counts if all of it was kept."""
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
    dataset = replace(source.dataset, x=x, categories=categories)
    table = TableSource(source.problem, dataset, "full", Sizes(source.seed, None, 0))
    table.table = source.table
    return table


def _what_ifs(row: Row) -> Iterator[Learner]:
    """Changes to one learner, each named by what it changes."""
    learner = row.settings
    if learner.has(Trait.TUNED) or learner.has(Trait.SELECTS) or learner.max_rows:
        return
    yield from _other_settings(row)
    # An ensemble has little variance left to average away, and would take long.
    if not learner.has(Trait.MANY_MODELS) and row.source.shape.learning_size <= BAGGED_ROWS:
        size = 10 if learner.has(Trait.USERS_CODE) or learner.has(Trait.ISOLATED) else 25
        yield Bagging.parse(
            {"name": f"Averaging {size} of them (bagging)", "base": learner.as_base(), "size": size}
        )


def _on_log_scale(row: Row) -> Iterator[Learner]:
    """For a positive target with a long tail."""
    y, source = row.source.truth[:, 0], row.source
    is_positive = source.row_count and not source.class_names and source.shape.lowest_target > 0
    if (
        is_positive
        and ((y - y.mean()) ** 3).mean() > SKEWED * y.std() ** 3
        and not isinstance(row.settings, LogScale)
    ):
        yield LogScale.around(row.settings).changed(name="A logarithmic scale")


def _other_settings(row: Row) -> Iterator[Learner]:
    learner = row.settings
    parts = list(learner.parts())
    depth = next((depth for depth in reversed(range(len(parts))) if parts[depth].complexity), None)
    complexity = None if depth is None else parts[depth].complexity
    if depth is None or complexity is None or learner.locate(complexity[0]) is None:
        return
    name, richer = complexity
    declared, current = parts[depth].parameters()[name], getattr(parts[depth], name)
    for word, direction in (("simpler", -richer), ("richer", richer)):
        if isinstance(current, int | float):
            value = _stepped(declared, current, direction)
        elif current is None and word == "simpler":  # left out, a limit or a penalty is at its richest
            ladder = [step for step in declared.sweep if isinstance(step, int | float)]
            value = ladder[2 * len(ladder) // 3]
            if name == "max_tests" and parts[depth] is learner:  # a limit that the tree never reaches is none
                value = min(value, round(row.measures.get("tests", value) / 2.5))
        else:
            continue
        if value != current and declared.within_bounds(value):
            changed = learner.changed_at((*("base",) * depth, name), value)
            yield changed.changed(name=f"A {word} model ({name} = {show_value(value)})")


def _stepped(declared: Parameter, current: float, direction: int) -> float:
    low, high = declared.slider or (0, 8)
    value = (
        current * 2.5**direction if declared.log and current > 0 else current + direction * (high - low) / 8
    )
    value = value if declared.low is None else max(value, declared.low)
    return round(value) if declared.type == "integer" else float(f"{value:.3g}")
