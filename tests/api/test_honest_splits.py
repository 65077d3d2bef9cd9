"""Groups, time, test tables, weights and the baseline, from every door, against independent answers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import bvdesk
from bvdesk.cli import main
from tests.chance import Figure, agree, figure, mean_of
from tests.tables.samples import INPUTS

SAMPLES = Path(__file__).parents[1] / "storage" / "samples"
RNG = np.random.default_rng(0)
FRAME = pandas.DataFrame(
    {
        "who": np.arange(200) // 4,
        "day": pandas.date_range("2021-01-01", periods=200),
        "x": RNG.normal(size=200),
        "w": RNG.integers(0, 5, 200),
        "town": RNG.choice(["Gent", "Oslo"], 200),
    }
).assign(y=lambda frame: frame.x + RNG.normal(size=200))
X, Y = FRAME[["x"]], FRAME.y


def table_run(path, learner="tree", sets=50, **choices):
    problem = {"kind": "table", "path": str(path), **choices}
    return bvdesk.run({"problem": problem, "learners": [{"kind": learner}], "learning_sets": sets})


def term(result, name="error"):
    return result.to_dict()["rows"][0]["terms"][name]


def written(path, frame):
    frame.to_csv(path, index=False)
    return path


def subjects(rng, count):
    groups = np.repeat(np.arange(count), 5)
    x = rng.normal(size=(count, 2))[groups] + 0.02 * rng.normal(size=(5 * count, 2))
    return x, x[:, 0] + rng.normal(size=count)[groups] + 0.3 * rng.normal(size=5 * count), groups


def test_grouped_terms_are_those_of_new_subjects():
    rng, errors, variances = np.random.default_rng(0), [], []
    for _ in range(200):
        x, y, _ = subjects(rng, 100)
        first, second = (KNeighborsRegressor(1).fit(*subjects(rng, 40)[:2]).predict(x) for _ in range(2))
        errors.append(np.mean((first - y) ** 2))
        variances.append(np.mean((first - second) ** 2) / 2)
    problem = {"kind": "subjects_table", "subjects": 100}
    runs = [
        bvdesk.run(
            {"problem": problem, "learners": [{"kind": "knn", "k": 1}], "learning_sets": 10, "seed": seed}
        )
        for seed in range(40)
    ]
    for name, truth in (("error", errors), ("variance", variances)):
        assert agree(mean_of([term(run, name)["value"] for run in runs]), mean_of(truth))
    # 40 intervals of 95% hold the truth fewer than 33 times about once in 1,000.
    assert sum(term(run)["low"] <= np.mean(errors) <= term(run)["high"] for run in runs) >= 33


@pytest.mark.slow
def test_the_interval_of_a_small_variance_is_about_as_wide_as_its_spread_over_tables():
    experiment = {"problem": {"kind": "friedman1_table", "rows": 500}, "learners": [{"kind": "linear"}]}
    found = [figure(term(bvdesk.run(experiment | {"seed": seed}), "variance")) for seed in range(40)]
    needed = 1.96 * np.std([one.value for one in found], ddof=1)
    assert 1 < np.mean([one.half_width for one in found]) / needed < 2


def test_the_sample_files_give_their_honest_numbers():
    assert term(table_run(INPUTS / "repeated_subjects.csv", split="shuffled"))["value"] < 0.1
    assert agree(figure(term(table_run(INPUTS / "repeated_subjects.csv"))), Figure(1.8), 1)
    shuffled, forward = (
        term(table_run(INPUTS / "random_walk.csv", split=split))["value"] for split in ("shuffled", "auto")
    )
    assert forward > 10 * shuffled
    assert agree(
        figure(term(table_run(INPUTS / "sentinel_999.csv", "linear", missing=-999))), Figure(0.11), 1
    )
    assert agree(figure(term(table_run(INPUTS / "row_names.csv"))), Figure(14.5), 1)


@pytest.mark.parametrize(
    ("choices", "arguments"),
    [
        ({"group": "who"}, {"groups": FRAME.who}),
        ({"time": "day"}, {"time": FRAME.day}),
        ({"time": "day"}, {"time": FRAME.day.astype(str).tolist()}),
        ({"group": "who", "time": "day"}, {"groups": FRAME.who.map("p{}".format), "time": np.arange(200)}),
        ({"weight": "w"}, {"sample_weight": FRAME.w}),
    ],
)
@pytest.mark.slow
def test_a_file_and_python_give_the_same_digits_and_both_are_saved(tmp_path, choices, arguments):
    path = written(tmp_path / "t.csv", FRAME)
    from_file = table_run(path, "linear", ignore=["who", "day", "w", "town"], **choices)
    from_python = bvdesk.decompose(LinearRegression(), X, Y, **arguments)
    for result in (from_file, from_python):
        result.save(tmp_path / "work.bvdesk")
        for name in ("error", "variance"):
            assert term(bvdesk.load(tmp_path / "work.bvdesk"), name) == pytest.approx(term(from_file, name))
        (tmp_path / "work.bvdesk").unlink()


def test_a_test_table_holds_the_cases_of_every_model(tmp_path):
    own, test = FRAME[:120], FRAME[120:]
    zero = DummyRegressor(strategy="constant", constant=0)
    plain = bvdesk.decompose(zero, own[["x"]], own.y, test=(test[["x"]], test.y))
    weighted = bvdesk.decompose(zero, own[["x"]], own.y, test=(test[["x"]], test.y), sample_weight=test.w)
    assert term(plain)["value"] == pytest.approx(np.mean(test.y**2))
    assert term(weighted)["value"] == pytest.approx(np.average(test.y**2, weights=test.w))
    assert plain.to_dict()["rows"][0]["baseline"]["value"] == pytest.approx(
        np.mean((test.y - own.y.mean()) ** 2)
    )

    # The test file has its columns and categories in another order, and in capitals.
    other = test[["y", "town", "x"]].assign(town=test.town.str.upper()).rename(columns=str.upper)
    paths = written(tmp_path / "own.csv", own[["x", "town", "y"]]), written(tmp_path / "test.csv", other)
    coded = np.column_stack([FRAME.x, FRAME.town == "Gent"])
    expected = bvdesk.decompose(LinearRegression(), coded[:120], own.y, test=(coded[120:], test.y))
    assert term(table_run(paths[0], "linear", test=str(paths[1]))) == pytest.approx(term(expected))


def test_work_with_a_test_table_goes_on_without_either_file(tmp_path):
    paths = written(tmp_path / "own.csv", FRAME[:120]), written(tmp_path / "test.csv", FRAME[120:])
    whole = table_run(paths[0], sets=12, test=str(paths[1]), group="who")
    table_run(paths[0], sets=4, test=str(paths[1]), group="who").save(tmp_path / "work.bvdesk")
    written(paths[1], FRAME[130:])
    assert "test.csv has changed" in bvdesk.run(tmp_path / "work.bvdesk").to_dict()["warnings"][0]
    for path in paths:
        path.unlink()
    assert term(bvdesk.run(tmp_path / "work.bvdesk", learning_sets=12)) == term(whole)


def test_equal_weights_change_nothing_and_weighted_parts_sum():
    plain, ones, weighted = (
        bvdesk.decompose(LinearRegression(), X, Y, sample_weight=w) for w in (None, np.full(200, 3), FRAME.w)
    )
    assert term(ones, "variance") == pytest.approx(term(plain, "variance"))
    parts = [term(weighted, name)["value"] for name in ("bias2_plus_noise", "variance")]
    assert sum(parts) == pytest.approx(term(weighted)["value"])


def test_with_balanced_classes_one_answer_is_right_for_one_class_in_three():
    y = np.repeat(["a", "b", "c"], [160, 25, 15])
    row = bvdesk.decompose(DummyClassifier(), X, y, sample_weight="balanced").to_dict()["rows"][0]
    assert [row["terms"]["error"]["value"], row["baseline"]["value"]] == pytest.approx([2 / 3, 2 / 3])


@pytest.mark.parametrize("loss", ["squared", "poisson", "zero_one", "brier", "log"])
def test_the_baseline_is_the_loss_of_the_best_constant(loss):
    y = np.array([0] * 30 + [1] * 10)
    given = np.random.default_rng(0).uniform(0.1, 0.9, (3, 40))
    expected = {
        "squared": 0.25 * 0.75,
        "poisson": 2 * 0.25 * np.log(4),
        "zero_one": 0.25,
        "brier": 0.25 * 0.75,
        "log": -0.25 * np.log(0.25) - 0.75 * np.log(0.75),
    }
    frame = bvdesk.from_predictions(given, y, loss=loss).to_frame()
    assert frame["baseline"][0] == pytest.approx(expected[loss], rel=1e-5)


def test_a_low_error_on_a_rare_class_is_called_out_and_a_good_learner_is_not():
    warning = table_run(INPUTS / "rare_positives.csv", "linear").to_dict()["warnings"][0]
    assert 'no better than always answering "no"' in warning and '"balanced"' in warning
    assert "no better" not in str(table_run(INPUTS / "clean.csv", "linear", target="price"))


def test_decompose_runs_the_checks_and_words_their_cures_for_python():
    def said(name, target, **arguments):
        frame = pandas.read_csv(INPUTS / name)
        y = frame.pop(target)
        result = bvdesk.decompose(
            DummyRegressor(), frame, y, 2, **{key: frame[column] for key, column in arguments.items()}
        )
        return " ".join(result.to_dict()["warnings"])

    assert 'pass split="shuffled"' in said("repeated_subjects.csv", "score")
    assert "subject_id" not in said("repeated_subjects.csv", "score", groups="subject_id")
    assert "earlier rows only" in said("random_walk.csv", "price")
    assert '-999 in "y" is cut off' in said("sentinel_999.csv", "y")
    assert '"price_in_cents" gives the target away' in said("target_twice.csv", "price")
    assert '"row.names" may only number the rows' in said("row_names.csv", "y")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"groups": np.arange(200) % 3}, "groups: gives too few groups: 3"),
        ({"groups": np.arange(199)}, "groups: has the shape"),
        ({"groups": "who"}, "Pass the column itself"),
        ({"groups": FRAME.who.sample(frac=1, random_state=0)}, "another order"),
        ({"time": FRAME.town}, "time: .* cannot be put in order"),
        ({"time": FRAME.x.where(FRAME.w > 0)}, "time: has .* missing"),
        ({"time": np.zeros(200)}, "time: .* no future"),
        ({"sample_weight": FRAME.x}, "sample_weight: .* cannot be negative"),
        ({"sample_weight": np.zeros(200)}, "sample_weight: must be above 0"),
        ({"sample_weight": "balanced"}, "only for classes"),
        ({"test": X}, "must be a pair"),
        ({"test": (FRAME[["w"]], Y)}, "test.X: must have the columns of X"),
        ({"test": (X[:9], Y[:8])}, "test.y: has 8 values"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, cause):
    with pytest.raises(bvdesk.InputError, match=cause):
        bvdesk.decompose(LinearRegression(), X, Y, **arguments)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"group": "town"}, "problem.group: gives too few groups: 2"),
        ({"group": "y", "target": "y"}, "problem.group: cannot be the target"),
        ({"group": "whom"}, 'Did you mean "who"'),
        ({"time": "town"}, "problem.time: .* cannot be put in order"),
        ({"weight": "x"}, "problem.weight: .* cannot be negative"),
        ({"weight": "town"}, "a weight is a number"),
        ({"test": "other.csv"}, 'problem.test: other.csv: .* lacks "x", and also has "z"'),
        ({"test": "absent.csv"}, "problem.test: Cannot read"),
        ({"test": "t.csv"}, "the very rows"),
    ],
)
def test_bad_choices_are_refused_by_name(tmp_path, monkeypatch, choices, cause):
    monkeypatch.chdir(tmp_path)
    written("other.csv", FRAME.rename(columns={"x": "z"}))
    with pytest.raises(bvdesk.InputError, match=cause):
        table_run(written("t.csv", FRAME), **choices)


def test_the_command_line_needs_no_experiment_file(tmp_path, capsys):
    path = written(tmp_path / "t.csv", FRAME.assign(x=FRAME.x.where(FRAME.index % 20 > 0, -200)))
    options = ["--target", "X", "--group", "who", "--time", "day", "--missing", "-200", "--missing", "Oslo"]
    assert main(["run", str(path), "--json", *options]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["table"]["target"], result["table"]["rows"]) == ("x", 190)
    expected = table_run(path, "linear", 10, target="x", group="who", time="day", missing=[-200, "Oslo"])
    assert result["rows"][0]["terms"]["error"] == term(expected)
    assert main(["run", "tradeoff", "--group", "who"]) == 2
    assert "--group: applies only to a table" in capsys.readouterr().err


def test_the_first_releases_work_keeps_its_row_counter_and_goes_on_with_it(tmp_path):
    """The figure is that release's own for 8 sets."""
    result = bvdesk.run(shutil.copy(SAMPLES / "counter.bvdesk", tmp_path), learning_sets=8)
    assert result.to_dict()["table"]["inputs"] == ["row.names", "a"]
    assert term(result)["value"] == pytest.approx(0.752178125)


def test_the_sample_with_groups_weights_and_a_test_table_opens_and_goes_on():
    saved = bvdesk.load(SAMPLES / "grouped.bvdesk")
    assert "grouped by subject_id, weighted by height, tested on 100 further rows" in repr(saved)
    assert term(saved)["value"] == pytest.approx(1.12952493)
    assert bvdesk.run(SAMPLES / "grouped.bvdesk", learning_sets=6).to_dict()["rows"][0]["learning_sets"] == 6


def test_the_baseline_learns_from_neither_the_future_nor_the_test_cases():
    y = np.repeat([1.0, 5.0], 100) + np.tile([-0.1, 0.1], 100)
    forward = bvdesk.decompose(LinearRegression(), X, y, time=np.arange(200))
    fixed = bvdesk.decompose(LinearRegression(), X[:100], y[:100], test=(X[100:], y[100:]))
    for result in (forward, fixed):
        assert result.to_frame()["baseline"][0] == pytest.approx(16, abs=0.1)


def test_test_cases_with_other_labels_are_refused_or_counted():
    y = np.tile(["ok", "fraud"], 50)
    with pytest.raises(bvdesk.InputError, match="other class labels"):
        bvdesk.decompose(DummyClassifier(), X[:100], y, test=(X[100:], np.tile(["0", "1"], 50)))
    result = bvdesk.decompose(DummyClassifier(), X[:100], y, test=(X[100:], ["odd", *y[1:]]))
    assert "1 test case has a class that is never learnt" in repr(result)
