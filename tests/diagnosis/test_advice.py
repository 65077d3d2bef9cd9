from functools import partial

import numpy as np
import pytest

from bvdesk.diagnosis.advice import advise, forecast_error
from bvdesk.engine.driver import finish
from tests.engine.running import estimate_of, row_of, values

FINISH = partial(finish, workers=1)


def advice_on(problem, learner, **settings):
    estimate = estimate_of(problem, learner, **settings)
    *partial_advice, last = advise(estimate, estimate.rows[0], FINISH)
    assert last.is_complete
    assert not any(advice.is_complete for advice in partial_advice)
    return last


def finding(advice, words):
    return next(one for one in advice.findings if words in one.what_if.description)


def test_findings_are_ranked_and_each_equals_a_run_of_its_own():
    advice = advice_on("sine", {"kind": "knn", "k": 5})
    changes = [one.change.value for one in advice.findings]
    assert len(changes) == 5
    assert changes == sorted(changes)
    assert advice.forecast is None
    for one in advice.findings:
        alone = row_of("sine", one.what_if.learner, learning_size=one.what_if.learning_size)
        assert one.error == alone.terms["error"]
        assert one.change.value == pytest.approx(one.error.value - advice.error.value)


def test_a_stiff_model_needs_to_be_richer_and_a_full_tree_needs_bagging():
    settings = {"learning_sets": 20, "test_size": 300, "learning_size": 100}
    stiff = advice_on("sine", {"kind": "polynomial", "degree": 2}, **settings).findings[0]
    unstable = advice_on("friedman1", "tree", **settings).findings[0]
    assert "richer" in stiff.what_if.description
    assert "Bagging" in unstable.what_if.description
    assert max(stiff.change.high, unstable.change.high) < 0


def test_twice_the_data_halves_the_variance_of_a_mean():
    change = finding(advice_on("gaussian", "mean", learning_sets=100), "Twice").change
    assert abs(change.value - (49 / 10 - 49 / 5)) < 2 * change.half_width


def test_a_what_if_that_cannot_run_is_left_out():
    advice = advice_on("sine", {"kind": "knn", "k": 20}, learning_size=25)
    assert {one.what_if.description.split()[0] for one in advice.findings} == {"Twice", "A", "Bagging"}


@pytest.mark.parametrize(
    "learner",
    [
        {"kind": "linear"},
        {"kind": "tree"},
        {"kind": "gaussian_basis", "ln_lambda": "evidence"},
        {"kind": "bagging", "size": 2, "base": {"kind": "tree", "max_tests": 3}},
        {"kind": "select", "base": {"kind": "knn"}, "parameter": "k", "values": [1, 3], "by": "holdout"},
    ],
    ids=lambda learner: learner["kind"],
)
def test_every_what_if_changes_something(learner):
    advice = advice_on("sine", learner, learning_sets=2)
    assert advice.findings
    assert all(one.change.value != 0 for one in advice.findings)


@pytest.mark.parametrize("protocol", ["disjoint", "subsample", "bootstrap"])
def test_a_table_gets_a_forecast_and_sizes_that_fit_in_it(protocol):
    advice = advice_on({"kind": "friedman1_table", "rows": 100, "protocol": protocol}, "knn")
    assert advice.forecast.low < advice.forecast.value < advice.forecast.high
    assert 40 < finding(advice, "More" if protocol == "disjoint" else "Twice").what_if.learning_size < 100


def test_the_forecast_is_on_average_the_error_of_training_on_all_rows():
    learner, forecasts, truths = {"kind": "knn", "k": 5}, [], []
    for seed in range(25):
        table = estimate_of({"kind": "friedman1_table", "rows": 200}, learner, seed=seed, learning_sets=20)
        forecasts.append(forecast_error(table.plan, table.rows[0], FINISH).value)
        truths.append(
            values(row_of("friedman1", learner, seed=seed, learning_size=200, test_size=500))["error"]
        )
    assert np.mean(forecasts) == pytest.approx(np.mean(truths), rel=0.06)
