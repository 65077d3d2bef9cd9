"""The protocol "full", against scikit-learn's cross-validation and closed forms."""

import numpy as np
import pandas
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import bvdesk
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from tests.engine.running import estimate_of, experiment, plan_of, row_of, sweep

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 3))
Y = X @ [2.0, -1.0, 0.0] + RNG.normal(size=120)


def table(tmp_path, **columns):
    pandas.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    return {"kind": "table", "path": str(tmp_path / "t.csv")}


def out_of_fold(estimator, y, loss, method="predict"):
    """Our terms, and scikit-learn's predictions on the same folds."""
    (row,) = bvdesk.decompose(estimator, X, y, 10, loss=loss, workers=1)._estimate.rows
    splits = map(row.source.split, range(10))
    folds = [(one.learning_rows[0], row.source.case_rows[one.cases]) for one in splits]
    return row.terms, cross_val_predict(estimator, X, y, cv=folds, method=method)


def test_the_error_is_that_of_scikit_learns_cross_validation():
    terms, predicted = out_of_fold(LinearRegression(), Y, "squared")
    assert terms["error"].value == pytest.approx(metrics.mean_squared_error(Y, predicted))
    assert terms["error"].value == pytest.approx(terms["variance"].value + terms["bias2_plus_noise"].value)


def test_the_brier_score_of_two_classes_is_scikit_learns():
    terms, shares = out_of_fold(LogisticRegression(), Y > 0, "brier", "predict_proba")
    assert terms["error"].value == pytest.approx(metrics.brier_score_loss(Y > 0, shares[:, 1]))


def test_the_variance_of_a_mean_is_that_of_all_the_rows(tmp_path):
    row = row_of(table(tmp_path, x=X[:, 0], y=Y), "mean", learning_sets=30)
    assert row.source.shape.learning_size == 120
    assert row.terms["variance"].low < Y.var(ddof=1) / 120 < row.terms["variance"].high
    assert row.terms["variance"].value == pytest.approx(Y.var(ddof=1) / 120, rel=0.5)


@pytest.mark.parametrize("choices", [{}, {"group": "g"}, {"time": "t"}, {"group": "g", "time": "t"}])
def test_no_fit_learns_from_its_own_cases_their_groups_or_their_future(tmp_path, choices):
    g, t = RNG.integers(40, size=300), RNG.integers(60, size=300)
    path = table(tmp_path, g=g, t=t, x=RNG.normal(size=300), y=RNG.normal(size=300))["path"]
    source = TableFile(path=path, **choices).open(Sizes(0, None, 2000), TableStore())
    keys, splits = g if "group" in choices else np.arange(300), [*map(source.split, range(source.folds))]
    for split in splits:
        (own,), tested = split.learning_rows, source.case_rows[split.cases]
        assert not set(keys[own]) & set(keys[tested])
        assert "time" not in choices or t[own].max() < t[tested].min()
        assert split.companions and all(
            set(one) <= set(own) for pair in split.companions.values() for one in pair
        )
    if "time" not in choices:
        assert sorted(np.concatenate([split.cases for split in splits])) == list(range(300))


def test_every_site_of_a_large_table_is_tested(tmp_path):
    site = np.arange(12_000) // 2000
    y = np.array([0.0, 0, 0, 0, 0, 6])[site] + RNG.normal(size=12_000)
    problem = table(tmp_path, site=site, x=RNG.normal(size=12_000), y=y) | {"group": "site"}
    error = row_of(problem, "mean").terms["error"].value
    assert error == pytest.approx(
        np.mean([((y[site == one] - y[site != one].mean()) ** 2) for one in range(6)])
    )


def test_every_value_of_a_sweep_learns_from_all_the_rows(tmp_path):
    rows = estimate_of(table(tmp_path, x=X[:, 0], y=Y), "polynomial", sweep=sweep("degree", 1, 3)).rows
    alone = row_of(table(tmp_path, x=X[:, 0], y=Y), {"kind": "polynomial", "degree": 3})
    assert [row.source.shape.learning_size for row in rows] == [120, 120]
    assert vars(rows[1].terms["error"]) == pytest.approx(vars(alone.terms["error"]))


def test_no_mistake_seen_is_no_proof_of_none():
    y = np.arange(120) % 2
    (row,) = bvdesk.decompose(DecisionTreeClassifier(), y[:, None], y, 10, workers=1)._estimate.rows
    assert row.terms["error"].value == 0 and row.terms["error"].high == pytest.approx(
        0.031, abs=0.002
    )  # Wilson


def test_an_error_rates_interval_stays_below_one():
    y = np.arange(20) % 10
    (row,) = bvdesk.decompose(DummyClassifier(), X[:20], y, 10, workers=1)._estimate.rows
    assert 0.9 < row.terms["error"].value <= row.terms["error"].high <= 1


def test_one_wild_row_leaves_the_upper_end_open_and_that_is_said_first():
    found = bvdesk.decompose(LinearRegression(), X, np.append(Y[:-1], 500), 10, workers=1).to_dict()
    assert found["rows"][0]["terms"]["error"]["high"] is None
    assert [one["code"] for one in found["findings"][:2]] == ["wild_value", "heavy_tail"]


def test_a_named_size_chooses_the_disjoint_protocol_and_cannot_go_with_the_full_one():
    iris = {"kind": "sample", "name": "iris"}
    assert plan_of(experiment(iris, "knn", learning_size=30)).experiment.problem.protocol == "disjoint"
    with pytest.raises(bvdesk.InputError, match="learns from all the rows"):
        plan_of(experiment(iris | {"protocol": "full"}, "knn", learning_size=30))
