"""Lessons: experiments with a short text. They are data, and always compute their own numbers."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PlainValidator, field_validator, model_validator

from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError, quoted, suggestion
from bvdesk.figures.layers import Layer, layer_names
from bvdesk.figures.scene import Focus
from bvdesk.figures.views.catalogue import FIRST_VIEW, VIEWS
from bvdesk.lessons.images import checked_images
from bvdesk.lessons.questions import Question
from bvdesk.lessons.text import has_align
from bvdesk.parameters import Parameter, Settings, SweepValue, parameter


class Published(Settings):
    """A source's own figures for one row of results."""

    learner: str  # the row's name
    sweep_value: SweepValue = None
    terms: dict[str, float]


@cache
def _idle_experiment() -> Experiment:
    return Experiment.parse({"problem": {"kind": "sine"}, "learners": [{"kind": "linear"}]})


class Step(Settings):
    """One screen of a lesson: its text, and an experiment with its view. Without one, it is a slide."""

    title: str = parameter("", "Title", "Needed when a lesson has several steps.")
    text: str = parameter("", "What to look at", "Markdown; formulas go between dollar signs.")
    tries: tuple[str, ...] = ()  # for a student at the controls; a slide leaves them out
    image: str = ""  # the name of one of the lesson's images
    view: str = FIRST_VIEW
    page: Literal["results", "synthesis"] = "results"  # the table below the plots
    focus: Annotated[Focus, PlainValidator(Focus.parse)] = Focus.model_construct()
    reveal: Annotated[tuple[Layer, ...], PlainValidator(layer_names)] = ()  # one by one, when presenting
    cursor_stops: tuple[NonNegativeInt, ...] = ()  # positions in the sweep, which a presenter visits in turn
    controls: tuple[str, ...] = ()  # such as "learning_size", "problem.noise" and "learners.1.k"
    published: tuple[Annotated[Published, PlainValidator(Published.parse)], ...] = ()
    questions: tuple[Annotated[Question, PlainValidator(Question.parse)], ...] = ()
    experiment: Annotated[Experiment, PlainValidator(Experiment.parse)] | None = None

    @property
    def is_slide(self) -> bool:
        return self.experiment is None

    @property
    def experiment_or_idle(self) -> Experiment:
        """Work always holds an experiment. On a slide it is one that is never run or shown."""
        return self.experiment or _idle_experiment()

    @property
    def needs_room(self) -> bool:
        """Whether its text takes the middle of the screen, and comes piece by piece when it is presented."""
        return self.is_slide or bool(self.image) or has_align(self.text)

    @property
    def revealed_focus(self) -> Focus:
        """With every layer that the step reveals."""
        return (
            self.focus.changed(layers=(*(self.focus.layers or ()), *self.reveal))
            if self.reveal
            else self.focus
        )

    def open_prediction(self, answered: Container[str]) -> Question | None:
        """The first of its predictions that is still to be made."""
        return next((one for one in self.questions if one.predict and one.id not in answered), None)

    @model_validator(mode="after")
    def _names_what_exists(self) -> Self:
        if self.view not in VIEWS:
            raise InputError(f"unknown view {quoted(self.view)}. {suggestion(self.view, VIEWS)}", ("view",))
        for key in ("reveal", "cursor_stops", "controls", "published") if self.is_slide else ():
            if getattr(self, key):
                raise InputError("needs an experiment, and this step has none.", (key,))
        if self.is_slide and not (self.title or self.text or self.image or self.questions):
            raise InputError("is empty. A step needs an experiment, or else a title, a text or an image.")
        sweep = self.experiment_or_idle.sweep
        if any(stop >= len(sweep.values if sweep else ()) for stop in self.cursor_stops):
            raise InputError("must be positions in the sweep's values, counted from 0.", ("cursor_stops",))
        for name in self.controls:
            if find_control(self.experiment_or_idle, name) is None:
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
    assumes: str = parameter("", "Assumes", "What a student should know already. It opens the lesson.")
    remember: str = parameter("", "Remember", "The one sentence that closes the lesson.")
    tries: tuple[str, ...] = ()
    answer: str = parameter("", "Answer", "Folded away until asked for.")
    source: str = ""
    personal_seed: bool = parameter(False, "Personal seed", "Each student's name fixes their learning sets.")
    student_number: bool = parameter(False, "Student number", "Asks for it beside the name.")
    images: Annotated[dict[str, str], PlainValidator(checked_images)] = Field({})  # by name, in Base64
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
        is_personal = self.personal_seed or self.student_number
        return is_personal or self.handout or any(not one.predict for one in self.questions)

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
