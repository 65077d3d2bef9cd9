"""From a dropped table to the honest number, by what is on screen."""

import pandas
import pytest
from PySide6.QtCore import QUrl

import bvdesk
from bvdesk.problems.split_sketch import Part
from bvdesk.problems.tables import TableFile
from bvdesk.storage.opening import first_look
from tests.gui.driving import (
    choose,
    command,
    field,
    press,
    settle,
    shown_terms,
    wait_until,
)
from tests.state.driving import terms_of
from tests.tables.samples import INPUTS, table_of

SUBJECTS = INPUTS / "repeated_subjects.csv"


def imported(window, path):
    window.opener.open(path)
    settle(window)


def expected(path, **choices):
    return terms_of(bvdesk.run(first_look(TableFile(path=str(path), **choices), table_of(path)).to_data()))


def test_a_table_opens_on_the_honest_answer_and_one_click_gives_the_other(window):
    imported(window, SUBJECTS)
    assert shown_terms(window) == expected(SUBJECTS, group="subject_id")
    press(window.stage.answer, "Switch to it")
    settle(window)
    assert shown_terms(window) == expected(SUBJECTS, split="shuffled")
    command(window, "Undo")
    settle(window)
    assert shown_terms(window) == expected(SUBJECTS, group="subject_id")


@pytest.mark.slow
def test_the_list_of_warnings_cures_too(window):
    imported(window, INPUTS / "rare_positives.csv")
    window.results.warnings.anchorClicked.emit(QUrl("0"))
    settle(window)
    assert shown_terms(window) == expected(INPUTS / "rare_positives.csv", weight="balanced")


def test_the_panel_sets_time_and_a_test_table_and_its_picture_follows(window, answer_files, tmp_path):
    frame, picture = (
        pandas.read_csv(INPUTS / "random_walk.csv"),
        lambda: window.settings.problem.picture.sketch,
    )
    frame[:300].to_csv(tmp_path / "past.csv", index=False)
    frame[300:].to_csv(answer_files(tmp_path / "future.csv"), index=False)
    imported(window, tmp_path / "past.csv")
    choose(field(window, "problem", "time").choice, "date")
    settle(window)
    assert wait_until(lambda: picture() and "time" in picture().caption)
    (parts,) = picture().runs
    assert not {Part.FIRST_SET, Part.SECOND_SET} & set(parts[parts.index(Part.TESTED) :])

    choose(field(window, "problem", "test").choice, "Choose a file")
    settle(window)
    assert shown_terms(window) == expected(
        tmp_path / "past.csv", time="date", test=str(tmp_path / "future.csv")
    )
    assert wait_until(lambda: len(picture().runs) == 2) and set(picture().runs[1]) == {Part.TESTED}


def test_a_column_that_cannot_group_is_refused_beside_its_field(window):
    imported(window, INPUTS / "rare_positives.csv")
    choose(field(window, "problem", "group").choice, "fraud")
    settle(window)
    assert "cannot be the target" in field(window, "problem", "group").fault.text()


def test_a_new_sweep_of_the_set_size_fits_the_table(window):
    imported(window, SUBJECTS)
    window.settings.sweep.along._choose("learning_size")
    settle(window)
    assert window.desk.document.experiment.sweep.values == (10, 20, 40, 80, 160) and window.refusal.isHidden()
