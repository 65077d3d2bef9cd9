"""The check for inputs that all but give the target away. They may be honest, so they stay."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.checks.candidates import names_subject
from bvdesk.tables.checks.evidence import Evidence, named, names, ranks
from bvdesk.tables.checks.outcome import Outcome
from bvdesk.tables.checks.rehearsal import LEAST_ROWS, ROWS, rehearsed, usual_folds
from bvdesk.tables.checks.subjects import is_steady_within
from bvdesk.tables.table import Column
from bvdesk.tables.verdict import Alternative
from bvdesk.tables.wording import listed

LEFT, WITHOUT = 1 / 8, 5.0  # of the baseline's error with them; and times that error, without
EXACT = 0.01  # of the spread of the target's logarithm: what rounding may leave of a product
LEAST_ROWS_EACH = 8  # of a category that tells the class; smaller ones are likelier subjects


def giveaways(evidence: Evidence) -> Iterator[Outcome]:
    if len(evidence) < LEAST_ROWS:
        return
    if factors := _factors(evidence):
        message = (
            f"The target is the product or ratio of {named(factors)}. If one of them is worked out from it, "
            f"the error is far too low: {evidence.to_drop(1)}."
        )
        yield Outcome(
            Finding(
                "giveaway", message, names(factors), {"ignore": names(factors)}, f"Ignore {named(factors, 2)}"
            )
        )
        return
    given = {evidence.design.names.get("time"), *names([*evidence.kept])}
    strong = [
        one
        for one in evidence.strongest
        if one.name not in given and one.type != "date" and _tells_alone(evidence, one)
    ]
    if giver := class_giver(evidence):  # with its indicators
        strong += [
            one for one in evidence.inputs[:500] if one is giver or is_steady_within(evidence, giver, one)
        ]
    strong = list(dict.fromkeys([*filter(None, [giver]), *strong]))
    rest = [one for one in evidence.strongest if one not in strong]
    if not (strong and rest):
        return
    at = evidence.sample[:ROWS]
    with_them, without = (
        rehearsed(evidence, own, at, usual_folds(evidence, at)) for own in ([*strong[:40], *rest], rest)
    )
    error = min(with_them.error, LEFT) if giver else with_them.error  # its counts have shown that much
    if error <= LEFT and without.over(with_them) > 1 and without.error >= WITHOUT * error:
        they = "it" if len(strong) == 1 else "they"
        message = (
            f"{named(strong)} all but give{'s' * (len(strong) == 1)} the "
            f"{'class' if evidence.has_classes else 'target'} away. That may be honest. If {they} will not "
            f"be known when a prediction is needed, {evidence.to_drop(len(strong))}."
        )
        other = Alternative(
            assumes=f"a case without {listed(names(strong), 3)}", settings={"ignore": [*names(strong)]}
        )
        yield Outcome(
            Finding(
                "giveaway",
                message,
                names(strong),
                {"ignore": names(strong)},
                f"Ignore {named(strong, 2)}",
                evidence.may_change,
            ),
            other=other if evidence.may_change else None,
        )


def _factors(evidence: Evidence) -> list[Column]:
    """Two or three inputs, among others, whose whole powers multiply to the target."""
    numbers = [one for one in evidence.strongest if one.type == "number" and one not in evidence.kept]
    logs = np.log(evidence.matrix([evidence.target, *numbers], evidence.sample[:ROWS]))
    usable = np.isfinite(logs).mean(axis=1) > 0.8
    y, *x = logs[usable][:, np.isfinite(logs[usable]).all(axis=0)] if usable[0] else [np.empty(0)]
    if evidence.has_classes or len(x) < 2 or len(y) < 3 * len(x) + LEAST_ROWS:
        return []
    powers = np.linalg.lstsq(np.column_stack([*x, np.ones(len(y))]), y)[0][:-1].round()
    found = [one for one, power in zip(compress(numbers, usable[1:]), powers, strict=True) if power]
    is_exact = np.std(y - powers @ np.array(x)) < EXACT * y.std()
    return found if is_exact and 2 <= len(found) <= 3 and len(found) < len(evidence.inputs) else []


def _tells_alone(evidence: Evidence, column: Column) -> bool:
    """By how little the target changes between neighbours in its order. Many categories are a subject's."""
    x, y = evidence.values(column, evidence.sample), evidence.y
    if column.type == "text" and len(column.labels) >= LEAST_ROWS_EACH:
        return False
    steps = np.diff((y if evidence.has_classes else ranks(y))[np.argsort(x, kind="stable")])
    if evidence.has_classes:
        shares = np.unique(y, return_counts=True)[1] / len(y)
        return bool(np.mean(steps != 0) < LEFT * (1 - shares @ shares))
    return bool(np.mean(steps**2) < LEFT * 2 * ranks(y).var())


def class_giver(evidence: Evidence) -> Column | None:
    """A category whose every value has nearly one class, and which is no subject: no measurement goes with
    it.
    """
    if not evidence.has_classes:
        return None
    counts = {one: len(np.unique(evidence.values(one, evidence.sample))) for one in evidence.strongest}
    for column in sorted(counts, key=lambda one: -counts[one]):
        values = evidence.values(column, evidence.sample)
        is_category = 2 < counts[column] <= len(values) / LEAST_ROWS_EACH and not np.isnan(values).any()
        if is_category and not names_subject(column) and _tells_class(values, evidence.y):
            measured = [one for one, count in counts.items() if count > 5 and one is not column]
            return None if any(_follows(evidence, column, one) for one in measured) else column
    return None


def _tells_class(values: Array, y: Array) -> bool:
    categories, classes = (np.unique(one, return_inverse=True)[1] for one in (values, y))
    counts = np.zeros((categories.max() + 1, classes.max() + 1))
    np.add.at(counts, (categories, classes), 1)
    return bool(len(y) - counts.max(axis=1).sum() < LEFT * (len(y) - counts.sum(axis=0).max()))


def _follows(evidence: Evidence, blocks: Column, column: Column) -> bool:
    """Whether the column varies far less within the blocks than within the classes."""
    values = ranks(evidence.values(column, evidence.sample))
    within = []
    for keys in (evidence.values(blocks, evidence.sample), evidence.y):
        which = np.unique(keys, return_inverse=True)[1]
        within.append(np.var(values - (np.bincount(which, values) / np.bincount(which))[which]))
    return bool(within[0] < within[1] / 2)
