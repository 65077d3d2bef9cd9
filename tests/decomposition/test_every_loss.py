"""What holds for any loss in the catalogue. A new one is picked up here."""

import numpy as np
import pytest

import bvdesk
from bvdesk.decomposition.losses.catalogue import LOSSES
from bvdesk.figures.views.catalogue import views_of
from tests.engine.running import digits, experiment, sweep

EVERY_LOSS = pytest.mark.parametrize("loss", LOSSES.values(), ids=list(LOSSES))


def problem_for(loss, on_table):
    if on_table:
        return {"kind": "sample", "name": "iris" if loss.for_classes else "diabetes"}
    if loss.lowest_target > 0:
        pytest.skip("no generated problem has a floor above 0")
    formula = {"kind": "formula", "function": "2 + sin(6 * x)", "noise": 0.3}
    return "gaussians" if loss.for_classes else "counts" if loss.lowest_target > -np.inf else formula


@EVERY_LOSS
@pytest.mark.parametrize("on_table", [False, True])
def test_its_parts_sum_to_the_error_and_it_is_drawn_and_saved(loss, on_table, tmp_path):
    data = experiment(problem_for(loss, on_table), "knn", loss=loss.name, sweep=sweep("k", 1, 9))
    result = bvdesk.run(data)
    for row in result.to_dict()["rows"]:
        terms = {name: term["value"] for name, term in row["terms"].items()}
        assert sum(terms[part] for part in row["parts"]) == pytest.approx(terms["error"])
        assert row["terms"]["error"]["low"] < terms["error"] < row["terms"]["error"]["high"]
    for view in views_of(result._estimate):
        assert result.plot(view).axes
    result.save(tmp_path / "work.bvdesk")
    assert digits(bvdesk.run(tmp_path / "work.bvdesk", learning_sets=8)) == digits(
        bvdesk.run(data, learning_sets=8)
    )


@EVERY_LOSS
def test_models_that_agree_have_no_variance_and_the_loss_of_any_one(loss):
    rng = np.random.default_rng(0)
    y, one = np.arange(30) % 3, rng.dirichlet(np.ones(3), 30)
    if not loss.for_classes:
        y, one = rng.uniform(1, 5, (2, 30))
    terms = bvdesk.from_predictions([one] * 4, y, loss=loss.name).to_frame().iloc[0]
    truth = (np.eye(3)[y] if loss.for_classes else y[:, None]).T[:, None]
    alone = loss.mean_loss(loss.encode(one.reshape(1, 30, -1).copy(), truth), truth)
    assert (terms["variance"], terms["error"]) == pytest.approx((0, alone[0]), abs=1e-9)
