import numpy as np
import pytest
from scipy import special, stats
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance

import bvdesk
from bvdesk.problems.generated.counts import Counts
from tests.engine.running import all_predictions, estimate_of, experiment, row_of, values


def deviance(y, m):
    return 2 * special.kl_div(y, m)


@pytest.mark.parametrize("scale", [0.01, 1, 1e9])
def test_the_terms_are_scikit_learns_deviance_split_around_the_geometric_mean(scale):
    rng = np.random.default_rng(0)
    y, predictions = scale * rng.poisson(2, 40), scale * rng.lognormal(0.5, 0.4, (7, 40))
    found = bvdesk.from_predictions(predictions, y, loss="poisson").to_frame().iloc[0]
    assert found["error"] == pytest.approx(np.mean([mean_poisson_deviance(y, one) for one in predictions]))
    assert found["variance"] == pytest.approx(deviance(stats.gmean(predictions), predictions).mean() * 7 / 6)


@pytest.mark.parametrize("rate", [0.001, 3, 1000])
def test_the_noise_of_counts_is_the_expected_deviance_of_the_true_rate(rate):
    row = row_of({"kind": "counts", "rate": rate}, "mean", loss="poisson")
    counts, rates = np.arange(4000)[:, None], row.source.truth[:, 0]
    chances = stats.poisson.pmf(counts, rates)
    assert row.pointwise["noise"] == pytest.approx((chances * deviance(counts, rates)).sum(axis=0), rel=1e-7)
    floored = np.maximum(all_predictions(row)[..., 0], 1e-6)
    errors = [(chances * deviance(counts, one)).sum(axis=0) for one in floored]
    assert values(row)["error"] == pytest.approx(np.mean(errors), rel=1e-7)


def test_counts_are_poisson_around_their_bayes_model():
    x, y = Counts().draw(0, (0,), 20_000)
    scores = (y - Counts().bayes_model(x)[:, 0]) / Counts().noise_sd(x)
    assert (y == y.round()).all()
    assert abs(scores.mean()) < 3 * stats.sem(scores)
    assert abs((scores**2).mean() - 1) < 3 * stats.sem(scores**2)


def test_on_a_table_the_variance_is_that_within_each_rounds_two_sets():
    row = row_of({"kind": "sample", "name": "diabetes", "protocol": "disjoint"}, "knn", loss="poisson")
    pairs = all_predictions(row)[..., 0].reshape(3, 2, -1)
    middle = np.sqrt(pairs.prod(axis=1, keepdims=True))
    assert values(row)["variance"] == pytest.approx(2 * np.nanmean(deviance(middle, pairs)))
    assert values(row)["error"] == pytest.approx(np.nanmean(deviance(row.source.truth[:, 0], pairs)))


def test_a_prediction_of_zero_or_less_is_floored_with_a_warning_that_is_saved(tmp_path):
    result = bvdesk.from_predictions([[0, 2, 3, 1], [1, -2, 4, 1.5]], [1, 2, 3, 0], loss="poisson")
    result.save(tmp_path / "work.bvdesk")
    warning = bvdesk.load(tmp_path / "work.bvdesk").to_dict()["warnings"][-1]
    assert "25% of the predictions" in warning and "1e-06" in warning
    floored = np.array([[1e-6, 2, 3, 1], [1, 1e-6, 4, 1.5]])
    assert result.to_frame()["error"][0] == pytest.approx(deviance(np.array([1, 2, 3, 0]), floored).mean())


def test_targets_that_can_be_negative_or_are_classes_are_refused():
    with pytest.raises(bvdesk.InputError, match="at least 0, and the lowest is -3"):
        bvdesk.decompose(PoissonRegressor(), np.eye(20), np.arange(20) - 3, loss="poisson")
    with pytest.raises(bvdesk.InputError, match="at least 0"):
        bvdesk.run(experiment("sine", "knn", loss="poisson"))
    with pytest.raises(bvdesk.InputError, match="numeric target"):
        estimate_of("gaussians", "knn", loss="poisson")
