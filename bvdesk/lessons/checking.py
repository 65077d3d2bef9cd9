"""Finds what would go wrong with a lesson in class, by drawing its formulas and running each step briefly."""

from collections.abc import Iterator

from bvdesk.engine.driver import finish
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.errors import InputError
from bvdesk.lessons.lesson import Lesson, Step
from bvdesk.lessons.marking import expected_text
from bvdesk.lessons.record import Results
from bvdesk.lessons.text import formula_faults
from bvdesk.problems.table_store import TableStore

TRIAL_SETS = 4


def estimate_of(experiment: Experiment, tables: TableStore) -> Estimate:
    return finish(Run(make_plan(experiment, tables)), usable_cores())


def faults_of(lesson: Lesson) -> list[str]:
    """Each is a sentence that says where."""
    texts = (lesson.question, lesson.assumes, *lesson.tries, lesson.answer, lesson.remember)
    faults = [fault for text in texts for fault in formula_faults(text)]
    tables = TableStore()
    for number, step in enumerate(lesson.steps, start=1):
        faults += [f"Step {number}: {fault}" for fault in _step_faults(step, tables)]
    return faults


def _step_faults(step: Step, tables: TableStore) -> Iterator[str]:
    asked = (text for one in step.questions for text in (one.text, *one.choices, one.why, *one.whys))
    for text in (step.text, *asked):
        yield from formula_faults(text)
    if step.experiment is None or step.experiment.foreign_imports():  # those take the user's consent
        return
    try:
        sets = min(TRIAL_SETS, step.experiment.learning_sets)
        estimate = estimate_of(step.experiment.changed(learning_sets=sets), tables)
    except InputError as error:
        yield str(error)
        return
    results = Results.of(estimate)
    for question in step.questions:
        try:
            if question.is_marked:
                expected_text(question, results)
        except InputError as error:
            yield f'The key of "{question.id}" cannot be used. {error}'
