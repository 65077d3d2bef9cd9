import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeRegressor

import bvdesk
from bvdesk.export.script import python_script
from tests.engine.running import INPUTS, digits, experiment, sweep

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3))
Y = X @ [1.0, 2.0, 0.0] + RNG.normal(size=60)
IS_HIGH = Y > 0
FRAME = pandas.DataFrame(X, columns=["a", "b", "c"])
SHUFFLED = RNG.permutation(60)


def decomposed(estimator, x, y, **options):
    return bvdesk.decompose(estimator, x, y, learning_sets=6, **{"workers": 1} | options)


def terms(result):
    (row,) = result.to_dict()["rows"]
    assert row["failed"] == 0, result.to_dict()["warnings"]
    return {name: term["value"] for name, term in row["terms"].items()}


def test_the_json_of_a_generated_problem_has_the_fixed_names():
    data = experiment("sine", {"kind": "tree", "name": "T"}, "mean", sweep=sweep("max_tests", 3, "none"))
    found = bvdesk.run(data).to_dict()
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    assert (found["format"], found["loss"], found["warnings"], found["table"]) == (1, "squared", [], None)
    rows = found["rows"]
    assert [(row["learner"], row["sweep_value"]) for row in rows] == [("T", 3), ("T", None), ("Mean", None)]
    assert (rows[0]["learning_sets"], rows[0]["failed"], rows[0]["measures"]["tests"]) == (6, 0, 3)
    assert rows[0]["seconds"] > 0
    assert rows[0]["parts"] == ["noise", "bias2", "variance"]
    assert list(rows[0]["terms"]) == [
        "error",
        "noise",
        "bias2",
        "bias2_plus_noise",
        "variance",
        "train_error",
    ]
    assert all(term["low"] <= term["value"] <= term["high"] for term in rows[0]["terms"].values())
    gap = rows[2]["terms"]["error"]["value"] - rows[0]["terms"]["error"]["value"]
    assert found["differences"][0]["terms"]["error"]["value"] == pytest.approx(gap)
    assert digits(bvdesk.run(found["experiment"])) == digits(bvdesk.run(data))


def test_the_json_of_a_table_says_what_was_read(monkeypatch):
    monkeypatch.chdir(INPUTS)
    found = bvdesk.run(experiment({"kind": "table", "path": "signed_labels.csv"}, "knn")).to_dict()
    frame, table = pandas.read_csv("signed_labels.csv"), found["table"]
    assert (table["rows"], table["inputs"]) == (len(frame), list(frame)[:-1])
    assert (table["task"], table["classes"], found["loss"]) == ("classification", ["-1", "1"], "zero_one")
    assert found["rows"][0]["parts"] == ["bias2_plus_noise", "variance"]


def test_an_unknown_number_is_null_in_json_and_nan_in_a_frame():
    result = bvdesk.run(experiment({"kind": "gaussian", "estimand": "variance"}, "sample_variance"))
    assert result.to_dict()["rows"][0]["terms"]["train_error"] == {"value": None, "low": None, "high": None}
    assert np.isnan(result.to_frame()["train_error"]).all()


def test_a_result_gives_a_frame_a_plot_and_a_table():
    result = bvdesk.run(experiment("sine", "knn", sweep=sweep("k", 1, 3)))
    assert list(result.to_frame()["error"]) == [row["terms"]["error"]["value"] for row in digits(result)]
    assert result.plot().axes[0].lines
    assert "bias²" in repr(result)


def test_streamed_results_grow_stay_as_they_were_and_end_in_the_result():
    data = experiment("sine", "knn", learning_sets=2000)
    seen = [(result, digits(result)) for result in bvdesk.stream(data, workers=1)]
    counts = [rows[0]["learning_sets"] for _, rows in seen]
    assert counts == sorted(set(counts))
    assert len(counts) > 1
    assert all(digits(result) == rows for result, rows in seen)
    assert seen[0][1] == digits(bvdesk.run(data, learning_sets=counts[0]))
    assert seen[-1][1] == digits(bvdesk.run(data))


def test_the_callers_executor_is_used_and_left_open():
    data = experiment("sine", "knn")
    with ThreadPoolExecutor(2) as executor:
        assert digits(bvdesk.run(data, executor=executor)) == digits(bvdesk.run(data))
        assert executor.submit(int).result() == 0


@pytest.mark.parametrize("options", [{"workers": 0}, {"workers": 1.5}, {"workers": True}, {"executor": 4}])
@pytest.mark.parametrize("door", ["run", "stream"])
def test_a_wrong_argument_is_a_value_error_at_once(door, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))}: must be"):
        getattr(bvdesk, door)(experiment("sine", "knn"), **options)


def test_decompose_agrees_with_the_same_learner_on_the_same_table(tmp_path):
    FRAME.assign(y=Y).to_csv(tmp_path / "table.csv", index=False)
    table = bvdesk.run(experiment({"kind": "table", "path": str(tmp_path / "table.csv")}, "linear"))
    assert terms(decomposed(LinearRegression(), X, Y)) == pytest.approx(terms(table))


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (X.tolist(), Y.tolist()),
        (tuple(map(tuple, X)), tuple(Y)),
        (X, Y[:, None]),
        (X, Y.astype(object)),
        (FRAME, pandas.DataFrame({"name": Y})),
        (FRAME.set_axis(SHUFFLED), pandas.Series(Y, SHUFFLED)),
        (FRAME.set_axis([7] * 60), pandas.Series(Y, [7] * 60, dtype="Float64")),
        (FRAME.set_axis([f"r{row}" for row in SHUFFLED]).set_axis([2, 0, 1], axis=1), Y),
        (sparse.coo_matrix(X), Y),
        (sparse.csr_array(X), Y),
    ],
)
def test_the_container_of_the_data_does_not_matter(x, y):
    estimator = Ridge(solver="lsqr", tol=1e-12)
    assert terms(decomposed(estimator, x, y)) == pytest.approx(terms(decomposed(estimator, X, Y)))


@pytest.mark.parametrize("loss", ["zero_one", "log"])
@pytest.mark.parametrize(
    "labels",
    [
        IS_HIGH,
        np.where(IS_HIGH, 1, -1),
        np.where(IS_HIGH, 10.0, 3.0),
        np.where(IS_HIGH, "high", "low").tolist(),
        pandas.Series(np.where(IS_HIGH, "b", "a"), dtype="category"),
        pandas.Series(IS_HIGH, dtype="boolean"),
    ],
)
@pytest.mark.slow
def test_the_type_of_the_labels_does_not_matter(labels, loss):
    expected = terms(decomposed(LogisticRegression(), X, IS_HIGH.astype(int), loss=loss))
    assert terms(decomposed(LogisticRegression(), X, labels, loss=loss)) == pytest.approx(expected, rel=1e-4)


def test_a_pipeline_gets_the_frame_with_its_column_names():
    frame = FRAME.assign(side=np.where(IS_HIGH, "up", "down"))
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["side"])), LinearRegression())
    result = decomposed(pipeline, frame, 5.0 * IS_HIGH)
    assert terms(result)["error"] == pytest.approx(0)
    assert result.to_dict()["table"]["inputs"] == ["a", "b", "c", "side"]


@pytest.mark.parametrize("container", [list, np.array, pandas.Series])
def test_a_pipeline_may_take_texts(container):
    texts = container([f"a {'good' if high else 'poor'} film" for high in IS_HIGH])
    assert terms(decomposed(make_pipeline(CountVectorizer(), MultinomialNB()), texts, IS_HIGH))["error"] == 0


def test_the_estimator_is_cloned_and_seeded_for_every_fit():
    tree = ExtraTreeRegressor()
    first, again, other = (terms(decomposed(tree, X, Y, seed=seed, workers=2)) for seed in (0, 0, 1))
    assert first == again != other
    assert vars(tree) == vars(ExtraTreeRegressor())


@pytest.mark.slow
def test_a_slow_estimator_gives_the_same_digits_from_worker_processes(monkeypatch):
    class Local(ExtraTreeRegressor):
        pass

    expected = terms(decomposed(Local(), FRAME, Y))
    monkeypatch.setattr("bvdesk.api.decomposing.WORTH_PROCESSES_SECONDS", 0)
    assert terms(decomposed(Local(), FRAME, Y, workers=2)) == expected


@pytest.mark.parametrize(
    ("estimator", "x", "y", "message"),
    [
        (Ridge, X, Y, "estimator: must be an object"),
        (Ridge(), None, Y, "X: must be an array"),
        (Ridge(), np.ma.masked_greater(X, 1), Y, "X: has masked values"),
        (Ridge(), X, Y[1:], "y: has 59 values, but X has 60 rows"),
        (Ridge(), X, X, "y: must be a single column"),
        (Ridge(), X, np.where(IS_HIGH, Y, np.nan), "y: has .* missing"),
        (Ridge(), X, np.ma.masked_greater(Y, 1), "y: has .* missing"),
        (Ridge(), X, np.where(IS_HIGH, Y, np.inf), "y: has infinite"),
        (Ridge(), X, Y.astype(str), "needs numbers"),
        (Ridge(), X, Y + 1j, "needs numbers"),
        (Ridge(), FRAME, pandas.Series(Y, SHUFFLED), "y: has the index of X in another order"),
        (Ridge(), FRAME.set_axis(SHUFFLED + 1), pandas.Series(Y), "y: has"),
        (LinearSVC(), X, Y, "holds fractions"),
        (LinearSVC(), X, [1, "1", "a"] * 20, "mixes"),
        (LinearSVC(), X, ["a", None, "b"] * 20, "20 missing"),
        (LinearSVC(), X, [1] * 60, "must have 2 to"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_data_that_could_give_a_wrong_number_is_refused(estimator, x, y, message):
    with pytest.raises(bvdesk.InputError, match=message):
        decomposed(estimator, x, y)


def test_when_every_fit_fails_the_first_cause_is_raised():
    with pytest.raises(bvdesk.InputError, match=r"every fit of Ridge failed.*contains NaN"):
        decomposed(Ridge(), np.where(X > 0, X, np.nan), Y)


def test_the_result_of_a_live_estimator_opens_for_viewing_only(tmp_path):
    result, path = decomposed(LogisticRegression(), FRAME, IS_HIGH), tmp_path / "live.bvdesk"
    result.save(path)
    loaded = bvdesk.load(path)
    assert (
        loaded.to_dict(pointwise=True)
        == result.to_dict(pointwise=True)
        == bvdesk.run(path).to_dict(pointwise=True)
    )
    loaded.save(tmp_path / "report.html")
    estimate = loaded._estimate
    for more in (
        lambda: bvdesk.run(path, learning_sets=8),
        lambda: python_script(estimate),
        lambda: bvdesk.load(path).diagnose(),
    ):
        with pytest.raises(bvdesk.InputError, match=r"Python session|live Python estimator"):
            more()
