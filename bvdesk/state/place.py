"""A step of a lesson, and how the settings on screen stand to the step's own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bvdesk.engine.experiment import Experiment
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.lessons.lesson import Lesson, Published, Step, find_control
from bvdesk.lessons.record import changed_settings, taught_experiment

MOST_ADJUSTMENTS = 3  # so many numbers and choices are soon set again
_LEARNER_NAME = re.compile(r"learners\.\d+(\.base)*\.name")  # it follows the learner's settings


@dataclass(frozen=True)
class Place:
    """A step of a lesson."""

    path: Path
    lesson: Lesson
    index: int = 0

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.index]

    @property
    def closing(self) -> str:
        """As Markdown: the lesson's sentence to remember, on its last step."""
        is_due = self.lesson.remember and self.index == len(self.lesson.steps) - 1
        return f"**Remember.** {self.lesson.remember}" if is_due else ""

    @property
    def needs_diagnosis(self) -> bool:
        return VIEWS[self.step.view].needs_diagnosis

    def is_followed_by(self, own: Experiment) -> bool:
        """Whether `own` has the step's problem and, first among its learners, the step's."""
        taught = self.step.experiment_or_idle

        def kinds(one: Experiment) -> list[list[str]]:
            learners = one.learners[: len(taught.learners)]
            return [[part.kind for part in learner.parts()] for learner in learners]

        return own.problem.kind == taught.problem.kind and kinds(own) == kinds(taught)

    def published_for(self, own: Experiment) -> Sequence[Published]:
        """A source's figures stand beside ours only for the settings that they were measured on."""
        taught = self.step.experiment_or_idle
        if (own.problem, own.learning_size) != (taught.problem, taught.learning_size):
            return ()
        learners = zip(taught.learner_names(), own.learners, taught.learners, strict=False)
        kept = {name for name, now, then in learners if now == then}
        return [entry for entry in self.step.published if entry.learner in kept]


def is_hand_built(own: Experiment, lesson: Lesson, step: int, seed_name: str) -> bool:
    """Tells settings that someone has built inside a lesson from those that they have only played with.

    Built ones have a further learner, another sweep or formula, points, or many other values.
    The step's own sliders never count.
    """
    taught = taught_experiment(lesson, step, seed_name)
    if own.problem.own_set and own.problem.own_set != taught.problem.own_set:
        return True
    swapped = {
        f"learners.{number}.": new
        for number, (old, new) in enumerate(zip(taught.learners, own.learners, strict=False), start=1)
        if old.kind != new.kind
    }
    adjustments = sum(
        1 + len(new.model_dump(exclude_defaults=True, exclude={"name"}, warnings=False))
        for new in swapped.values()
    )
    at_hand = (*lesson.steps[step].controls, "learning_sets", "decomposition")
    for name, value in changed_settings(taught, own).items():
        if name in at_hand or _LEARNER_NAME.fullmatch(name) or name.startswith(tuple(swapped)):
            continue
        control = find_control(own, name)
        if control and control.declared.type in ("integer", "number", "flag", "choice"):
            adjustments += 1
        elif value is not None:  # taking something away builds nothing
            return True
    return adjustments > MOST_ADJUSTMENTS
