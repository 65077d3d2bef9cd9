"""What the lessons `lasso` and `diversity` say."""

import numpy as np

from bvdesk.learners.base import fit_variants
from tests.lessons.runs import best, by_value, curve, error, falls, rises, scene


def lasso_and_ridge(step):
    return [{row.sweep_value: row for row in rows} for rows in scene("lasso", step).estimate.by_learner]


def test_the_lasso_wins_where_few_inputs_matter_and_ridge_where_all_do():
    for step, (winner, loser) in ((1, (0, 1)), (4, (1, 0))):
        least = [swept[best(swept)] for swept in lasso_and_ridge(step)]
        assert least[winner].minus(least[loser], "error").high < 0


def test_both_penalties_trade_variance_for_bias():
    for swept in lasso_and_ridge(1):
        assert falls(curve(swept, "variance")[:10]) and rises(curve(swept, "bias2")[5:-1])


def test_only_the_lasso_drops_the_useless_inputs_and_keeps_the_true_ones():
    def paths(swept):
        rows = list(swept.values())
        fit = fit_variants([row.settings for row in rows], rows[0].source.learning_set(0), 0)
        return np.array([fit.explain(at).values[1:, 0] for at in range(len(rows))])

    lasso, ridge = map(paths, lasso_and_ridge(1))
    assert (lasso[:, :3].all(axis=1) & ~lasso[:, 3:].any(axis=1)).any()
    assert ridge.all()


def test_more_trees_raise_the_diversity_and_leave_the_members_and_the_bias_alone():
    swept = by_value("diversity")
    assert rises(curve(swept, "diversity")) and falls(curve(swept, "error"))
    assert (curve(swept, "error") <= curve(swept, "member_error")).all()
    for term in ("member_error", "bias2"):
        np.testing.assert_allclose(curve(swept, term), curve(swept, term)[-1], rtol=0.1)


def test_more_randomness_buys_diversity_with_member_error():
    swept = by_value("diversity", 2)
    assert falls(curve(swept, "diversity")) and falls(curve(swept, "member_error")[:-1])
    assert max(swept.values(), key=error) is swept[1]
