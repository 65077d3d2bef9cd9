"""The way through a lesson."""

import pytest

from bvdesk.state.editing.defaults import new_problem
from tests.lessons.classes import LESSON


@pytest.fixture
def worksheet(desk, tmp_path):
    (tmp_path / "lab.toml").write_text(LESSON, encoding="utf-8")
    desk.open(tmp_path / "lab.toml")
    assert desk.student.needs_name
    desk.rename_student("Ada")
    return desk


def guess(desk, choice):
    desk.student.answer(desk.student.open_prediction, choice)


def test_a_lesson_outlasts_another_learner_but_not_another_problem(desk):
    desk.open("tradeoff")
    desk.document.edit(("learners",), [{"kind": "polynomial"}])
    assert desk.document.place.path.stem == "tradeoff"
    assert not desk.losses.are_worth_a_question
    desk.document.set_problem(new_problem("friedman1"))
    assert desk.document.place is None


def test_the_cursor_of_a_covered_plot_gives_nothing_away(desk):
    desk.open("complexity-knn")
    desk.document.edit(("learning_sets",), 4)
    desk.settle()
    values = desk.document.experiment.sweep.values
    desk.document.edit(("sweep",), None)
    assert desk.document.experiment.learners[0].k == values[len(values) // 2]


def test_a_worksheets_prediction_covers_its_later_steps_and_is_final(worksheet):
    desk, student = worksheet, worksheet.student
    desk.settle()
    assert student.uncover() and student.is_covered and not desk.shows_result
    student.leaning = "25"
    desk.turn_to(1)
    assert student.is_covered and student.leaning == ""
    question = student.open_prediction
    for choice in ("5", "1"):
        student.answer(question, choice)
    desk.turn_to(1)
    assert not student.is_covered and desk.document.record.answer_to("best") == "5"


def test_a_name_gives_other_learning_sets_only_until_there_is_an_answer(worksheet):
    first = worksheet.document.experiment.seed
    worksheet.rename_student("Ada B")
    second = worksheet.document.experiment.seed
    guess(worksheet, "5")
    worksheet.rename_student("Ada Byron")
    assert first != second == worksheet.document.experiment.seed
    assert worksheet.document.record.student == "Ada Byron"


def test_only_a_finished_run_of_the_steps_own_settings_is_kept_for_marking(worksheet):
    desk = worksheet
    desk.stepping.step()
    desk.settle()
    desk.document.edit(("problem", "noise"), 1)
    desk.run()
    desk.settle()
    assert desk.student.own_run is None
    desk.document.undo()
    desk.settle()
    assert desk.student.own_run.rows[0].terms["error"][0] == desk.terms()[0]["error"]


def test_a_step_comes_back_as_it_was_left_also_from_the_file(worksheet, new_desk, tmp_path):
    guess(worksheet, "5")
    worksheet.document.edit(("problem", "noise"), 1)
    worksheet.document.set_notes("Mine")
    left = worksheet.terms()
    worksheet.viewpoint.show_view("fits")
    worksheet.viewpoint.refocus(sweep_index=2)
    worksheet.viewpoint.pin(True)
    worksheet.turn_to(1)
    assert not worksheet.document.notes and worksheet.viewpoint.pinned is None
    reopened = new_desk()
    reopened.open(worksheet.save(tmp_path / "ada.bvdesk"))
    for desk in (worksheet, reopened):
        desk.turn_to(0)
        assert (desk.terms(), desk.viewpoint.view, desk.viewpoint.focus.sweep_index) == (left, "fits", 2)
        assert (desk.document.notes, desk.student.changes) == ("Mine", ("problem.noise = 1",))


def test_a_presenter_reveals_a_steps_layers_in_order_and_hides_them_again(desk):
    desk.open("outlier")
    desk.turn_to(1)
    step = desk.document.place.step
    desk.student.hide_layers()
    for layer in step.reveal:
        assert desk.student.reveal_layer(1) and desk.viewpoint.focus.layers[-1] == layer
    assert not desk.student.reveal_layer(1)
    assert desk.student.reveal_layer(-1) and step.reveal[-1] not in desk.viewpoint.focus.layers
