from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.learners.base import Fit
from bvdesk.learners.trees import fit, growing, predicting
from bvdesk.learners.trees.tree import Tree
from bvdesk.learning_set import LearningSet, Scaling
from tests.learners.tree_samples import assert_path_equals_refits, friedman, waveform

STABILISED = [{"threshold": rule} for rule in ("mean_of_best", "bootstrap", "median")] + [
    {"input_choice": "vote"}
]


@pytest.mark.parametrize("tests", [1, 3, 25])
def test_regression_tree_agrees_with_scikit_learn(tests):
    data, cases = friedman(600), friedman(500, seed=1).x
    theirs = DecisionTreeRegressor(max_leaf_nodes=tests + 1, random_state=0).fit(data.x, data.y)
    assert_allclose(Tree(max_tests=tests).fit(data, 0).predict(cases)[0, :, 0], theirs.predict(cases))


@pytest.mark.parametrize("tests", [1, 3, 15])
def test_classification_tree_agrees_with_scikit_learn(tests):
    data, cases = waveform(1000), waveform(500, seed=1).x
    theirs = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=tests + 1, random_state=0)
    expected = theirs.fit(data.x, data.y).predict_proba(cases)
    assert_allclose(Tree(max_tests=tests).fit(data, 0).predict(cases)[0], expected)


@pytest.mark.parametrize("data", [friedman(600), waveform(1000)], ids=["numbers", "classes"])
def test_repeated_rows_act_as_scikit_learns_weights(data):
    rows = np.random.default_rng(0).integers(len(data), size=len(data))
    ours = Tree.resample_fitter([Tree(max_tests=10)], data)(rows[None], [0]).fits[0].predict(data.x)[0]
    weights = np.bincount(rows, minlength=len(data))
    if data.classes:
        theirs = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=11, random_state=0)
        assert_allclose(ours, theirs.fit(data.x, data.y, weights).predict_proba(data.x))
    else:
        theirs = DecisionTreeRegressor(max_leaf_nodes=11, random_state=0)
        assert_allclose(ours[:, 0], theirs.fit(data.x, data.y, weights).predict(data.x))


def test_tree_without_tests_predicts_the_mean():
    data = friedman(50)
    model = Tree(max_tests=0).fit(data, 0)
    assert_allclose(model.predict(data.x), data.y.mean())
    assert model.measures(0) == {"tests": 0}


@pytest.mark.parametrize("options", [{}, *STABILISED], ids=str)
@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    table=st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=30),
    classes=st.sampled_from([0, 5]),
)
def test_full_tree_predicts_the_mean_of_the_rows_with_equal_inputs(options, table, classes):
    table = np.array(table)
    data = LearningSet(table[:, :2].astype(float), table[:, 2].astype(int if classes else float), classes)
    expected = [data.targets()[(data.x == case).all(axis=1)].mean(axis=0) for case in data.x]
    assert_allclose(Tree(**options).fit(data, 0).predict(data.x)[0], expected, atol=1e-12)


def test_neighbouring_floats_are_told_apart():
    x = 1 + np.arange(4)[:, None] * np.finfo(float).eps
    assert_array_equal(Tree().fit(LearningSet(x, np.arange(4.0)), 0).predict(x).ravel(), np.arange(4))


def test_large_target_gives_the_same_tree():
    data, cases = friedman(300), friedman(300, seed=1).x
    data = replace(data, y=(data.y + 1e9) - 1e9)
    shifted = Tree().fit(replace(data, y=data.y + 1e9), 0).predict(cases)
    assert_allclose(shifted - 1e9, Tree().fit(data, 0).predict(cases), atol=1e-6, rtol=0)


def test_tree_may_be_thousands_of_tests_deep():
    data = LearningSet(np.arange(4000.0)[:, None], np.arange(4000) % 2, classes=2)
    assert_array_equal(Tree().fit(data, 0).predict(data.x)[0], data.targets())


def test_ties_favour_no_input():
    data = friedman(500)
    copies = LearningSet(np.repeat(data.x[:, :1], 4, axis=1), data.y)
    tested = Tree().fit(copies, 0).explain(0).input
    assert np.bincount(tested[tested >= 0]).min() > 80


def test_growth_that_pauses_gives_the_same_tree(monkeypatch):
    data, cases = friedman(200), friedman(200, seed=1).x
    unbroken = Tree().fit(data, 0).predict(cases)
    monkeypatch.setattr(growing, "VALUES_PER_CALL", 100)
    assert_array_equal(Tree().fit(data, 0).predict(cases), unbroken)


@pytest.mark.parametrize("draw", [friedman, waveform])
@pytest.mark.parametrize("options", [{}, *STABILISED], ids=str)
@pytest.mark.parametrize("limits", [(None,), (4, None, 0, 30)], ids=["one", "path"])
def test_trees_that_grow_together_equal_those_grown_alone(monkeypatch, draw, options, limits):
    monkeypatch.setattr(growing, "VALUES_PER_CALL", 3000)  # pauses within trees, and between them
    monkeypatch.setattr(fit, "CELLS_PER_CALL", 1500)
    variants, seeds = [Tree(max_tests=limit, **options) for limit in limits], [7, 2**40, 7, 3, 0]
    sets = [draw(60, seed) for seed in range(5)]
    sets[1] = replace(sets[1], x=sets[1].x.round(1))
    sets[2] = replace(sets[2], y=np.zeros_like(sets[2].y))
    together = Tree.fit_each(variants, sets, seeds)
    alone = [Tree.fit_path(variants, data, seed) for data, seed in zip(sets, seeds, strict=True)]
    own, uneven = [draw(20, seed).x for seed in range(5, 10)], [draw(count).x for count in range(1, 6)]
    for inputs in (own, own[:1] * 5, own[:3], uneven, []):
        for predictions, one, x in zip(together.predict(inputs), alone[: len(inputs)], inputs, strict=True):
            assert_array_equal(predictions, one.predict(x))
    for joint, one in zip(together.fits, alone, strict=True):
        assert_array_equal(joint.predict(own[0]), one.predict(own[0]))
        np.testing.assert_equal(joint.all_measures(len(limits)), Fit.all_measures(one, len(limits)))


def test_growth_can_be_cancelled():
    fit_rows, stop = Tree.resample_fitter([Tree()], friedman(50)), Event()
    stop.set()
    with cancelled_by(stop), pytest.raises(Cancelled):
        fit_rows(np.arange(50)[None], [0])


@pytest.mark.parametrize("data", [friedman(120), waveform(120)], ids=["numbers", "classes"])
@pytest.mark.parametrize("options", [{}, {"pruning": "holdout"}, {"pruning": "cv"}, *STABILISED], ids=str)
def test_path_over_size_equals_its_refits(data, options):
    assert_path_equals_refits([Tree(max_tests=size, **options) for size in (5, 0, 1, None, 20, 999)], data)


def test_explanation_holds_one_variant_in_the_tables_own_units():
    x = np.column_stack([np.zeros(4), np.arange(4.0)])
    scaling = Scaling(("a", "b"), np.array([3, 7]), np.array([0, 100.0]), np.array([1, 10.0]))
    data = LearningSet(x, np.array([0, 1, 10, 12.0]), scaling=scaling)
    path = Tree.fit_path([Tree(), Tree(max_tests=2)], data, 0)
    assert path.measures(1) == {"tests": 2, "root_input": 7, "root_threshold": 115}
    nodes = path.explain(1)
    assert nodes.input_names == ("a", "b")
    assert_array_equal(nodes.input, [1, -1, 1, -1, -1])
    assert_array_equal(nodes.threshold[[0, 2]], [115, 125])
    assert_array_equal([nodes.left[[0, 2]], nodes.right[[0, 2]]], [[1, 3], [2, 4]])
    assert_array_equal(nodes.rows, [4, 2, 2, 1, 1])
    assert_allclose(nodes.value[:, 0], [5.75, 0.5, 11, 10, 12])


def test_no_kind_of_array_compiles_again_after_load():
    Tree().load()
    before = len(growing._grow.signatures), len(predicting._predict.signatures)
    for data in (friedman(30), waveform(30), LearningSet(np.zeros((1, 1)), np.zeros(1))):
        data.x.flags.writeable = data.y.flags.writeable = False
        for cases in (data.x, data.x[::2], data.x.copy(order="F"), data.x[:0]):
            Tree.fit_path([Tree(), Tree(max_tests=1)], data, 2**70).predict(cases)
    assert (len(growing._grow.signatures), len(predicting._predict.signatures)) == before


@pytest.mark.parametrize(
    ("tree", "hidden", "name"),
    [
        (Tree(), "", "Full tree"),
        (Tree(), "max_tests", "Tree"),
        (Tree(max_tests=3), "", "Tree, 3 tests"),
        (Tree(pruning="cv", threshold="median"), "", "Tree, CV pruned, median thresholds"),
        (Tree(threshold="median"), "threshold", "Full tree"),
    ],
)
def test_name_tells_the_settings_that_are_not_swept(tree, hidden, name):
    assert tree.describe(hidden) == name
