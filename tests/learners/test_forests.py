import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import ensemble

from bvdesk.learners.ensembles.bagging import Bagging
from bvdesk.learners.ensembles.forests import ExtraTrees, RandomForest, RandomTrees
from bvdesk.learners.trees.growing import Grower
from bvdesk.learners.trees.tree import Tree
from bvdesk.learning_set import LearningSet
from tests.learners.tree_samples import assert_path_equals_refits, error, friedman, impurity, waveform


def roots(forest, data, count):
    """The input and threshold at the root of so many of the forest's trees."""
    grower = Grower([data], forest.rule(data), [1])
    measures = [fit.measures(0) for fit in grower.fit_each(np.arange(len(data))[None], range(count)).fits]
    return np.array([[each["root_input"], each["root_threshold"]] for each in measures]).T


@pytest.mark.parametrize("forest", [RandomTrees, ExtraTrees, RandomForest])
@pytest.mark.parametrize("data", [friedman(80), waveform(80)], ids=["numbers", "classes"])
def test_paths_equal_their_refits(forest, data):
    assert_path_equals_refits([forest(size=size) for size in (4, 1, 9)], data)
    assert_path_equals_refits([forest(size=3, max_tests=tests) for tests in (0, 4, None)], data)


@pytest.mark.parametrize("forest", [RandomTrees(size=3), ExtraTrees(size=3, inputs_tried=1)], ids=repr)
def test_random_tests_pass_over_constant_inputs_and_fit_every_row(forest):
    data = friedman(100)
    data = LearningSet(np.column_stack([np.ones((100, 5)), data.x]), data.y)
    model = forest.fit(data, 0)
    assert_allclose(model.predict(data.x)[0, :, 0], data.y)
    assert model.measures(0) == {"tests": 3 * 99}


@pytest.mark.parametrize(
    ("ours", "theirs", "problem"),
    [
        (ExtraTrees(), ensemble.ExtraTreesRegressor(25), friedman),
        (RandomForest(inputs_tried=2), ensemble.RandomForestRegressor(25, max_features=2), friedman),
        (ExtraTrees(), ensemble.ExtraTreesClassifier(25, criterion="entropy"), waveform),
        (RandomForest(), ensemble.RandomForestClassifier(25, criterion="entropy"), waveform),
    ],
    ids=lambda value: type(value).__name__,
)
def test_error_and_size_match_scikit_learns(ours, theirs, problem):
    test, errors, sizes = problem(1500, seed=99), [], []
    for seed in range(12):
        data = problem(200, seed)
        model = ours.fit(data, seed)
        theirs.set_params(random_state=seed).fit(data.x, data.y)
        expected = theirs.predict_proba(test.x) if data.classes else theirs.predict(test.x)[:, None]
        errors.append([error(model.predict(test.x)[0], test), error(expected, test)])
        sizes.append([model.measures(0)["tests"], sum(tree.get_n_leaves() - 1 for tree in theirs)])
    assert_allclose(*np.mean(errors, axis=0), rtol=0.05)
    assert_allclose(*np.mean(sizes, axis=0), rtol=0.03)


def test_thresholds_follow_their_distributions():
    x = np.random.default_rng(0).gamma(4, size=(200, 1))
    data, low, high, mean, sd = LearningSet(x, x[:, 0]), x.min(), x.max(), x.mean(), x.std()
    gaussian = stats.truncnorm((low - mean) / sd, (high - mean) / sd, mean, sd)
    assert stats.kstest(roots(RandomTrees(), data, 1000)[1], gaussian.cdf).pvalue > 0.001
    assert stats.kstest(roots(ExtraTrees(), data, 1000)[1], stats.uniform(low, high - low).cdf).pvalue > 0.001


@pytest.mark.parametrize("classes", [0, 2])
def test_random_trees_take_the_first_test_that_reaches_the_score(classes):
    y = np.repeat([0, 1], 20)
    weak = np.isin(np.arange(40), range(15, 30))
    data = LearningSet(np.column_stack([y, weak]).astype(float), y if classes else y.astype(float), classes)
    whole = impurity(data, slice(None))
    gain = whole - impurity(data, weak) - impurity(data, ~weak)
    score = 2 * gain / (whole + 40 * stats.entropy([15, 25])) if classes else gain / whole
    assert roots(RandomTrees(min_score=score * 0.999), data, 400)[0].mean() == pytest.approx(0.5, abs=0.1)
    assert not roots(RandomTrees(min_score=score * 1.001), data, 400)[0].any()


def test_random_trees_are_no_worse_than_bagging_on_waveform():
    test, sets = waveform(2000, seed=99), [waveform(1000, seed) for seed in range(10)]
    random, bagged = (
        np.mean([error(learner.fit(data, seed).predict(test.x)[0], test) for seed, data in enumerate(sets)])
        for learner in (RandomTrees(), Bagging(base=Tree()))
    )
    assert random <= bagged
