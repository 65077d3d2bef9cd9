"""The way through a lesson."""

import pytest

from bvdesk.state.editing.defaults import new_problem
from bvdesk.state.running.runner import RunState
from bvdesk.state.unfolding import Unfolding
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


def presenting(desk, lesson, step, is_at_end=False):
    desk.open(lesson)
    if step:
        desk.turn_to(step)
    unfolding = Unfolding(desk)
    unfolding.begin(is_at_end)
    return unfolding


def test_each_line_of_a_derivation_comes_with_its_layer_and_goes_with_it(desk):
    unfolding, seen = presenting(desk, "derivation", 2), []
    while True:
        seen.append((unfolding.words[1], desk.viewpoint.focus.layers[2:]))
        if not unfolding.turn(1):
            break
    assert [pieces for pieces, _ in seen] == [1, 2, 3, 4, 5, 6]
    assert [layers[-1:] for _, layers in seen[:4]] == [(), ("average",), ("variance",), ("bias",)]
    for pieces, layers in seen[-2::-1]:
        assert unfolding.turn(-1) and (unfolding.words[1], desk.viewpoint.focus.layers[2:]) == (
            pieces,
            layers,
        )
    assert not unfolding.turn(-1)


def test_the_clicks_move_the_cursor_and_end_on_the_sentence_to_remember(desk):
    unfolding, stops = presenting(desk, "dartboard", 1), []
    while unfolding.turn(1):
        stops.append(desk.viewpoint.focus.sweep_index)
    assert stops[:-1] == list(desk.document.place.step.cursor_stops)
    assert desk.document.place.lesson.remember in unfolding.words[0]
    while unfolding.turn(-1):
        pass
    assert desk.viewpoint.focus.sweep_index == 0


def test_a_slide_runs_nothing_and_offers_no_result_even_after_an_experiment(desk):
    desk.open("derivation")
    desk.run()
    assert desk.runner.estimate is None and not (desk.runner.is_running or desk.document.can_run)
    desk.turn_to(1)
    assert desk.document.can_run and desk.runner.state is not RunState.IDLE
    desk.turn_to(3)
    assert not (desk.runner.is_running or desk.shows_result or desk.losses.are_worth_a_question)
