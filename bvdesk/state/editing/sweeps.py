"""The parameters that a sweep is offered, and the values that a new sweep starts with."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from bvdesk.engine.experiment import Experiment
from bvdesk.engine.sweep import Sweep
from bvdesk.errors import FieldPath, InputError
from bvdesk.learners.base import Learner, Trait
from bvdesk.learners.selection.select import Select
from bvdesk.parameters import Parameter, SweepValue
from bvdesk.problems.base import Source
from bvdesk.problems.resampling.catalogue import usual_protocol
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_store import TableStore
from bvdesk.state.editing.dependent_edits import value_at

SIZE_FACTORS = 0.5, 1, 2, 4, 8, 16  # times the present size, where the usual sizes are all larger


def offered_sweeps(experiment: Experiment) -> dict[str, Parameter]:
    """Those that have values to start from. How a file is read is no matter for a sweep."""
    idle = {f"problem.{key}" for key in experiment.problem.idle_keys}
    names = {
        name: declared
        for name, declared in experiment.sweepable().items()
        if declared.type != "text" and name != "problem" and name not in idle
        if not experiment.problem.table_path or not name.startswith("problem.") or name == "problem.protocol"
    }
    for part in (part for learner in experiment.learners for part in learner.parts()):
        for name in (f"params.{key}" for key in getattr(part, "params", ())):
            if declared := part.declaration(name):
                names[name] = declared
    return names


def parameter_names(learner: Learner) -> list[str]:
    """Its own that can be swept or selected. Of an estimator's, only those that are set."""
    names = [*learner.parameters(), *(f"params.{key}" for key in getattr(learner, "params", ()))]
    return [name for name in names if learner.declaration(name)]


def sweep_name(experiment: Experiment, path: FieldPath) -> str | None:
    """What a sweep calls the parameter at this path, if it can be swept: its bare name, if that will do."""
    dotted = ".".join(map(str, path))
    if path[0] != "learners":
        return (
            dotted
            if len(path) + (dotted == "learning_size") == 2 and dotted in experiment.sweepable()
            else None
        )
    learner, inner = experiment.learners[int(path[1])], tuple(map(str, path[2:]))
    for name in (".".join(inner[inner.count("base") :]), ".".join(inner)):
        located = learner.locate(name)
        if located and located[0] == inner:
            return name
    return None


def is_swept(experiment: Experiment, path: FieldPath) -> bool:
    swept = [axis.swept for axis in experiment.axes]
    if path[0] != "learners":
        return any(one.parameter == ".".join(map(str, path)) for one in swept)
    places = (experiment.learners[int(path[1])].locate(one.parameter) for one in swept if one.varies_learners)
    return any(place and place[0] == path[2:] for place in places)


def is_selected(experiment: Experiment, path: FieldPath) -> bool:
    """Whether a selection procedure around it chooses this parameter."""
    for depth in range(2, len(path)) if path[0] == "learners" else ():
        owner = value_at(experiment, path[:depth])
        place = owner.base.locate(owner.parameter) if isinstance(owner, Select) else None
        if place and place[0] == path[depth + 1 :]:
            return True
    return False


def starting_values(declared: Parameter, current: object) -> tuple[SweepValue, ...]:
    if declared.sweep:
        return declared.sweep
    if declared.type == "flag":
        return False, True
    if declared.numeric and declared.slider:
        spaced = (np.geomspace if declared.log else np.linspace)(*declared.slider, 9).tolist()
    elif declared.numeric:
        centre = float(current) if isinstance(current, int | float) and current else 1.0
        spaced = [
            value for factor in (0.1, 0.3, 1, 3, 10) if declared.within_bounds(value := centre * factor)
        ]
    else:
        return declared.words or (current if isinstance(current, str) else None,)
    rounded = (
        max(round(value), int(value > 0)) if declared.type == "integer" else float(f"{value:.3g}")
        for value in spaced
    )
    return tuple(dict.fromkeys(rounded))


def starting_sweep(
    experiment: Experiment, tables: TableStore, name: str, declared: Parameter
) -> tuple[SweepValue, ...]:
    """The usual values, without those that this problem and these learners cannot take."""
    if name == "learning_size" and experiment.problem.is_at_full_size:  # which such a sweep leaves
        experiment = experiment.changed(problem=experiment.problem.changed(protocol=usual_protocol(True)))
    source = _opened(experiment, tables)
    resolved = (
        experiment.model_copy(update={"problem": experiment.problem.resolved(source)})
        if source
        else experiment
    )
    present = _present_value(resolved, name)
    usual = starting_values(declared, present)
    if name == "learning_size" and source is not None:
        usual = _sizes(experiment, tables, source, usual)
    near = starting_values(replace(declared, sweep=(), slider=None), present) if declared.numeric else ()

    def possible(values: tuple[SweepValue, ...]) -> tuple[SweepValue, ...]:
        return tuple(value for value in values if _can_run(experiment, tables, name, value))

    first = possible(usual)
    return first if len(first) > 1 else max(first, possible(near), key=len) or usual


def _present_value(experiment: Experiment, name: str) -> object:
    for at, learner in enumerate(experiment.learners):
        if found := learner.locate(name):
            return value_at(experiment, ("learners", at, *found[0]))
    return value_at(experiment, tuple(name.split("."))) if name.startswith("problem.") else None


def _sizes(
    experiment: Experiment, tables: TableStore, source: Source, usual: tuple[SweepValue, ...]
) -> tuple[SweepValue, ...]:
    """On a table they double up to its default."""
    size = source.shape.learning_size
    if source.row_count and (default := _opened(experiment.changed(learning_size=None), tables)):
        return tuple(dict.fromkeys(max(1, default.shape.learning_size // part) for part in (16, 8, 4, 2, 1)))
    is_small = all(isinstance(value, int) and size < value for value in usual)
    return (
        tuple(dict.fromkeys(max(2, round(size * factor)) for factor in SIZE_FACTORS)) if is_small else usual
    )


def _opened(experiment: Experiment, tables: TableStore) -> Source | None:
    """None if that would read a file, or fails: the run says what is wrong."""
    problem = experiment.problem
    with suppress(InputError):
        if not problem.table_path or problem.known_table(tables):
            return problem.open(
                Sizes.of(experiment.seed, experiment.learning_size, experiment.test_size), tables
            )
    return None


def _can_run(experiment: Experiment, tables: TableStore, name: str, value: SweepValue) -> bool:
    try:
        single = experiment.changed(sweep=Sweep.parse({"parameter": name, "values": [value]}))
    except InputError:
        return False
    (context,) = single.contexts().values()
    source = _opened(context, tables)
    if source is None:
        return _opened(experiment, tables) is None
    # Asking an estimator would import it.
    variants = (one for learner in single.learners for one in single.variants(learner).values())
    return not any(one.refusal(source.shape) for one in variants if not one.has(Trait.USERS_CODE))
