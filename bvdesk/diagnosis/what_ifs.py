"""The other learners that a diagnosis tries: for the noise ceiling, and for its advice."""

from collections.abc import Iterator
from dataclasses import dataclass

from bvdesk.diagnosis.gaussian_process import SmoothProbe
from bvdesk.engine.estimate import Row
from bvdesk.learners.base import Learner, Trait
from bvdesk.learners.catalogue import parse_learner
from bvdesk.learners.ensembles.bagging import Bagging
from bvdesk.learning_set import Shape
from bvdesk.parameters import Parameter, show_value

BOOSTING_CELLS = 300_000  # rows × inputs × trees a round; beyond that, boosting would take most of the time


@dataclass(frozen=True)
class WhatIf:
    """A learner to try. One with no description only bounds the noise, as the user cannot choose it."""

    description: str
    learner: Learner


def standard_learners(shape: Shape, rows: int) -> list[Learner]:
    """For a table that comes with no learner."""
    kinds: list[dict[str, object]] = [
        {"kind": "linear"},
        {"kind": "knn"},
        {"kind": "tree", "pruning": "cv"},
        {"kind": "random_forest"},
    ]
    kinds += [{"kind": "boosting"}] * _can_boost(shape, rows)
    return [parse_learner(kind) for kind in kinds]


def probes(shape: Shape, rows: int, own: list[Learner]) -> list[WhatIf]:
    """Learners of low bias, apart from those that the user has."""
    found = [WhatIf("", SmoothProbe()), WhatIf("Extra trees", parse_learner({"kind": "extra_trees"}))]
    found += [WhatIf("Gradient boosting", parse_learner({"kind": "boosting"}))] * _can_boost(shape, rows)
    unnamed = [learner.model_copy(update={"name": None}) for learner in own]
    return [one for one in found if one.learner not in unnamed]


def _can_boost(shape: Shape, rows: int) -> bool:
    return rows * shape.inputs * (shape.classes if shape.classes > 2 else 1) <= BOOSTING_CELLS


def what_ifs(row: Row) -> Iterator[WhatIf]:
    """Changes to one learner."""
    learner = row.settings.model_copy(update={"name": None})
    yield from _other_settings(row)
    # An ensemble has little variance left to average away, and would take long.
    if not learner.has(Trait.MANY_MODELS):
        size = 10 if learner.has(Trait.USERS_CODE) or learner.has(Trait.ISOLATED) else 25
        yield WhatIf(f"Averaging {size} of them (bagging)", Bagging.parse({"base": learner, "size": size}))


def _other_settings(row: Row) -> Iterator[WhatIf]:
    learner = row.settings.model_copy(update={"name": None})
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
            yield WhatIf(f"A {word} model ({name} = {show_value(value)})", changed)


def _stepped(declared: Parameter, current: float, direction: int) -> float:
    low, high = declared.slider or (0, 8)
    value = (
        current * 2.5**direction if declared.log and current > 0 else current + direction * (high - low) / 8
    )
    value = value if declared.low is None else max(value, declared.low)
    return round(value) if declared.type == "integer" else float(f"{value:.3g}")
