"""`decompose` with several estimators, a sweep, a share, a progress bar and an interrupt."""

import signal

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import bvdesk

X = np.random.default_rng(0).normal(size=(100, 3))
Y = X[:, 0] + np.random.default_rng(1).normal(size=100)


def rows_of(estimator, sets=6, **more):
    return bvdesk.decompose(estimator, X, Y, sets, **{"workers": 1} | more).to_dict()["rows"]


def ridge(alpha=1.0):
    return make_pipeline(StandardScaler(), Ridge(alpha))


def test_each_estimator_and_swept_value_has_the_digits_of_its_own_call(tmp_path):
    sweep = {"parameter": "ridge__alpha", "values": [0.1, 50]}
    given = {"ridge": ridge(), "tree": lambda: DecisionTreeRegressor()}
    result = bvdesk.decompose(given, X, Y, 6, sweep=sweep, workers=2)
    result.save(tmp_path / "both.bvdesk")
    alone = [rows_of(one)[0]["terms"] for one in (ridge(0.1), ridge(50), DecisionTreeRegressor())]
    for found in (result.to_dict(), bvdesk.load(tmp_path / "both.bvdesk").to_dict()):
        named = [(row["learner"], row["sweep_value"]) for row in found["rows"]]
        assert named == [("ridge", 0.1), ("ridge", 50), ("tree", None)]
        for row, own in zip(found["rows"], alone, strict=True):
            assert row["terms"]["variance"] == pytest.approx(own["variance"], rel=1e-12)
    assert given["ridge"].get_params()["ridge__alpha"] == 1.0


def test_differences_are_paired_so_that_twins_differ_by_exactly_nothing():
    (difference,) = bvdesk.decompose({"a": Ridge(), "b": Ridge()}, X, Y, 6).to_dict()["differences"]
    assert difference["terms"]["error"] == {"value": 0, "low": 0, "high": 0}


def test_a_sweep_tells_a_count_from_a_share():
    sweep = {"parameter": "max_features", "values": [1, 1.0]}
    swept = [row["terms"]["error"]["value"] for row in rows_of(DecisionTreeRegressor(), sweep=sweep)]
    alone = [rows_of(DecisionTreeRegressor(max_features=one))[0] for one in (1, 1.0)]
    assert swept == pytest.approx([row["terms"]["error"]["value"] for row in alone])


@pytest.mark.parametrize(
    ("estimator", "more", "message"),
    [
        ({}, {}, "estimator: must hold 1 to 100"),
        ({1: Ridge()}, {}, "names as its keys"),
        ({"a": Ridge(), "b": 3}, {}, "estimator.b: must be an object with fit"),
        ({"a": Ridge(), "b": LogisticRegression()}, {}, "mixes a classifier"),
        (ridge(), {"sweep": {"parameter": "alpha", "values": [1]}}, 'Did you mean "ridge__alpha"'),
        (Ridge(), {"sweep": {"alpha": [1]}}, "sweep: must be a dict such as"),
        (Ridge(), {"sweep": {"parameter": "alpha", "values": [-1]}}, "every fit of Ridge failed"),
        (Ridge(), {"learning_size": 0.001}, "less than one"),
        (Ridge(), {"learning_size": 0.7}, "at most 49"),
        (Ridge(), {"learning_size": 2.5}, "whole number"),
        (Ridge(), {"progress": "yes"}, "progress: must be True"),
    ],
)
def test_bad_arguments_are_named(estimator, more, message):
    with pytest.raises(bvdesk.InputError, match=message):
        rows_of(estimator, **more)


def test_a_share_is_so_many_of_a_tables_rows():
    assert rows_of(Ridge(), learning_size=0.29)[0]["terms"] == rows_of(Ridge(), learning_size=29)[0]["terms"]
    swept = rows_of(Ridge(), sweep={"parameter": "learning_size", "values": [0.1, 0.3]})
    assert [row["learning_size"] for row in swept] == [10, 30]
    experiment = {"learning_size": 0.2, "learning_sets": 2, "learners": [{"kind": "linear"}]}
    iris = bvdesk.run(experiment | {"problem": {"kind": "sample", "name": "iris"}})
    assert iris.to_dict()["rows"][0]["learning_size"] == 30
    with pytest.raises(bvdesk.InputError, match="A share needs a table"):
        bvdesk.run(experiment | {"problem": {"kind": "sine"}})


@pytest.mark.parametrize("progress", [True, False, None])
def test_a_bar_shows_when_it_is_asked_for(progress, capsys):
    rows_of(Ridge(), progress=progress)
    assert ("10 of 10 learning sets" in capsys.readouterr().err) == bool(progress)


def test_an_interrupt_keeps_the_digits_of_a_shorter_run(tmp_path):
    fits = []

    class Interrupted(DummyRegressor):
        def fit(self, x, y):
            fits.append(1)
            if len(fits) == 200:
                signal.raise_signal(signal.SIGINT)
            return super().fit(x, y)

    with pytest.warns(UserWarning, match="interrupted"):
        result = bvdesk.decompose(Interrupted(), X, Y, 100_000, workers=1, protocol="disjoint")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    result.save(tmp_path / "part.bvdesk")
    found = bvdesk.load(tmp_path / "part.bvdesk").to_dict()
    (row,) = found["rows"]
    assert any(f"interrupted after {row['learning_sets']:,} of 100,000" in one for one in found["warnings"])
    assert row["terms"] == rows_of(DummyRegressor(), row["learning_sets"], protocol="disjoint")[0]["terms"]
