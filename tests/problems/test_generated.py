import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.datasets import make_friedman1

from bvdesk.errors import InputError
from bvdesk.problems.catalogue import PROBLEMS, parse_problem
from bvdesk.problems.generated.base import Generated
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_store import TableStore

GENERATED = [kind for kind, cls in PROBLEMS.items() if issubclass(cls, Generated)]


def source_of(kind, size=None, cases=100, seed=0, **settings):
    needed = {"function": "x1 * x2", "noise": "0.1 + x1"} if kind == "formula" else {}
    return parse_problem({"kind": kind} | needed | settings).open(Sizes(seed, size, cases), TableStore())


@pytest.mark.parametrize(
    ("kind", "settings", "bayes_error"),
    [
        ("twonorm", {}, 0.0228),
        ("waveform", {}, 0.132),
        ("checkerboard", {"flip": 0.2}, 0.2),
        ("gaussians", {"spread": 1, "separation": 2}, stats.norm.cdf(-1)),
    ],
)
def test_the_noise_is_the_known_bayes_error(kind, settings, bayes_error):
    noise = 1 - source_of(kind, cases=100_000, **settings).truth.max(axis=1)
    assert noise.mean() == pytest.approx(bayes_error, abs=5e-5 + 3 * stats.sem(noise))


@pytest.mark.parametrize("kind", GENERATED)
def test_targets_scatter_around_the_bayes_model(kind):
    source = source_of(kind, size=20_000)
    data = source.learning_set(0)
    residuals = data.targets() - source.problem.bayes_model(data.x)
    assert (np.abs(residuals.mean(axis=0)) < 4 * stats.sem(residuals)).all()
    if not data.classes:
        assert np.std(residuals[:, 0] / source.problem.noise_sd(data.x)) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("kind", GENERATED)
def test_a_set_depends_on_its_seed_and_number_and_lies_within_larger_ones(kind):
    small, large = (source_of(kind, size).learning_set(3) for size in (40, 60))
    assert np.array_equal(small.x, large.x[:40])
    assert np.array_equal(small.y, large.y[:40])
    for other in (source_of(kind, 40).learning_set(4), source_of(kind, 40, seed=1).learning_set(3)):
        assert not np.array_equal(small.y, other.y)


def test_friedman_is_scikit_learns():
    x, y = make_friedman1(50, random_state=0)
    assert source_of("friedman1").problem.bayes_model(x)[:, 0] == pytest.approx(y)


def test_waveforms_probabilities_equal_a_direct_integral():
    waves = [np.maximum(6 - np.abs(np.arange(21) - centre), 0) for centre in (6, 14, 10)]
    source = source_of("waveform", cases=5)

    def density(u, x, a, b):
        return np.exp(-((x - u * waves[a] - (1 - u) * waves[b]) ** 2).sum() / 2)

    for x, found in zip(source.test_inputs, source.truth, strict=True):
        pairs = ((0, 1), (0, 2), (1, 2))
        weights = np.array([integrate.quad(density, 0, 1, (x, *pair), epsabs=0)[0] for pair in pairs])
        assert found == pytest.approx(weights / weights.sum(), abs=2e-3)


def test_the_variance_as_estimand_has_no_noise():
    source = source_of("gaussian", sd=3, estimand="variance")
    assert (source.truth.tolist(), source.noise.tolist()) == ([[9]], [0])


def test_only_the_first_set_can_be_pinned():
    source = source_of("sine", 3, design="grid", first_targets=[4, 5, 6])
    first, second = source.learning_set(0), source.learning_set(1)
    assert (first.x[:, 0].tolist(), first.y.tolist()) == ([0, 0.5, 1], [4, 5, 6])
    assert np.array_equal(first.x, second.x)
    assert (second.y < 3).all()


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("sine", {"low": 2}, "high: must be above"),
        ("sine", {"noise": -1}, "noise: must be a number from 0"),
        ("friedman1", {"inputs": 4}, "inputs: must be a whole number from 5"),
        ("coin", {"probabilities": [0.5, 0.6]}, "probabilities: must sum to 1"),
        ("coin", {"probabilities": [1.5, -0.5]}, "none of them negative"),
        ("formula", {"function": "x3", "inputs": 2}, "inputs: must be at least 3"),
        ("formula", {"function": "log(x - 0.5)"}, "problem.function: is undefined at x ="),
        ("formula", {"noise": "x - 0.5"}, "problem.noise: gives -"),
        ("sin", {}, 'Did you mean "sine"'),
    ],
)
def test_a_wrong_setting_is_refused_by_name(kind, settings, message):
    with pytest.raises(InputError, match=message):
        source_of(kind, **settings)
