"""What an answer may claim: its winner, its ties, its advice, and that its sentences agree."""

import re

import numpy as np
import pandas
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict

import bvdesk
from bvdesk.engine.driver import drive, finish
from bvdesk.engine.run import Run
from bvdesk.export.diagnosis_text import answers, as_text, headline
from bvdesk.studies.study import Study
from tests.engine.running import experiment, plan_of, sweep

RNG = np.random.default_rng(0)
X = RNG.normal(size=(100, 3))
Y = X @ [2.0, -1.0, 0.0] + RNG.normal(size=100)


def study_of(folder, x, y, *learners, **more):
    pandas.DataFrame(x).add_prefix("x").assign(y=y).to_csv(folder / "t.csv", index=False)
    data = experiment({"kind": "table", "path": str(folder / "t.csv")}, *learners, **more)
    return Study(Run(plan_of(data)), diagnoses=True)


def diagnosis_of(*arguments, **more):
    return finish(study_of(*arguments, **more), 1).diagnosis


class Timid(LinearRegression):
    """It refuses the folds that hold the hardest row."""

    def predict(self, x):
        if (x[:, 2] == X[0, 2]).any():
            raise ValueError("too hard")
        return super().predict(x)


class Wild(LinearRegression):
    def predict(self, x):
        return super().predict(x) + 1000 * (x[:, 2] == X[0, 2])


def test_a_learner_that_fails_on_the_hard_rows_is_not_ranked():
    y = Y + 8 * (np.arange(100) == 0)
    found = bvdesk.diagnose(X, y, {"timid": Timid(), "line": LinearRegression()}, workers=1).to_dict()
    assert found["best"] == ["line"] and found["learners"][0]["full_size"]["error"] is None
    assert "missed_rows" in [one["code"] for one in found["findings"]]


def test_a_huge_and_doubtful_error_is_no_tie_but_rounding_is():
    estimators = {"wild": Wild(), "line": LinearRegression(), "twin": LinearRegression(tol=1e-3)}
    assert bvdesk.diagnose(X, Y, estimators, workers=1).to_dict()["best"] == ["line", "twin"]


def test_a_stopped_diagnosis_names_no_winner(tmp_path):
    study = study_of(tmp_path, X, Y, "linear", {"kind": "mlp", "iterations": 50})
    steps = drive(study, 1)
    while not study.totals[0].sets:
        next(steps)
    steps.close()
    diagnosis = study.diagnosis()
    assert (diagnosis.chosen, diagnosis.best, diagnosis.advice) == (None, [], [])
    assert "no winner yet" in headline(diagnosis) and not list(answers(diagnosis))


def test_the_luck_of_picking_among_many_is_taken_out(tmp_path):
    least, chosen = [], []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        x, y = rng.normal(size=(60, 3)), rng.choice(["heads", "tails"], 60)
        diagnosis = diagnosis_of(tmp_path, x, y, "knn", sweep=sweep("k", 1, 3, 5, 7, 9, 11))
        least.append(min(one.error.value for one in diagnosis.learners))
        chosen.append(diagnosis.chosen.error)
    assert sum(one.low < 0.5 < one.high for one in chosen) >= 5  # 95% intervals do so 97 times in 100
    assert np.mean([one.value for one in chosen]) > np.mean(least) + 0.01


def test_more_data_is_not_advised_on_shuffled_labels(tmp_path):
    for seed in range(4):
        diagnosis = diagnosis_of(tmp_path, X, np.random.default_rng(seed).permutation(Y), "linear", "tree")
        assert not any(one.times for one in diagnosis.advice) and "no clear gain" in headline(diagnosis)


def test_the_best_value_of_a_sweep_is_the_best_at_the_full_size(tmp_path):
    x = np.linspace(-2, 2, 40)
    y = x**3 - 2 * x + 0.3 * RNG.normal(size=40)
    diagnosis = diagnosis_of(tmp_path, x, y, "polynomial", sweep=sweep("degree", 1, 2, 3, 12))
    assert diagnosis.chosen.sweep_value == 3
    assert [(one.sweep_value, one.rows) for one in diagnosis.learners] == [
        (1, 40),
        (2, 40),
        (3, 40),
        (12, 40),
    ]


def test_the_headline_is_in_the_targets_units_and_names_the_baseline():
    price = pandas.Series(4600 * Y, name="price")
    found = bvdesk.diagnose(
        X, price, {"Line": LinearRegression(), "Mean": DummyRegressor()}, workers=1
    ).to_dict()
    said = re.fullmatch(
        r"Line predicts price with a typical error of ([\d,]+) \(between .*\), against ([\d,]+) for always "
        r"guessing the mean\.",
        found["headline"],
    )
    error, baseline = (float(one.replace(",", "")) for one in said.groups())
    assert (error, baseline) == pytest.approx(
        (found["chosen"]["error"]["value"] ** 0.5, price.std()), rel=0.05
    )


def test_the_metrics_are_scikit_learns():
    y = np.digitize(Y, [-1, 1])
    result = bvdesk.decompose(LogisticRegression(), X, y, 10, workers=1)
    source = result._estimate.rows[0].source
    folds = [(one.learning_rows[0], source.case_rows[one.cases]) for one in map(source.split, range(10))]
    shares = cross_val_predict(LogisticRegression(), X, y, cv=folds, method="predict_proba")
    assert result.diagnose().to_dict()["learners"][0]["metrics"] == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, shares.argmax(axis=1)),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, shares.argmax(axis=1)),
            "auc": metrics.roc_auc_score(y, shares, multi_class="ovr"),
        }
    )


TARGETS = {
    "line": lambda x, rng: x[:, 0] + rng.normal(size=len(x)),
    "exact": lambda x, rng: 3 * x[:, 0],
    "bend": lambda x, rng: np.sin(3 * x[:, 0]) + 0.1 * rng.normal(size=len(x)),
    "noise": lambda x, rng: rng.normal(size=len(x)),
    "heavy": lambda x, rng: x[:, 0] + rng.standard_cauchy(len(x)),
    "classes": lambda x, rng: np.where(x[:, 0] + rng.normal(size=len(x)) > 0, "yes", "no"),
    "separable": lambda x, rng: np.where(x[:, 0] > np.median(x[:, 0]), "yes", "no"),
    "rare": lambda x, rng: np.where(np.arange(len(x)) < 3, "yes", "no"),
}


def check_agreement(diagnosis):
    """Of each sentence with the others, and with the table under them."""
    said, chosen = dict(answers(diagnosis)), diagnosis.chosen
    errors = {one.learner: one.error for one in diagnosis.learners if one.error}
    own, advice = errors[chosen.learner], " ".join(one.sentence for one in diagnosis.advice)
    assert own.value <= min(one.value for one in errors.values()) * (1 + 1e-6) + 1e-15
    assert chosen.error.value >= own.value and diagnosis.best[0] == chosen.learner
    assert not ("clearly errs least" in said["Which model?"] and len(diagnosis.best) > 1)
    assert all(
        errors[name].value <= 2 * own.value + 1e-15 or not errors[name].low > own.high
        for name in diagnosis.best
    )
    assert ("does better" in said["Which model?"]) == any(
        one.gain and not one.times for one in diagnosis.advice
    )
    if diagnosis.decision and diagnosis.decision.leads:  # nothing may then rest on the error rate
        assert " finds " in headline(diagnosis) and "error rate" not in headline(diagnosis) + advice
        return
    assert said["With more data?"].startswith("Yes") == ("forecast to lower" in advice)
    assert ("no clear gain" in headline(diagnosis)) == (not chosen.beats_baseline)
    assert chosen.beats_baseline or "forecast to lower" not in advice
    assert not (
        chosen.beats_baseline and ("No learner" in advice or chosen.error.value >= diagnosis.baseline.value)
    )
    assert not (chosen.beats_baseline and any(one.code == "no_better" for one in diagnosis.findings))
    assert not ("as low as any" in advice and "would lower" in advice)
    assert not diagnosis.noise_at_most.high > own.high
    assert chosen.error.is_open == (
        "no interval holds" in as_text(diagnosis).partition(headline(diagnosis))[0]
    )
    for one in diagnosis.learners:
        for interval in filter(None, (one.error, one.variance, *one.more_data.values())):
            assert 0 <= interval.low <= interval.value and not interval.high < interval.value
            assert not (diagnosis.loss == "zero_one" and not 0 < interval.high <= 1)
        assert (
            not (one.error and one.variance)
            or one.variance.value + (one.bias2_at_least or 0) <= 1.001 * one.error.value
        )
    best = next(one for one in diagnosis.learners if one.learner == chosen.learner)
    assert "forecast to lower" not in advice or best.more_data[4].value < best.more_data[2].value < own.value


@pytest.mark.parametrize("target", TARGETS)
@settings(max_examples=3, phases=[Phase.generate])
@given(seed=st.integers(0, 10**6), rows=st.integers(20, 150), inputs=st.integers(1, 6))
@pytest.mark.slow
def test_no_sentence_contradicts_another_or_the_table(tmp_path, target, seed, rows, inputs):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, inputs))
    check_agreement(diagnosis_of(tmp_path, x, TARGETS[target](x, rng), "linear", "knn", "tree"))


@pytest.mark.slow
def test_a_rare_class_that_the_inputs_tell_apart_is_not_called_patternless():
    rng = np.random.default_rng(0)
    y = np.arange(1000) < 50
    x = rng.normal(size=(1000, 2)) + 0.9 * y[:, None]
    advice = bvdesk.diagnose(x, y, LogisticRegression(), workers=1).to_dict()["advice"]
    assert "sets the threshold" in advice[0] and "No learner found" not in " ".join(advice)


def test_with_nearly_as_many_inputs_as_rows_the_interval_reaches_down_to_least_squares_true_error():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 84))
    result = bvdesk.decompose(
        LinearRegression(), x, x[:, :5].sum(axis=1) + rng.normal(size=100), 30, workers=1
    )
    error = result.to_dict()["rows"][0]["terms"]["error"]
    assert error["low"] < 1 + 84 / 15 < error["value"]  # the closed form, for Gaussian inputs


def test_an_estimator_that_cannot_take_text_is_told_the_cure():
    with pytest.raises(bvdesk.InputError, match="put an encoder before it"):
        bvdesk.diagnose(
            pandas.DataFrame({"a": Y, "town": ["Gent", "Oslo"] * 50}), Y, LinearRegression(), workers=1
        )
