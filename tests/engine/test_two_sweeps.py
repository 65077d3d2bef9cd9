"""A sweep across a second parameter."""

import pytest

import bvdesk
from tests.engine.running import digits, experiment, sweep

K, SIZE, NOISE = sweep("k", 1, 4, 7), sweep("learning_size", 10, 30), sweep("problem.noise", 0.1, 1)
BAGGED = {"kind": "bagging", "size": 2, "base": {"kind": "knn"}}


def both(along, across, *learners):
    return experiment("sine", *learners, sweep=along | {"across": across})


def fixed(name, value, data):
    """The experiment of `BAGGED` with one parameter set by hand."""
    learner = data["learners"][0]
    return (
        data
        | {
            "k": {"learners": [learner | {"base": {"kind": "knn", "k": value}}]},
            "size": {"learners": [learner | {"size": value}]},
            "learning_size": {"learning_size": value},
            "problem.noise": {"problem": {"kind": "sine", "noise": value}},
        }[name]
    )


@pytest.mark.parametrize(("along", "across"), [(K, SIZE), (SIZE, K), (K, sweep("size", 1, 3)), (NOISE, SIZE)])
def test_each_row_equals_a_run_of_its_own_and_the_second_parameter_varies_slowest(along, across):
    rows = bvdesk.run(both(along, across, BAGGED)).to_dict()["rows"]
    grid = [(slow, fast) for slow in across["values"] for fast in along["values"]]
    assert [(row["across_value"], row["sweep_value"]) for row in rows] == grid
    for row, (slow, fast) in zip(rows, grid, strict=True):
        data = fixed(along["parameter"], fast, fixed(across["parameter"], slow, experiment("sine", BAGGED)))
        alone = bvdesk.run(data).to_dict()["rows"][0]["terms"]
        assert all(row["terms"][name] == pytest.approx(term) for name, term in alone.items())


def test_a_learner_has_rows_only_for_the_parameters_that_it_has_and_is_paired_at_each_position():
    result = bvdesk.run(both(K, sweep("degree", 1, 2), "knn", "polynomial", "mean")).to_dict()
    places = [(row["learner"], row["across_value"], row["sweep_value"]) for row in result["rows"]]
    assert places[2:] == [
        ("k-NN", None, 7),
        ("Polynomial", 1, None),
        ("Polynomial", 2, None),
        ("Mean", None, None),
    ]
    errors = {
        place: row["terms"]["error"]["value"] for place, row in zip(places, result["rows"], strict=True)
    }
    paired = [one for one in result["differences"] if one["learner"] == "Polynomial"]
    assert [(one["across_value"], one["sweep_value"]) for one in paired] == [
        (d, k) for d in (1, 2) for k in (1, 4, 7)
    ]
    assert paired[4]["terms"]["error"]["value"] == pytest.approx(
        errors["Polynomial", 2, None] - errors["k-NN", None, 4]
    )


def test_it_is_in_tables_figures_and_saved_work(tmp_path):
    data = both(K, SIZE, "knn", "linear")
    result = bvdesk.run(data)
    assert result.to_frame().iloc[3, :3].to_dict() == {
        "learner": "k-NN",
        "across_value": 30,
        "sweep_value": 1,
    }
    assert result.plot("tradeoff").axes[0].get_title() == "k-NN, N = 30"
    result.save(tmp_path / "work.bvdesk")
    assert digits(bvdesk.run(tmp_path / "work.bvdesk", learning_sets=9)) == digits(
        bvdesk.run(data, learning_sets=9)
    )
    assert "across_value" not in bvdesk.run(experiment("sine", "knn", sweep=K)).to_dict()["rows"][0]


@pytest.mark.parametrize(
    ("along", "across", "message"),
    [
        (K, K, "sweep.across.parameter: must be apart"),
        (K, sweep("base.k", 2), "must be apart"),
        (NOISE, sweep("problem", "sine"), "must be apart"),
        (K, sweep("kk", 1), 'sweep.across.parameter: no learner has "kk"'),
        (SIZE, sweep("k", 0), "sweep.across.values: k must be"),
        (K, SIZE | {"across": NOISE}, "sweep.across.across: unknown key"),
        (sweep("k", *range(1, 101)), sweep("size", *range(1, 101)), "10,000 rows"),
    ],
)
def test_a_wrong_second_parameter_is_refused_by_name(along, across, message):
    with pytest.raises(bvdesk.InputError, match=message):
        bvdesk.run(both(along, across, BAGGED))
