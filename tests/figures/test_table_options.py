"""Every view on offer can be drawn, whichever way a table is split, weighted and swept."""

import numpy as np
import pandas
import pytest

from bvdesk.engine.driver import finish
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.figures.building import figure_of
from bvdesk.figures.scene import Focus, Scene
from bvdesk.figures.views.catalogue import views_of
from bvdesk.problems.table_store import TableStore

SPLITS = [{}, {"group": "who"}, {"time": "day"}, {"protocol": "bootstrap"}, {"protocol": "disjoint"}]
ALONG = {"parameter": "max_tests", "values": [1, 3, 9]}


@pytest.mark.parametrize("target", ["y", pytest.param("label", marks=pytest.mark.slow)])
@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("weight", [{"weight": "w"}, pytest.param({}, marks=pytest.mark.slow)])
def test_every_view_and_measure_of_a_sweep_is_drawn(tmp_path, target, split, weight):
    rng, rows = np.random.default_rng(0), np.arange(120)
    x = rng.normal(size=len(rows))
    y = x + rng.normal(size=len(rows))
    columns = {"x": x, "who": rows // 4, "day": rows, "w": rng.integers(1, 5, len(rows))}
    frame = pandas.DataFrame(columns | {target: y if target == "y" else np.where(y > 0, "up", "down")})
    frame.to_csv(tmp_path / "t.csv", index=False)
    problem = {"kind": "table", "path": str(tmp_path / "t.csv"), "target": target} | split | weight
    for sweep in (ALONG, ALONG | {"across": {"parameter": "best_share", "values": [0.5, 0.9]}}):
        data = {"problem": problem, "learners": [{"kind": "tree"}], "sweep": sweep, "learning_sets": 4}
        estimate = finish(Run(make_plan(Experiment.parse(data), TableStore())), 1)
        for view in views_of(estimate):
            figure = figure_of(Scene(estimate, Focus(term="train_error")), view)
            assert figure.panels or figure.note
        for measure in ("terms", "without_noise", "rms"):
            (panel,) = figure_of(Scene(estimate, Focus(measure=measure), estimate), "tradeoff").panels
            labels = [getattr(mark, "label", "") or "" for mark in panel.marks]
            assert any("training" in label for label in labels) != bool(weight)
