import numpy as np

import bvdesk
from bvdesk.engine.refits import FitToPoints, refit
from tests.lessons.runs import LESSONS, best, bias, by_learner, by_value, error, scene, variance


def test_a_flexible_fit_follows_an_outlier_and_a_stiff_one_hardly_moves():
    estimate = scene("outlier").estimate
    own = estimate.experiment.problem.own_set
    raised = own.changed(y=[*own.y[:4], own.y[4] + 1, *own.y[5:]])
    stiff, flexible = (
        np.abs(refit(estimate, row, FitToPoints(raised)) - refit(estimate, row, FitToPoints(own))).max()
        for row in estimate.rows
    )
    assert stiff < 0.2
    assert flexible > 0.5
    line, wiggly = scene("outlier", 2).estimate.rows
    assert variance(wiggly) > 3 * variance(line)
    assert bias(line) > 10 * bias(wiggly)


def test_each_drawn_shape_has_its_own_best_learner():
    def winner(points):
        experiment = LESSONS["draw-your-own"].steps[0].experiment.changed_at(("problem", "points"), points)
        rows = bvdesk.run(experiment.changed(learning_sets=30).to_data()).to_dict()["rows"]
        return min(rows, key=lambda row: row["terms"]["error"]["value"])["learner"]

    assert best(by_learner("draw-your-own")) == "Tree, 2 tests"
    assert winner([[0, -1], [1, 1]]) == "Degree 1"
    assert winner([[x, np.sin(2 * np.pi * x)] for x in np.linspace(0, 1, 21).tolist()]) == "Degree 3"


def test_both_descents_are_deep():
    errors = {count: error(row) for count, row in by_value("double-descent").items()}
    assert min(errors[2], errors[14]) > 2.5 * max(errors[8], errors[60])
    errors = {size: error(row) for size, row in by_value("double-descent", 2).items()}
    assert errors[2] > errors[12] < errors[21] / 5 > errors[50]
