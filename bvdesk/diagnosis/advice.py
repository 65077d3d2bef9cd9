"""What would help? Runs the what-ifs for one row, and ranks them by their paired difference from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import isfinite, log

from bvdesk.decomposition.intervals import Interval
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.engine.run import Run
from bvdesk.errors import InputError
from bvdesk.learners.base import Learner, Trait
from bvdesk.learners.ensembles.bagging import Bagging
from bvdesk.parameters import Parameter, show_value

MOST_SETS = 100
LEAST_REACH = 0.85  # of the larger share below; from less, the power law would have to reach too far
FORECAST_SHARES = (0.45, 0.9)  # of the table's rows


@dataclass(frozen=True)
class WhatIf:
    """A change to try: another learner, or another learning size."""

    description: str  # "Twice the data (N = 1,000)"
    learner: Learner
    learning_size: int


@dataclass(frozen=True)
class Finding:
    """The error that a what-if gave."""

    what_if: WhatIf
    error: Interval
    change: Interval  # of the error, paired


@dataclass(frozen=True)
class Advice:
    """The findings so far for one row of results."""

    error: Interval  # as things are
    findings: tuple[Finding, ...]  # the most helpful first
    forecast: Interval | None  # on a table: the error of training on all its rows
    is_complete: bool


def advise(estimate: Estimate, row: Row, finish: Callable[[Run], Estimate]) -> Iterator[Advice]:
    """Yields the advice so far after each what-if."""
    plan = estimate.plan
    if plan is None or not plan.experiment.problem.can_run:
        raise InputError("This result was made in a Python session, so no what-if can be run on it.")
    size = row.source.shape.learning_size
    measure = partial(_measure, plan, row, finish)
    present = measure(row.settings, size)
    error, findings = present.terms["error"], list[Finding]()
    for what_if in _what_ifs(row):
        yield Advice(error, tuple(findings), None, is_complete=False)
        try:
            tried = measure(what_if.learner, what_if.learning_size)
        except InputError:  # too few rows for this k, say
            continue
        if isfinite(tried.terms["error"].value):
            findings.append(Finding(what_if, tried.terms["error"], tried.minus(present, "error")))
            findings.sort(key=lambda finding: finding.change.value)
    forecast = None
    if row.source.row_count:
        yield Advice(error, tuple(findings), None, is_complete=False)
        forecast = forecast_error(plan, row, finish)
    yield Advice(error, tuple(findings), forecast, is_complete=True)


def _measure(
    plan: Plan, row: Row, finish: Callable[[Run], Estimate], learner: Learner, size: int, **problem: object
) -> Row:
    experiment = plan.experiment.changed(
        problem=row.source.problem.changed(**problem),
        learners=[learner],
        learning_size=size,
        learning_sets=min(plan.experiment.learning_sets, MOST_SETS),
        sweep=None,
        precision=None,
        variance_sources=False,
    )
    return finish(Run(make_plan(experiment, plan.tables, plan.allowed_imports))).rows[0]


def forecast_error(plan: Plan, row: Row, finish: Callable[[Run], Estimate]) -> Interval | None:
    """The error of training on all of a table's rows.

    Overlapping sets bias the variance but not the error, so it can be measured close to the full size.
    A power law through two sizes covers the last tenth.
    """
    rows = row.source.row_count
    measure = partial(_measure, plan, row, finish, row.settings, protocol="subsample")
    # Whole groups, or a future to test on, can leave less than the usual share.
    reach = min(1.0, (row.source.largest_size(1) or rows) / (FORECAST_SHARES[1] * rows))
    if reach < LEAST_REACH:
        return None
    small, large = (max(1, int(share * reach * rows)) for share in FORECAST_SHARES)
    try:
        far, near = (measure(size).terms["error"] for size in (small, large))
    except InputError:
        return None
    if not isfinite(near.value):
        return None
    is_falling = far.value > near.value > 0 and large > small
    factor = (near.value / far.value) ** (log(rows / large) / log(large / small)) if is_falling else 1.0
    return Interval(factor * near.value, factor * near.low, factor * near.high)


def _what_ifs(row: Row) -> Iterator[WhatIf]:
    learner, source = row.settings, row.source
    size = source.shape.learning_size
    most = source.largest_size(source.sets_per_round) or 2 * size
    larger = min(2 * size, int(0.95 * most) if most < 2 * size else most)
    if larger > 1.1 * size:
        yield WhatIf(
            f"{'Twice the' if larger == 2 * size else 'More'} data (N = {larger:,})", learner, larger
        )
    if size >= 4:
        yield WhatIf(f"Half the data (N = {size // 2:,})", learner, size // 2)
    yield from _other_settings(row)
    if source.shape.inputs and not learner.has(Trait.BAGGED):
        yield WhatIf("Bagging 25 of them", Bagging.parse({"base": learner, "size": 25}), size)


def _other_settings(row: Row) -> Iterator[WhatIf]:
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
            yield WhatIf(
                f"A {word} model ({name} = {show_value(value)})", changed, row.source.shape.learning_size
            )


def _stepped(declared: Parameter, current: float, direction: int) -> float:
    low, high = declared.slider or (0, 8)
    value = (
        current * 2.5**direction if declared.log and current > 0 else current + direction * (high - low) / 8
    )
    value = value if declared.low is None else max(value, declared.low)
    return round(value) if declared.type == "integer" else float(f"{value:.3g}")
