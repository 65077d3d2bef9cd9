from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import PolynomialFeatures

from bvdesk.errors import InputError
from bvdesk.learners.base import fit_variants
from bvdesk.learners.linear import logistic
from bvdesk.learners.linear.basis import GaussianBasis, Linear, Polynomial
from bvdesk.learning_set import LearningSet, Scaling, Shape

BISHOP = LearningSet(
    np.arange(10.0)[:, None] / 9,
    np.array(
        [
            0.349486,
            0.830839,
            1.007332,
            0.971507,
            0.133066,
            0.166823,
            -0.848307,
            -0.445686,
            -0.563567,
            0.261502,
        ]
    ),
)


def predicted(learner, data, x):
    return learner.fit(data, 0).predict(x)[0].squeeze()


def weights(learner, data):
    return learner.fit(data, 0).explain(0).values.squeeze()


@pytest.mark.parametrize(
    ("degree", "ln_lambda", "published", "tolerance"),
    [
        (0, None, [0.19], 0.005),
        (1, None, [0.82, -1.27], 0.005),
        (3, None, [0.31, 7.99, -25.43, 17.37], 0.005),
        (
            9,
            None,
            [
                0.35,
                232.37,
                -5321.83,
                48568.31,
                -231639.30,
                640042.26,
                -1061800.52,
                1042400.18,
                -557682.99,
                125201.43,
            ],
            0.125,  # 0.12 to two decimals: the targets are printed to six, and the fit magnifies that
        ),
        (9, -16.0813, [0.35, 4.74, -0.77, -31.97, -3.89, 55.28, 41.32, -45.95, -91.53, 72.68], 0.01),
        (9, np.log(10), [0.13, -0.05, -0.06, -0.05, -0.03, -0.02, -0.01, -0.00, 0.00, 0.01], 0.005),
    ],
)
def test_bishops_coefficient_tables_hold(degree, ln_lambda, published, tolerance):
    found = weights(Polynomial(degree=degree, ln_lambda=ln_lambda), BISHOP)
    np.testing.assert_allclose(found, published, atol=tolerance, rtol=0)


@given(st.integers(2, 30), st.integers(1, 3), st.integers(0, 3), st.floats(-6, 6))
def test_ridge_agrees_with_scikit_learn_when_the_constant_is_penalised(rows, inputs, degree, ln_lambda):
    rng = np.random.default_rng(rows)
    data, cases = (
        LearningSet(rng.normal(size=(rows, inputs)), rng.normal(3, 1, rows)),
        rng.normal(size=(5, inputs)),
    )
    expand = PolynomialFeatures(degree).fit_transform
    oracle = Ridge(np.exp(ln_lambda), fit_intercept=False, solver="svd").fit(expand(data.x), data.y)
    found = predicted(Polynomial(degree=degree, ln_lambda=ln_lambda), data, cases)
    np.testing.assert_allclose(found, oracle.predict(expand(cases)), atol=1e-8)


def test_an_underdetermined_fit_has_the_least_norm():
    data = LearningSet(np.array([[0.5], [1.0], [2.0]]), np.array([1.0, -1.0, 4.0]))
    expected = np.linalg.pinv(np.vander(data.x[:, 0], 6, increasing=True)) @ data.y
    np.testing.assert_allclose(weights(Polynomial(degree=5), data), expected)


def test_a_cubic_on_years_is_exact_in_predictions_and_coefficients():
    def cubic(x):
        return (x - 2003) ** 3 - 2 * x

    years = np.arange(2000.0, 2011)
    data = LearningSet(years[:, None], cubic(years))
    np.testing.assert_allclose(
        predicted(Polynomial(), data, data.x + 0.5), cubic(years + 0.5), atol=1e-9, rtol=0
    )
    np.testing.assert_allclose(
        weights(Polynomial(), data), [-(2003**3), 3 * 2003**2 - 2, -3 * 2003, 1], rtol=1e-9
    )


def test_a_penalised_cubic_on_years_agrees_with_exact_arithmetic():
    years, y = range(2000, 2011), [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5]
    design = np.array([[Fraction(year) ** power for power in range(4)] for year in years])
    system = np.column_stack([design.T @ design + np.eye(4, dtype=int), design.T @ y])
    for pivot in range(4):
        system[pivot] /= system[pivot, pivot]
        for row in set(range(4)) - {pivot}:
            system[row] -= system[row, pivot] * system[pivot]
    data = LearningSet(np.array(years, float)[:, None], np.array(y, float))
    expected = (design @ system[:, -1]).astype(float)
    np.testing.assert_allclose(predicted(Polynomial(ln_lambda=0), data, data.x), expected, atol=1e-6)


def test_large_offsets_lose_no_digits_even_beside_a_constant_column():
    x = np.random.default_rng(0).integers(0, 64, (40, 3)) / 8 * [1, 1, 0]
    data = LearningSet(x + np.array([1e9, 0, 5]), 1e9 + x[:, 0] - 2 * x[:, 1])
    np.testing.assert_allclose(predicted(Linear(), data, data.x), data.y, atol=1e-5, rtol=0)


def test_coefficients_are_named_and_in_a_tables_own_units():
    original = np.random.default_rng(0).normal([10, -4], [2, 5], (30, 2))
    scaling = Scaling(("a", "b"), np.arange(2), original.mean(axis=0), original.std(axis=0))
    y = 1 + 2 * original[:, 0] + 3 * original.prod(axis=1) - original[:, 1] ** 2
    data = LearningSet((original - scaling.offset) / scaling.scale, y, scaling=scaling)
    explanation = Polynomial(degree=2).fit(data, 0).explain(0)
    assert explanation.names == ("1", "a", "b", "a²", "a·b", "b²")
    np.testing.assert_allclose(explanation.values[:, 0], [1, 2, 0, 0, 3, -1], atol=1e-8)


@pytest.mark.parametrize(("input_range", "ends"), [((-1.0, 2.0), (-1, 2)), (None, (0, 1))])
def test_gaussian_centres_span_the_problems_range_or_else_the_datas(input_range, ends):
    design = np.column_stack([np.ones(10), np.exp(-((BISHOP.x - np.linspace(*ends, 6)) ** 2) / (2 * 0.3**2))])
    data = LearningSet(BISHOP.x, BISHOP.y, input_range=input_range)
    expected = np.linalg.solve(design.T @ design + np.eye(7), design.T @ data.y)
    np.testing.assert_allclose(weights(GaussianBasis(count=6, width=0.3, ln_lambda=0), data), expected)


def test_on_a_table_the_width_is_a_share_of_the_range():
    table = LearningSet(
        BISHOP.x * 4 - 2, BISHOP.y, scaling=Scaling(("a",), np.arange(1), np.zeros(1), np.ones(1))
    )
    learner = GaussianBasis(ln_lambda=-1)
    np.testing.assert_allclose(predicted(learner, table, table.x), predicted(learner, BISHOP, BISHOP.x))


def test_a_remembered_design_is_never_served_for_other_cases_or_bases():
    for shift in range(20):
        cases = np.linspace(0, 1, 200)[:, None] + shift / 20
        cases.flags.writeable = False
        for learner in (GaussianBasis(ln_lambda=0), GaussianBasis(ln_lambda=0, width=0.2)) * 2:
            np.testing.assert_allclose(
                predicted(learner, BISHOP, cases), predicted(learner, BISHOP, cases.copy())
            )


def test_the_bayesian_model_takes_the_penalty_of_greatest_gaussian_density():
    data = LearningSet(2 * BISHOP.x - 1, BISHOP.y)
    design = np.vander(data.x[:, 0], 5, increasing=True)

    def density(ln_lambda):
        shape = np.eye(10) + design @ design.T / np.exp(ln_lambda)
        noise = data.y @ np.linalg.solve(shape, data.y) / 10
        return multivariate_normal(cov=noise * shape).logpdf(data.y)

    chosen = Polynomial(degree=4, ln_lambda="evidence").fit(data, 0).measures(0)["ln_lambda"]
    assert density(chosen) >= max(map(density, [*np.linspace(-14, 10, 97), chosen - 0.01, chosen + 0.01]))
    both = fit_variants([Polynomial(degree=4, ln_lambda=value) for value in ("evidence", chosen)], data, 0)
    np.testing.assert_allclose(*both.predict(data.x))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("ln_lambda", [None, -1.0, 3.0])
def test_logistic_regression_agrees_with_scikit_learn(classes, ln_lambda):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=200)
    x = rng.normal(size=(200, 3)) + np.eye(4)[y, :3]
    design = np.column_stack([np.ones(200), x])
    cost = 1e12 if ln_lambda is None else np.exp(-ln_lambda)
    oracle = LogisticRegression(C=cost, fit_intercept=False, tol=1e-10, max_iter=1000).fit(design, y)
    found = predicted(Linear(ln_lambda=ln_lambda), LearningSet(x, y, classes), x)
    np.testing.assert_allclose(found, oracle.predict_proba(design), atol=1e-5)


def test_separable_classes_far_from_the_origin_are_separated():
    data = LearningSet(1e6 + np.arange(30.0)[:, None], np.repeat([0, 1, 3], 10), 4)
    probabilities = predicted(Linear(), data, data.x)
    assert probabilities[np.arange(30), data.y].min() > 0.95
    assert not probabilities[:, 2].any()


def test_too_many_terms_and_evidence_on_classes_are_refused():
    assert "8,008 terms" in Polynomial(degree=6).refusal(Shape(10, 0, 100))
    assert Linear().refusal(Shape(5000, 0, 100)) is None
    assert "numeric target" in Linear(ln_lambda="evidence").refusal(Shape(1, 2, 100))
    with pytest.raises(InputError, match="limit is 3,000"):
        Polynomial(degree=6).fit(LearningSet(np.eye(10), np.zeros(10)), 0)


def test_many_classes_get_scikit_learns_probabilities():
    rng = np.random.default_rng(0)
    y = np.arange(120) % 12
    x = 2 * rng.normal(size=(12, 3))[y] + rng.normal(size=(120, 3))
    design = np.column_stack([np.ones(120), x])
    theirs = LogisticRegression(C=np.exp(2), fit_intercept=False, solver="newton-cg", tol=1e-10).fit(
        design, y
    )
    ours = predicted(Linear(ln_lambda=-2), LearningSet(x, y, 12), x)
    np.testing.assert_allclose(ours, theirs.predict_proba(design), atol=1e-5)


def test_leaving_out_negligible_probabilities_changes_no_prediction(monkeypatch):
    rng = np.random.default_rng(0)
    y = np.arange(240) % 60
    x = 1.5 * rng.normal(size=(60, 6))[y] + rng.normal(size=(240, 6))
    data, fresh = LearningSet(x, y, 60), rng.normal(size=(50, 6))
    with patch.object(logistic, "_sparse_hessian", wraps=logistic._sparse_hessian) as sparse:
        quick = predicted(Linear(), data, fresh)
    assert sparse.called
    monkeypatch.setattr(logistic, "SPARSE_SHARE", 0)
    np.testing.assert_allclose(quick, predicted(Linear(), data, fresh), atol=1e-5)
