"""Handouts, worksheets and the marking of a folder, from the command line."""

import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest

import bvdesk
from bvdesk.cli import main
from bvdesk.errors import InputError
from bvdesk.lessons.handout import giveaways, handout_of
from bvdesk.lessons.record import Answer, Results
from bvdesk.storage.lesson_files import read_lesson, write_lesson
from bvdesk.storage.saved_work import load_work
from tests.lessons.classes import LESSON, hand_in, own_variance
from tests.lessons.runs import LESSONS
from tests.tables.samples import INPUTS

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def key(tmp_path):
    (tmp_path / "key.toml").write_text(LESSON, encoding="utf-8")
    return tmp_path / "key.toml"


@pytest.fixture
def handout(key):
    return handout_of(read_lesson(key))


@pytest.fixture
def collected(key, tmp_path):
    def collect():
        assert main(["collect", str(tmp_path), "--key", str(key), "--out", str(tmp_path / "m.xlsx")]) == 0
        book = openpyxl.load_workbook(tmp_path / "m.xlsx")
        cells = [cell for sheet in book for row in sheet for cell in row]
        assert [cell.value for cell in cells if cell.data_type not in "sn"] == [
            formula
            for row in range(2, book["Marks"].max_row + 1)
            for formula in (f"=SUM(E{row}:H{row})", f'=COUNTIF(E{row}:H{row},"check")')
        ]
        book = openpyxl.load_workbook(tmp_path / "m.xlsx", data_only=True)
        pages = {sheet.title: list(sheet.values) for sheet in book}
        return {
            name: [dict(zip(head, row, strict=True)) for row in rows] for name, (head, *rows) in pages.items()
        }

    return collect


def test_a_handout_holds_no_answer_and_asks_the_same(key, tmp_path):
    out = tmp_path / "out.toml"
    assert main(["handout", str(key), "--out", str(out)]) == 0
    text = out.read_text("utf-8")
    telling = ("SECRET", "answer", "0.0987", "0.09", "0.00123", "least =", "sweep_index", "sweep_value", "#")
    assert [word for word in telling if word in text] == []
    asked = [
        [(one.text, one.kind, one.predict) for one in read_lesson(path).questions] for path in (key, out)
    ]
    assert asked[0] == asked[1]


@pytest.mark.parametrize("name", LESSONS)
def test_a_built_in_lessons_text_does_not_spell_out_a_worksheets_key(name):
    assert not (LESSONS[name].is_worksheet and giveaways(LESSONS[name]))
    assert all(one.answer is None for one in handout_of(LESSONS[name]).questions)


def test_a_handout_warns_of_a_key_in_the_text_and_refuses_what_would_fail(key, tmp_path, capsys):
    def hand_out(old, new, out=tmp_path / "out.toml"):
        key.write_text(LESSON.replace(old, new), encoding="utf-8")
        return main(["handout", str(key), "--out", str(out)]), capsys.readouterr().err

    assert hand_out("values of k.", "noise, 0.09.") == (
        0,
        'bvdesk: The text of step 2 holds the answer to "noise".\n',
    )
    assert "several rows" in hand_out("sweep_value = 1, term =", "term =")[1]
    assert "answers would be lost" in hand_out("", "", out=key)[1]
    assert (
        main(
            ["collect", str(tmp_path), "--key", str(tmp_path / "out.toml"), "--out", str(tmp_path / "m.xlsx")]
        )
        == 2
    )
    assert "is a handout" in capsys.readouterr().err


def test_a_lesson_carries_a_table_larger_than_its_text_may_be(key, tmp_path):
    (table := tmp_path / "häuser.csv").write_bytes((INPUTS / "clean.csv").read_bytes() + b"\n" * 1_100_000)
    problem = {"kind": "table", "path": str(table), "target": "price"}
    lesson = read_lesson(key).changed_at(("steps", 1, "experiment", "problem"), problem)
    write_lesson(key, lesson, carries_tables=True)
    content = table.read_bytes()
    table.unlink()
    carried = Path(read_lesson(key).steps[1].experiment.problem.path)
    assert (carried.name, carried.read_bytes()) == (table.name, content)
    key.write_text(key.read_text("utf-8").replace("häuser.csv", "../../out.csv"), encoding="utf-8")
    assert Path(read_lesson(key).steps[1].experiment.problem.path).parent == carried.parent
    key.write_text(key.read_text("utf-8").replace("CgoK", "Cgo", 1), encoding="utf-8")
    with pytest.raises(InputError, match=r"tables.*damaged"):
        read_lesson(key)


def test_a_class_as_it_really_hands_in(handout, collected, tmp_path):
    def own(name):
        return f"{own_variance(handout, name).value:.4f}"

    older = handout.changed_at(("steps", 1, "questions", 0, "text"), "What is the deviation?")
    hand_in(tmp_path / "ada.bvdesk", handout, "ADA  byron", best="5", why="First try")
    hand_in(tmp_path / "late" / "x.dat", handout, "Ada Byron", best="5", spread=own("Ada Byron"))
    hand_in(tmp_path / "bo.bvdesk", handout, "=Bo", ran=False, spread=own("=Bo"), noise="9%", why="<r>&</r>")
    shutil.copy(tmp_path / "bo.bvdesk", tmp_path / "bo (1).bvdesk")
    hand_in(tmp_path / "cy.bvdesk", older, "Cy", noise="0.3", why="@SUM(1)\x07")
    hand_in(tmp_path / "di.bvdesk", handout, "Cy", record={"student": "Di"})
    hand_in(tmp_path / "nameless.bvdesk", handout, "", best="25")
    hand_in(tmp_path / "other.bvdesk", handout.changed(title="Other", steps=older.steps[1:]), "Ed")
    shutil.copy(SAMPLES / "numbers.bvdesk", tmp_path)
    whole = (tmp_path / "cy.bvdesk").read_bytes()
    (tmp_path / "flipped.bvdesk").write_bytes(whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:])
    for name in ("empty.bvdesk", "report.pdf", ".DS_Store"):
        (tmp_path / name).touch()
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("fay.bvdesk", whole)

    book = collected()
    marks = {row["student"]: row for row in book["Marks"]}
    assert {
        name: [row[one] for one in ("score", "best", "spread", "noise")] for name, row in marks.items()
    } == {
        "Ada Byron": [2, 1, 1, None],
        "=Bo": [2, None, 1, 1],
        "Cy": [0, None, None, "check"],
        "Di": [0, None, None, None],
        "(no name: nameless.bvdesk)": [0, 0, None, None],
    }
    assert "another version" in marks["Cy"]["remarks"] and 'the name "Cy"' in marks["Di"]["remarks"]
    reasons = {
        "ada.bvdesk": "saved later",
        "all.zip": "Unpack it",
        "bo (1).bvdesk": "a copy of bo.bvdesk",
        "empty.bvdesk": "damaged",
        "flipped.bvdesk": "damaged",
        "numbers.bvdesk": "no lesson",
        "other.bvdesk": "another lesson",
        "report.pdf": "not saved work",
    }
    assert {
        row["file"]: reasons[row["file"]] in row["reason"] for row in book["Not marked"]
    } == dict.fromkeys(reasons, True)
    assert book["Summary"][0]["how the class answered"] == "1: 0\n5: 1\n25: 1"
    assert book["Free text"][0]["answer"].strip() == "<r>&</r>"


def test_a_retaken_or_passed_prediction_is_named_in_the_students_row(handout, collected, tmp_path):
    hand_in(tmp_path / "first.bvdesk", handout, "Ada", best="25", noise="0.09")
    hand_in(tmp_path / "again.bvdesk", handout, "Ada", best="5")
    hand_in(tmp_path / "bo.bvdesk", handout, "=Bo", best="", noise="1")
    bo, ada = collected()["Marks"]
    assert (ada["file"], ada["best"], ada["score"], ada["to check"]) == ("first.bvdesk", "check", 1, 1)
    assert "again.bvdesk, saved later" in ada["remarks"] and '"5" in again.bvdesk' in ada["remarks"]
    assert bo["remarks"] == "The prediction best was passed over."


def test_the_median_is_of_the_numbers_as_they_were_marked(key, handout, collected, tmp_path):
    key.write_text(LESSON.replace("answer = 0.09", "answer = 2200"), encoding="utf-8")
    elsewhere = Answer(text="9", seen=Results(rows=(), changes=("seed = 3",)))
    for at, answer in enumerate(["2,200", "2,400 ± 600", elsewhere, "big"]):
        hand_in(tmp_path / f"{at}.bvdesk", handout, f"S{at}", ran=False, noise=answer)
    assert collected()["Summary"][2]["how the class answered"].splitlines() == [
        "median 2300, from 2200 to 2400",
        "left out: 1 given with other settings",
        "left out: 1 not clearly a number",
    ]


def test_collecting_imports_nothing_that_a_students_file_names(handout, collected, tmp_path, monkeypatch):
    (code := tmp_path / ".code").mkdir()
    (code / "students_own.py").write_text("raise SystemExit('It ran.')")
    monkeypatch.syspath_prepend(code)
    learners = [{"kind": "sklearn", "estimator": "students_own.Model"}]
    altered = handout.changed_at(
        ("steps", 0, "experiment"), {"problem": {"kind": "sine"}, "learners": learners}
    )
    hand_in(tmp_path / "a.bvdesk", altered, "Ada", ran=False, spread="0.1")
    assert collected()["Marks"][0]["spread"] == "check"


def test_the_command_line_keeps_a_worksheet_whole_and_writes_its_report(handout, tmp_path):
    saved, report = tmp_path / "a.bvdesk", tmp_path / "a.html"
    record = hand_in(saved, handout, "Ada <i>", best="5", why="$x$ **so**")
    assert main(["run", str(saved), "--out", str(saved), "--out", str(report)]) == 0
    assert load_work(saved).worksheet.record == record
    page = report.read_text("utf-8")
    assert "Ada &lt;i&gt;" in page and "$x$ **so**" in page and "other settings" not in page
    with pytest.warns(UserWarning, match="other answers"):
        bvdesk.run("height", learning_sets=2).save(saved)
    assert load_work(tmp_path / "a (earlier).bvdesk").worksheet.record == record


def test_the_worksheet_of_format_3_opens_whole():
    sheet = load_work(SAMPLES / "worksheet.bvdesk").worksheet
    assert (sheet.record.student, sheet.record.answer_to("best"), sheet.lesson.title) == (
        "Ada",
        "5",
        "Neighbours",
    )
    assert [visit.work.is_finished for visit in sheet.visits.values()] == [True, True]
    assert sheet.visits[0].work.estimate().rows[0].terms["error"].value == pytest.approx(
        sheet.record.runs[0].rows[0].terms["error"][0]
    )
    assert sheet.record.figures[0].size == (1, 1)
