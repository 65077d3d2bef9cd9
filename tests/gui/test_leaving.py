"""The window asks before it lets go of what was made by hand, and offers it back after a crash."""

import os
import runpy
import shutil

import pytest
from PySide6.QtWidgets import QApplication

import bvdesk
from bvdesk.files import own_folder
from bvdesk.gui.files import file_commands, lesson_writing, recovery
from bvdesk.state.place import Place
from bvdesk.storage.saved_work import load_work
from tests.engine.running import INPUTS, experiment
from tests.gui.driving import command, press, settle, shown_terms, wait_until
from tests.state.driving import terms_of

STEP = """
[[steps]]
title = "A line"
controls = ["problem.noise"]
[steps.experiment]
learning_sets = 2
test_size = 20
problem = { kind = "sine" }
learners = [{ kind = "linear" }]
"""
LESSON = 'title = "Lines"\n' + 2 * STEP
COMPARISON = [{"kind": "linear"}, {"kind": "mean"}]


@pytest.fixture
def questions(monkeypatch):
    """What the window has asked. Each question is cancelled, unless `answers` holds another answer."""

    class Questions(list):
        answers = ()

    def answer(_parent, _title, text, answers):
        asked.append(text)
        return next((one for one in asked.answers if one in answers), answers[-1])

    asked = Questions()
    for module in (file_commands, lesson_writing):
        monkeypatch.setattr(module, "ask", answer)
    return asked


@pytest.fixture
def lesson(tmp_path, monkeypatch):
    monkeypatch.setattr(lesson_writing, "COPY_MILLISECONDS", 0)
    monkeypatch.setattr(recovery, "DELAY_SECONDS", 0)
    (tmp_path / "lines.toml").write_text(LESSON)
    return tmp_path / "lines.toml"


@pytest.fixture
def window(open_window, lesson, questions):
    return open_window(lesson)


def show_step(window, index):
    place = window.desk.document.place
    window.open_lesson(Place(place.path, place.lesson, index))


def test_every_way_out_asks_about_a_comparison_built_in_a_lesson(window, lesson, questions):
    window.desk.document.edit(("learners",), COMPARISON)
    ways = [
        lambda: (window.opener.open(lesson), settle(window)),
        lambda: window.open_lesson(window.library.search("bagging")[0]),
        lambda: show_step(window, 0),
        window.close,
    ]
    for count, leave in enumerate(ways, start=1):
        leave()
        assert len(questions) == count and "settings that you built" in questions[-1]
        assert len(window.desk.document.experiment.learners) == 2


def test_a_comparison_in_another_step_is_asked_about_kept_and_saved(
    window, questions, answer_files, tmp_path
):
    window.desk.document.edit(("learners",), COMPARISON)
    show_step(window, 1)
    window.desk.document.edit(("problem",), {"kind": "friedman1"})
    assert wait_until(lambda: list(own_folder("unsaved").glob("*.bvdesk")), 10)
    saved, questions.answers = answer_files(tmp_path / "work.bvdesk"), ["Save"]
    window.open_lesson(window.library.search("bagging")[0])
    assert len(questions) == 1 and "steps 1, 2" in questions[0]
    assert len(load_work(saved).worksheet.visits[0].work.experiment.learners) == 2
    window.opener.open(saved)
    settle(window)
    window.open_lesson(window.library.search("bagging")[0])
    assert len(questions) == 1


def test_notes_typed_while_a_file_is_being_read_are_asked_about(window, lesson, questions):
    window.opener.open(lesson)
    window.results.notes.setPlainText("a thought")
    settle(window)
    assert window.desk.document.notes == "a thought" and "your notes" in questions[0]


def as_after_a_crash_on(host, folder):
    """Leaves twins of a live window's copies, whose locks name this host and are held by nobody."""
    for path in list(own_folder(folder).iterdir()):
        twin = path.with_name(f"dead{path.suffix}")
        twin.write_bytes(
            f"4242\npython\n{host}\n{'a' * 32}\n\n".encode() if path.suffix == ".lock" else path.read_bytes()
        )
        os.utime(twin, (path.stat().st_mtime - 1,) * 2)


def test_work_that_crashed_on_another_machine_is_offered_but_a_live_windows_is_not(
    window, open_window, lesson
):
    window.results.notes.setPlainText("from the other room")
    assert wait_until(lambda: list(own_folder("unsaved").glob("*.bvdesk")) and not window.keeper.writing.busy)
    other = open_window(lesson)
    other.recovery.offer()
    assert not other.offer.isVisible()
    as_after_a_crash_on("lab-07", "unsaved")
    other.recovery.offer()
    assert other.offer.isVisible()
    press(other.offer, "Restore")
    assert wait_until(lambda: other.desk.document.notes == "from the other room")


def test_a_half_written_lesson_is_offered_at_the_next_start(window, questions):
    def kept():
        return [path for path in own_folder("unsaved-lessons").glob("[!.]*") if path.suffix != ".lock"]

    command(window, "Edit this lesson…")
    editor = window.lab.writing.editor
    editor.outline.setCurrentRow(2)
    press(editor, "Add a question")  # it has no text yet, so the lesson has a fault
    editor.page.text.setPlainText("An hour's work")
    assert wait_until(lambda: any("An hour's work" in path.read_text() for path in kept()), 5)
    as_after_a_crash_on("lab-07", "unsaved-lessons")
    questions.answers = ["Discard"]
    assert editor.close()

    window.recovery.offer()
    assert "An unsaved lesson" in window.offer.message.text()
    press(window.offer, "Restore")
    assert wait_until(lambda: not window.offer.isVisible())
    editor = window.lab.writing.editor
    editor.outline.setCurrentRow(2)
    assert (editor.page.text.toPlainText(), len(editor.page.questions)) == ("An hour's work", 1)
    assert len(kept()) == 1
    questions.answers = []
    assert not editor.close()
    questions.answers = ["Discard"]
    assert editor.close() and not kept()


def test_a_lesson_that_the_last_release_kept_is_offered(window, questions):
    own_folder("unsaved-lessons").mkdir(parents=True)
    (own_folder("unsaved-lessons") / f"{'a' * 32}.toml").write_text(LESSON)
    window.recovery.offer()
    assert window.offer.isVisible()
    press(window.offer, "Restore")
    assert wait_until(lambda: not window.offer.isVisible())
    assert window.lab.writing.editor.page.title.text() == "Lines"
    questions.answers = ["Discard"]
    assert window.lab.writing.editor.close()


def test_the_copied_script_runs_where_only_saved_work_holds_the_table(open_window, tmp_path):
    table, saved = shutil.copy(INPUTS / "clean.csv", tmp_path / "t.csv"), tmp_path / "stick" / "work.bvdesk"
    saved.parent.mkdir()
    bvdesk.run(experiment({"kind": "table", "path": str(table)}, "linear"), workers=1).save(saved)
    table.unlink()
    window = open_window(saved)
    settle(window)
    command(window, "Copy as Python")
    (tmp_path / "script.py").write_text(QApplication.clipboard().text(), "utf-8")
    assert terms_of(runpy.run_path(tmp_path / "script.py")["result"]) == shown_terms(window)
    window.desk.document.edit(("seed",), 5)
    settle(window)
    command(window, "Copy as Python")
    assert "Save your work" in window.notice.message.text()
