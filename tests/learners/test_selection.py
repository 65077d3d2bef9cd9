import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import multivariate_normal
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from bvdesk.errors import InputError
from bvdesk.learners.base import Trait, fit_variants
from bvdesk.learners.catalogue import parse_learner
from bvdesk.learners.neighbours.knn import Neighbours
from bvdesk.learners.selection import criteria
from bvdesk.learners.selection.nested import NestedPolynomials
from bvdesk.learners.selection.select import Select
from bvdesk.learning_set import LearningSet, Shape

PROCEDURES = ("holdout", "kfold", "loo", "srm", "mdl", "aic", "evidence")


def select(kind, parameter, values, by="kfold", base=None, **settings):
    base = {"kind": kind, **(base or {})}
    return Select.parse(
        {"base": parse_learner(base), "parameter": parameter, "values": values, "by": by, **settings}
    )


def wave(rows=20, seed=0, amplitude=1.0, bootstrap=False):
    rng = np.random.default_rng(seed)
    x = rng.random((rows, 1))
    data = LearningSet(x, amplitude * np.sin(6 * x[:, 0]) + 0.3 * rng.normal(size=rows), input_range=(0, 1))
    return data.take(rng.integers(rows, size=rows)) if bootstrap else data


def criterion(learner, data, seed=0):
    return learner.fit(data, seed).explain(0)


@pytest.mark.parametrize("bootstrap", [False, True])
@pytest.mark.parametrize(
    "learner",
    [
        select("polynomial", "degree", [0, 1, 3, 5], "loo"),
        select("gaussian_basis", "ln_lambda", ["none", -6, 0, 3], "loo"),
        select("gaussian_basis", "ln_lambda", ["evidence", 0], "loo"),
    ],
)
def test_leave_one_out_equals_brute_force(learner, bootstrap):
    data = wave(bootstrap=bootstrap)

    def squared_error(candidate, identity):
        is_out = data.identities == identity
        fit = candidate.fit(data.take(np.flatnonzero(~is_out)), 0)
        return (fit.predict(data.x[is_out])[0, 0, 0] - data.y[is_out][0]) ** 2

    expected = [
        np.mean([squared_error(candidate, identity) for identity in np.unique(data.identities)])
        for candidate in learner.candidates()
    ]
    np.testing.assert_allclose(criterion(learner, data).scores, expected, rtol=1e-6)


@pytest.mark.parametrize("settings", [{"by": "loo"}, {"by": "kfold", "folds": 100}])
def test_validation_on_classes_counts_mistakes_as_scikit_learn_does(settings):
    numeric = wave(25)
    data = LearningSet(numeric.x, (numeric.y > 0).astype(int), 2)
    expected = [
        1 - cross_val_score(KNeighborsClassifier(k), data.x, data.y, cv=LeaveOneOut()).mean() for k in (1, 5)
    ]
    np.testing.assert_allclose(criterion(select("knn", "k", [1, 5], **settings), data).scores, expected)


def test_the_evidence_is_a_gaussian_density_at_its_best_noise_level():
    data = wave()

    def best_density(degree):
        design = np.vander(data.x[:, 0], degree + 1)
        shape = np.eye(20) + design @ design.T / np.exp(-4)
        return minimize_scalar(lambda ln: -multivariate_normal(cov=np.exp(ln) * shape).logpdf(data.y)).fun

    learner = select("polynomial", "degree", [0, 2, 5], "evidence", {"ln_lambda": -4}, prior=[2, 1, 1])
    expected = [best_density(degree) for degree in (0, 2, 5)] - np.log([0.5, 0.25, 0.25])
    np.testing.assert_allclose(criterion(learner, data).scores, expected)


def test_a_prior_of_zero_rules_a_candidate_out():
    assert criterion(select("polynomial", "degree", [0, 3], "evidence"), wave()).chosen == 1
    assert criterion(select("polynomial", "degree", [0, 3], "evidence", prior=[1, 0]), wave()).chosen == 0


@pytest.mark.parametrize("ln_lambda", [None, -3])
def test_the_criteria_follow_their_formulas_and_count_copies_once(ln_lambda):
    data = wave(30)
    design = np.vander(data.x[:, 0], 4)
    penalty = 0 if ln_lambda is None else np.exp(ln_lambda)
    hat = design @ np.linalg.solve(design.T @ design + penalty * np.eye(4), design.T)
    n, h, error = 30, np.trace(hat), np.mean((data.y - hat @ data.y) ** 2)
    expected = {
        "srm": error / (1 - np.sqrt(h / n - h / n * np.log(h / n) + np.log(n) / (2 * n))),
        "mdl": n / 2 * np.log(error) + h / 2 * np.log(n),
        "aic": n * np.log(error) + 2 * h,
    }
    for by, score in expected.items():
        learner = select("polynomial", "degree", [3], by, {"ln_lambda": ln_lambda})
        assert criterion(learner, data.take(np.arange(45) % 30)).scores[0] == pytest.approx(score)


@pytest.mark.parametrize("by", ["srm", "mdl", "aic"])
def test_a_model_that_can_fit_every_row_is_ineligible(by):
    assert np.isinf(criterion(select("polynomial", "degree", [0, 4, 7], by), wave(5)).scores[1:]).all()


def test_a_k_above_a_folds_rows_is_ineligible():
    scores = criterion(select("knn", "k", [18, 19, 500]), wave(20)).scores
    assert np.isinf(scores).tolist() == [False, True, True]


@pytest.mark.parametrize("bootstrap", [False, True])
@pytest.mark.parametrize(
    "learner",
    [select("polynomial", "degree", range(7), by) for by in PROCEDURES]
    + [select("knn", "k", [15, 7, 3, 1], by) for by in PROCEDURES[:3]],
    ids=lambda learner: learner.describe(),
)
def test_on_pure_noise_the_smoothest_model_is_picked_most_often(learner, bootstrap):
    chosen = [criterion(learner, wave(25, seed, 0, bootstrap), seed).chosen for seed in range(40)]
    assert np.bincount(chosen).argmax() == 0


@pytest.mark.parametrize("by", PROCEDURES[:-1])
def test_of_exact_fits_the_smoothest_is_chosen_whatever_the_order(by):
    x = wave().x
    assert (
        criterion(select("polynomial", "degree", [4, 2, 0, 3], by), LearningSet(x, x[:, 0] ** 2)).chosen == 1
    )


@pytest.mark.parametrize(
    ("kind", "parameter", "values"),
    [
        ("knn", "k", [1, 5, 2]),
        ("polynomial", "ln_lambda", ["none", 3, -3]),
        ("tree", "max_tests", ["none", 1, 4]),
    ],
)
def test_a_tie_goes_to_the_smoother_model(kind, parameter, values):
    assert criterion(select(kind, parameter, values), LearningSet(wave().x, np.zeros(20))).chosen == 1


def test_a_search_over_k_fits_once_a_fold_and_then_the_winner_on_all_rows(monkeypatch):
    sizes, fit_path, data = [], Neighbours.fit_path, wave(50)

    def counted(cls, variants, data, seed):
        sizes.append(len(data))
        return fit_path(variants, data, seed)

    monkeypatch.setattr(Neighbours, "fit_path", classmethod(counted))
    fit = select("knn", "k", range(1, 21)).fit(data, 0)
    assert sizes == [45] * 10 + [50]
    winner = Neighbours(k=int(fit.measures(0)["chosen"]) + 1)
    np.testing.assert_array_equal(fit.predict(data.x), winner.fit(data, 0).predict(data.x))


def test_a_sweep_does_not_bind_to_the_parameter_being_chosen():
    learner = select("polynomial", "degree", [1, 2])
    assert learner.locate("degree") is None
    assert learner.locate("ln_lambda")[0] == ("base", "ln_lambda")


def test_faults_name_their_field():
    with pytest.raises(InputError, match=r'parameter: .*Did you mean "degree"'):
        select("polynomial", "degre", [1])
    with pytest.raises(InputError, match=r"values\[2\]: must be a whole number"):
        select("knn", "k", [1, 0])
    with pytest.raises(InputError, match="prior: must hold 2 weights"):
        select("polynomial", "degree", [1, 2], prior=[1])


def test_criteria_are_refused_beyond_basis_regression():
    assert "needs a linear" in select("knn", "k", [1], "mdl").refusal(Shape(1, 0, 20))
    assert "numeric target" in select("linear", "ln_lambda", [1], "aic").refusal(Shape(1, 2, 20))
    assert "no value to choose" in select("knn", "k", [30, 40]).refusal(Shape(1, 0, 20))


def test_the_bases_needs_are_passed_on():
    learner = select("sklearn", "params.depth", [1, 2], base={"estimator": "their.Model"})
    assert learner.has(Trait.ISOLATED)
    assert learner.foreign_import() == "their.Model"


@pytest.mark.parametrize("by", PROCEDURES[:-1])
@pytest.mark.parametrize(
    ("data", "is_fast"),
    [
        (wave(30), True),
        (wave(40, bootstrap=True), True),
        (LearningSet(np.random.default_rng(0).random((60, 2)), wave(60).y + 1e3), True),
        (LearningSet(wave(30).x.round(0), wave(30).y), False),  # two distinct inputs fix no parabola
    ],
)
def test_degrees_scored_from_one_factorisation_equal_their_refits(by, data, is_fast, monkeypatch):
    learner, refits = select("polynomial", "degree", [4, 0, 2, 1], by), []
    monkeypatch.setattr(criteria, "fit_variants", lambda *given: refits.append(1) or fit_variants(*given))
    fast = criterion(learner, data)
    assert bool(refits) != is_fast
    monkeypatch.setattr(NestedPolynomials, "of", lambda *_: None)
    plain = criterion(learner, data)
    np.testing.assert_allclose(fast.scores, plain.scores, rtol=1e-8)
    assert fast.chosen == plain.chosen
