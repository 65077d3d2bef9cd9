"""What the lesson on boosting teaches."""

from pytest import approx

from tests.chance import exceeds, figure
from tests.lessons.runs import LESSONS, best, by_value, curve, falls, rises, scene


def test_over_rounds_boosting_trades_bias_for_variance_until_the_error_turns_up():
    swept = by_value("boosting")
    assert falls(curve(swept, "bias2")[:-1]) and rises(curve(swept, "variance"))
    assert 20 <= best(swept) <= 100
    assert exceeds(figure(swept[500].terms["error"]), figure(swept[best(swept)].terms["error"]))
    assert LESSONS["boosting"].steps[0].questions[0].answer == "Rise"


def test_bagging_gains_only_variance_where_boosting_gains_only_bias():
    estimate = scene("boosting", 2).estimate
    boosted, bagged = (dict(enumerate(estimate.rows_of(learner))) for learner in (0, 1))
    assert falls(curve(boosted, "error")) and falls(curve(bagged, "error"))
    assert falls(curve(boosted, "bias2")) and rises(curve(boosted, "variance"))
    assert falls(curve(bagged, "variance"))
    assert curve(bagged, "bias2") == approx(curve(bagged, "bias2")[-1], rel=0.1)
    assert curve(bagged, "bias2")[0] < curve(boosted, "bias2")[0] / 4
