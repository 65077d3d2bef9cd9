"""What is saved, what comes back, and what would be lost."""

import shutil

import numpy as np
import pytest

import bvdesk
from bvdesk.errors import InputError
from bvdesk.files import own_folder
from bvdesk.state import losses
from bvdesk.state.draft import FOLDER, Draft, kept_drafts, new_draft_path, read_draft
from bvdesk.state.editing.defaults import new_experiment
from bvdesk.state.running.runner import RunState
from tests.engine.running import INPUTS, experiment
from tests.lessons.classes import LESSON
from tests.state.driving import terms_of

SMALL = experiment("sine", "linear", learning_sets=4)
LINES = """title = "Lines"
[[steps]]
controls = ["problem.noise"]
[steps.experiment]
learning_sets = 2
test_size = 20
problem = { kind = "sine" }
learners = [{ kind = "linear" }]
"""
HAND_WRITTEN = """# For Tuesday's lab
learning_sets = 4  # few, so that it is quick

[problem]
kind = "sine"
noise = 0.3  # as in the book

# The baseline
[[learners]]
kind = "linear"
"""


def sets_in(path):
    return bvdesk.load(path).to_dict()["rows"][0]["learning_sets"]


@pytest.fixture
def in_lesson(desk, tmp_path):
    (tmp_path / "lines.toml").write_text(LINES)
    desk.open(tmp_path / "lines.toml")
    return desk


def test_saving_mid_run_keeps_what_is_done_and_it_comes_back_paused(desk, new_desk, tmp_path):
    desk.load(SMALL | {"learning_sets": 1_000_000})
    desk.run_until_estimate()
    saved = desk.save(tmp_path / "work.bvdesk")
    assert desk.runner.state is RunState.RUNNING and 2 <= sets_in(saved) < 1_000_000
    other = new_desk()
    other.open(saved)
    assert other.settle().rows[0].sets == sets_in(saved)
    assert other.runner.state is RunState.PAUSED and not other.losses.are_worth_a_copy


def test_saving_with_no_run_keeps_the_results_that_the_settings_have(desk, tmp_path):
    desk.load(SMALL)
    desk.settle()
    desk.set_automatic(False)
    desk.document.edit(("learning_sets",), 400)
    assert sets_in(desk.save(tmp_path / "work.bvdesk")) == 4


def test_work_goes_on_from_its_own_table_once_the_file_is_renamed(desk, tmp_path):
    table = shutil.copy(INPUTS / "years.csv", tmp_path / "years.csv")
    desk.open(table)
    desk.settle()
    saved = desk.save(tmp_path / "work.bvdesk")
    table.rename(tmp_path / "renamed.csv")
    desk.double_sets()
    desk.settle()
    desk.save(saved)
    assert terms_of(bvdesk.load(saved)) == terms_of(bvdesk.run(INPUTS / "years.csv", learning_sets=20))


def test_work_that_cannot_be_continued_keeps_its_results_through_edits_undo_and_saving(desk, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "given.bvdesk"
    given, y = {name: rng.dirichlet([1, 1], (6, 30)) for name in "ab"}, rng.integers(2, size=30)
    bvdesk.from_predictions(given, y).save(path)
    desk.open(path)
    assert desk.terms() == terms_of(bvdesk.from_predictions(given, y)) and not desk.document.can_run
    desk.document.edit(("decomposition",), "james")
    expected = terms_of(bvdesk.from_predictions(given, y, decomposition="james"))
    assert terms_of(bvdesk.load(desk.save(path))) == desk.terms() == expected
    desk.document.undo()
    assert desk.terms() == terms_of(bvdesk.from_predictions(given, y))
    with pytest.raises(InputError, match=r"only a \.bvdesk file"):
        desk.save(tmp_path / "given.toml")
    desk.open_experiment(new_experiment())
    assert desk.settle().rows[0].learner == "Degree 3"


def test_saving_a_hand_written_experiment_changes_only_what_was_edited(desk, tmp_path):
    (path := tmp_path / "lab.toml").write_text(HAND_WRITTEN)
    desk.open(path)
    desk.document.edit(("problem", "noise"), 0.5)
    assert desk.losses.in_words() == ["your settings"]
    assert desk.save(path).read_text() == HAND_WRITTEN.replace("0.3", "0.5")
    assert not desk.losses.are_worth_a_question


def test_playing_with_a_lessons_numbers_is_not_asked_about_but_a_comparison_is(in_lesson):
    for path, value in ((("problem", "noise"), 0.5), (("learning_size",), 40), (("learning_sets",), 4)):
        in_lesson.document.edit(path, value)
    assert not in_lesson.losses.are_worth_a_question
    in_lesson.document.edit(("learners",), [{"kind": "linear"}, {"kind": "mean"}])
    assert in_lesson.losses.in_words() == ["the settings that you built in step 1 of the lesson"]


def test_the_question_names_notes_and_results_alike(in_lesson, monkeypatch):
    monkeypatch.setattr(losses, "LESSON_SECONDS", 0)
    in_lesson.settle()
    in_lesson.document.set_notes("a thought")
    notes, results = in_lesson.losses.in_words()
    assert in_lesson.losses.are_worth_a_question and notes == "your notes" and "2 fits" in results


def test_drafts_that_this_release_and_an_earlier_one_kept_are_both_read():
    own_folder(FOLDER).mkdir(parents=True)
    (old := own_folder(FOLDER) / f"{'a' * 32}.toml").write_text(LESSON, encoding="utf-8")
    new_draft_path().write_text(read_draft(old).to_json())
    first, second = map(read_draft, kept_drafts())
    assert first.lesson() == second.lesson() and first.head["title"] == "Neighbours"


def test_a_drafts_fault_is_placed_in_the_editors_words(in_lesson):
    draft = Draft(in_lesson.document.place.lesson)
    draft.add_question(0).update(id="no good", text="Why?")
    with pytest.raises(InputError, match=r"^Step 1, question 1, name: must be"):
        draft.lesson()
