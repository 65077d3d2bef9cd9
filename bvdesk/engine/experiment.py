"""An experiment: a frozen value that says everything about a run."""

from collections.abc import Mapping
from functools import lru_cache
from math import prod
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, PlainValidator, field_validator, model_validator

from bvdesk.decomposition.losses.catalogue import DecompositionName, LossName
from bvdesk.engine.sweep import Axis, Position, Sweep, SweptParameter, grid
from bvdesk.errors import InputError, quoted, suggestion
from bvdesk.learners.base import Learner
from bvdesk.learners.catalogue import AnyLearner
from bvdesk.learners.scikit.python_estimator import PythonEstimator
from bvdesk.parameters import Parameter, Settings, SweepValue, parameter, show_value
from bvdesk.problems.base import Origin, Problem
from bvdesk.problems.catalogue import PROBLEMS, AnyProblem, parse_problem
from bvdesk.problems.tables import SampleName
from bvdesk.tables.settings import OF_DECISION

FORMAT = 1
MAX_LEARNERS = 100
MAX_NESTING = 16
MAX_ROWS = 5000  # of results
# These say how a file is read. An experiment has one table, which its saved work carries.
_NOT_SWEPT = (
    "path",
    "test",
    "merged",
    "sheet",
    "encoding",
    "separator",
    "decimal",
    "date_order",
    "header_row",
    *OF_DECISION,
)

# A sweep over "problem" takes the problems that need no further settings.
READY_PROBLEMS: dict[str, dict[str, str]] = {
    kind: {"kind": kind}
    for kind, cls in PROBLEMS.items()
    if not any(field.is_required() for field in cls.model_fields.values())
} | {name: {"kind": "sample", "name": name} for name in get_args(SampleName)}
_PROBLEM_SWEEP = Parameter(
    "Problem", "One problem after another.", type="choice", words=tuple(READY_PROBLEMS)
)


class Experiment(Settings):
    """A problem, its learners, and how they are measured. It is what an experiment file holds."""

    format: Literal[1] = 1
    title: str | None = parameter(
        None, "Title", "Heads reports and the window.", absent="untitled", advanced=True
    )
    seed: int = parameter(0, "Seed", "Fixes every random number.", low=0, high=2**63 - 1, advanced=True)
    learning_sets: int = parameter(
        50,
        "Learning sets",
        "How many times each learner is fitted.",
        low=2,
        high=1_000_000,
        slider=(2, 2000),
        log=True,
    )
    learning_size: int | Annotated[float, Field(gt=0, lt=1)] | None = parameter(
        None,
        "Cases in a learning set",
        "N, the size of each training set. On a table, a number below 1 is a share of its rows. The default "
        "suits the problem; on a table it is all the rows or, under another protocol than full, 40% of them.",
        short="N",
        takes_share=True,
        low=1,
        high=10_000_000,
        slider=(2, 5000),
        log=True,
        sweep=(25, 50, 100, 200, 400, 800),
        absent="default",
    )
    test_size: int = parameter(
        2000, "Test cases", "The terms are averaged over these.", low=2, high=10_000_000, advanced=True
    )
    precision: float | None = parameter(
        None,
        "Stop at precision",
        "Stops a learner once the sets' part of its error's interval is within this share of the error.",
        low=1e-6,
        high=1,
        slider=(0.002, 0.2),
        log=True,
        absent="never",
        advanced=True,
    )
    loss: LossName | None = parameter(None, "Loss", "What an error costs.", absent="default")
    decomposition: DecompositionName | None = parameter(
        None, "Decomposition", "How the error rate is split. Switching needs no refit.", absent="default"
    )
    variance_sources: bool = parameter(
        False,
        "Sources of variance",
        "Splits the variance of trees and of randomised learners by its source. Takes extra fits.",
        advanced=True,
    )
    diversity: bool = parameter(
        False,
        "Diversity",
        "Adds the error and variance of an ensemble's members, and the diversity that averaging removes.",
    )
    problem: AnyProblem = parameter(..., "Problem", 'Add a [problem] table with a "kind".')
    learners: tuple[AnyLearner, ...] = parameter(..., "Learners", 'Add a [[learners]] table with a "kind".')
    sweep: Annotated[Sweep, PlainValidator(Sweep.parse)] | None = None

    @classmethod
    def parse(cls, data: object) -> Self:
        if isinstance(data, Mapping):
            check_format(data)
            check_nesting(data, MAX_NESTING)
        parsed = super().parse(data)
        problem = parsed.problem.with_usual_protocol(parsed.names_size)
        return parsed if problem is parsed.problem else parsed.changed(problem=problem)

    @property
    def origin(self) -> Origin:
        is_live = any(
            isinstance(part, PythonEstimator) for learner in self.learners for part in learner.parts()
        )
        return Origin.ESTIMATOR if is_live else self.problem.origin

    @property
    def names_size(self) -> bool:
        """Whether it sets or sweeps the size of a learning set."""
        return bool(self.learning_size) or self.sweeps_size

    @property
    def sweeps_size(self) -> bool:
        return any(axis.swept.parameter == "learning_size" for axis in self.axes)

    @field_validator("learners")
    @classmethod
    def _has_learners(cls, learners: tuple[Learner, ...]) -> tuple[Learner, ...]:
        if not 0 < len(learners) <= MAX_LEARNERS:
            raise InputError(f"must hold 1 to {MAX_LEARNERS} learners, not {len(learners)}.")
        return learners

    @model_validator(mode="after")
    def _sweep_fits(self) -> Self:
        if self.sweep is None:
            return self
        shared = [axis for axis in self.axes if not axis.swept.varies_learners]
        grids = ([*shared, *_learner_axes(learner, self.sweep)] for learner in self.learners)
        rows = sum(prod(len(axis.swept.values) for axis in axes) for axes in grids)
        if rows > MAX_ROWS:
            raise InputError(
                f"gives {rows:,} rows of results; the limit is {MAX_ROWS:,}. Use fewer values or learners.",
                ("sweep", "values"),
            )
        # Whether a foreign estimator has a parameter is known only after it may be imported.
        if len(shared) == len(self.axes) or not self.foreign_imports():
            self.check_sweep()
        return self

    @property
    def axes(self) -> list[Axis]:
        return self.sweep.axes if self.sweep else []

    def check_sweep(self) -> None:
        for swept, _, path, _ in self.axes:
            if self.declaration_of(swept) is None:
                owner = "no learner has" if swept.varies_learners else "the problem does not have"
                hint = suggestion(swept.parameter, self.sweepable())
                raise InputError(f"{owner} {quoted(swept.parameter)}. {hint}", (*path, "parameter"))
        if self.sweep and self.sweep.across and self._overlap(self.sweep, self.sweep.across):
            reason = f"must be apart from the sweep's own parameter, {quoted(self.sweep.parameter)}."
            raise InputError(reason, ("sweep", "across", "parameter"))
        for learner in self.learners:
            self.variants(learner)
        self.contexts()

    def _overlap(self, first: SweptParameter, second: SweptParameter) -> bool:
        """Whether setting one would undo the other."""
        names = first.parameter, second.parameter
        if not (first.varies_learners and second.varies_learners):
            return len(set(names)) == 1 or (
                first.varies_problem and second.varies_problem and "problem" in names
            )
        places = ([learner.locate(name) for name in names] for learner in self.learners)
        return any(one and other and one[0] == other[0] for one, other in places)

    def foreign_imports(self) -> list[str]:
        paths = (part.foreign_import() for learner in self.learners for part in learner.parts())
        return sorted({path for path in paths if path})

    def sweepable(self) -> dict[str, Parameter]:
        """The names that a sweep may take, besides a scikit-learn estimator's "params.…"."""
        names = {
            name: declared
            for learner in self.learners
            for part in learner.parts()
            for name in part.parameters()
            if (declared := part.declaration(name)) and learner.locate(name)
        }
        names["learning_size"] = self.parameters()["learning_size"]
        for name, declared in self.problem.parameters().items():
            if declared.type not in ("list", "mapping") and name not in _NOT_SWEPT:
                names[f"problem.{name}"] = declared
        return names | {"problem": _PROBLEM_SWEEP}

    def declaration_of(self, swept: SweptParameter) -> Parameter | None:
        if not swept.varies_learners:
            return self.sweepable().get(swept.parameter)
        found = (learner.locate(swept.parameter) for learner in self.learners)
        return next((located[1] for located in found if located), None)

    def variants(self, learner: Learner) -> Mapping[Position, Learner]:
        """The learner at each value of those swept parameters that it has."""
        return _variants(learner, self.sweep) if self.sweep else {Position(): learner}

    def contexts(self) -> dict[Position, "Experiment"]:
        """The experiment, without its sweep, at each swept problem and learning size."""
        axes = [axis for axis in self.axes if not axis.swept.varies_learners]
        # A swept problem takes its protocol before it gets its swept size.
        size = self.learning_size or (1 if self.names_size else None)
        return grid(axes, self.model_copy(update={"sweep": None, "learning_size": size}), _changed_context)

    def learner_names(self) -> list[str]:
        """Distinct names, the user's own where given."""
        hidden = [axis.swept.parameter.rpartition(".")[2] for axis in self.axes if axis.swept.varies_learners]
        names: list[str] = []
        for learner in self.learners:
            name = wanted = learner.name or learner.describe(hidden)
            copy = 1
            while name in names:
                copy += 1
                name = f"{wanted} ({copy})"
            names.append(name)
        return names


def _learner_axes(learner: Learner, sweep: Sweep) -> list[Axis]:
    return [
        axis for axis in sweep.axes if axis.swept.varies_learners and learner.locate(axis.swept.parameter)
    ]


@lru_cache(maxsize=16)  # checking makes them, and planning needs them again
def _variants(learner: Learner, sweep: Sweep) -> Mapping[Position, Learner]:
    axes = _learner_axes(learner, sweep)
    paths = {
        name: found[0] for name in (axis.swept.parameter for axis in axes) if (found := learner.locate(name))
    }
    return grid(axes, learner, lambda variant, name, value: variant.changed_at(paths[name], value))


def _changed_context(experiment: Experiment, name: str, value: SweepValue) -> Experiment:
    if name == "problem":
        return experiment.changed(problem=_ready_problem(value))
    return experiment.changed_at(name.split(".", 1), value)


def _ready_problem(value: SweepValue) -> Problem:
    if value not in READY_PROBLEMS:
        raise InputError(f"cannot be {quoted(show_value(value))}. {suggestion(value, READY_PROBLEMS)}")
    return parse_problem(READY_PROBLEMS[str(value)])


def check_format(data: Mapping[str, object]) -> None:
    number = data.get("format")
    if isinstance(number, int) and number > FORMAT:
        raise InputError(
            f"{quoted(number)} comes from a newer release; this one reads {FORMAT}. Upgrade bvdesk.",
            ("format",),
        )


def check_nesting(data: Any, room: int) -> None:
    if isinstance(data, Mapping | list | tuple):
        if room == 0:
            raise InputError(f"The experiment is nested deeper than the limit of {MAX_NESTING} levels.")
        for item in data.values() if isinstance(data, Mapping) else data:
            check_nesting(item, room - 1)
