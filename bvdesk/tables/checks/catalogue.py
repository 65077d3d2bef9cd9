"""The catalogue of checks on a table, and the verdict that they come to."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.checks.giveaways import giveaways
from bvdesk.tables.checks.identities import identities
from bvdesk.tables.checks.labels import codes, nested_labels
from bvdesk.tables.checks.odd_cells import odd_cells
from bvdesk.tables.checks.outcome import Outcome
from bvdesk.tables.checks.oversampling import oversampling
from bvdesk.tables.checks.splits import splits
from bvdesk.tables.design import design_of
from bvdesk.tables.roles import assign_roles, rows_used
from bvdesk.tables.settings import TableChoices, position_of
from bvdesk.tables.table import Table
from bvdesk.tables.targets import target_values
from bvdesk.tables.verdict import Verdict

Check = Callable[[Evidence], Iterable[Outcome]]
# Each sees the table as those before it have left it.
CHECKS: tuple[Check, ...] = (odd_cells, identities, oversampling, splits, codes, nested_labels, giveaways)
# Findings by their effect on the answer, the greatest first. Unhandled ones come before all.
_BY_EFFECT = ("leak", "group", "time", "duplicates", "giveaway", "wild_value", "stand_in", "codes", "nested")
MOST_OTHER_ANSWERS = 2


def examined(
    table: Table, choices: TableChoices, may_change: bool = True, is_python: bool = False
) -> Verdict:
    """Unless it `may_change` the inputs and the target, it decides the split and only names the rest."""
    outcomes: list[Outcome] = []
    evidence, seen = None, Verdict()
    for check in CHECKS:
        so_far = _verdict(outcomes)
        if evidence is None or so_far.changes != seen.changes:
            evidence, seen = _evidence(table, choices, so_far, may_change, is_python), so_far
        if not evidence.inputs:  # choosing the dataset says so
            break
        # A constant or empty part of a column gives NaN, which passes no test.
        with np.errstate(all="ignore"):
            outcomes += check(evidence)
    verdict = _verdict(outcomes)
    return verdict if may_change else verdict.model_copy(update={"gaps": {}, "set_aside": {}})


def _evidence(
    table: Table, choices: TableChoices, so_far: Verdict, may_change: bool, is_python: bool
) -> Evidence:
    table, chosen = so_far.cleaned(table), so_far.choices(choices)
    roles = assign_roles(table, chosen, so_far.set_aside, keeps_all=is_python)
    rows, target = rows_used(table, chosen, roles)[0], table.columns[roles.target]
    y, classes = target_values(target, target.values[rows], chosen.task)
    inputs = tuple(table.columns[at] for at in roles.inputs)
    used = {roles.target, *roles.inputs, *roles.design.values()}
    others = (
        one for at, one in enumerate(table.columns) if at not in used and one.name not in so_far.set_aside
    )
    kept = frozenset(table.columns[position_of(name, table.names, "keep")] for name in choices.keep)
    design = design_of(table, chosen, rows, y, classes is not None, inputs, target)
    return Evidence(
        table,
        choices,
        inputs,
        tuple(others),
        kept,
        target,
        np.flatnonzero(rows),
        bool(classes),
        design,
        may_change,
        is_python,
    )


def _verdict(outcomes: Sequence[Outcome]) -> Verdict:
    def effect(one: Outcome) -> tuple[bool, int]:
        code = one.finding.code
        return one.finding.is_handled, _BY_EFFECT.index(code) if code in _BY_EFFECT else len(_BY_EFFECT)

    ordered, gaps = sorted(outcomes, key=effect), dict[str, list[float]]()
    for name, values in (pair for one in outcomes for pair in one.gaps.items()):
        gaps.setdefault(name, []).extend(values)
    deeds = [one.deed for one in ordered if one.deed]
    # The other side of the split comes first, so that it is never the one that is left out.
    asked = sorted(outcomes, key=lambda one: not one.assumes)
    return Verdict(
        split={key: value for one in outcomes for key, value in one.split.items()},
        set_aside={name: why for one in outcomes for name, why in one.set_aside.items()},
        gaps=gaps,
        codes=[name for one in outcomes for name in one.codes],
        assumes=next((one.assumes for one in outcomes if one.assumes), ""),
        others=[one.other for one in asked if one.other][:MOST_OTHER_ANSWERS],
        findings=[one.finding for one in ordered],
        sentence=f"bvdesk chose {'; and '.join(deeds)}." * bool(deeds),
    )
