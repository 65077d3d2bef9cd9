import json
from pathlib import Path

import numpy as np
import pandas
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, brier_score_loss

import bvdesk
from bvdesk.cli import main
from tests.decomposition import by_definition
from tests.engine.running import all_predictions, digits, row_of, values

RNG = np.random.default_rng(0)
Y = RNG.normal(size=40)
NUMBERS = Y + 0.5 + RNG.normal(size=(12, 40))
NAMES = np.array(["ant", "bee", "cow"])
CLASSES = NAMES[RNG.integers(3, size=40)]
SHARES = RNG.dirichlet(np.ones(3), (12, 40))
LABELS = NAMES[SHARES.argmax(axis=2)]
WEIGHTS = RNG.integers(4, size=40)


def terms(*arguments, **options):
    row = bvdesk.from_predictions(*arguments, **options).to_dict()["rows"][0]
    return {name: term["value"] for name, term in row["terms"].items()}


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize(
    "scheme", ["squared", "brier", "log", "domingos", "kohavi_wolpert", "james", "breiman"]
)
def test_the_terms_equal_their_definitions(scheme, weights):
    given, y, truth = SHARES, CLASSES, (CLASSES[:, None] == NAMES).astype(float)
    if scheme == "squared":
        given, y, truth = NUMBERS[..., None], Y, Y[:, None]
    choice = {"loss" if scheme in ("squared", "brier", "log") else "decomposition": scheme}
    each = [by_definition.of_scheme(scheme, given[:, case], truth[case]) for case in range(40)]
    expected, before = by_definition.mean_of(each, weights), given.copy()
    found = terms(given, y, sample_weight=weights, **choice)
    assert [found[name] for name in ("error", "bias2_plus_noise", "variance")] == pytest.approx(
        [expected[name] for name in ("error", "bias2", "variance")]
    )
    assert np.array_equal(given, before)


def test_the_predictions_of_a_run_give_that_runs_variance():
    row = row_of("friedman1", "tree", learning_size=50)
    found = terms(all_predictions(row)[..., 0], row.source.truth[:, 0])
    assert (found["variance"], found["bias2_plus_noise"]) == pytest.approx(
        (values(row)["variance"], values(row)["bias2"])
    )


def test_labels_in_any_container_give_the_error_rate():
    expected = 1 - np.mean([accuracy_score(CLASSES, one) for one in LABELS])
    for given, y in (
        (LABELS, CLASSES),
        (LABELS.tolist(), list(CLASSES)),
        (pandas.DataFrame(LABELS), pandas.Categorical(CLASSES)),
    ):
        assert terms(given, y)["error"] == pytest.approx(expected)
    assert terms(LABELS == "bee", CLASSES == "bee") == terms(1.0 * (LABELS == "bee"), 1 * (CLASSES == "bee"))


def test_for_two_classes_the_seconds_probability_will_do():
    y, shares = np.where(CLASSES == "bee", "yes", "no"), SHARES[..., 0]
    expected = np.mean([brier_score_loss(y, one, pos_label="yes") for one in shares])
    assert terms(shares, y, loss="brier")["error"] == pytest.approx(expected)


def test_equal_weights_change_no_interval():
    plain, weighted = (
        bvdesk.from_predictions(NUMBERS, Y, sample_weight=w).to_frame() for w in (None, [7] * 40)
    )
    pandas.testing.assert_frame_equal(plain, weighted)


def test_differences_are_paired():
    result = bvdesk.from_predictions({"a": NUMBERS, "b": NUMBERS + 0.05}, Y).to_dict()
    gaps = (NUMBERS + 0.05 - Y) ** 2 - (NUMBERS - Y) ** 2
    over_sets = stats.t.ppf(0.975, 11) * stats.sem(gaps.mean(axis=1))
    half_width = np.hypot(over_sets, stats.norm.ppf(0.975) * stats.sem(gaps.mean(axis=0)))
    (difference,) = result["differences"]
    assert (difference["learner"], difference["minus"]) == ("b", "a")
    expected = gaps.mean() + np.array([0, -half_width, half_width])
    assert list(difference["terms"]["error"].values()) == pytest.approx(expected, rel=1e-4)


def spoilt(array, value):
    copy = array.astype(object if value is None else array.dtype)
    copy[3, 7] = value
    return copy


@pytest.mark.parametrize(
    ("given", "y", "options", "message"),
    [
        (NUMBERS.T, Y, {}, "Transpose it"),
        (NUMBERS[:, 1:], Y, {}, r"shape \(12, 39\), but y has 40"),
        (NUMBERS[0], Y, {}, "must have the shape"),
        (NUMBERS[:1], Y, {}, "at least 2 learning sets"),
        ([[1, 2], [1]], [1, 2], {}, "different lengths"),
        ({}, Y, {}, "1 to 100 learners"),
        ({"net": spoilt(NUMBERS, np.nan)}, Y, {}, r"predictions.net: has 1 NaN.*\[3, 7\]"),
        (spoilt(NUMBERS, np.inf), Y, {}, "infinite"),
        (spoilt(NUMBERS, 1e200), Y, {}, "too large"),
        (spoilt(LABELS, None), CLASSES, {}, "missing"),
        ([["a", np.nan], ["a", "b"]], ["a", "b"], {}, "NaN"),
        (np.ma.masked_greater(NUMBERS, 2), Y, {}, "missing"),
        (NUMBERS, np.where(Y > 1, np.nan, Y), {}, "y: has .* missing"),
        (LABELS, Y, {}, "one number"),
        (np.char.upper(LABELS), CLASSES, {}, "the classes of y are"),
        (SHARES[..., :2], CLASSES, {}, "2 classes, but y has 3"),
        (np.log(SHARES), CLASSES, {}, "sum to 1"),
        (LABELS, CLASSES, {"loss": "log"}, "needs .* probabilities"),
        (NUMBERS, Y, {"loss": "mse"}, 'loss: must be "squared"'),
        (NUMBERS, Y, {"loss": "poisson"}, "at least 0"),
        (NUMBERS, Y, {"sample_weight": -WEIGHTS}, "none negative"),
        (NUMBERS, Y, {"sample_weight": WEIGHTS[1:]}, "sample_weight: has the shape"),
    ],
)
def test_bad_input_is_refused_with_its_cause(given, y, options, message):
    with pytest.raises(bvdesk.InputError, match=message):
        bvdesk.from_predictions(given, y, **options)


@pytest.mark.parametrize(
    ("given", "y", "options", "warning"),
    [
        (SHARES.argmax(axis=2) + 1, np.arange(40) % 3, {"loss": "zero_one"}, "predicts 3, which y never has"),
        (SHARES.argmax(axis=2), np.arange(40) % 3, {}, "taken for classes"),
        (SHARES[..., 0], np.arange(40) % 2, {}, "taken for numbers"),
        (NUMBERS[:, :12], Y[:12], {}, "as many learning sets as cases"),
        (NUMBERS[[0, 0, 0]], Y, {}, "predicts the same"),
        (NUMBERS, Y, {"sample_weight": 10.0 ** np.arange(40)}, "in effect 1.2 test cases"),
    ],
)
def test_doubtful_input_gets_a_warning(given, y, options, warning):
    warnings = bvdesk.from_predictions(given, y, **options).to_dict()["warnings"]
    (found,) = [one for one in warnings if "no better than always" not in one]
    assert warning in found


@pytest.mark.parametrize(("given", "y"), [(NUMBERS, Y), (SHARES, CLASSES)])
def test_the_result_is_drawn_exported_saved_and_read_by_the_command_line(given, y, tmp_path, capsys):
    result = bvdesk.from_predictions({"a": given, "b": given[::-1][:9]}, y, sample_weight=WEIGHTS)
    for ending in ("csv", "xlsx", "md", "tex", "json", "svg", "html", "bvdesk"):
        result.save(tmp_path / f"result.{ending}", pointwise=ending == "csv")
    assert len(pandas.read_csv(tmp_path / "result.csv")) == 80
    assert result.plot("pointwise").axes
    saved = tmp_path / "result.bvdesk"
    assert digits(bvdesk.load(saved)) == digits(bvdesk.run(saved)) == digits(result)
    assert main(["run", str(saved), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == result.to_dict()
    with pytest.raises(bvdesk.InputError, match="not continued"):
        bvdesk.run(saved, learning_sets=50)


def test_the_saved_work_of_format_2_opens_whole():
    saved = bvdesk.load(Path(__file__).parents[1] / "storage" / "samples" / "predictions.bvdesk").to_frame()
    assert saved["learner"].tolist() == ["near", "far"]
    # Both predict y − 1 and y + 1, and "far" adds 2 at a case that has half of the weight.
    assert saved[["error", "variance"]].to_numpy().ravel() == pytest.approx([1, 2, 3, 2])


def test_cases_that_pandas_labels_in_another_order_are_refused():
    y = pandas.Series(np.random.default_rng(0).normal(size=30))
    sets = y.to_numpy() + np.random.default_rng(1).normal(size=(4, 30))
    assert bvdesk.from_predictions(pandas.DataFrame(sets), y).to_frame()["error"][0] < 2
    shuffled = [pandas.Series(one).sample(frac=1, random_state=at) for at, one in enumerate(sets)]
    for given, targets in ((pandas.DataFrame(sets), y.sort_values()), (shuffled, y.to_numpy())):
        with pytest.raises(bvdesk.InputError, match="another order"):
            bvdesk.from_predictions(given, targets)


def test_many_numbered_classes_are_not_taken_for_a_quantity_in_silence():
    y = np.arange(200) % 20
    given = np.where(np.random.default_rng(0).random((4, 200)) < 0.1, 3, y)
    assert any('loss="zero_one"' in one for one in bvdesk.from_predictions(given, y).to_dict()["warnings"])


def test_probabilities_in_the_wrong_order_are_pointed_out():
    y = np.arange(90) % 3
    given = 0.8 * np.eye(3)[y] + 0.2 * np.random.default_rng(0).dirichlet(np.ones(3), (4, 90))
    assert bvdesk.from_predictions(given, y).to_dict()["warnings"] == []
    (warning,) = bvdesk.from_predictions(given[..., [2, 0, 1]], y).to_dict()["warnings"]
    assert "order" in warning
