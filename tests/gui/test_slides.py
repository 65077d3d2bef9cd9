"""A lecture as slides: its keys, its predictions, its jump list, and detours."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from tests.gui.driving import (
    answer_next,
    choose,
    command,
    key,
    load,
    open_lesson,
    press,
    settings_of,
    settle,
    shown_terms,
    wait_until,
)
from tests.gui.test_files import SMALL

Key = Qt.Key
PRESENT = "Present, or back to the slide"


def presented(window, name, step=0):
    open_lesson(window, name, step, covered=True)
    command(window, PRESENT)
    settle(window)
    return window.presenter.slides


@pytest.mark.parametrize("forward", [Key.Key_Right, Key.Key_Space])
def test_every_forward_key_turns_the_slide_whatever_has_the_focus(window, forward):
    slides = presented(window, "tradeoff", 1)
    first, editor = slides.position, slides.controls.fields[0].editor
    before = slides.desk.document.experiment
    for part in (lambda: editor.slider, lambda: slides.controls.fields[0].findChild(QLineEdit)):
        window.activateWindow()
        part().setFocus()
        key(window, forward)
        assert slides.number.text() == f"{first + 2} of {len(slides.deck)}"
        key(window, Key.Key_Left)
        assert slides.desk.document.experiment == before


def test_the_clicker_reveals_a_prediction_and_until_then_only_the_setting_shows(window):
    slides = presented(window, "classification")
    labels = {mark.label for panel in slides.plot_area.figure_view.figure.panels for mark in panel.marks}
    assert "Bayes boundary" in labels and not any("fit" in one or "average" in one for one in labels)
    assert slides.cover.isVisible() and not (slides.words.isVisible() or slides.results.isVisible())
    position = slides.position
    key(window, Key.Key_2, Key.Key_PageDown)
    settle(window)
    assert slides.position == position and slides.words.isVisible() and slides.results.isVisible()
    question = slides.desk.document.place.step.questions[0]
    assert all(
        part in slides.words.source for part in ("**Full tree**", "(wrong)", "**Linear**", *question.whys)
    )
    key(window, Key.Key_PageDown)
    assert slides.position == position and slides.words.source == slides.desk.document.place.step.text
    key(window, Key.Key_PageUp, Key.Key_PageUp)
    assert slides.position == position and slides.cover.isVisible() and not slides.results.isVisible()


def test_the_jump_list_goes_to_a_slide_by_number_or_by_word(window):
    slides = presented(window, "tradeoff")
    for typed, found in (("3", "height"), ("outlier", "outlier")):
        key(window, Key.Key_J)
        search = QApplication.activeModalWidget().search
        QTest.keyClicks(search, typed)
        QTest.keyClick(search, Key.Key_Return)
        assert slides.desk.document.place.path.stem == found


def test_one_key_leads_back_from_any_detour_to_the_slide_as_it_was(window, monkeypatch):
    slides = presented(window, "tradeoff", 1)
    slides.desk.document.edit(("learning_size",), 40)
    key(window, Key.Key_Plus, Key.Key_N, Key.Key_N)
    settle(window)
    before = slides.number.text(), shown_terms(window), slides.desk.viewpoint.focus

    key(window, Key.Key_Escape)
    assert window.rail.isVisible() and before[0] in window.detour.message.text()
    choose(settings_of(window).problem.kind, "Friedman 1")
    assert window.desk.document.experiment.learning_size == 40
    monkeypatch.setattr(window.files, "may_leave", lambda: True)
    open_lesson(window, "height")
    press(window.front, "Present")
    key(window, Key.Key_Right, Key.Key_F11)
    settle(window)
    assert window.front is slides and not window.rail.isVisible()
    assert (slides.number.text(), shown_terms(window), slides.desk.viewpoint.focus) == before

    key(window, Key.Key_Escape)
    press(window.detour, "End the lecture")
    assert window.presenter.lecture is None and not window.detour.isVisible()


def test_stepping_out_always_opens_the_slide_but_asks_about_the_users_own_work(window):
    window.results.notes.setPlainText("mine")
    command(window, PRESENT)
    window.presenter.step_out()
    assert window.desk.document.notes == "mine"
    command(window, PRESENT)
    for position, answer, shown in (
        (0, "Cancel", "tradeoff"),
        (0, "Discard", "dartboard"),
        (2, None, "height"),
    ):
        window.presenter.slides.show_slide(position)
        window.desk.document.add_learner(window.desk.document.experiment.learners[0].changed(name="Built"))
        if answer:
            answer_next(answer)
        window.presenter.step_out()
        assert window.desk.document.place.path.stem == shown
        command(window, PRESENT)


def test_a_slide_is_as_it_was_left_after_other_lessons(window):
    slides = presented(window, "tradeoff", 1)
    position = slides.position
    slides.desk.document.edit(("learning_size",), 40)
    for at in (position + 1, 0, position):
        slides.show_slide(at)
    assert slides.desk.document.experiment.learning_size == 40


@pytest.mark.slow
def test_the_next_slide_is_fitted_while_this_one_shows(window, monkeypatch):
    slides = presented(window, "height")
    runner = slides.desk.runner
    assert wait_until(lambda: not (slides._preparing.isActive() or runner.is_preparing))
    shares = []
    runner.estimated.connect(lambda: shares.append(runner.estimate.share_done))
    monkeypatch.setattr("bvdesk.state.running.results.FIRST_ESTIMATE_SECONDS", 0)
    slides.turn_lesson(1)
    settle(window)
    assert shares == [1]


def test_an_experiment_has_its_views_for_slides(window):
    load(window, **SMALL)
    settle(window)
    command(window, PRESENT)
    settle(window)
    key(window, Key.Key_Right)
    assert window.presenter.slides.number.text() == f"2 of {len(window.desk.viewpoint.views)}"
    key(window, Key.Key_Escape)
    assert window.presenter.lecture is None and window.desk.viewpoint.view == "overview"
