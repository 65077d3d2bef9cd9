"""The students' pages of feedback, and their numbers in the marks."""

import shutil

import openpyxl
import pytest

from bvdesk.cli import main
from bvdesk.lessons.handout import handout_of
from bvdesk.storage.lesson_files import read_lesson
from tests.lessons.classes import LESSON, hand_in
from tests.lessons.runs import LESSONS
from tests.storage.test_lab_files import SAMPLES

REASONS = 'predict = true\nwhy = "In between."\nwhys = ["Too *shaky*.", "Just so.", "Too stiff."]'


@pytest.fixture
def key(tmp_path):
    text = LESSON.replace("predict = true", REASONS).replace("personal_seed", "student_number")
    (tmp_path / "key.toml").write_text(text, encoding="utf-8")
    return tmp_path / "key.toml"


def collected(folder, key):
    out = ["--out", str(folder / "m.xlsx"), "--feedback", str(folder / "in" / "back")]
    assert main(["collect", str(folder / "in"), "--key", str(key), *out]) == 0
    book = openpyxl.load_workbook(folder / "m.xlsx")
    head, *rows = book["Marks"].values
    pages = {path.name: path.read_text("utf-8") for path in (folder / "in" / "back").iterdir()}
    return [dict(zip(head, row, strict=True)) for row in rows], pages, book["Not marked"].max_row - 1


def test_a_page_has_the_answers_the_marks_the_keys_and_the_reasons_and_nobody_else(key, tmp_path):
    handout = handout_of(read_lesson(key))
    own = hand_in(tmp_path / "in" / "a.bvdesk", handout, "Ada", best="1", noise="0.09", why="<script>x")
    hand_in(tmp_path / "in" / "copier.bvdesk", handout, "Bo", record={"origin": own.origin}, best="5")
    _, pages, _ = collected(tmp_path, key)
    page = pages["Ada - feedback.html"]
    told = ("1 of 3 marks", "Not right", "own run: 5", "Too <em>shaky</em>", "In between", "cannot bend")
    assert [words for words in told if words not in page] == []
    assert "&lt;script&gt;x" in page and not any(
        words in page for words in ("<script", "copier", "Too stiff")
    )
    assert collected(tmp_path, key)[1:] == (pages, 0)


def test_a_student_who_ran_and_answered_nothing_is_told_the_right_answers(key, tmp_path):
    hand_in(tmp_path / "in" / "a.bvdesk", handout_of(read_lesson(key)), "Ada", ran=False)
    page = collected(tmp_path, key)[1]["Ada - feedback.html"]
    assert "0 of 3 marks" in page and "own run: 5" in page and "does not hold" not in page


def test_numbers_tell_namesakes_apart_and_every_student_gets_a_page_of_their_own(key, tmp_path):
    students = [("Li Wei", "007"), ("li wei", "0 08"), ("Li Wei", "7"), ("../Li/Wei", "007"), ("=1+1", "")]
    for at, (name, number) in enumerate(students):
        record, answers = {"student_number": number}, {"noise": "0.09"} if at < 2 else {}
        hand_in(tmp_path / "in" / f"{at}.bvdesk", read_lesson(key), name, record=record, best="5", **answers)
    rows, pages, repeated = collected(tmp_path, key)
    by_file = {row["file"][0]: row for row in rows}
    assert {at: row["student number"] for at, row in by_file.items()} == {
        "0": "007",
        "1": "0 08",
        "3": "007",
        "4": None,
    }
    assert "same number" in by_file["3"]["remarks"] and "no student number" in by_file["4"]["remarks"]
    assert (len(pages), repeated, rows[0]["score"]) == (4, 1, "=SUM(F2:I2)")


def test_a_first_lab_that_was_handed_in_with_format_3_is_marked_and_gets_todays_reasons(tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(SAMPLES / "hand-ins" / "first-lab.bvdesk", tmp_path / "in")
    (row,), pages, _ = collected(tmp_path, "first-lab")
    assert [row[name] for name in ("more-variance", "noise", "line-bias", "best-k", "remarks")] == [
        1,
        0,
        1,
        1,
        None,
    ]
    assert LESSONS["first-lab"].questions[1].why[:40] in pages["Ada - feedback.html"]
