"""The three places, the course's page, and a table that opens on its answer."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QProgressBar, QWidget

from bvdesk.gui.learn.cards import thumbnail_name
from bvdesk.storage.lesson_files import built_in_folder
from tests.gui.driving import (
    answer_next,
    card_menu,
    choose,
    command,
    load,
    open_lesson,
    press,
    settle,
    when_dialog_opens,
)
from tests.gui.test_files import SMALL
from tests.lessons.runs import LESSONS


def course_of(window):
    window.show_course()
    settle(window)
    return window.course


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.csv").write_text(
        "a,b,c\n" + "".join(f"{i * 7 % 31},{i * 5 % 17},{i * 7 % 31 + i % 3}\n" for i in range(30))
    )
    return tmp_path / "t.csv"


def test_each_place_keeps_its_work_and_closing_asks_about_each(window, table):
    window.results.notes.setPlainText("on the lesson")
    window.go_to("experiment")
    window.desk.document.edit(("learning_size",), 12)
    window.opener.open(table)
    settle(window)
    assert window.place == "table" and window.tabs.bar.tabText(0) == "Answer"
    assert " predicts c with " in window.stage.answer.claim.text() and window.stage.answer.isVisible()
    choose(window.settings.problem.table.target, "b")
    assert window.desk.document.experiment.problem.target == "b"

    window.rail.buttons["experiment"].click()
    assert window.desk.document.experiment.learning_size == 12
    window.rail.buttons["learn"].click()
    assert window.desk.document.notes == "on the lesson"
    when_dialog_opens(lambda dialog: (answer_next("Cancel"), press(dialog, "Discard")))
    assert not window.close() and window.place == "experiment"
    assert window.workspaces["learn"].desk.document.notes == "on the lesson"


def test_a_table_that_cannot_be_read_shows_its_columns(window, table):
    table.write_text("")
    shown = []
    when_dialog_opens(lambda dialog: (shown.append(dialog.windowTitle()), dialog.reject()))
    window.opener.open(table)
    settle(window)
    assert shown == ["The columns of t.csv"] and "table" not in window.workspaces


def test_the_window_opens_where_it_was_closed_and_the_course_goes_on_where_it_stopped(open_window):
    window = open_window(None)
    assert window.place == "experiment"
    open_lesson(window, "height", 1)
    assert window.close()
    again = open_window(None)
    settle(again)
    assert again.front is None and again.course.cards[0].findChild(QProgressBar).value() == 1
    again.course.go_on.click()
    assert (again.desk.document.place.path.stem, again.desk.document.place.index) == ("height", 1)


def test_a_lesson_is_found_by_keyboard_and_by_a_common_word(window):
    command(window, "Find a lesson")
    settle(window)
    QTest.keyClicks(window.course.search, "regularisation")
    QTest.keyClick(window.course.search, Qt.Key.Key_Return)
    assert window.desk.document.place.path.stem == "regularization"


def test_ticked_lessons_make_a_lecture_in_the_order_of_ticking(window):
    course = course_of(window)
    course.cards[0].click()
    for at in (1, 0):
        course._page.widget().findChildren(QCheckBox)[at].click()
    course.show_list("My lecture")
    course.present.click()
    assert list(dict.fromkeys(one.path.stem for one in window.presenter.slides.deck)) == [
        "height",
        "dartboard",
    ]


def test_every_chapter_has_its_thumbnails():
    wanted = {thumbnail_name(lesson.topic, dark) for lesson in LESSONS.values() for dark in (False, True)}
    assert wanted == {path.name for path in (built_in_folder().parent / "thumbnails").iterdir()}


def test_saved_work_opens_on_its_view_and_layers(window, open_window, tmp_path):
    load(window, **SMALL)
    card_menu(window, layers=True)["Its residuals"].trigger()
    window.desk.viewpoint.show_view("pointwise")
    assert window.files.save_to(tmp_path / "work.bvdesk")
    again = open_window(tmp_path / "work.bvdesk")
    settle(again)
    assert again.desk.viewpoint.view == "pointwise" and "residuals" in again.desk.viewpoint.focus.layers


def test_whatever_takes_the_keyboard_has_a_name(window):
    for show in (
        lambda: None,
        lambda: window.go_to("experiment"),
        window.show_course,
        lambda: window.go_to("table"),
    ):
        show()
        settle(window)
        for one in window.findChildren(QWidget):
            if one.isVisible() and one.focusPolicy() & Qt.FocusPolicy.TabFocus and not one.focusProxy():
                assert one.accessibleName() or (isinstance(one, QAbstractButton) and one.text()), one


def test_a_view_that_needs_another_learner_gives_the_users_back(window):
    load(window, **SMALL | {"learners": [{"kind": "linear"}, {"kind": "random_forest", "size": 2}]})
    settle(window)
    viewpoint = window.desk.viewpoint
    for view, learner in (("members", 1), ("pointwise", 0)):
        viewpoint.show_view(view)
        assert viewpoint.scene.learner_index == learner
