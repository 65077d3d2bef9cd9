"""An experiment: a frozen value that says everything about a run."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import PlainValidator, field_validator, model_validator

from bvdesk.errors import InputError, quoted, suggestion
from bvdesk.learners.base import AnyLearner, Learner
from bvdesk.losses import Decomposition, Loss
from bvdesk.parameters import Parameter, Settings, SweepValue, parameter, show_value, sweep_values
from bvdesk.problems.base import Problem
from bvdesk.problems.catalogue import PROBLEMS, AnyProblem, parse_problem
from bvdesk.problems.tables import SampleName

FORMAT = 1
MAX_LEARNERS = 100
MAX_NESTING = 16
MAX_ROWS = 5000  # of results
# These say how a file is read. An experiment has one table, which its saved work carries.
_NOT_SWEPT = ("path", "sheet", "encoding", "separator", "decimal", "date_order", "header_row")

# A sweep over "problem" takes the problems that need no further settings.
READY_PROBLEMS: dict[str, dict[str, str]] = {
    kind: {"kind": kind}
    for kind, cls in PROBLEMS.items()
    if not any(field.is_required() for field in cls.model_fields.values())
} | {name: {"kind": "sample", "name": name} for name in get_args(SampleName)}
_PROBLEM_SWEEP = Parameter(
    "Problem", "One problem after another.", type="choice", words=tuple(READY_PROBLEMS)
)


class Sweep(Settings):
    values: Annotated[tuple[SweepValue, ...], PlainValidator(sweep_values)] = parameter(
        ..., "Values", "The values to try."
    )
    parameter: str = parameter(..., "Parameter", 'A learner\'s ("k"), "learning_size" or "problem.noise".')

    @property
    def varies_learners(self) -> bool:
        return self.parameter != "learning_size" and self.parameter.partition(".")[0] != "problem"

    @property
    def is_exact(self) -> bool:
        """Whether 1 and 1.0 are different values, as they are to an estimator."""
        return "params." in self.parameter

    def label(self, value: SweepValue) -> str:
        return show_value(value, self.is_exact)


class Experiment(Settings):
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
    learning_size: int | None = parameter(
        None,
        "Set size N",
        "The cases in each learning set. The default suits the problem; on a table, 40% of its rows.",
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
    loss: Loss | None = parameter(None, "Loss", "What an error costs.", absent="default")
    decomposition: Decomposition | None = parameter(
        None, "Decomposition", "How the error rate is split. Switching needs no refit.", absent="default"
    )
    variance_sources: bool = parameter(
        False,
        "Sources of variance",
        "Splits the variance of trees and of randomised learners by its source. Takes extra fits.",
        advanced=True,
    )
    problem: AnyProblem = parameter(..., "Problem", 'Add a [problem] table with a "kind".')
    learners: tuple[AnyLearner, ...] = parameter(..., "Learners", 'Add a [[learners]] table with a "kind".')
    sweep: Annotated[Sweep, PlainValidator(Sweep.parse)] | None = None

    @classmethod
    def parse(cls, data: object) -> Self:
        if isinstance(data, Mapping):
            check_format(data)
            _check_nesting(data, MAX_NESTING)
        return super().parse(data)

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
        self._check_rows(self.sweep)
        # Whether a foreign estimator has a parameter is known only after it may be imported.
        if self.sweep.varies_learners and self.foreign_imports():
            return self
        self.check_sweep()
        return self

    def _check_rows(self, sweep: Sweep) -> None:
        rows = sum(
            1 if sweep.varies_learners and learner.locate(sweep.parameter) is None else len(sweep.values)
            for learner in self.learners
        )
        if rows > MAX_ROWS:
            raise InputError(
                f"gives {rows:,} rows of results; the limit is {MAX_ROWS:,}. Use fewer values or learners.",
                ("sweep", "values"),
            )

    def check_sweep(self) -> None:
        assert self.sweep is not None
        if self.swept_parameter() is None:
            name, known = self.sweep.parameter, self.sweepable()
            owner = "no learner has" if self.sweep.varies_learners else "the problem does not have"
            raise InputError(f"{owner} {quoted(name)}. {suggestion(name, known)}", ("sweep", "parameter"))
        try:
            for learner in self.learners:
                self.variants(learner)
            self.contexts()
        except InputError as error:
            raise InputError(f"{self.sweep.parameter} {error.reason}", ("sweep", "values")) from None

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
            if (declared := part.declaration(name))
        }
        names["learning_size"] = self.parameters()["learning_size"]
        for name, declared in self.problem.parameters().items():
            if declared.type not in ("list", "mapping") and name not in _NOT_SWEPT:
                names[f"problem.{name}"] = declared
        return names | {"problem": _PROBLEM_SWEEP}

    def swept_parameter(self) -> Parameter | None:
        if self.sweep is None:
            return None
        if not self.sweep.varies_learners:
            return self.sweepable().get(self.sweep.parameter)
        found = (learner.locate(self.sweep.parameter) for learner in self.learners)
        return next((located[1] for located in found if located), None)

    def variants(self, learner: Learner) -> tuple[Learner, ...] | None:
        """The learner at each sweep value, or None if the sweep leaves it alone."""
        if self.sweep is None or not self.sweep.varies_learners:
            return None
        located = learner.locate(self.sweep.parameter)
        if located is None:
            return None
        for base, sweep, variants in self._made_variants:
            if base is learner and sweep is self.sweep:
                return variants
        variants = tuple(learner.changed_at(located[0], value) for value in self.sweep.values)
        self._made_variants.append((learner, self.sweep, variants))
        return variants

    @cached_property
    def _made_variants(self) -> list[tuple[Learner, Sweep, tuple[Learner, ...]]]:
        """Checking makes them, and planning needs them again. Copies share this, whatever their sweep."""
        return []

    def contexts(self) -> list[tuple[Problem, int | None]]:
        """The problem and learning-set size: one pair, or one for each value of a sweep over either."""
        sweep = self.sweep
        if sweep is None or sweep.varies_learners:
            return [(self.problem, self.learning_size)]
        if sweep.parameter == "learning_size":
            plain = self.model_copy(update={"sweep": None})
            return [
                (self.problem, plain.changed(learning_size=value).learning_size) for value in sweep.values
            ]
        if sweep.parameter == "problem":
            return [(_ready_problem(value), self.learning_size) for value in sweep.values]
        path = (sweep.parameter.removeprefix("problem."),)
        return [(self.problem.changed_at(path, value), self.learning_size) for value in sweep.values]

    def learner_names(self) -> list[str]:
        """Distinct names, the user's own where given."""
        hidden = self.sweep.parameter.rpartition(".")[2] if self.sweep and self.sweep.varies_learners else ""
        names: list[str] = []
        for learner in self.learners:
            name = wanted = learner.name or learner.describe(hidden)
            copy = 1
            while name in names:
                copy += 1
                name = f"{wanted} ({copy})"
            names.append(name)
        return names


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


def _check_nesting(data: Any, room: int) -> None:
    if isinstance(data, Mapping | list | tuple):
        if room == 0:
            raise InputError(f"The experiment is nested deeper than the limit of {MAX_NESTING} levels.")
        for item in data.values() if isinstance(data, Mapping) else data:
            _check_nesting(item, room - 1)
