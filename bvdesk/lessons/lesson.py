"""Lessons: experiments with a short text. They are data, and always compute their own numbers."""

import re
from collections.abc import Container
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import PlainValidator, field_validator, model_validator

from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError, quoted, suggestion
from bvdesk.figures.layers import Layer, layer_names
from bvdesk.figures.scene import Focus
from bvdesk.figures.views.catalogue import FIRST_VIEW, VIEWS
from bvdesk.lessons.questions import Question
from bvdesk.parameters import Parameter, Settings, SweepValue, parameter

SLIDE_WORDS = 40  # after the paragraph that reaches so many, a slide's text ends


class Published(Settings):
    """A source's own figures for one row of results."""

    learner: str  # the row's name
    sweep_value: SweepValue = None
    terms: dict[str, float]


class Step(Settings):
    """One screen of a lesson: an experiment, its view and its text."""

    title: str = parameter("", "Title", "Needed when a lesson has several steps.")
    text: str = parameter("", "What to look at", "Markdown; formulas go between dollar signs.")
    view: str = FIRST_VIEW
    page: Literal["results", "synthesis"] = "results"  # the table below the plots
    focus: Annotated[Focus, PlainValidator(Focus.parse)] = Focus.model_construct()
    reveal: Annotated[tuple[Layer, ...], PlainValidator(layer_names)] = ()  # one by one, when presenting
    controls: tuple[str, ...] = ()  # such as "learning_size", "problem.noise" and "learners.1.k"
    published: tuple[Annotated[Published, PlainValidator(Published.parse)], ...] = ()
    questions: tuple[Annotated[Question, PlainValidator(Question.parse)], ...] = ()
    experiment: Annotated[Experiment, PlainValidator(Experiment.parse)]

    @property
    def revealed_focus(self) -> Focus:
        """With every layer that the step reveals."""
        return (
            self.focus.changed(layers=(*(self.focus.layers or ()), *self.reveal))
            if self.reveal
            else self.focus
        )

    @property
    def lead(self) -> str:
        """The first paragraphs of its text, which a slide shows. It cuts off no list or formula."""
        paragraphs = re.split(r"\n\s*\n", self.text.strip())
        leads = [
            "\n\n".join(paragraphs[:at])
            for at, (last, following) in enumerate(pairwise(paragraphs), 1)
            if not last.endswith(":") and not following.startswith("$")
        ]
        return next((one for one in leads if len(one.split()) >= SLIDE_WORDS), self.text.strip())

    def open_prediction(self, answered: Container[str]) -> Question | None:
        """The first of its predictions that is still to be made."""
        return next((one for one in self.questions if one.predict and one.id not in answered), None)

    @model_validator(mode="after")
    def _names_what_exists(self) -> Self:
        if self.view not in VIEWS:
            raise InputError(f"unknown view {quoted(self.view)}. {suggestion(self.view, VIEWS)}", ("view",))
        for name in self.controls:
            if find_control(self.experiment, name) is None:
                raise InputError(f"the experiment has no parameter {quoted(name)}.", ("controls",))
        for at, question in enumerate(self.questions):
            try:
                question.check_against(self.experiment)
            except InputError as error:
                raise error.inside("questions", at) from None
        return self


class Lesson(Settings):
    """A question, and the steps that answer it."""

    format: Literal[1] = 1
    title: str = parameter(..., "Title", "What the course lists.")
    topic: str = parameter("My lessons", "Chapter", "The course groups lessons by it.")
    order: int = 0  # lessons come in this order, then by their files' names
    question: str = parameter("", "Question", "What the lesson answers.")
    tries: tuple[str, ...] = ()
    answer: str = parameter("", "Answer", "Folded away until asked for.")
    source: str = ""
    personal_seed: bool = parameter(False, "Personal seed", "Each student's name fixes their learning sets.")
    handout: bool = False  # the students' copy, whose answers were taken out
    steps: tuple[Annotated[Step, PlainValidator(Step.parse)], ...] = parameter(
        ..., "Steps", "Add a [[steps]] table."
    )

    @property
    def questions(self) -> list[Question]:
        return [question for step in self.steps for question in step.questions]

    @property
    def is_worksheet(self) -> bool:
        """Whether its answers are work to hand in, and not only a lecture's passing guesses."""
        return self.personal_seed or self.handout or any(not one.predict for one in self.questions)

    def open_prediction(self, at: int, answered: Container[str]) -> Question | None:
        """The one that covers step `at`. A worksheet's also covers later steps, which may give it away."""
        steps = self.steps[0 if self.is_worksheet else at : at + 1]
        return next(filter(None, (step.open_prediction(answered) for step in steps)), None)

    @field_validator("steps")
    @classmethod
    def _has_steps(cls, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        if not 0 < len(steps) <= 50:
            raise InputError(f"must hold 1 to 50 steps, not {len(steps)}.")
        seen = set()
        for at, step in enumerate(steps):
            for place, question in enumerate(step.questions):
                if question.id in seen:
                    field = (at, "questions", place, "id")
                    raise InputError(f"{quoted(question.id)} is the id of an earlier question.", field)
                seen.add(question.id)
        return steps


@dataclass(frozen=True)
class Control:
    """One parameter of an experiment, which a lesson keeps at hand."""

    path: tuple[str | int, ...]
    declared: Parameter
    value: Any
    owner: str  # the learner's name, if it is a learner's


def find_control(experiment: Experiment, name: str) -> Control | None:
    steps: list[str | int] = [int(step) - 1 if step.isdecimal() else step for step in name.split(".")]
    holder: Any = experiment
    for step in steps[:-1]:
        if isinstance(step, int):
            holder = holder[step] if isinstance(holder, tuple) and 0 <= step < len(holder) else None
        else:
            holder = dict(holder).get(step) if isinstance(holder, Settings) else None
    declared = holder.parameters().get(str(steps[-1])) if isinstance(holder, Settings) else None
    if (
        declared is None
        or declared.type in ("settings", "mapping")
        or declared.name in ("learners", "values")
    ):
        return None
    owner = experiment.learner_names()[int(steps[1])] if steps[0] == "learners" else ""
    return Control(tuple(steps), declared, getattr(holder, declared.name), owner)
