import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from bvdesk.decomposition.accumulator import Accumulator
from bvdesk.decomposition.intervals import NORMAL_QUANTILE, STUDENT_QUANTILES
from bvdesk.decomposition.layout import GROUPS, Layout
from bvdesk.decomposition.losses.catalogue import LOSSES
from bvdesk.decomposition.predictions import Predictions, score
from bvdesk.decomposition.summary import summarise
from bvdesk.decomposition.truth import Truth
from tests.decomposition import by_definition

DECOMPOSITIONS = ("domingos", "kohavi_wolpert", "james", "breiman")
SCHEMES = ("squared", "brier", "log", *DECOMPOSITIONS)


def terms_of(scheme, predictions, truth, noise=None):
    """`predictions` is (sets, cases, outputs); a set of NaN is a failed fit."""
    loss = "zero_one" if scheme in DECOMPOSITIONS else scheme
    known, layout = Truth(truth.T[:, None, :], True, noise), Layout(LOSSES[loss], 1, *truth.shape)
    accumulator = Accumulator(layout, known)
    for index, one in enumerate(predictions):
        accumulator.add(index, [score(Predictions(one[None].copy()), layout, known)])
    terms = summarise(accumulator).terms
    return {name.removeprefix(f"{scheme}."): term[0] for name, term in terms.items()}


def random_case(scheme, seed, sets, cases, classes):
    rng = np.random.default_rng(seed)
    if scheme == "squared":
        return rng.normal(1, 2, (sets, cases, 1)), rng.normal(size=(cases, 1)), rng.random(cases)
    predictions = rng.dirichlet(np.ones(classes), (sets, cases))
    certain = rng.random((sets, cases)) < 0.3
    predictions[certain] = np.eye(classes)[predictions[certain].argmax(axis=1)]
    return predictions, rng.dirichlet(np.ones(classes), cases), None


def pointwise_by_definition(scheme, predictions, truth, noise):
    return [
        by_definition.of_scheme(
            scheme, predictions[:, case], truth[case], 0 if noise is None else noise[case]
        )
        for case in range(len(truth))
    ]


@pytest.mark.parametrize("scheme", SCHEMES)
@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(2, 45), st.integers(1, 5), st.integers(2, 4))
def test_terms_equal_their_definitions_and_sum_to_the_error(scheme, seed, sets, cases, classes):
    case = random_case(scheme, seed, sets, cases, classes)
    found = {name: float(term.value) for name, term in terms_of(scheme, *case).items()}
    expected = by_definition.mean_of(pointwise_by_definition(scheme, *case))
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-10)
    parts = found.get("noise_part", found["noise"]) + found["bias2"] + found["variance"]
    assert parts == pytest.approx(found["error"], abs=1e-10)


@pytest.mark.parametrize("scheme", ["domingos", "james"])
def test_variance_helps_on_a_biased_case(scheme):
    terms = terms_of(scheme, np.eye(2)[[1, 1, 0]][:, None], np.array([[1.0, 0.0]]))
    assert [terms[name].value for name in ("error", "bias2", "variance")] == pytest.approx([2 / 3, 1, -1 / 3])


def test_domingos_variance_is_the_harmful_less_the_helpful():
    votes = np.eye(2)[[[1, 0], [1, 0], [0, 0], [1, 1]]]
    terms = terms_of("domingos", votes, np.array([[1.0, 0.0], [1.0, 0.0]]))
    found = [terms[name].value for name in ("harmful_variance", "helpful_variance", "variance")]
    assert found == pytest.approx([1 / 8, 1 / 8, 0])


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("sets", [7, 40])
def test_the_interval_is_a_jackknife_over_groups_of_sets_plus_the_spread_over_cases(scheme, sets):
    predictions, truth, noise = random_case(scheme, 3, sets, 4, 3)
    groups = min(sets, GROUPS)
    whole = pointwise_by_definition(scheme, predictions, truth, noise)
    without = [
        by_definition.mean_of(
            pointwise_by_definition(scheme, predictions[np.arange(sets) % GROUPS != group], truth, noise)
        )
        for group in range(groups)
    ]
    terms = terms_of(scheme, predictions, truth, noise)
    for name, value in by_definition.mean_of(whole).items():
        over_sets = (groups - 1) / groups * sum((one[name] - value) ** 2 for one in without)
        over_cases = np.var([one[name] for one in whole], ddof=1) / len(whole)
        squared = stats.t.ppf(0.975, groups - 1) ** 2 * over_sets + stats.norm.ppf(0.975) ** 2 * over_cases
        assert terms[name].half_width() == pytest.approx(np.sqrt(squared), rel=1e-4)


def test_the_quantiles_are_scipys():
    assert STUDENT_QUANTILES[2:] == pytest.approx(stats.t.ppf(0.975, np.arange(1, GROUPS)), abs=6e-5)
    assert stats.norm.ppf(0.975) == pytest.approx(NORMAL_QUANTILE)


def test_a_paired_difference_is_a_paired_t_interval():
    first, truth, noise = random_case("squared", 1, 12, 1, 1)
    second = first + np.random.default_rng(2).normal(0, 0.1, first.shape)
    errors = [terms_of("squared", one, truth, noise)["error"] for one in (first, second)]
    found = (errors[0] - errors[1]).interval()
    expected = stats.ttest_rel(
        *(((one - truth) ** 2).ravel() for one in (first, second))
    ).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected), rel=1e-3)


def test_a_bias_of_a_billion_costs_the_variance_no_digits():
    predictions, truth, noise = random_case("squared", 0, 30, 3, 1)
    variance = terms_of("squared", predictions + 1e9, truth, noise)["variance"].value
    assert variance == pytest.approx(predictions.var(axis=0, ddof=1).mean(), rel=1e-6)


@pytest.mark.parametrize("failed", [0, 3])
def test_a_failed_fit_is_left_out(failed):
    predictions, truth, noise = random_case("squared", 0, 8, 3, 1)
    expected = terms_of("squared", np.delete(predictions, failed, axis=0), truth, noise)
    predictions[failed] = np.nan
    for name, term in terms_of("squared", predictions, truth, noise).items():
        assert vars(term.interval()) == pytest.approx(vars(expected[name].interval()))


def test_one_set_gives_an_error_but_no_variance():
    terms = terms_of("squared", *random_case("squared", 0, 1, 3, 1))
    assert np.isfinite(terms["error"].value)
    assert np.isnan([terms["variance"].value, terms["error"].half_width()]).all()
