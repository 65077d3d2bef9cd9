"""Finds what would go wrong with a lesson in class, by drawing its formulas and running each step briefly."""

from collections.abc import Iterator

from bvdesk.engine.driver import finish
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.errors import InputError, quoted
from bvdesk.lessons.lesson import Lesson, Step
from bvdesk.lessons.marking import expected_text
from bvdesk.lessons.record import Results
from bvdesk.lessons.text import formula_faults, stray_latex
from bvdesk.problems.table_store import TableStore

TRIAL_SETS = 4


def estimate_of(experiment: Experiment, tables: TableStore) -> Estimate:
    return finish(Run(make_plan(experiment, tables)), usable_cores())


def _texts_of(lesson: Lesson) -> Iterator[tuple[str, str]]:
    """Each text that may hold formulas, after the words that say where it is."""
    own = lesson.question, lesson.assumes, *lesson.tries, lesson.answer, lesson.remember
    yield from (("", text) for text in own)
    for number, step in enumerate(lesson.steps, start=1):
        asked = (text for one in step.questions for text in (one.text, *one.choices, one.why, *one.whys))
        yield from ((f"Step {number}: ", text) for text in (step.text, *step.tries, *asked))


def faulty_formulas(lesson: Lesson) -> list[str]:
    return [where + fault for where, text in _texts_of(lesson) for fault in formula_faults(text)]


def doubts_about(lesson: Lesson) -> list[str]:
    """What will show as it was typed, which may or may not be meant."""
    titles = (lesson.title, *(step.title for step in lesson.steps))
    return [
        *(where + doubt for where, text in _texts_of(lesson) for doubt in stray_latex(text)),
        *(
            f"A title is plain text, so {quoted(title)} shows no formula. Write it with signs such as σ²."
            for title in titles
            if title.count("$") > 1 or stray_latex(title)
        ),
    ]


def faults_of(lesson: Lesson) -> list[str]:
    """Each is a sentence that says where."""
    faults, tables = faulty_formulas(lesson), TableStore()
    for number, step in enumerate(lesson.steps, start=1):
        faults += [f"Step {number}: {fault}" for fault in _step_faults(step, tables)]
    return faults


def _step_faults(step: Step, tables: TableStore) -> Iterator[str]:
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
