"""Tells settings that someone has built inside a lesson from those that they have only played with."""

import re

from bvdesk.engine.experiment import Experiment
from bvdesk.lessons.lesson import Lesson, find_control
from bvdesk.lessons.record import changed_settings, taught_experiment

MOST_ADJUSTMENTS = 3  # so many numbers and choices are soon set again
_LEARNER_NAME = re.compile(r"learners\.\d+(\.base)*\.name")  # it follows the learner's settings


def is_hand_built(own: Experiment, lesson: Lesson, step: int, seed_name: str) -> bool:
    """Whether it has a further learner, another sweep or formula, points, or many other values.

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
        1 + len(new.model_dump(exclude_defaults=True, exclude={"name"})) for new in swapped.values()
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
