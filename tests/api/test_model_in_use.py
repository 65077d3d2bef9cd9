"""A diagnosis's model, its predictions for new rows, its decisions, and the rows that an error needs."""

import pickle
from dataclasses import replace

import numpy as np
import pandas
import pytest
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import precision_score, recall_score, roc_auc_score
from sklearn.model_selection import cross_val_predict, cross_val_score

import bvdesk
from bvdesk.decomposition.intervals import Interval
from bvdesk.engine.diagnosed import CurvePoint, learner_named, rows_needed
from bvdesk.errors import InputError
from bvdesk.learners.catalogue import parse_learner
from bvdesk.studies.using.rule import calibration_of, held_out

LINEAR = {"kind": "linear", "name": "Line"}


def houses(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pandas.DataFrame(
        {
            "area": rng.normal(size=rows),
            "Age": rng.normal(size=rows),
            "town": rng.choice(["Gent", "Mons", "Spa"], rows),
        }
    )
    return X, (3 * X["area"] - X["Age"] + 2 * (X["town"] == "Spa") + rng.normal(size=rows)).rename("price")


def buyers(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pandas.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    chances = 1 / (1 + np.exp(3 - 1.3 * X["a"]))
    return X, pandas.Series(np.where(rng.random(rows) < chances, "Yes", "No"), name="buys")


def diagnosed(folder, X, y, *learners, **keys):
    X.assign(**{y.name: y}).to_csv(folder / "table.csv", index=False)
    problem = {"kind": "table", "path": str(folder / "table.csv"), "split": "shuffled", **keys}
    return bvdesk.run(
        {"problem": problem, "learners": list(learners or [LINEAR]), "learning_sets": 10}, workers=1
    ).diagnose(workers=1)


@pytest.fixture(scope="module")
def answer(tmp_path_factory):
    return diagnosed(tmp_path_factory.mktemp("houses"), *houses(300), LINEAR, {"kind": "knn", "name": "Near"})


def test_the_model_is_least_squares_on_all_the_rows_and_pickles(answer):
    (X, y), (new, _) = houses(300), houses(50, seed=1)
    oracle = LinearRegression().fit(pandas.get_dummies(X), y)
    model = pickle.loads(pickle.dumps(answer.model()))
    assert model.predict(new) == pytest.approx(oracle.predict(pandas.get_dummies(new)), abs=1e-6)
    assert cross_val_score(clone(model), X, y, cv=3) == pytest.approx(
        cross_val_score(oracle, pandas.get_dummies(X), y, cv=3)
    )
    assert not np.allclose(answer.model("near").predict(new), model.predict(new))


def test_saved_work_gives_the_same_digits(answer, tmp_path):
    new = houses(20, seed=1)[0]
    answer.save(tmp_path / "work.bvdesk")
    again = bvdesk.load(tmp_path / "work.bvdesk").diagnose()
    pandas.testing.assert_frame_equal(again.predict(new), answer.predict(new), check_exact=True)


def test_intervals_cover_and_instability_is_that_of_a_plain_bootstrap(answer):
    (X, targets), (new, y) = houses(300), houses(4000, seed=2)
    found = answer.predict(new.set_axis(new.index + 7), level=0.8)
    assert (
        list(found.columns) == ["prediction", "low", "high", "instability", "unusual"] and found.index[0] == 7
    )
    assert ((found["low"].to_numpy() <= y) & (y <= found["high"].to_numpy())).mean() == pytest.approx(
        0.8, abs=0.05
    )
    design, fresh = (pandas.get_dummies(one).to_numpy(float) for one in (X, new))
    samples = np.random.default_rng(0).integers(300, size=(400, 300))
    exact = np.std([fresh @ np.linalg.lstsq(design[rows], targets.iloc[rows])[0] for rows in samples], axis=0)
    assert (
        found["instability"].mean() == pytest.approx(exact.mean(), rel=0.2) and found["unusual"].mean() < 0.01
    )


def test_new_rows_are_read_as_the_table_was_and_oddities_are_counted(answer):
    new = houses(4, seed=1)[0]
    messy = (
        new[["town", "Age", "area"]].rename(columns=str.upper).assign(note="x", TOWN=new["town"].str.lower())
    )
    pandas.testing.assert_frame_equal(answer.predict(messy), answer.predict(new))
    new.loc[0, "town"], new.loc[1, "Age"], new.loc[2, "area"] = "Paris", np.nan, 40
    with pytest.warns(UserWarning, match='1 in "Age".*1 in "town", such as "Paris"'):
        assert answer.predict(new)["unusual"].tolist() == [True, False, True, False]
    for bad, words in (
        (new.drop(columns="Age"), 'lacks the column "Age"'),
        (new.assign(area="big"), 'numbers in "area"'),
    ):
        with pytest.raises(InputError, match=words):
            answer.predict(bad)
    with pytest.raises(InputError, match="between 0 and 1"):
        answer.predict(new, level=90)


def test_intervals_widen_where_the_spread_does(tmp_path):
    def draw(rows, seed):
        x, noise = np.random.default_rng(seed).random(rows), np.random.default_rng(seed + 9).normal(size=rows)
        return pandas.DataFrame({"x": x}), pandas.Series(10 * x + (0.1 + 2 * x) * noise, name="y")

    new, y = draw(4000, 1)
    found = diagnosed(tmp_path, *draw(600, 0)).predict(new)
    is_inside = (found["low"] <= y) & (y <= found["high"])
    assert is_inside.groupby(new["x"] > 0.5).mean().tolist() == pytest.approx([0.9, 0.9], abs=0.05)


@pytest.mark.slow
def test_a_rare_class_is_reported_by_what_is_found_and_a_cost_moves_the_threshold(tmp_path):
    (X, y), (new, truth) = buyers(1500), buyers(20_000, seed=1)
    plain, costly = (
        diagnosed(tmp_path, X, y, {"kind": "tuned_linear"}, **keys) for keys in ({}, {"miss_cost": 10})
    )
    assert (
        ' of the cases of "Yes"' in plain.to_dict()["headline"]
        and "error rate" not in plain.to_dict()["headline"]
    )
    decision, found = costly.to_dict()["decision"], costly.predict(new)
    assert (decision["positive"], decision["threshold"]) == ("Yes", pytest.approx(1 / 11))
    assert ((found["decision"] == "Yes") == (found["probability"] > 1 / 11)).all()
    for name, score in (("recall", recall_score), ("precision", precision_score)):
        assert (
            decision[name]["low"] < score(truth, found["decision"], pos_label="Yes") < decision[name]["high"]
        )
    assert plain.to_dict()["decision"]["recall"]["high"] < decision["recall"]["low"]
    assert 0 < decision["flips"]["value"] == pytest.approx(found["flips"].mean(), abs=0.03)
    model = costly.model()
    assert roc_auc_score(y == "Yes", cross_val_predict(model, X, y, method="predict_proba")[:, 1]) > 0.7
    assert is_classifier(model) and model.classes_.tolist() == ["No", "Yes"]
    assert (
        model.predict_proba(new)[:, 1] == pytest.approx(found["probability"])
        and (model.predict(new) == found["decision"]).all()
    )


def test_the_cost_is_that_of_the_held_out_decisions_and_ranks_the_learners(tmp_path):
    X, y = buyers(800)
    answer = diagnosed(
        tmp_path, X, y, {"kind": "majority"}, {"kind": "tuned_linear", "name": "Line"}, miss_cost=8
    )
    row = answer._predictor(None).row
    yes = row.source.class_names.index("Yes")
    alarms, is_positive = held_out(row)[0][:, yes] > 1 / 9, row.source.truth[:, yes] > 0
    record = answer.to_dict()
    assert record["chosen"]["learner"] == "Line" and not answer._diagnosis.decision.is_calibrated
    assert record["learners"][1]["cost"] == pytest.approx(
        (8 * (is_positive & ~alarms) + (alarms & ~is_positive)).mean()
    )


def test_overconfident_probabilities_are_calibrated_and_sound_ones_left_alone():
    rng = np.random.default_rng(0)
    odds = rng.normal(-1, 1, 5000)
    is_positive, lots = rng.random(5000) < 1 / (1 + np.exp(-odds)), np.arange(5000)
    assert calibration_of(1 / (1 + np.exp(-odds)), is_positive, lots)[0] is None
    assert calibration_of(1 / (1 + np.exp(-2 * odds)), is_positive, lots)[0] == pytest.approx(
        (0.5, 0), abs=0.08
    )


def test_the_users_own_estimator_comes_back_fitted_with_their_own_labels():
    X, y = buyers(300)
    own = bvdesk.diagnose(X, y == "Yes", LogisticRegression(), workers=1).model()
    assert own.coef_ == pytest.approx(LogisticRegression().fit(X, y == "Yes").coef_, abs=1e-3)
    answer = bvdesk.diagnose(X, y == "Yes", LogisticRegression(), miss_cost=5, positive=True, workers=1)
    model = pickle.loads(pickle.dumps(answer.model()))
    assert answer.predict(X)["decision"].dtype == bool and model.predict(X).sum() > own.predict(X).sum()
    assert (clone(model).fit(X, y == "Yes").predict(X) == model.predict(X)).mean() > 0.98


def test_a_logarithmic_scale_is_advised_and_has_no_bias_in_the_targets_units(tmp_path):
    def draw(rows, seed):
        x = (rng := np.random.default_rng(seed)).uniform(-1.7, 1.7, (rows, 2))
        return pandas.DataFrame(x, columns=["a", "b"]), pandas.Series(
            np.exp(x @ [1, 0.7] + 0.5 * rng.normal(size=rows)), name="y"
        )

    (X, y), (new, truth) = draw(1500, 0), draw(20_000, 1)
    assert any('scale = "log"' in one for one in diagnosed(tmp_path, X, y).to_dict()["advice"])
    found = diagnosed(tmp_path, X, y, scale="log").predict(new)
    assert found["prediction"].mean() == pytest.approx(
        truth.mean(), rel=0.05
    )  # exp alone gives 12% too little


@pytest.mark.parametrize(
    ("make", "keys", "words"),
    [
        (houses, {"scale": "log"}, "needs a target above 0"),
        (houses, {"miss_cost": 3}, "is for classes"),
        (buyers, {"positive": "Yse"}, 'Did you mean "Yes"'),
        (buyers, {"miss_cost": 0}, "miss_cost"),
    ],
)
def test_aims_that_do_not_suit_the_target_are_refused(make, keys, words):
    with pytest.raises(InputError, match=words):
        bvdesk.diagnose(*make(60), **keys)


def test_rows_needed_inverts_the_curve_and_counts_groups(answer):
    def point(rows):
        error = 1 + 100 / rows
        return CurvePoint(rows=rows, error=Interval(error, error - 0.05, error + 0.2))

    diagnosis = answer._diagnosis
    learner = learner_named(diagnosis, "Near").model_copy(
        update={"measured": [*map(point, range(100, 300, 5))], "ahead": [*map(point, range(300, 3000, 5))]}
    )
    assert rows_needed(diagnosis, learner, 1.25) == pytest.approx((400, 334, 2000), abs=2)
    assert rows_needed(diagnosis, learner, 1.2).high is None and rows_needed(diagnosis, learner, 1.01) is None
    assert rows_needed(diagnosis.model_copy(update={"groups": 30}), learner, 1.25).value == pytest.approx(
        40, abs=1
    )
    assert answer.rows_needed(error=0.3) is None
    near = answer.to_dict()["learners"][1]["full_size"]["error"]["value"]
    assert answer.rows_needed(error=0.95 * near, learner="Near")["value"] > 270


def test_the_report_has_a_page_for_sign_off(answer, tmp_path):
    answer.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8").partition("For sign-off")[2]
    for words in (
        "predicts price from area, Age and town",
        "like any row",
        "typical error",
        "would move by",
        "Where it fails",
    ):
        assert words in page


@pytest.mark.parametrize(
    "kind", ["tree", "random_forest", "histogram_boosting", "tuned_gaussian_process", "svm", "mlp"]
)
def test_any_learners_model_survives_pickling(answer, kind):
    X, y = houses(40)
    model = answer.model()
    blueprint = replace(
        model.blueprint, recipe=replace(model.blueprint.recipe, learner=parse_learner({"kind": kind}))
    )
    fitted = clone(model).set_params(blueprint=blueprint).fit(X, y)
    assert (pickle.loads(pickle.dumps(fitted)).predict(X) == fitted.predict(X)).all()
