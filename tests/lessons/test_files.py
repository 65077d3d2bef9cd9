"""What holds for every built-in lesson, and for the page that describes them."""

import json
import re
import tomllib
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from bvdesk.cli import main
from bvdesk.engine.driver import finish
from bvdesk.engine.run import Run
from bvdesk.figures.building import figure_of
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.lessons import self_test
from bvdesk.lessons.checking import doubts_about
from bvdesk.lessons.formulas import Typeface
from bvdesk.lessons.text import formula_faults, rich_text
from bvdesk.storage.lectures import lecture_named
from bvdesk.storage.lesson_files import built_in_folder, lesson_from, read_lessons, write_lesson
from bvdesk.studies.study import Study
from tests.lessons.keys import check_key
from tests.lessons.runs import LESSONS, read_lesson, scene

# Lecturers' notes and scripts name these, so they may never go.
FIXED_IDS = {
    *("height", "variance-estimators", "pointwise", "curve-fitting", "more-data", "regularization"),
    *("tradeoff", "polynomial-order", "model-selection", "classification", "instability-helps"),
    *("complexity-mlp", "complexity-tree", "complexity-knn", "bayes-complexity", "noise", "size-linear"),
    *("size-tree", "learners", "pruning", "early-stopping", "weight-decay", "bagging"),
    *("perturb-and-combine", "dual-perturb-combine", "fuzzy-tree", "tree-induction", "tree-variance"),
    *("threshold-stability", "tree-synthesis", "other-approaches", "double-descent", "protocols"),
}
STEPS = [
    (name, number + 1)
    for name, lesson in LESSONS.items()
    for number, step in enumerate(lesson.steps)
    if step.experiment
]
MANUAL = (Path(__file__).parents[2] / "docs" / "lessons.md").read_text(encoding="utf-8")


def test_every_fixed_id_has_a_lesson():
    assert set(LESSONS) >= FIXED_IDS


def test_the_teaching_order_keeps_each_topic_together():
    lessons, faults = read_lessons([built_in_folder()])
    topics = [topic for topic, _ in groupby(lesson.topic for lesson in lessons.values())]
    assert not faults
    assert len(topics) == len(set(topics))
    assert len({lesson.order for lesson in lessons.values()}) == len(LESSONS)


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_has_all_its_parts_and_fits_the_panel(name):
    lesson = LESSONS[name]
    assert len(lesson.title) < 40
    assert lesson.question and lesson.answer and lesson.source and lesson.assumes and lesson.remember
    assert lesson.is_worksheet or sum(len(step.tries) for step in lesson.steps) >= 2
    assert not doubts_about(lesson)
    assert any(question.predict for question in lesson.questions)
    for step in lesson.steps:
        assert step.title or len(lesson.steps) == 1
        assert step.needs_room or (40 <= len(step.text.split()) <= 80 and 2 <= len(step.controls) <= 4)
    for question in lesson.questions:
        assert question.why and len(question.whys) == len(question.choices) and all(question.whys)


@pytest.mark.parametrize("name", LESSONS)
def test_no_markup_is_left_after_typesetting(name):
    lesson = LESSONS[name]
    reasons = [text for one in lesson.questions for text in (one.why, *one.whys)]
    own = lesson.question, lesson.assumes, lesson.answer, lesson.remember
    for text in (*own, *reasons, *(text for step in lesson.steps for text in (step.text, *step.tries))):
        assert not re.search(r"[$*_^{}\\]", re.sub("<(img|ul|ol)[^>]*>", "", rich_text(text, Typeface())))


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_survives_being_saved(name, tmp_path):
    write_lesson(tmp_path / "copy.toml", LESSONS[name])
    assert read_lesson(tmp_path / "copy.toml") == LESSONS[name]


@pytest.mark.parametrize(("name", "number"), STEPS)
def test_no_control_competes_with_the_cursor(name, number):
    step = LESSONS[name].steps[number - 1]
    sweep = step.experiment.sweep
    if sweep and sweep.varies_learners:
        taken = [f"learners.{place + 1}.{sweep.parameter}" for place in range(len(step.experiment.learners))]
    else:
        taken = [sweep.parameter] if sweep else []
    assert not set(taken) & set(step.controls)


@pytest.mark.parametrize(("name", "number"), STEPS)
@pytest.mark.slow
def test_a_step_runs_and_its_view_shows_what_it_focuses_on(name, number):
    step, shown = LESSONS[name].steps[number - 1], scene(name, number)
    assert all(not row.failed and np.isfinite(row.terms["error"].value) for row in shown.estimate.rows)
    assert step.focus.learner in (None, shown.learner_index)
    assert step.focus.sweep_index in (None, shown.position.along)
    if VIEWS[step.view].needs_diagnosis:  # the window adds a diagnosis
        shown = replace(shown, estimate=finish(Study(Run(shown.estimate.plan), diagnoses=True), 1))
    for question in step.questions:
        check_key(name, question, shown.estimate)
    assert VIEWS[step.view].applies(shown.estimate)
    panels = figure_of(shown, step.view).panels
    assert panels and all(panel.marks for panel in panels)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "number"),
    [(name, number) for name, number in STEPS if LESSONS[name].steps[number - 1].published],
)
def test_published_figures_name_a_row_and_its_terms(name, number):
    rows = {(row.learner, row.sweep_value): row for row in scene(name, number).estimate.rows}
    for entry in LESSONS[name].steps[number - 1].published:
        assert set(entry.terms) <= set(rows[entry.learner, entry.sweep_value].terms)


def test_the_manual_lists_every_lesson():
    assert [name for name in LESSONS if f"`{name}`" not in MANUAL] == []


def test_the_manuals_example_is_a_lesson(tmp_path):
    example = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
    assert lesson_from(tomllib.loads(example), tmp_path).steps[0].experiment.sweep.parameter == "k"


def test_the_course_has_nine_chapters_that_the_command_line_names_and_the_self_test_covers(capsys):
    assert main(["list", "lessons", "--json"]) == 0
    chapters = list(dict.fromkeys(one["chapter"] for one in json.loads(capsys.readouterr().out)))
    assert [one[:2] for one in chapters[:-1]] == [f"{number}." for number in range(1, 10)]
    assert chapters[:-1] == self_test.tested_chapters()


@pytest.mark.parametrize("name", ["geurts", "bishop"])
def test_a_lecture_opens_on_its_own_slide_and_has_the_dartboard_and_the_derivation(name):
    lessons = lecture_named(name).lessons
    assert next(iter(lessons.values())).steps[0].is_slide
    assert {"dartboard", "derivation"} <= {path.stem for path in lessons}
    assert not [
        fault for one in lessons.values() for step in one.steps for fault in formula_faults(step.text)
    ]
