"""Slides, reasons and Test yourself, through the real window."""

import re
from random import Random

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest

from bvdesk.cli import main
from bvdesk.figures.palette import colour
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.theme import shows_dark
from bvdesk.gui.learn.progress import owed_answers
from bvdesk.storage.lesson_files import read_lesson
from bvdesk.storage.saved_work import load_work
from tests.gui.driving import choose, command, key, load, open_lesson, press, settle, type_into, wait_until
from tests.gui.test_files import SMALL
from tests.lessons.classes import SLIDES, write_slides_lesson


def shows(widget, ink):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4).astype(int)
    return bool((np.abs(pixels - QColor(ink).getRgb()).max(axis=1) < 12).any())


def test_a_slide_fills_the_screen_with_its_image_and_its_formula_comes_line_by_line(open_window, tmp_path):
    window = open_window(write_slides_lesson(tmp_path))
    orange = colour("variance", shows_dark())
    assert shows(window.front.board, orange) and not window.front.stage.isVisible()
    assert window.lesson_panel.assumes.isVisible() and not window.commands.all["Figure…"].isEnabled()
    command(window, "Present, or back to the slide")
    slides, seen = window.presenter.slides, []
    for _ in range(3):
        settle(window)
        seen.append(shows(slides.board, orange))
        assert shows(slides.board, "magenta") and slides.board.width() > 0.8 * slides.width()
        key(window, Qt.Key.Key_PageDown)
    assert seen == [False, False, True] and slides.position == 1 and slides.stage.isVisible()
    key(window, Qt.Key.Key_PageUp)
    assert slides.position == 0 and shows(slides.board, orange)


def test_a_wrong_guess_is_told_why_and_the_lesson_ends_on_its_sentence(open_window, tmp_path):
    window = open_window(write_slides_lesson(tmp_path))
    window.lesson_panel.next.click()
    assert not (window.cover.outcome.isVisible() or window.lesson_panel.remember.isVisible())
    window.cover.card.radios["No"].click()
    window.cover.commit.click()
    told = window.cover.reasons.text()
    assert "look again" in told and "is a sine" in told and "it bends" in window.cover.others.text()
    assert window.lesson_panel.remember.isVisible() and not window.lesson_panel.assumes.isVisible()


def test_work_that_is_saved_on_a_slide_keeps_the_number_the_image_and_the_run(open_window, tmp_path, capsys):
    window = open_window(write_slides_lesson(tmp_path / "in", "student_number = true\n" + SLIDES))
    type_into(window.lesson_panel.name.line, "Ada")
    QTest.keyClicks(window.lesson_panel.name.number, "007")
    for turn in (window.lesson_panel.next, window.lesson_panel.previous):
        turn.click()
        settle(window)
    assert window.desk.losses.are_worth_a_question and window.files.save_to(tmp_path / "ada.bvdesk")
    (tmp_path / "in" / "board.png").unlink()
    assert load_work(tmp_path / "ada.bvdesk").worksheet.visits[1].work.is_finished
    again = open_window(tmp_path / "ada.bvdesk")
    assert again.lesson_panel.name.number.text() == "007" and shows(again.front.board, "magenta")
    assert main(["run", str(tmp_path / "ada.bvdesk")]) == 0 and "-NN" in capsys.readouterr().out


def test_the_editor_makes_a_slide_with_a_derivation_an_image_and_reasons(window, tmp_path, monkeypatch):
    Image.new("RGB", (8, 8), "red").save(tmp_path / "photo.jpg")
    monkeypatch.setattr(file_dialogs, "file_to_open", lambda *_: tmp_path / "photo.jpg")
    monkeypatch.setattr(file_dialogs, "file_to_save", lambda *_: tmp_path / "own.toml")
    load(window, **SMALL)
    command(window, "Write a lesson…")
    editor = window.lab.writing.editor
    editor.page.remember.setPlainText("Average.")
    editor.page.number.click()
    for title in ("Add a slide", "Insert a derivation", "Choose…", "Add a question"):
        press(editor, title)
    (form,) = editor.page.questions
    choose(form.lists["kind"], "A choice")
    for box, text in (
        (form.text, "Which?"),
        (form.choices, "a\nb\nc"),
        (form.why, "So."),
        (form.whys, "\nNo."),
    ):
        box.setPlainText(text)
    press(editor, "Save")
    (tmp_path / "photo.jpg").unlink()
    lesson = read_lesson(tmp_path / "own.toml")
    slide = lesson.steps[1]
    assert (lesson.remember, lesson.student_number, list(lesson.images)) == ("Average.", True, ["photo.jpg"])
    assert slide.is_slide and r"\underbrace" in slide.text and not editor.fault.text()
    assert (slide.questions[0].why, slide.questions[0].whys) == ("So.", ("", "No.", ""))
    editor.close()


def test_a_lesson_prints_one_page_a_slide_from_the_menu_and_the_command_line(
    open_window, tmp_path, monkeypatch
):
    window = open_window(path := write_slides_lesson(tmp_path))
    monkeypatch.setattr(file_dialogs, "file_to_save", lambda *_: tmp_path / "menu.pdf")
    command(window, "Save this lesson as PDF…")
    wait_until(lambda: not window.lab.printing.busy)
    assert main(["slides", str(path), "--out", str(tmp_path / "line.pdf")]) == 0
    for name in ("menu.pdf", "line.pdf"):
        assert len(re.findall(rb"/Type /Page\b", (tmp_path / name).read_bytes())) == 2
    assert main(["slides", str(path), "--out", str(path)]) == 2


def test_a_missed_question_is_explained_is_kept_and_comes_back(window):
    page, asked = window.test_page, []
    page.random = Random(0)
    window.test_yourself("3. Fitting curves")
    for is_right in (False, True, True):
        wait_until(lambda: page.card is not None)
        question = page.trial.question
        asked.append(page.trial.kind.id)
        assert len(page.picture.figure.panels) == 1 and not (
            page.go_on.isEnabled() or page.feedback.isVisible()
        )
        next(one for text, one in page.card.radios.items() if (text == question.answer) == is_right).click()
        page.go_on.click()
        assert ("Not right" in page.feedback.text()) != is_right and question.why[
            -20:
        ] in page.feedback.text()
        experiment = page.trial.experiment
        page.go_on.click()
    assert asked[0] == asked[2] != asked[1] and owed_answers() == asked[:1]
    assert page.score.text() == "2 of 3 right"
    page.experiment_wanted.emit(experiment)
    assert window.place == "experiment" and window.desk.document.experiment == experiment


def test_a_guess_is_kept_for_the_next_visit_until_the_step_is_reset(open_window):
    first = open_window()
    open_lesson(first, "more-data", covered=True)
    first.cover.card.radios["Noise"].click()
    first.cover.commit.click()
    second = open_window()
    open_lesson(second, "more-data", covered=True)
    assert "Noise" in second.cover.guess.text() and not second.desk.student.is_covered
    command(second, "Reset this step")
    for name in ("tradeoff", "more-data"):
        open_lesson(second, name, covered=True)
    assert second.desk.student.is_covered
