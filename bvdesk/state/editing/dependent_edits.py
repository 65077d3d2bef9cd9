"""What else must change with an edit, so that the experiment still makes sense."""

import re
from collections.abc import Iterator
from contextlib import suppress
from math import inf
from typing import Any

from bvdesk.engine.experiment import READY_PROBLEMS, Experiment
from bvdesk.engine.sweep import Position, SweptParameter
from bvdesk.errors import FieldPath, InputError
from bvdesk.learners.base import Learner
from bvdesk.parameters import Settings, SweepValue, show_value
from bvdesk.problems.base import Problem
from bvdesk.problems.table_store import TableStore

_HOW_ROWS_ARE_CUT = ("own_set", "protocol", "group", "time", "weight", "test")


def with_dependent_edits(
    before: Experiment, after: Experiment, cursor: Position, taught: Experiment | None, tables: TableStore
) -> Experiment:
    """`cursor` is where the sweep was being looked at, and `taught` is the lesson's experiment, if any."""
    after = _with_one_size(before, _with_cursor_values(before, after, cursor))
    renamed = _with_true_names(before, after, taught)
    if renamed.problem.own_set and not _has_same_axes(before.problem, renamed.problem, tables):
        return renamed.changed(problem=renamed.problem.without_own_set())
    return renamed


def value_at(experiment: Experiment, path: FieldPath) -> Any:
    value: Any = experiment
    for step in path:
        inside: Any = vars(value) if isinstance(value, Settings) else value
        value = inside[step] if isinstance(step, int) else inside.get(step)
    return value


def _with_cursor_values(before: Experiment, after: Experiment, cursor: Position) -> Experiment:
    """A parameter that stops being swept keeps the value at the cursor, unless the edit itself set it."""
    still_swept = {axis.swept.parameter for axis in after.axes}
    for axis in before.axes:
        if axis.swept.parameter in still_swept:
            continue
        value = axis.swept.values[len(axis.swept.values) // 2]
        if before.sweep and axis.index_in(cursor) is not None:
            value = axis.value_at(before.sweep.nearest(cursor))
        kept = after
        for path in _unedited_places(before, after, axis.swept):
            with suppress(InputError):  # the edit has ruled that value out
                kept = kept.changed_at(path, READY_PROBLEMS[str(value)] if path == ("problem",) else value)
        if _distinct_learners(kept) == _distinct_learners(after):  # or a comparison would be lost
            after = kept
    return after


def _with_one_size(before: Experiment, after: Experiment) -> Experiment:
    """The full size rules out any other, so whichever was chosen last holds."""
    if not (after.problem.is_at_full_size and after.names_size):
        return after
    if before.problem.is_at_full_size:
        return after.changed(problem=after.problem.changed(protocol=None))
    return after.changed(learning_size=None, sweep=None if after.sweeps_size else after.sweep)


def _distinct_learners(experiment: Experiment) -> int:
    return len({repr(learner.to_data() | {"name": None}) for learner in experiment.learners})


def first_cursor(experiment: Experiment) -> Position:
    """A new sweep of the problem or the size starts at the present value, and not where errors are least."""
    found = {}
    for axis in experiment.axes:
        swept = axis.swept
        present = (
            None if swept.varies_learners else value_at(experiment, tuple(swept.parameter.split(".", 1)))
        )
        if isinstance(present, int | float):
            gaps = [abs(one - present) if isinstance(one, int | float) else inf for one in swept.values]
            found[axis.name] = gaps.index(min(gaps))
    return Position(**found)


def _unedited_places(before: Experiment, after: Experiment, swept: SweptParameter) -> Iterator[FieldPath]:
    if swept.varies_learners:
        for at, learner in enumerate(after.learners):
            if learner in before.learners and (found := learner.locate(swept.parameter)):
                yield "learners", at, *found[0]
    elif before.problem.kind == after.problem.kind:
        path = tuple(swept.parameter.split(".", 1))
        if value_at(before, path) == value_at(after, path):
            yield path


def _with_true_names(before: Experiment, after: Experiment, taught: Experiment | None) -> Experiment:
    if len(before.learners) != len(after.learners):
        return after
    learners = []
    for at, (old, new) in enumerate(zip(before.learners, after.learners, strict=True)):
        name = new.name
        if name == old.name:
            name = _renumbered(old, new)
            if taught and at < len(taught.learners) and old.name in (None, taught.learners[at].name):
                name = taught.learners[at].name if _is_as_taught(after, taught, at) else None
        learners.append(new if name == new.name else new.changed(name=name))
    return after if learners == list(after.learners) else after.changed(learners=learners)


def _is_as_taught(experiment: Experiment, taught: Experiment, at: int) -> bool:
    """A lesson's name for a learner, such as "Full tree", is true only of its settings in the lesson."""

    def settings(one: Experiment) -> tuple[set[tuple[str, ...]], Learner]:
        learner = one.learners[at].model_copy(update={"name": None})
        found = (learner.locate(axis.swept.parameter) for axis in one.axes if axis.swept.varies_learners)
        return {place[0] for place in found if place}, learner

    (swept, learner), (swept_then, learner_then) = settings(experiment), settings(taught)
    if swept != swept_then or [part.kind for part in learner.parts()] != [
        part.kind for part in learner_then.parts()
    ]:
        return False
    with suppress(InputError):
        for path in swept:  # what a sweep overrides makes no difference
            learner = learner.changed_at(path, value_at(taught, ("learners", at, *path)))
    return learner == learner_then


def _renumbered(old: Learner, new: Learner) -> str | None:
    """A name such as "Degree 3" follows the number that it quotes."""
    for was, now in _changed_numbers(old, new):
        number = re.compile(rf"(?<![\w.]){re.escape(show_value(was))}(?![\w.])")
        if new.name and len(number.findall(new.name)) == 1:
            return None if now is None else number.sub(show_value(now), new.name)
    return new.name


def _changed_numbers(old: Learner, new: Learner) -> Iterator[tuple[SweepValue, SweepValue]]:
    for was, now in zip(old.parts(), new.parts(), strict=False):
        for name, declared in was.parameters().items():
            if (
                was.kind == now.kind
                and declared.numeric
                and getattr(was, name) not in (None, getattr(now, name))
            ):
                yield getattr(was, name), getattr(now, name)


def _has_same_axes(before: Problem, after: Problem, tables: TableStore) -> bool:
    """Whether points that were placed on one make sense on the other."""
    if before.kind != after.kind:
        return False
    if before.table_path:
        cleared = dict.fromkeys(_HOW_ROWS_ARE_CUT)
        return before.to_data() | cleared == after.to_data() | cleared
    old, new = before.rough_shape(tables), after.rough_shape(tables)
    return (old.inputs, old.classes) == (new.inputs, new.classes)
