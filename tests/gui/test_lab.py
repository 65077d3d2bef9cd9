"""A lab class, through the real window."""

import shutil
import subprocess
import sys
from dataclasses import replace

import openpyxl
import pytest
from PySide6.QtGui import QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import bvdesk
from bvdesk.export.worksheet_report import worksheet_page
from bvdesk.gui.common import file_dialogs, theme
from bvdesk.gui.lab.pdf_report import worksheet_pdf
from bvdesk.lessons.record import Answer, taught_experiment
from bvdesk.storage.lesson_files import read_lesson
from tests.gui.driving import (
    answer_next,
    choose,
    command,
    load,
    open_lesson,
    press,
    settle,
    shown_terms,
    type_into,
    wait_until,
)
from tests.lessons.classes import LESSON
from tests.state.driving import terms_of
from tests.tables.samples import INPUTS

SWEEP = {"parameter": "k", "values": [1, 5, 25]}
SMALL = {"learning_sets": 20, "learning_size": 30, "test_size": 50}
KNN = [{"kind": "knn", "name": "k-NN"}]


@pytest.fixture
def lecture(tmp_path):
    """The worksheet's first step, with its prediction alone."""
    text = LESSON.partition('[[steps.questions]]\nid = "spread"')[0].replace("personal_seed = true", "")
    (tmp_path / "lecture.toml").write_text(text, encoding="utf-8")
    return tmp_path / "lecture.toml"


@pytest.fixture
def worksheet(open_window, tmp_path):
    (tmp_path / "lab.toml").write_text(LESSON, encoding="utf-8")
    window = open_window(tmp_path / "lab.toml")
    type_into(window.cover.name, "Ada")
    return window


def guess(window, choice):
    window.cover.card.radios[choice].click()
    window.cover.commit.click()
    settle(window)


def fill_in(window, question, text):
    card = window.lesson_panel.answers.cards[question]
    card.page.setPlainText(text) if card.question.kind == "text" else type_into(card.line, text)


def add_question(editor, name, text, **lists):
    press(editor.page, "Add a question")
    form = editor.page.questions[-1]
    form.name.setText(name)
    form.text.setPlainText(text)
    form.choices.setPlainText("1\n5\n25")
    for key, entry in lists.items():
        choose(form.lists[key], entry)
    return form


def write_lesson_in_editor(window, table):
    load(
        window,
        problem={"kind": "table", "path": str(table), "target": "price"},
        learners=KNN,
        learning_sets=4,
    )
    command(window, "Write a lesson…")
    editor = window.lab.writing.editor
    editor.page.title.setText("Neighbours")
    editor.page.answer.setPlainText("SECRET: a middling k.")
    editor.page.personal.click()
    editor.outline.setCurrentRow(1)
    editor.page.title.setText("Houses")
    add_question(editor, "why", "Why?", source="A model answer").fixed.setText("SECRET: averaging.")
    load(window, problem={"kind": "sine"}, learners=KNN, sweep=SWEEP, **SMALL)
    press(editor, "Add the window as a step")
    editor.page.text.setPlainText(r"Variance is about $\frac{\sigma^2}{k}$.")
    assert wait_until(lambda: "<img" in editor.preview.text.text())
    add_question(editor, "best", "Best k?", kind="A choice", source="Own run: the least").predict.click()
    add_question(
        editor, "spread", "At k = 1?", kind="A number", source="Own run", term="variance", sweep_value="1"
    )
    assert [card.question.kind for card in editor.preview.cards] == ["choice", "number"]
    press(editor, "Up")
    press(editor, "Check the lesson")
    assert wait_until(lambda: editor.notice.message.text().startswith("Every step runs"))
    return editor


def begin(window, name, choice):
    """Returns the student's own variance at k = 1."""
    type_into(window.cover.name, name)
    guess(window, choice)
    return window.desk.runner.estimate.rows[0].terms["variance"].value


KILLED = """
import os, sys
from PySide6.QtWidgets import QApplication
from tests.gui.driving import DrivenWindow
from bvdesk.storage.saved_work import load_work
from tests.gui.driving import wait_until
from tests.gui.test_lab import begin, fill_in
application = QApplication([])
window = DrivenWindow(sys.argv[1])
fill_in(window, "spread", f"{100 * begin(window, '李雷', '5'):.1f}%")
window.results.notes.setPlainText("Noted before the crash")
window.lesson_panel.next.click()
copy = window.keeper.path
assert wait_until(lambda: copy.exists() and load_work(copy).worksheet.step == 1)
os._exit(9)
"""


@pytest.mark.slow
def test_a_whole_round(open_window, lecture, answer_files, tmp_path, monkeypatch, request):
    lecturer, inbox = open_window(lecture), tmp_path / "in"
    inbox.mkdir()
    editor = write_lesson_in_editor(
        lecturer, table := shutil.copy(INPUTS / "clean.csv", tmp_path / "houses.csv")
    )
    key = answer_files(tmp_path / "key.toml")
    press(editor, "Save")
    handout = answer_files(tmp_path / "handout.toml")
    press(editor, "Write the handout…")
    assert wait_until(handout.exists)
    assert editor.close()
    assert "SECRET" in key.read_text() and "SECRET" not in handout.read_text()
    table.unlink()

    killed = subprocess.Popen([sys.executable, "-c", KILLED, handout], cwd=request.config.rootpath)
    ada = open_window(handout)
    own = begin(ada, "Ada Byron", "5")
    fill_in(ada, "spread", f" {own:.3f} ".replace(".", ","))
    command(ada, "Capture the figure")
    ada.lesson_panel.next.click()
    fill_in(ada, "why", "=SUM(A1) <b>noise</b>")
    settle(ada)
    answer_files(inbox / "ada.bvdesk")
    command(ada, "Save")
    for name in ("report.html", "report.pdf"):
        answer_files(tmp_path / name)
        command(ada, "Report…")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert all(part in report for part in ("Ada Byron", "Best k?", "&lt;b&gt;noise", "Captured figure"))
    assert b"/Image" in (tmp_path / "report.pdf").read_bytes()

    bo = open_window(handout)
    assert begin(bo, "Bo", "25") != own
    fill_in(bo, "spread", "7")
    answer_files(inbox / "bo.bvdesk")
    command(bo, "Save")

    assert killed.wait() == 9
    handout.unlink()
    lei = open_window(lecture)
    lei.recovery.offer()
    press(lei.offer, "Restore")
    assert wait_until(lambda: lei.desk.document.record.student == "李雷")
    fill_in(lei, "why", "平均")
    lei.lesson_panel.previous.click()
    assert lei.results.notes.toPlainText() == "Noted before the crash"
    answer_files(inbox / "lei.bvdesk")
    command(lei, "Save")

    (inbox / "cut.bvdesk").write_bytes((inbox / "bo.bvdesk").read_bytes()[:2000])
    lecturer.opener.open(key)
    settle(lecturer)
    monkeypatch.setattr(file_dialogs, "folder_to_use", lambda *_: str(inbox))
    marks = answer_files(tmp_path / "marks.xlsx")
    answer_next("Write the pages")
    command(lecturer, "Collect and mark…")
    assert wait_until(lambda: not lecturer.lab.job.busy)
    assert lecturer.notice.message.text() == (
        "Marked 3 students into marks.xlsx. Their feedback is in the folder marks feedback. Not marked: 1 "
        "file."
    )
    assert len(list((tmp_path / "marks feedback").iterdir())) == 3
    book = openpyxl.load_workbook(marks, data_only=True)
    assert [row[:8] for row in book["Marks"].values] == [
        ("student", "score", "out of", "to check", "best", "spread", "why", "remarks"),
        ("Ada Byron", 2, 2, 0, 1, 1, "read", None),
        ("Bo", 0, 2, 0, 0, 0, None, None),
        ("李雷", 2, 2, 0, 1, 1, "read", None),
    ]
    assert (book["Free text"]["C2"].value, book["Free text"]["C2"].data_type) == (
        "=SUM(A1) <b>noise</b>",
        "s",
    )

    monkeypatch.setenv("BVDESK_HOME", str(tmp_path / "another machine"))
    bo.opener.open(inbox / "bo.bvdesk")  # he never came to the step with the table
    settle(bo)
    bo.lesson_panel.next.click()
    settle(bo)
    assert shown_terms(bo) == terms_of(bvdesk.run(taught_experiment(read_lesson(key), 1, "BO").to_data()))


def test_a_prediction_covers_all_that_shows_a_result_until_it_is_final(worksheet):
    window, panel = worksheet, worksheet.lesson_panel
    settle(window)
    telling = (window.results, panel.text, panel.answers)
    assert not any(part.isVisible() for part in telling)
    assert {mark.colour for one in window.plot_area.figure_view.figure.panels for mark in one.marks} <= {
        "ink",
        "bayes",
    }
    assert not any(
        window.commands.all[name].isEnabled() for name in ("Table…", "Copy figure", "Capture the figure")
    )
    guess(window, "25")
    assert all(part.isVisible() for part in telling)
    assert "guess:\xa0<strong>25</strong>" in window.cover.guess.text()
    assert "Result:\xa0<strong>5</strong>" in window.cover.guess.text()
    command(window, "Reset this step")
    assert not window.desk.student.uncover() and window.desk.document.record.answer_to("best") == "25"


def test_a_worksheets_prediction_is_passed_by_neither_the_clicker_nor_next(worksheet):
    window = worksheet
    command(window, "Present, or back to the slide")
    for _ in range(2):
        window.turn(1)
    assert window.desk.document.place.index == 0 and not window.desk.document.record.answers
    window.presenter.step_out()
    window.lesson_panel.next.click()
    assert window.desk.document.place.index == 1 and not window.results.isVisible()
    assert "What is the noise?" not in worksheet_page(window.desk.student.worksheet())
    guess(window, "5")
    assert window.results.isVisible() and window.desk.document.record.answer_to("best") == "5"


def test_the_result_says_whose_settings_it_has_and_more_sets_are_no_other_settings(worksheet):
    guess(worksheet, "1")
    command(worksheet, "More sets")
    assert (
        not worksheet.lesson_panel.strayed.isVisible() and "own settings" not in worksheet.cover.guess.text()
    )
    worksheet.desk.document.edit(("problem", "noise"), 1)
    assert worksheet.lesson_panel.strayed.isVisible() and "own settings:" in worksheet.cover.guess.text()


def test_the_pdf_keeps_each_question_on_its_answers_page(worksheet, monkeypatch):
    sheet = worksheet.desk.student.worksheet()
    questions = [{"id": f"q{at}", "text": "Asked\n\n" + "at length\n\n" * (at % 5)} for at in range(40)]
    lesson = sheet.lesson.changed_at(("steps", 0, "questions"), questions)
    record = sheet.record.changed(answers={one["id"]: Answer(text="Replied") for one in questions})
    pages = {"Asked": [], "Replied": []}

    def note_pages(document, _writer):
        block, height = document.begin(), document.pageSize().height()
        while block.isValid():
            for word in filter(block.text().endswith, pages):
                pages[word].append(document.documentLayout().blockBoundingRect(block).center().y() // height)
            block = block.next()

    monkeypatch.setattr(QTextDocument, "print_", note_pages)
    worksheet_pdf(replace(sheet, lesson=lesson, record=record))
    assert pages["Asked"] == pages["Replied"] and len(pages["Asked"]) == 40 and 3 < pages["Asked"][-1] < 9


def test_a_new_question_is_scrolled_into_sight(worksheet):
    command(worksheet, "Edit this lesson…")
    editor = worksheet.lab.writing.editor
    editor.outline.setCurrentRow(1)
    QApplication.processEvents()
    press(editor.page, "Add a question")
    QApplication.processEvents()
    box = editor.page.questions[-1].text
    assert box.visibleRegion().boundingRect().height() == box.height()
    press(editor.page.questions[-1], "Remove")


def test_each_step_comes_back_as_it_was_left_also_from_the_file(worksheet, open_window, tmp_path):
    def check(window):
        window.lesson_panel.previous.click()
        settle(window)
        assert (
            shown_terms(window),
            window.desk.viewpoint.view,
            window.desk.viewpoint.focus.sweep_index,
        ) == left
        assert window.results.notes.toPlainText() == "Mine"
        assert window.lesson_panel.answers.cards["spread"].line.text() == "1/4"
        assert window.desk.student.changes == ("problem.noise = 1",)

    guess(worksheet, "5")
    worksheet.desk.document.edit(("problem", "noise"), 1)
    worksheet.desk.viewpoint.show_view("fits")
    worksheet.desk.viewpoint.refocus(sweep_index=2)
    worksheet.results.notes.setPlainText("Mine")
    fill_in(worksheet, "spread", "1/4")
    settle(worksheet)
    left = shown_terms(worksheet), "fits", 2
    worksheet.lesson_panel.next.click()
    assert not worksheet.results.notes.toPlainText()
    assert worksheet.files.save_to(tmp_path / "ada.bvdesk")
    assert not worksheet.desk.losses.are_worth_a_question
    check(worksheet)
    check(open_window(tmp_path / "ada.bvdesk"))


def test_a_worksheet_outlives_another_problem_and_is_not_left_unasked(worksheet):
    guess(worksheet, "5")
    worksheet.desk.document.edit(("learners", 0), {"kind": "linear"})
    assert worksheet.desk.document.place and not worksheet.lesson_panel.controls.fields
    press(worksheet.lesson_panel, "Reset")
    assert worksheet.desk.student.changes == () and worksheet.lesson_panel.controls.fields
    for _ in range(2):
        worksheet.lesson_panel.next.click()
    assert worksheet.desk.document.place.index == 1
    answer_next("Cancel")
    open_lesson(worksheet, "height", covered=True)
    assert worksheet.desk.document.record.answer_to("best") == "5"


def test_a_name_mended_after_an_answer_keeps_the_numbers(worksheet):
    first = worksheet.desk.document.experiment.seed
    type_into(worksheet.lesson_panel.name.line, "Ada B")
    second = worksheet.desk.document.experiment.seed
    guess(worksheet, "5")
    type_into(worksheet.lesson_panel.name.line, "Ada Byron")
    assert first != second == worksheet.desk.document.experiment.seed


def test_a_guess_in_a_lecture_is_not_work_to_save(open_window, lecture):
    window = open_window(lecture)
    window.cover.card.radios["25"].click()
    assert window.desk.student.uncover()  # as a clicker does
    assert window.desk.document.record.answer_to("best") == "25"
    assert not window.desk.losses.are_worth_a_copy
    command(window, "Reset this step")
    assert window.desk.student.is_covered
    press(window.cover, "Just show me")
    assert window.results.isVisible()


def test_formulas_follow_the_font_and_the_theme(open_window, tmp_path):
    (tmp_path / "l.toml").write_text(LESSON.replace("Compare", "$\\\\sigma^2$"), encoding="utf-8")
    window = open_window(tmp_path / "l.toml")
    text = window.lesson_panel.question
    assert wait_until(lambda: "<img" in text.text())
    seen = {text.text()}
    command(window, "Dark")
    QApplication.processEvents()
    seen.add(text.text())
    text.setFont(theme.sized(2))
    seen.add(text.text())
    command(window, "Light")
    assert len(seen) == 3


def test_the_editor_keeps_what_it_does_not_edit_and_names_a_fault(worksheet, tmp_path):
    path = tmp_path / "lab.toml"
    command(worksheet, "Edit this lesson…")
    editor = worksheet.lab.writing.editor
    editor.outline.setCurrentRow(1)
    QTest.keyClicks(editor.page.questions[1].name, " x")
    assert editor.fault.text().startswith("Step 1, question 2, name: must be")
    answer_next("Cancel")
    assert not worksheet.close()
    editor.page.questions[1].name.setText("spread")
    editor.page.title.setText("Renamed")
    before = read_lesson(path)
    press(editor, "Save")
    assert read_lesson(path).steps[0].published == before.steps[0].published
    assert (read_lesson(path).steps[0].title, read_lesson(path).steps[1]) == ("Renamed", before.steps[1])
    assert "# SECRET" in path.read_text("utf-8")
