"""The questions that a lesson's step asks, and their keys."""

import re
from typing import Annotated, Literal, Self

from pydantic import PlainValidator, field_validator, model_validator

from bvdesk.decomposition.term_names import TERM_TITLES
from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError, quoted, suggestion
from bvdesk.parameters import Settings, SweepValue, parameter, show_value

MAX_CHOICES = 12
QuestionKind = Literal["choice", "number", "text"]


def spelling(value: object) -> str:
    """Equal for a sweep's value and a choice that names it: 1.0 and "1", -2.4 and "−2.4"."""
    text = show_value(value).strip().replace("−", "-").replace("_", " ").casefold()
    try:
        return show_value(float(text))
    except ValueError:
        return text


class OwnResult(Settings):
    """A key that is read from each student's own run: a term's value, or where a term is least or most."""

    learner: str | None = None  # the row's name
    sweep_value: SweepValue = None
    across_value: SweepValue = None
    term: str | None = None
    least: str | None = None  # a term; the choices are then learners' names, or values of the sweep
    most: str | None = None

    @property
    def measured_term(self) -> str:
        return self.term or self.least or self.most or ""

    @model_validator(mode="after")
    def _names_one_term(self) -> Self:
        given = [key for key in ("term", "least", "most") if getattr(self, key) is not None]
        if len(given) != 1:
            raise InputError('needs one of "term", "least" and "most".')
        if (term := self.measured_term) not in TERM_TITLES:
            raise InputError(f"unknown term {quoted(term)}. {suggestion(term, TERM_TITLES)}", (given[0],))
        return self


def _key(value: object) -> str | float | OwnResult | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return show_value(value)
    if isinstance(value, int | float):
        if not abs(value) < 1e300:
            raise InputError(f"must be a finite number, not {quoted(value)}.")
        return value
    return OwnResult.parse(value)


def _choices(values: object) -> tuple[str, ...]:
    if not isinstance(values, list | tuple) or len(values) == 1 or len(values) > MAX_CHOICES:
        raise InputError(f"must be a list of 2 to {MAX_CHOICES} texts, not {quoted(values)}.")
    if not all(isinstance(value, str | int | float) for value in values):
        raise InputError(f"must hold texts or numbers, not {quoted(values)}.")
    texts = tuple(show_value(value).strip() for value in values)
    if "" in texts or len(set(texts)) < len(texts):
        raise InputError("must all differ, and none may be empty.")
    return texts


class Question(Settings):
    """Asks for a choice, a number or free text."""

    id: str = parameter(..., "Name", "Heads the question's column of marks.")
    text: str = parameter(..., "Question", "What is asked.")
    choices: Annotated[tuple[str, ...], PlainValidator(_choices)] = ()
    number: bool = parameter(False, "Number", "Asks for a number, even where there is no key.")
    answer: Annotated[str | float | OwnResult | None, PlainValidator(_key)] = None
    tolerance: float | None = parameter(
        None, "Tolerance", "How far a number may lie from its key.", low=0, high=1e300
    )
    predict: bool = parameter(False, "Predict", "The results stay covered until this is answered.")
    why: str = parameter("", "Why", "The reason for the right answer, shown once the question is answered.")
    whys: tuple[str, ...] = ()  # one for each choice: what speaks for or against it

    @property
    def kind(self) -> QuestionKind:
        if self.choices:
            return "choice"
        return "number" if self.number or not isinstance(self.answer, str | None) else "text"

    @property
    def is_marked(self) -> bool:
        return self.answer is not None and self.kind != "text"

    def without_key(self) -> "Question":
        return self.changed(answer=None, tolerance=None, number=self.kind == "number", why="", whys=())

    def why_of(self, choice: str) -> str:
        return dict(zip(self.choices, self.whys, strict=False)).get(choice, "")

    def check_against(self, experiment: Experiment | None) -> None:
        """That a key which is read from the run names only what the experiment has."""
        key = self.answer
        if not isinstance(key, OwnResult):
            return
        if experiment is None:
            raise InputError("cannot be read from a run, since the step has no experiment.", ("answer",))
        names, sweep = experiment.learner_names(), experiment.sweep
        if key.learner not in (None, *names):
            hint = suggestion(key.learner, names)
            raise InputError(f"there is no learner {quoted(key.learner)}. {hint}", ("answer", "learner"))
        for field, swept in (("sweep_value", sweep), ("across_value", sweep and sweep.across)):
            value, values = getattr(key, field), swept.values if swept else ()
            if value is not None and spelling(value) not in map(spelling, values):
                raise InputError(f"the sweep has no value {quoted(value)}.", ("answer", field))
        swept_values = set(map(spelling, sweep.values if sweep else ()))
        for choice in self.choices:
            if choice not in names and spelling(choice) not in swept_values:
                reason = f"{quoted(choice)} is neither a learner's name nor a value of the sweep."
                raise InputError(reason, ("choices",))

    @field_validator("id")
    @classmethod
    def _is_a_word(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w.-]{0,39}", name):
            raise InputError(f"must be up to 40 letters, digits and hyphens, not {quoted(name)}.")
        return name

    @model_validator(mode="after")
    def _key_suits_the_question(self) -> Self:
        key = self.answer
        if self.choices and self.number:
            raise InputError("cannot go with choices.", ("number",))
        if self.whys and len(self.whys) != len(self.choices):
            counts = f"there are {len(self.choices)} choices and {len(self.whys)} texts"
            raise InputError(f"needs one text for each choice, but {counts}.", ("whys",))
        if self.tolerance is not None and self.kind != "number":
            raise InputError("applies only to a number.", ("tolerance",))
        if isinstance(key, OwnResult):
            if bool(self.choices) == bool(key.term):
                wanted = '"least" or "most" for a choice' if self.choices else '"term" for a number'
                raise InputError(f"needs {wanted}.", ("answer",))
        elif key is not None and self.choices and show_value(key).strip() not in self.choices:
            hint = suggestion(key, self.choices)
            raise InputError(f"{quoted(key)} is not one of the choices. {hint}", ("answer",))
        elif isinstance(key, str) and self.number:
            raise InputError(f"must be a number, with no quotes, not {quoted(key)}.", ("answer",))
        return self
