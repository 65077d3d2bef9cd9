"""A result of `decompose` in the window: its list of cases, and the terms along its columns."""

import numpy as np
import pandas
import pytest
from sklearn.dummy import DummyRegressor

import bvdesk
from bvdesk.figures.ticks import ticks_of
from tests.gui.driving import choose, field, load, settle, type_into

Y = np.random.default_rng(0).normal(size=150)
X = pandas.DataFrame(
    {"size": Y * 2, "day": pandas.date_range("2020-01-01", periods=150, freq="10D"), "shop": ["u", "v"] * 75},
    index=[f"p{row}" for row in range(150)],
)


@pytest.fixture
def saved(tmp_path):
    """Its two estimators print alike."""

    class Constant(DummyRegressor):
        def __repr__(self):
            return "Constant()"

    given = {"mean": Constant(), "median": Constant(strategy="median")}
    bvdesk.decompose(given, X, Y, 80, workers=1).save(tmp_path / "work.bvdesk")
    return tmp_path / "work.bvdesk"


def test_the_list_sorts_picks_and_exports(open_window, saved, answer_files, tmp_path):
    window, cases = open_window(saved), bvdesk.load(saved).cases().query("learner == 'median'")
    settle(window)
    area = window.plot_area
    window.desk.viewpoint.show_view("cases")
    settle(window)
    choose(area.controls.learner, "median")
    settle(window)
    assert area.case_list.page.text(0, 1) == cases.nlargest(1, "error")["label"].item()
    column = [heading.key for heading in area.case_list.page.sheet.headings].index("variance")
    area.case_list.table.horizontalHeader().sectionClicked.emit(column)
    settle(window)
    expected = cases.sort_values("variance", ascending=False, kind="stable")["label"].tolist()
    assert [area.case_list.page.text(line, 1) for line in range(150)] == expected
    line = int(np.argmax(area.case_list.page.order == 149))
    area.case_list.table.selectRow(line)
    settle(window)
    assert area.figure_view.figure.panels[0].title.startswith(f"{expected[line]}: ")
    path = answer_files(tmp_path / "cases.csv")
    area.case_list.export_wanted.emit()
    assert pandas.read_csv(path).query("learner == 'median'")["label"].tolist() == expected


def test_the_terms_go_along_the_frames_columns(open_window, saved):
    window = open_window(saved)
    settle(window)
    window.desk.viewpoint.show_view("pointwise")
    for name, ticks in (("day", ["2020", "2021", "2022", "2023", "2024"]), ("shop", ["u", "v"])):
        settle(window)
        choose(window.plot_area.controls.input, f"Along {name}")
        settle(window)
        axis = window.plot_area.figure_view.figure.panels[0].x
        assert (axis.label, [text for _, text in ticks_of(axis)]) == (name, ticks)


def test_a_share_can_be_typed_as_the_set_size(window):
    load(window, problem={"kind": "sample", "name": "iris"}, learners=[{"kind": "linear"}], learning_sets=2)
    settle(window)
    type_into(field(window, "learning_size").editor, "0.2")
    settle(window)
    assert window.plot_area.drawn_scene.row.source.shape.learning_size == 30
