"""The terms at each of the user's rows, and the key back to those rows."""

import csv

import numpy as np
import pandas
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression, LogisticRegression

import bvdesk
from bvdesk.engine.refits import predictions_at
from bvdesk.figures.dates import date_ticks

ROWS = 150
X = pandas.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 2)), columns=["a", "label"])
Y = X["a"].to_numpy() + np.random.default_rng(1).normal(size=ROWS)


def table_result(path, frame, **problem):
    frame.to_csv(path, index=False)
    problem = {"kind": "table", "path": str(path), **problem}
    return bvdesk.run({"problem": problem, "learners": [{"kind": "linear"}], "learning_sets": 60})


@pytest.mark.parametrize(
    "index",
    [
        pandas.Index(np.arange(ROWS)[::-1] * 3),
        pandas.Index([f"=p{n // 2}" for n in range(ROWS)]),
        pandas.Index(2**60 + np.arange(ROWS)),
        pandas.date_range("2024-03-28", periods=ROWS, freq="7h", tz="Europe/Paris"),
        pandas.date_range("2024-01-01", periods=ROWS),
        pandas.period_range("2001-01", periods=ROWS, freq="M"),
        pandas.MultiIndex.from_product([["u", "v"], range(ROWS // 2)]),
    ],
    ids=lambda index: str(index.dtype),
)
def test_cases_come_in_the_frames_order_under_its_index_also_from_saved_work(index, tmp_path):
    result = bvdesk.decompose(LinearRegression(), X.set_axis(index), Y, 4, workers=1)
    result.save(tmp_path / "work.bvdesk")
    cases = result.cases()
    assert list(cases.columns[:6]) == ["learner", "sweep_value", "row", "label", "observed", "average_model"]
    assert cases["row"].tolist() == list(range(ROWS)) and cases["label"].tolist() == index.tolist()
    assert cases["observed"].tolist() == Y.tolist()
    pandas.testing.assert_frame_equal(bvdesk.load(tmp_path / "work.bvdesk").cases(), cases)


@pytest.mark.parametrize("y", [Y > 0, (Y > 0) * 7, np.where(Y > 0, "1", "2")])
def test_classes_keep_their_type_and_a_test_table_its_own_rows(y):
    result = bvdesk.decompose(LogisticRegression(), X[:100], y[:100], 4, test=(X[100:], y[100:]), workers=1)
    cases = result.cases()
    assert cases["observed"].tolist() == y[100:].tolist() and set(cases["average_model"]) == set(y.tolist())
    assert (cases["row"].tolist(), cases["label"].tolist()) == (list(range(50)), list(range(100, 150)))
    assert "4 predictions" in result.plot("cases").axes[1].get_title()


def test_a_files_rows_are_known_by_identifier_or_line_though_some_are_left_out(tmp_path):
    frame = X.assign(y=np.where(np.arange(ROWS) == 3, np.nan, Y))
    kept = [row for row in range(ROWS) if row != 3]
    result = table_result(tmp_path / "plain.csv", frame)
    result.save(tmp_path / "plain.bvdesk")
    cases = bvdesk.load(tmp_path / "plain.bvdesk").cases()
    assert (cases["row"].tolist(), cases["label"].tolist()) == (kept, [row + 2 for row in kept])
    assert cases["observed"].to_numpy() == pytest.approx(Y[kept])
    frame.insert(0, "patient", [f"P{row}" for row in range(ROWS)])
    for choices in ({}, {"ignore": ["patient"]}):
        named = table_result(tmp_path / "named.csv", frame, **choices).cases()
        assert named["label"].tolist() == [f"P{row}" for row in kept]


def test_exports_carry_the_key_after_their_other_columns(tmp_path):
    result = table_result(tmp_path / "table.csv", X.assign(y=Y))
    points = result.to_dict(pointwise=True)["rows"][0]["pointwise"]
    assert points["truth"]["y"] == pytest.approx(Y[points["row"]])
    result.save(tmp_path / "points.csv", pointwise=True)
    written = pandas.read_csv(tmp_path / "points.csv").drop(columns="warnings", errors="ignore")
    assert list(written.columns[-2:]) == ["row", "case label"]
    assert written["label"].to_numpy() == pytest.approx(X["label"][written["row"]])
    result.save(tmp_path / "cases.csv", view="cases")
    with (tmp_path / "cases.csv").open(encoding="utf-8-sig") as file:
        listed = [int(line["row"]) for line in csv.DictReader(file)]
    assert listed == result.cases().sort_values("error", ascending=False)["row"].tolist()
    for ending in ("xlsx", "md", "tex", "json", "svg"):
        result.save(tmp_path / f"cases.{ending}", view="cases")


def test_predictions_at_a_late_case_are_those_of_a_plain_loop(tmp_path):
    bvdesk.decompose(LinearRegression(), X, Y, 20, workers=1, protocol="disjoint").save(
        tmp_path / "work.bvdesk"
    )
    estimate = bvdesk.load(tmp_path / "work.bvdesk")._estimate
    (row,), case = estimate.rows, ROWS - 1
    splits, at = map(row.source.split, range(10)), row.source.case_rows[[case]]
    expected = [
        LinearRegression().fit(X.iloc[rows], Y[rows]).predict(X.iloc[at])[0] if case in one.cases else np.nan
        for one in splits
        for rows in one.learning_rows
    ]
    assert np.isfinite(expected).any()
    assert predictions_at(estimate, row, case)[:, 0] == pytest.approx(expected, nan_ok=True)


def test_refitted_predictions_give_the_runs_own_error(tmp_path):
    estimate = table_result(tmp_path / "table.csv", X.assign(y=Y))._estimate
    (row,) = estimate.rows
    for case in (5, 100, ROWS - 1):
        errors = (predictions_at(estimate, row, case) - row.source.truth[case]) ** 2
        assert np.nanmean(errors) == pytest.approx(row.pointwise["error"][case])


def test_a_plot_goes_into_the_axes_that_are_given():
    result = bvdesk.from_predictions([[1.0, 4.0], [3.0, 6.0]], pandas.Series([0.5, 5.0], ["u", "v"]))
    figure = Figure()
    bars, listed, picked, divided = figure.subplots(1, 4)
    assert result.plot(ax=bars) is figure and bars.patches
    result.plot("cases", ax=[listed, picked], row=1)
    assert [
        text.get_text() for text in sorted(listed.get_yticklabels(), key=lambda text: -text.get_position()[1])
    ] == ["u", "v"]
    assert picked.get_title().split() == ["v:", "2", "predictions"]
    result.plot("cases", ax=divided)
    assert len(divided.child_axes) == 2
    for arguments in ({"ax": figure}, {"ax": [bars] * 3}, {"row": 2}):
        with pytest.raises(bvdesk.InputError, match=f"{next(iter(arguments))}: "):
            result.plot("cases", **arguments)


def test_date_ticks_lie_on_the_dates_that_they_name():
    for days in (0.01, 1, 20, 300, 9000):
        ticks = date_ticks(19_000.3, 19_000.3 + days, 5)
        assert 1 < len(ticks) <= 6
        for at, text in ticks:
            assert (np.datetime64(text, "s") - np.datetime64(0, "s")).astype(int) == round(at * 86_400)
