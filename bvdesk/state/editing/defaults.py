"""Default settings for a newly chosen learner or problem."""

from dataclasses import replace

from bvdesk.decomposition.losses.catalogue import LOSSES
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.sweep import Sweep
from bvdesk.errors import FieldPath, InputError
from bvdesk.learners.base import Learner, Trait
from bvdesk.learners.catalogue import LEARNERS, parse_learner
from bvdesk.learning_set import Shape
from bvdesk.problems.base import Problem
from bvdesk.problems.catalogue import parse_problem
from bvdesk.problems.generated.base import Generated
from bvdesk.problems.table_store import TableStore
from bvdesk.state.editing.sweeps import parameter_names, starting_values

MODEST_SIZE = 1000
# With none, as in a file, some networks on a small learning set err by millions.
STARTING_WEIGHT_DECAY = 0.03
FIRST_DECOMPOSITION = "james"
_REQUIRED = {"formula": {"function": "sin(2*pi*x) + x"}, "sample": {"name": "diabetes"}}


def new_experiment() -> Experiment:
    return Experiment.parse({"problem": {"kind": "sine"}, "learners": [{"kind": "polynomial"}]})


def opening_experiment() -> Experiment:
    """What the window first shows."""
    sweep = {"parameter": "degree", "values": list(range(7))}
    return new_experiment().changed(learning_size=25, learning_sets=100, sweep=Sweep.parse(sweep))


def new_problem(kind: str) -> Problem:
    return parse_problem({"kind": kind, **_REQUIRED.get(kind, {})})


def new_learner(kind: str, shape: Shape, replaced: Learner | None = None) -> Learner:
    """A wrapper wraps the learner that it replaces."""
    fields = LEARNERS[kind].model_fields
    if kind == "sklearn":
        family = "Classifier" if shape.classes else "Regressor"
        return parse_learner({"kind": kind, "estimator": f"sklearn.tree.DecisionTree{family}"})
    if kind == "mlp":
        return parse_learner({"kind": kind, "weight_decay": STARTING_WEIGHT_DECAY})
    if "base" not in fields:
        return parse_learner({"kind": kind})
    usual = {"select": "knn", "average": "mlp"}.get(kind, "tree") if shape.inputs else _first_suited(shape)
    base = replaced.as_base() if replaced else new_learner(usual, shape)
    wrapper = _selection_of(base) if kind == "select" else parse_learner({"kind": kind, "base": base})
    return wrapper.changed(max_rows=replaced.max_rows) if replaced else wrapper


def _selection_of(base: Learner) -> Learner:
    """It chooses the complexity or, where none is declared, another parameter that has values to try."""
    parts = list(base.parts())[::-1]  # the innermost learner first
    complexities = [part.complexity[0] for part in parts if part.complexity]
    others = [name for part in parts for name in parameter_names(part)]
    for name in (*complexities, *others):
        if (located := base.locate(name)) and (name in complexities or len(located[1].sweep) > 1):
            values = starting_values(located[1], None)
            return parse_learner({"kind": "select", "base": base, "parameter": name, "values": values})
    cure = "Choose another learner to select from."
    if parts[0].has(Trait.USERS_CODE):
        cure = "Give the estimator a parameter with a number first, and then choose Model selection."
    raise InputError(f"{base.describe()} has no parameter whose value could be selected. {cure}")


def _first_suited(shape: Shape) -> str:
    if shape.inputs:
        return "linear"
    return (
        "majority" if shape.classes else "sample_variance" if shape.estimand == "variance" else "shrunk_mean"
    )


def suits(learner: Learner, shape: Shape) -> bool:
    # Asking an estimator would import it; the run does that off the GUI thread.
    if learner.has(Trait.USERS_CODE):
        return bool(shape.inputs)
    # The size is no reason to withhold a learner, whether it needs a large set or a modest one.
    return any(learner.refusal(one) is None for one in (shape, replace(shape, learning_size=MODEST_SIZE)))


def suited_kinds(shape: Shape) -> list[str]:
    return [kind for kind in LEARNERS if suits(new_learner(kind, shape), shape)]


def with_problem(experiment: Experiment, problem: Problem, tables: TableStore) -> Experiment:
    """Keeps the learners and the sweep as far as they suit the new problem."""
    shape = problem.rough_shape(tables)
    learners = [learner for learner in experiment.learners if suits(learner, shape)]
    changes = {"problem": problem, "learners": learners or [new_learner(_first_suited(shape), shape)]}
    is_generated = isinstance(problem, Generated)
    if problem.kind != experiment.problem.kind and not (
        is_generated and isinstance(experiment.problem, Generated)
    ):
        changes["learning_size"] = None  # a table may not have so many rows
    if bool(shape.classes) != bool(experiment.problem.rough_shape(tables).classes):
        changes |= {"loss": None, "decomposition": None}
    # Its noise is the Bayes error, which a newcomer expects. On a table it cannot be had.
    was_usual = (experiment.decomposition == FIRST_DECOMPOSITION) == isinstance(experiment.problem, Generated)
    if shape.classes and ("loss" in changes or (was_usual and experiment.loss in (None, "zero_one"))):
        changes["decomposition"] = FIRST_DECOMPOSITION if is_generated else None
    if experiment.loss and LOSSES[experiment.loss].refusal(bool(shape.classes), shape.lowest_target):
        changes["loss"] = None
    try:
        return experiment.changed(**changes)
    except InputError:
        return experiment.changed(**changes, sweep=None)


def with_kind(learner: Learner, path: FieldPath, kind: str, shape: Shape) -> Learner:
    """With another kind of learner at a path of bases. Raises an `InputError` if there can be none."""
    old = list(learner.parts())[len(path)]
    if kind == old.kind:
        return learner
    core = list(old.parts())[-1]
    inner = core if kind == core.kind else new_learner(kind, shape, dict(old).get("base", old))
    return _with_learner(learner, path, inner)


def _with_learner(learner: Learner, path: FieldPath, inner: Learner) -> Learner:
    """Puts `inner` at a path of bases. A selection on the way starts anew if it loses its parameter."""
    if not path:
        return inner
    base = _with_learner(dict(learner)["base"], path[1:], inner)
    try:
        return learner.changed(base=base)
    except InputError:
        if not learner.has(Trait.SELECTS):
            raise
        return _selection_of(base.as_base())
