"""What the texts of the lessons on smoothers, shift, validation and discriminants say of their pictures."""

import numpy as np
import pytest

from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Points
from tests.lessons.runs import best, bias, by_learner, by_value, error, scene, variance

pytestmark = pytest.mark.slow


def test_the_best_spline_follows_the_truth_and_only_the_local_constant_is_biased_at_the_edge():
    gentle, straight, wiggly = (best(by_value("smoothers", step)) for step in (1, 2, 3))
    assert straight <= 3 < gentle <= 8 < wiggly
    constant, line = by_learner("smoothers", 4).values()
    edge = np.argmin(constant.source.test_inputs[:, 0])
    assert constant.pointwise["bias2"][edge] > 10 * abs(line.pointwise["bias2"][edge])
    assert line.pointwise["variance"][edge] > constant.pointwise["variance"][edge]


def test_the_flexible_learner_wins_inside_and_loses_outside_by_variance():
    assert best(by_learner("shift", 1)) == "Degree 5"
    flexible = by_learner("shift", 2)["Degree 5"]
    assert variance(flexible) > bias(flexible) and error(flexible) > 10 * error(
        by_learner("shift", 2)["Line"]
    )


def test_a_sets_estimate_scatters_by_about_a_quarter_and_does_not_follow_its_own_model():
    panel = figure_of(scene("cv-against-truth"), "validation").panels[1]
    (cloud,) = (one for one in panel.marks if isinstance(one, Points))
    assert np.corrcoef(cloud.x, cloud.y)[0, 1] < 0.3
    assert 0.15 < np.std(cloud.y - cloud.x) / cloud.y.mean() < 0.4


def test_naive_bayes_is_the_most_biased_and_is_passed_by_lda_and_then_by_qda():
    few = by_learner("discriminants", 2)
    assert max(few, key=lambda name: bias(few[name])) == "Naive Bayes"
    naive, *others = ([error(row) for row in rows] for rows in scene("discriminants", 3).estimate.by_learner)
    lda, qda = (np.flatnonzero(np.less(one, naive))[0] for one in others)
    assert 0 < lda <= qda


def test_over_seven_problems_the_ensembles_gain_most_and_mostly_in_variance():
    means = [
        np.mean([(error(row), variance(row)) for row in rows], 0)
        for rows in scene("tree-synthesis", 2).estimate.by_learner
    ]
    pruned, bagged, random, dual = (means[0] - one for one in means[1:])
    assert abs(pruned[0]) < 0.025 and 0 < dual[0] < 0.04 < min(bagged[0], random[0])
    assert bagged[1] > bagged[0] / 2 and random[1] > random[0] / 2
