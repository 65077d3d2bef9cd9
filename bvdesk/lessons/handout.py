"""The students' copy of a lesson."""

import re

from bvdesk.lessons.lesson import Lesson, Step
from bvdesk.lessons.questions import OwnResult, spelling
from bvdesk.parameters import show_value


def handout_of(lesson: Lesson) -> Lesson:
    """Without the keys and their reasons, the folded answer, the closing sentence and the published
    figures.
    """
    steps = [_without_answers(step) for step in lesson.steps]
    return lesson.changed(handout=True, answer="", remember="", steps=steps)


def _without_answers(step: Step) -> Step:
    focus, sweep = step.focus, step.experiment_or_idle.sweep
    choices = {spelling(choice) for question in step.questions for choice in question.choices}
    # A lecturer leaves the cursor on the best value, or the best learner selected.
    for key, swept in (("sweep_index", sweep), ("across_index", sweep and sweep.across)):
        if swept and len(choices & set(map(spelling, swept.values))) > 1:
            focus = focus.changed(**{key: None})
    if len(choices & set(map(spelling, step.experiment_or_idle.learner_names()))) > 1:
        focus = focus.changed(learner=None)
    questions = [one.without_key() for one in step.questions]
    return step.changed(questions=questions, published=(), focus=focus, cursor_stops=())


def giveaways(lesson: Lesson) -> list[str]:
    """A sentence for each key that also stands in the lesson's own prose, which a handout keeps."""
    found = []
    for number, step in enumerate(lesson.steps, start=1):
        prose = " ".join(
            " ".join([step.title, step.text, *step.tries, lesson.question, lesson.assumes, *lesson.tries])
            .casefold()
            .split()
        )

        def is_in_prose(value: object, prose: str = prose) -> bool:
            words = " ".join(show_value(value).casefold().split())
            return len(words) > 2 and bool(re.search(rf"(?<![\w.]){re.escape(words)}(?!\w|\.\d)", prose))

        for question in step.questions:
            key = question.answer
            is_fixed = key is not None and not isinstance(key, OwnResult)
            if is_fixed and is_in_prose(key) and sum(map(is_in_prose, question.choices)) < 2:
                found.append(f'The text of step {number} holds the answer to "{question.id}".')
    return found
