"""The stabilisers, and the stages that tell where a tree's variance comes from."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bvdesk
from bvdesk.learners.trees.tree import Tree
from bvdesk.learning_set import LearningSet
from tests.learners.tree_samples import best_test, cuts, friedman, waveform

BOTH_TASKS = pytest.mark.parametrize("data", [friedman(80), waveform(80)], ids=["numbers", "classes"])


def root(data, seed=0, **options):
    measures = Tree(max_tests=1, **options).fit(data, seed).measures(0)
    return int(measures["root_input"]), measures["root_threshold"]


def bootstrap_samples(data, count):
    rng = np.random.default_rng(0)
    return [data.take(rng.integers(len(data), size=len(data))) for _ in range(count)]


@BOTH_TASKS
@pytest.mark.parametrize(("share", "count"), [(0, 1), (0.05, 4), (0.3, 24), (1, 79)])
def test_mean_of_best_averages_the_best_thresholds_of_one_peak(data, share, count):
    column, _ = best_test(data)
    thresholds, gains = cuts(data, column)
    is_high = gains >= 0.7 * gains.max()
    stretch = np.cumsum(~is_high)
    peak = is_high & (stretch == stretch[gains.argmax()])
    assert 1 < peak.sum() < len(peak)
    expected = thresholds[peak][np.argsort(-gains[peak])[:count]].mean()
    assert root(data, threshold="mean_of_best", best_share=share) == (column, pytest.approx(expected))


def test_mean_of_best_does_not_cut_between_two_equal_peaks():
    x = np.repeat(np.arange(-49.5, 50), 2)  # tied values must not end a peak
    band = LearningSet(x[:, None], (np.abs(x) < 25).astype(np.int64), classes=2)
    threshold = root(band, threshold="mean_of_best")[1]
    assert abs(threshold) == pytest.approx(25, abs=2) and abs(threshold) != 25


def test_mean_of_best_costs_little_on_ringnorm_whose_scores_have_two_peaks():
    learners = [{"kind": "tree"}, {"kind": "tree", "threshold": "mean_of_best"}]
    data = {"problem": {"kind": "ringnorm"}, "learners": learners, "learning_size": 500, "learning_sets": 20}
    plain, stabilised = bvdesk.run(data).to_frame()["error"]
    assert stabilised == pytest.approx(plain, abs=0.015)  # a mean over both peaks costs 0.05


@BOTH_TASKS
def test_median_halves_the_rows_on_the_best_input(data):
    column, _ = best_test(data)
    assert root(data, threshold="median") == (column, pytest.approx(np.median(data.x[:, column])))


@BOTH_TASKS
def test_bootstrap_threshold_is_the_mean_over_bootstrap_samples(data):
    column, threshold = root(data, threshold="bootstrap", resamples=1000)
    assert column == best_test(data)[0]
    alone = LearningSet(data.x[:, [column]], data.y, data.classes)
    thresholds = [root(sample)[1] for sample in bootstrap_samples(alone, 1000)]
    assert threshold == pytest.approx(np.mean(thresholds), abs=4 * np.std(thresholds) * np.sqrt(2 / 1000))


def test_vote_elects_the_input_that_is_best_in_most_bootstrap_samples():
    overruled = 0
    for seed in range(25):
        data = waveform(40, seed)
        votes = np.bincount([root(sample)[0] for sample in bootstrap_samples(data, 300)], minlength=21)
        column, threshold = root(data, input_choice="vote", resamples=1000)
        assert votes[column] > votes.max() - 4 * np.sqrt(2 * votes.max())
        thresholds, gains = cuts(data, column)
        assert gains[np.abs(thresholds - threshold).argmin()] == pytest.approx(gains.max())
        overruled += column != root(data)[0]
    assert overruled


def test_default_stabilisation_halves_the_variance_of_waveforms_root_threshold():
    sets = [waveform(1000, seed) for seed in range(300)]
    plain, stabilised = (
        np.array([root(data, threshold=rule) for data in sets]) for rule in ("best", "mean_of_best")
    )
    assert_array_equal(plain[:, 0], stabilised[:, 0])
    usual = plain[:, 0] == np.bincount(plain[:, 0].astype(int)).argmax()
    assert stabilised[usual, 1].var() < plain[usual, 1].var() / 2


def refit_by_hand(nodes, data, cases, thresholds, index=0, inherited=None):
    value = data.targets().mean(axis=0) if len(data) else inherited
    predictions = np.tile(value, (len(cases), 1))
    column, threshold = nodes.input[index], nodes.threshold[index]
    if column < 0:
        return predictions
    if thresholds and len(np.unique(data.y)) > 1:
        candidates, gains = cuts(data, column)
        threshold = candidates[np.argmax(gains > gains.max() - 1e-9)]
    for child, side in ((nodes.left[index], np.less_equal), (nodes.right[index], np.greater)):
        rows, here = np.flatnonzero(side(data.x[:, column], threshold)), side(cases[:, column], threshold)
        predictions[here] = refit_by_hand(nodes, data.take(rows), cases[here], thresholds, child, value)
    return predictions


@pytest.mark.parametrize("problem", [friedman, waveform])
@pytest.mark.parametrize("tree", [Tree(), Tree(max_tests=3), Tree(pruning="cv")], ids=Tree.describe)
def test_variance_stages_refit_the_leaves_and_then_the_thresholds(problem, tree):
    reference, other, cases = problem(100), problem(100, seed=1), problem(300, seed=2).x
    nodes = tree.fit(reference, 0).explain(0)
    for refit, thresholds in zip(tree.variance_stages(reference, 0), (False, True), strict=True):
        assert_allclose(refit(other).predict(cases)[0], refit_by_hand(nodes, other, cases, thresholds))


@pytest.mark.parametrize("tree", [Tree(), Tree(threshold="median")], ids=Tree.describe)
def test_refitting_to_the_reference_set_changes_nothing(tree):
    reference, cases = friedman(100), friedman(300, seed=2).x
    for refit in tree.variance_stages(reference, 0):
        assert_allclose(refit(reference).predict(cases), tree.fit(reference, 0).predict(cases))
