from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from bvdesk.learners.ensembles.bagging import Bagging
from bvdesk.learners.ensembles.dual_pc import TUNING_LEVELS, DualPerturbCombine
from bvdesk.learners.trees.tree import Tree
from bvdesk.learning_set import LearningSet
from tests.learners.tree_samples import assert_path_equals_refits, error, friedman, waveform

BOTH_TASKS = pytest.mark.parametrize("data", [friedman(150), waveform(150)], ids=["numbers", "classes"])


def sum_over_boxes(nodes, x, deviations, index=0, low=-np.inf, high=np.inf):
    """Each leaf's value, weighted by the probability that the noisy case falls in its box."""
    column, threshold = nodes.input[index], nodes.threshold[index]
    if column < 0:
        weights = (norm.cdf(high, x, deviations) - norm.cdf(low, x, deviations)).prod(axis=1)
        return weights[:, None] * nodes.value[index]
    tested = np.arange(x.shape[1]) == column
    left = sum_over_boxes(nodes, x, deviations, nodes.left[index], low, np.where(tested, threshold, high))
    right = sum_over_boxes(nodes, x, deviations, nodes.right[index], np.where(tested, threshold, low), high)
    return left + right


@BOTH_TASKS
@pytest.mark.parametrize("noise", [0.01, 0.3, 5])
@pytest.mark.parametrize("base", [Tree(), Tree(max_tests=0), Tree(pruning="holdout")], ids=Tree.describe)
def test_closed_form_is_the_sum_over_the_leaves_boxes(data, noise, base):
    model, cases = DualPerturbCombine(base=base, noise=noise).fit(data, 0), 1.2 * data.x[:40]
    expected = sum_over_boxes(model.explain(0), cases, noise * data.x.std(axis=0))
    assert_allclose(model.predict(cases)[0], expected, atol=1e-9, rtol=0)


@BOTH_TASKS
def test_closed_form_agrees_with_sampling(data):
    exact, sampled = (
        DualPerturbCombine(base=Tree(), draws=draws).fit(data, 0).predict(data.x[:30])
        for draws in (None, 10_000)
    )
    assert_allclose(sampled, exact, atol=4 * data.targets().std() / np.sqrt(10_000))


def test_step_turns_into_the_normal_distribution_function():
    data = LearningSet(np.array([[-2.0, 7], [2, 7]]), np.array([0.0, 1]))
    cases = np.column_stack([np.linspace(-12, 12, 1001), np.zeros(1001)])
    predictions = DualPerturbCombine(base=Tree(), noise=0.5).fit(data, 0).predict(cases)
    assert_allclose(predictions[0, :, 0], norm.cdf(cases[:, 0]), atol=1e-10, rtol=0)


@pytest.mark.parametrize("unit", [1e-200, 1e200, 1.7e308])
def test_unit_of_the_inputs_does_not_matter(unit):
    data, learner = friedman(60), DualPerturbCombine(base=Tree())
    scaled = replace(data, x=data.x * unit)
    assert_allclose(learner.fit(scaled, 0).predict(scaled.x), learner.fit(data, 0).predict(data.x))


def test_large_target_keeps_its_digits():
    data, learner = friedman(150), DualPerturbCombine(base=Tree())
    shifted = learner.fit(replace(data, y=data.y + 1e9), 0).predict(data.x)
    assert_allclose(shifted - 1e9, learner.fit(data, 0).predict(data.x), atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    "base", [Tree(pruning="holdout"), Bagging(base=Tree(), size=2)], ids=["tree", "bagging"]
)
def test_without_noise_it_is_its_base(base):
    data = friedman(80)
    ours, plain = DualPerturbCombine(base=base, noise=0).fit(data, 5), base.fit(data, 5)
    assert_array_equal(ours.predict(data.x), plain.predict(data.x))
    assert ours.measures(0) == plain.measures(0)


@pytest.mark.parametrize("draws", [None, 5])
def test_prediction_does_not_depend_on_the_other_cases(draws):
    data = friedman(80)
    model = DualPerturbCombine(base=Tree(), draws=draws).fit(data, 0)
    assert_array_equal(model.predict(data.x[30:33]), model.predict(data.x)[:, 30:33])


@BOTH_TASKS
@pytest.mark.parametrize("draws", [None, 3])
def test_paths_equal_their_refits(data, draws):
    levels = [DualPerturbCombine(base=Tree(), noise=noise, draws=draws) for noise in (0.5, 0, "auto", 0.5, 2)]
    assert_path_equals_refits(levels, data)
    sizes = [Tree(max_tests=tests) for tests in (3, 0, None)]
    for bases in (sizes, [Tree(), Tree(pruning="holdout")]):
        for noise in (0.3, "auto"):
            variants = [DualPerturbCombine(base=base, noise=noise, draws=draws) for base in bases]
            assert_path_equals_refits(variants, data)


@BOTH_TASKS
def test_auto_tunes_on_the_rows_that_pruned_the_tree(data):
    base = Tree(pruning="holdout")
    held_out = data.take(np.flatnonzero(base.held_out(data, 4)))
    errors = {
        level: error(DualPerturbCombine(base=base, noise=level).fit(data, 4).predict(held_out.x)[0], held_out)
        for level in TUNING_LEVELS
    }
    model = DualPerturbCombine(base=base, noise="auto").fit(data, 4)
    assert errors[model.measures(0)["noise_level"]] == min(errors.values())
    assert error(model.predict(held_out.x)[0], held_out) == min(errors.values())


def test_auto_is_not_fooled_by_a_tree_that_knows_its_rows_by_heart():
    data = friedman(500)
    model = DualPerturbCombine(base=Tree(), noise="auto").fit(data, 0)
    level = model.measures(0)["noise_level"]
    assert 0.25 <= level <= 0.75
    refit = DualPerturbCombine(base=Tree(), noise=level).fit(data, 0)
    assert_array_equal(model.predict(data.x), refit.predict(data.x))
