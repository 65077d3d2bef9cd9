import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bvdesk.learners.trees.pruning import pruning_levels
from bvdesk.learners.trees.tree import Tree
from bvdesk.learning_set import LearningSet
from tests.learners.tree_samples import friedman, waveform


def scikit_tree(data, level=0.0):
    return DecisionTreeRegressor(ccp_alpha=level, random_state=0).fit(data.x, data.y)


def scikit_levels(data):
    """A level for each subtree of scikit-learn's pruning sequence, the smallest tree first."""
    ends = scikit_tree(data).cost_complexity_pruning_path(data.x, data.y).ccp_alphas
    return np.append(np.sqrt(ends[:-1] * ends[1:]), 1e9)[::-1]


def squared_errors(growing, held_out, levels):
    return np.array(
        [((scikit_tree(growing, level).predict(held_out.x) - held_out.y) ** 2).sum() for level in levels]
    )


def one_input(size, seed):
    """With one input, no tie between inputs can decide a test."""
    rng = np.random.default_rng(seed)
    x = rng.permutation(size)[:, None] / 64
    return LearningSet(x, np.sin(6 * x[:, 0]) + rng.normal(0, 0.4, size))


def test_pruning_levels_are_scikit_learns():
    data = friedman(200)
    tree = Tree().fit(data, 0).tree(0)
    levels = pruning_levels(tree, tree.first_tests([None])[0])
    expected = scikit_tree(data).cost_complexity_pruning_path(data.x, data.y).ccp_alphas[1:]
    assert_allclose(np.unique(levels[levels > 0]), expected, rtol=1e-6, atol=1e-11)


@pytest.mark.parametrize("level", [0.01, 0.02, 0.05])
def test_classes_are_pruned_by_entropy_as_in_scikit_learn(level):
    data = waveform(1000)
    tree = Tree().fit(data, 0).tree(0)
    kept = pruning_levels(tree, tree.first_tests([None])[0]) > level * np.log(2)  # theirs is in bits
    theirs = DecisionTreeClassifier(criterion="entropy", ccp_alpha=level, random_state=0).fit(data.x, data.y)
    assert kept.sum() == theirs.get_n_leaves() - 1


@pytest.mark.parametrize("seed", range(3))
def test_hold_out_picks_the_subtree_that_errs_least_on_the_held_out_rows(seed):
    data, learner = one_input(90, seed), Tree(pruning="holdout")
    mask = learner.held_out(data, seed)
    assert mask.sum() == 30
    growing, held_out = data.take(np.flatnonzero(~mask)), data.take(np.flatnonzero(mask))
    levels = scikit_levels(growing)
    expected = scikit_tree(growing, levels[squared_errors(growing, held_out, levels).argmin()])
    assert_allclose(learner.fit(data, seed).predict(data.x)[0, :, 0], expected.predict(data.x))


@pytest.mark.parametrize("seed", range(3))
def test_cross_validation_picks_the_level_that_errs_least_and_keeps_all_rows(seed):
    data = one_input(60, seed)
    folds, levels = data.folds(4, np.random.default_rng(seed)), scikit_levels(data)
    errors = sum(
        squared_errors(data.take(np.flatnonzero(learning)), data.take(np.flatnonzero(tested)), levels)
        for learning, tested in folds
    )
    expected = scikit_tree(data, levels[errors.argmin()]).predict(data.x)
    assert_allclose(Tree(pruning="cv", folds=4).fit(data, seed).predict(data.x)[0, :, 0], expected)


@pytest.mark.parametrize("pruning", ["holdout", "cv"])
def test_pruning_drops_the_tests_that_fit_wrong_labels(pruning):
    rng = np.random.default_rng(0)
    x = rng.random((600, 3))
    data = LearningSet(x, ((x[:, 1] > 0.5) ^ (rng.random(600) < 0.15)).astype(int), classes=2)
    assert Tree().fit(data, 0).measures(0)["tests"] > 50
    assert np.median([Tree(pruning=pruning).fit(data, seed).measures(0)["tests"] for seed in range(9)]) == 1


@pytest.mark.parametrize("pruning", ["holdout", "cv"])
def test_copies_of_a_row_do_not_vouch_for_each_other(pruning):
    rng = np.random.default_rng(0)
    noise = LearningSet(rng.random((100, 3)), rng.normal(size=100)).take(np.repeat(np.arange(100), 4))
    assert np.median([Tree(pruning=pruning).fit(noise, seed).measures(0)["tests"] for seed in range(9)]) < 5


@pytest.mark.parametrize("pruning", ["holdout", "cv"])
def test_one_distinct_row_gives_one_leaf(pruning):
    data = friedman(5).take(np.zeros(3, int))
    assert_allclose(Tree(pruning=pruning).fit(data, 0).predict(data.x), data.y[0])
