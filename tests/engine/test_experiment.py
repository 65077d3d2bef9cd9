import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bvdesk
from bvdesk.engine.experiment import READY_PROBLEMS, Experiment
from bvdesk.engine.plan import open_sources
from bvdesk.errors import InputError
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.experiment_file import experiment_data, write_toml
from bvdesk.storage.opening import open_file
from tests.engine.mutations import VALUES, mutated
from tests.engine.running import INPUTS, estimate_of, experiment, plan_of, sweep

BAGGED = {"kind": "bagging", "size": 2, "base": {"kind": "knn"}}
SELECT = {"kind": "select", "base": {"kind": "polynomial"}, "parameter": "degree", "values": [1, 2]}
TABLE = {"kind": "table", "path": str(INPUTS / "clean.csv")}
IRIS = {"kind": "sample", "name": "iris"}
SEEDS = [
    experiment({"kind": "formula", "function": "x1*x2"}, BAGGED, SELECT, sweep=sweep("k", 1, 2), seed=1),
    experiment(TABLE, {"kind": "tree", "max_tests": 2}, sweep=sweep("learning_size", 5, 9), precision=0.1),
    experiment("coin", "majority", sweep=sweep("problem", "coin", "gaussians"), title="Coins"),
]


def nested(depth):
    return {"kind": "bagging", "base": nested(depth - 1)} if depth else {"kind": "knn"}


def test_a_sweep_binds_to_each_learner_that_has_its_parameter():
    rows = estimate_of("sine", "knn", BAGGED, "linear", sweep=sweep("k", 1, 4)).rows
    assert [row.sweep_value for row in rows] == [1, 4, 1, 4, None]
    assert (rows[1].settings.k, rows[3].settings.base.k) == (4, 4)


def test_a_bare_name_binds_to_the_outermost_part():
    learner = {"kind": "bagging", "size": 2, "base": {"kind": "extra_trees", "size": 3}}
    for name, expected in (("size", (7, 3)), ("base.size", (2, 7))):
        found = plan_of(experiment("sine", learner, sweep=sweep(name, 7))).learners[0].groups[0].variants[0]
        assert (found.size, found.base.size) == expected


def test_none_among_the_values_means_absent():
    rows = estimate_of("sine", "tree", sweep=sweep("max_tests", 2, "none")).rows
    assert [row.measures["tests"] for row in rows] == [2, 24]


def test_equal_learners_get_distinct_names():
    assert len(set(Experiment.parse(experiment("sine", "knn", "knn", "knn")).learner_names())) == 3


def test_defaults_follow_the_problem():
    def resolved(problem):
        found = plan_of(experiment(problem, "knn", learning_sets=5)).experiment
        return found.learning_sets, found.learning_size, found.loss, found.decomposition

    assert resolved("friedman1") == (5, 500, "squared", None)
    assert resolved("gaussians") == (5, 100, "zero_one", "domingos")
    assert resolved(IRIS) == (10, None, "zero_one", "kohavi_wolpert")
    assert resolved(IRIS | {"protocol": "disjoint"}) == (6, 60, "zero_one", "kohavi_wolpert")


@pytest.mark.parametrize("name", READY_PROBLEMS)
def test_every_problem_runs_with_its_defaults(name):
    parsed = Experiment.parse(experiment(READY_PROBLEMS[name], "mean"))
    has_classes = next(iter(open_sources(parsed, TableStore()).values())).shape.classes
    row = estimate_of(READY_PROBLEMS[name], "majority" if has_classes else "mean", learning_sets=2).rows[0]
    assert sum(row.terms[part].value for part in row.parts) == pytest.approx(row.terms["error"].value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"learning_set": 3}, 'learning_set: unknown key. Did you mean "learning_sets"'),
        ({"learning_sets": 1}, "learning_sets: must be a whole number from 2"),
        ({"seed": 16**5000}, "seed: must be a whole number"),
        ({"format": 2, "novelty": 1}, "format: 2 comes from a newer release"),
        ({"learners": []}, "learners: must hold 1 to"),
        ({"learners": {"kind": "knn"}}, "learners: must be a list"),
        (
            {"learners": [{"kind": "knn"}, BAGGED | {"base": {"kind": "knn", "k": 0}}]},
            r"learners\[2\].base.k: ",
        ),
        ({"learners": [{"kind": "bagging"}]}, r"learners\[1\].base: is required"),
        ({"learners": [{"kind": "majority"}]}, r"learners\[1\]: Majority \(majority\) predicts a class"),
        ({"learners": [nested(30)]}, "nested deeper"),
        ({"problem": "sine"}, 'problem: must be a table with a "kind"'),
        ({"loss": "log"}, 'loss: must be "squared"'),
        ({"problem": IRIS, "loss": "log", "learners": [{"kind": "svm"}]}, "gives no probabilities"),
        ({"sweep": sweep("degree", 1)}, 'sweep.parameter: no learner has "degree"'),
        ({"sweep": sweep("problem.nois", 1)}, 'Did you mean "problem.noise"'),
        ({"sweep": sweep("k", 1, 0)}, "sweep.values: k must be a whole number"),
        ({"sweep": sweep("k")}, "sweep.values: must be a list of 1 to"),
        ({"sweep": sweep("problem", "sine", "gaussians")}, "all have classes"),
        ({"problem": IRIS, "sweep": sweep("learning_size", 10, 80)}, "sweep.values: .* at most 74"),
        ({"problem": TABLE, "sweep": sweep("problem.header_row", 0, 1)}, "does not have"),
        ({"problem": TABLE | {"target": "nothing"}}, "problem.target: there is no column"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_fault_gives_one_line_that_names_its_field(change, message):
    with pytest.raises(InputError, match=message) as refusal:
        plan_of(experiment("sine", "knn") | change)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            experiment("friedman1", "knn", test_size=10**7, sweep=sweep("k", *range(1, 400))),
            "Reduce test_size",
        ),
        (
            experiment("friedman1", {"kind": "polynomial", "degree": 4}, learning_size=10**7),
            "Reduce learning_size",
        ),
        (experiment("sine", *["knn"] * 100, sweep=sweep("k", *range(1, 1001))), "100,000 rows of results"),
    ],
)
def test_an_experiment_that_is_too_large_is_refused_before_anything_is_drawn(data, message, monkeypatch):
    monkeypatch.delattr("bvdesk.problems.generated.base.Generated.draw_inputs")
    with pytest.raises(InputError, match=message):
        bvdesk.run(data)


@pytest.mark.parametrize("data", SEEDS)
def test_a_written_experiment_reads_back_equal(data, tmp_path):
    resolved = plan_of(data).experiment
    write_toml(tmp_path / "saved.toml", experiment_data(resolved, tmp_path))
    assert open_file(tmp_path / "saved.toml").work.experiment == resolved


@settings(max_examples=500)
@given(VALUES | st.one_of([mutated(seed) for seed in SEEDS]))
def test_any_description_gives_a_result_or_a_refusal(data):
    try:
        parsed = Experiment.parse(data)
        result = bvdesk.run(parsed.changed(learning_sets=2, test_size=5).to_data(), workers=1)
    except InputError as error:
        assert error.reason
    else:
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["rows"]


@settings(max_examples=150)
@given(
    st.integers(0, 80),
    st.integers(0, 5),
    st.binary(max_size=8) | st.text("[]=\"'{}.\n1e", max_size=5).map(str.encode),
)
def test_any_bytes_give_an_experiment_or_a_refusal(tmp_path, start, length, inserted):
    text = b'seed = 1\n[problem]\nkind = "sine"\nnoise = 0.5\n[[learners]]\nkind = "knn"\nk = 3\n'
    (tmp_path / "any.toml").write_bytes(text[:start] + inserted + text[start + length :])
    try:
        assert open_file(tmp_path / "any.toml").work.experiment.learners
    except InputError as error:
        assert error.reason
