"""Runs the built-in lessons on fewer learning sets, once for all tests."""

from functools import cache

import numpy as np

from bvdesk.engine.driver import finish
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.figures.scene import Scene
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.experiment_file import read_toml
from bvdesk.storage.lesson_files import built_in_folder, lesson_files, lesson_from


def read_lesson(path):
    return lesson_from(read_toml(path), path.parent)


LESSONS = {name: read_lesson(path) for name, path in lesson_files(built_in_folder()).items()}

# These lessons and steps take this many sets; the others half of their own.
SETS = {
    ("height", 1): 8000,  # its own, since its key is held against the interval that students see
    "complexity-mlp": 8,
    "learners": 8,
    "early-stopping": 8,
    "weight-decay": 6,
    "perturb-and-combine": 8,
    "dual-perturb-combine": 8,
    "other-approaches": 8,
    "tree-synthesis": 16,
    "model-selection": 50,
}


@cache
def scene(name, step=1):
    """What a step opens on. Steps count from 1."""
    shown = LESSONS[name].steps[step - 1]
    sets = SETS.get((name, step)) or SETS.get(name, shown.experiment.learning_sets // 2)
    plan = make_plan(shown.experiment.changed(learning_sets=sets), TableStore())
    return Scene(finish(Run(plan), usable_cores(), None, remote=False), shown.focus)


def rows(name, step=1):
    return scene(name, step).estimate.rows


def by_learner(name, step=1):
    return {row.learner: row for row in rows(name, step)}


def by_value(name, step=1):
    """The first learner's rows, by their sweep values."""
    return {row.sweep_value: row for row in scene(name, step).estimate.rows_of(0)}


def term(row, name):
    return row.terms[name].value


def error(row):
    return term(row, "error")


def bias(row):
    return term(row, "bias2")


def variance(row):
    return term(row, "variance")


def curve(swept, name):
    return np.array([term(row, name) for row in swept.values()])


def best(found):
    """The key of the row that errs least."""
    return min(found, key=lambda key: error(found[key]))


def falls(values):
    return bool((np.diff(values) < 0).all())


def rises(values):
    return bool((np.diff(values) > 0).all())
