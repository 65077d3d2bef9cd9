"""Small runs, and the marks of their figures."""

import bvdesk
from bvdesk.figures.scene import Focus, Scene


def scene_of(problem, *learners, focus=None, **settings):
    result = bvdesk.run(
        {"problem": problem, "learners": learners, "learning_sets": 20, "test_size": 400} | settings
    )
    return Scene(result._estimate, Focus(**focus or {}))


def labelled(panel, label):
    (mark,) = (mark for mark in panel.legend if mark.label == label)
    return mark


def of_kind(panel, kind):
    return [mark for mark in panel.marks if isinstance(mark, kind)]
