"""The views of a posterior, of candidate splits, of an average over problems and of a lucky winner."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bvdesk.engine.driver import finish
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Boxes, Line, Points
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import views_of
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.lesson_files import built_in_folder
from bvdesk.studies.study import Study


def scene_of(problem, learners, diagnoses=False, **more):
    data = {"problem": problem, "learners": learners, "learning_sets": 4, "test_size": 100} | more
    return Scene(finish(Study(Run(make_plan(Experiment.parse(data), TableStore())), diagnoses=diagnoses), 1))


@pytest.mark.parametrize(("size", "width"), [(1, 3), (5, 0.5), (40, 8)])
def test_the_posterior_is_the_prior_times_the_likelihood_and_peaks_at_the_estimate(size, width):
    scene = scene_of({"kind": "gaussian"}, [{"kind": "shrunk_mean", "prior_sd": width}], learning_size=size)
    curve = [one for one in figure_of(scene, "posterior").panels[0].marks if isinstance(one, Line)][2]
    cases = scene.row.source.learning_set(0).y
    logs = -((curve.x - 180) ** 2) / (2 * width**2) - ((cases[:, None] - curve.x) ** 2).sum(axis=0) / 98
    assert curve.y / curve.y.max() == pytest.approx(np.exp(logs - logs.max()), abs=1e-9)
    assert curve.x[curve.y.argmax()] == pytest.approx(scene.row.watched[0, 0, 0])


@pytest.mark.parametrize(
    ("kind", "oracle"),
    [("friedman1", DecisionTreeRegressor()), ("waveform", DecisionTreeClassifier(criterion="entropy"))],
)
def test_the_best_candidate_split_is_the_trees_and_scikit_learns(kind, oracle):
    scene = scene_of({"kind": kind}, [{"kind": "tree", "max_tests": 1}], learning_size=80)
    data = scene.row.source.learning_set(0)
    tree = oracle.set_params(max_depth=1).fit(data.x, data.y).tree_
    (peak,) = (one for one in figure_of(scene, "splits").panels[0].marks if isinstance(one, Points))
    impurities = tree.impurity * tree.n_node_samples
    assert peak.x[0] == pytest.approx(tree.threshold[0], abs=1e-5)
    assert peak.x[0] == pytest.approx(scene.row.measured("root_threshold")[0], abs=1e-5)
    assert peak.y[0] == pytest.approx(1 - impurities[1:].sum() / impurities[0])


def test_the_average_over_problems_is_the_mean_of_their_bars_and_is_not_offered_for_squared_errors():
    sweep = {"parameter": "problem", "values": ["twonorm", "wine"]}
    scene = scene_of({"kind": "twonorm"}, [{"kind": "tree"}], sweep=sweep, decomposition="kohavi_wolpert")
    rest, variance = (one for one in figure_of(scene, "average").panels[0].marks if isinstance(one, Boxes))
    errors = [row.terms["error"].value for row in scene.estimate.rows]
    assert rest.values + variance.values == pytest.approx([*errors, np.mean(errors)])
    numbers = scene_of({"kind": "sine"}, [{"kind": "tree"}], sweep=sweep | {"values": ["sine", "friedman1"]})
    assert "average" not in views_of(numbers.estimate)


def test_the_luck_of_picking_shows_the_least_error_and_the_diagnosiss_correction():
    table = {"kind": "table", "path": str(built_in_folder() / "flips.csv")}
    scene = scene_of(table, [{"kind": "knn", "k": k} for k in (1, 3, 9)], diagnoses=True, learning_sets=5)
    others, winner, fair = (
        one for one in figure_of(scene, "picking").panels[0].marks if isinstance(one, Points)
    )
    errors = sorted(100 * row.terms["error"].value for row in scene.estimate.rows)
    assert [*winner.y, *others.y] == pytest.approx(errors)
    assert (
        fair.y[0] == pytest.approx(100 * scene.estimate.diagnosis.chosen.error.value) and fair.y >= winner.y
    )
