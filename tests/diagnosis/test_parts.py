"""The pieces of a diagnosis, each against an independent answer."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn import metrics

from bvdesk.diagnosis.folds import material_of
from bvdesk.diagnosis.gaussian_process import _minus_evidence
from bvdesk.diagnosis.learning_curve import fitted_curve, variance_at
from bvdesk.diagnosis.metrics import metrics_of
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile

ROWS = np.array([110.0, 220, 450, 900])


def replicated(errors):
    return np.outer(errors, np.append(1, np.random.default_rng(0).normal(1, 0.03, 200)))


@pytest.mark.parametrize(("c", "a", "b"), [(1, 60, 0.5), (5, 300, 0.8), (0.5, 40, 0.3), (3, 0, 0.5)])
def test_a_curve_that_follows_the_law_is_carried_on(c, a, b):
    curve = fitted_curve(ROWS, replicated(c + a * ROWS**-b))
    for rows in (1000, 2000, 4000):
        forecast = curve.at(rows)
        assert abs(forecast[0] - (c + a * rows**-b)) < 1.96 * forecast[1:].std()
    assert curve.at(1000)[0] == pytest.approx(c + a * 1000**-b, rel=0.01)


@pytest.mark.parametrize(("errors", "why"), [([5, 4, 3, 4], "rises"), ([9, 9, 9, 3], "smoothly")])
def test_any_other_curve_gets_a_reason_and_no_forecast(errors, why):
    assert why in fitted_curve(ROWS, replicated(errors))


def test_the_variance_of_a_mean_is_carried_on_exactly():
    assert variance_at(1000, (220, 450), np.array([1 / 220]), np.array([1 / 450])) == pytest.approx(1 / 1000)


def test_the_gaussian_processs_gradient_is_that_of_its_evidence():
    rng = np.random.default_rng(0)
    logs, x, y = rng.normal(size=5) / 2, rng.normal(size=(30, 3)), rng.normal(size=(30, 2))
    numeric = approx_fprime(logs, lambda at: _minus_evidence(at, x, y)[0], 1e-6)
    assert _minus_evidence(logs, x, y)[1] == pytest.approx(numeric, abs=1e-3)


def test_the_metrics_are_scikit_learns():
    rng = np.random.default_rng(0)
    y, weights, guesses = rng.normal(size=80), rng.random(80), rng.normal(size=(80, 1))
    expected = [
        score(y, guesses, sample_weight=weights)
        for score in (metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score)
    ]
    assert list(metrics_of([np.stack([guesses] * 2)], y, weights, False).values()) == pytest.approx(expected)
    y, shares = rng.integers(3, size=80), rng.multinomial(5, [0.3, 0.3, 0.4], 80) / 5
    expected = [
        metrics.accuracy_score(y, shares.argmax(axis=1), sample_weight=weights),
        metrics.balanced_accuracy_score(y, shares.argmax(axis=1), sample_weight=weights),
        metrics.roc_auc_score(y, shares, multi_class="ovr", sample_weight=weights),
    ]
    assert list(metrics_of([np.stack([shares] * 2)], y, weights, True).values()) == pytest.approx(expected)


@pytest.mark.parametrize("choices", [{}, {"group": "g"}, {"time": "t"}, {"group": "g", "time": "t"}])
def test_no_fold_learns_from_its_own_cases_their_groups_or_their_future(tmp_path, choices):
    rng, path = np.random.default_rng(0), tmp_path / "t.csv"
    g, t = rng.integers(40, size=300), rng.integers(60, size=300)
    np.savetxt(
        path, np.column_stack([g, t, rng.normal(size=(300, 2))]), delimiter=",", header="g,t,x,y", comments=""
    )
    material = material_of(TableFile(path=str(path), **choices).open(Sizes(0, None, 2000), TableStore()), 0)
    keys = g if "group" in choices else np.arange(300)
    for fold in material.folds:
        tested = material.case_rows[fold.cases]
        sides = [set(keys[rows]) for rows in (*fold.halves, tested)]
        assert sum(map(len, sides)) == len(set().union(*sides))
        assert "time" not in choices or t[np.concatenate(fold.halves)].max() < t[tested].min()
    if "time" not in choices:
        first = [fold.cases for fold in material.folds if not fold.repeat]
        assert sorted(np.concatenate(first)) == list(range(300))
