"""What each built-in question's key must be, by the numbers that its step computes."""

from bvdesk.lessons.marking import expected_text
from bvdesk.lessons.questions import OwnResult
from bvdesk.lessons.record import Results
from tests.lessons.runs import bias, error, term, variance

# Keys that are read from the run, and what the lesson's text says they come to.
TAUGHT = {
    "bagging": "Bagged full trees",
    "classification": "Linear",
    "complexity-knn": "7",
    "complexity-mlp": "7",
    "complexity-tree": "35",
    "curve-fitting": "Degree 3",
    "dual-perturb-combine": "0.5",
    "early-stopping": "150",
    "fuzzy-tree": "Fuzzy tree",
    "learners": "1-NN",
    "noise-ceiling": "Full tree",
    "other-approaches": "Bayesian cubic",
    "perturb-and-combine": "Random trees",
    "polynomial-order": "Order 3",
    "probability-losses": "15",
    "protocols": "bootstrap",
    "regularization": "Heavy penalty",
    "tree-induction": "5",
    "tree-synthesis": "Random trees",
    "variance-estimators": "Over N",
    "weight-decay": "3",
    "smoothers": "13",
    "shift": "Line",
    "discriminants": "Naive Bayes",
    "zero-one-decompositions": "Full tree",
}


def change(rows, name, first=0, last=-1):
    return term(rows[last], name) - term(rows[first], name)


def clearly(rows, name, sign):
    low, high = (rows[0], rows[-1])[::sign]
    return low.terms[name].high < high.terms[name].low


def covers(row, name, value):
    return row.terms[name].low <= value <= row.terms[name].high


def beside_a_plain_tree(estimate):
    random, _, (plain,) = estimate.by_learner
    return error(random[0]) > error(plain) > error(random[-1])


def shuffling_picks_the_wrong_learner(estimate):
    (knn_truth, _, knn_shuffled), (linear_truth, _, linear_shuffled) = estimate.by_learner
    return error(knn_shuffled) < error(linear_shuffled) and error(linear_truth) < error(knn_truth)


def line_levels_off(estimate):
    rows = estimate.rows_of(0)
    return error(rows[0]) > error(rows[-1]) > max(0.8 * error(rows[0]), 2 * term(rows[-1], "noise"))


# Fixed keys, and what bears each out.
FIXED = {
    ("height", 9.8): lambda found: covers(found.rows[0], "variance", 9.8),
    ("dartboard", "Nearest neighbour"): lambda found: (
        variance(found.rows[1])
        > 3 * max(variance(found.rows[0]), variance(found.rows[2]), bias(found.rows[1]))
    ),
    ("pointwise", "About 1"): lambda found: 0.7 < variance(found.rows[1]) < 1.4,
    ("more-data", "Variance"): lambda found: (
        -change(found.rows, "variance", 1, 5) > 10 * abs(change(found.rows, "bias2", 1, 5))
    ),
    ("tradeoff", "Bias²"): lambda found: change(found.rows, "bias2") < 5 * change(found.rows, "variance") < 0,
    ("model-selection", "Far from always"): lambda found: found.rows[2].pick_shares().max() < 0.7,
    ("bayes-complexity", "Both"): lambda found: all(
        clearly(found.rows, one, 1) for one in ("bias2", "variance")
    ),
    ("noise", "By about 50"): lambda found: 45 < change(found.rows, "error") < 55,
    ("instability-helps", "About 58%"): lambda found: abs(error(found.rows[1]) - 0.58) < 0.02,
    ("leakage", "k-NN seems best, but Linear is"): shuffling_picks_the_wrong_learner,
    ("size-linear", "Stay about the same"): lambda found: (
        0.8 < bias(found.rows[-1]) / bias(found.rows[2]) < 1.2
    ),
    ("size-tree", "Both"): lambda found: all(clearly(found.rows, one, -1) for one in ("bias2", "variance")),
    ("pruning", "Raise bias², lower variance"): lambda found: (
        clearly(found.rows, "bias2", 1) and clearly(found.rows, "variance", -1)
    ),
    ("tree-variance", "Half or more"): lambda found: (
        sum(variance(one) > error(one) / 2 for one in found.rows) >= 5
    ),
    ("threshold-stability", "Far from all"): lambda found: found.rows[0].measures["root_input_share"] < 0.7,
    ("random-trees", "One errs more, the vote less"): beside_a_plain_tree,
    ("dimension", "Bias²"): lambda found: bias(found.rows[-1]) > 0.9 > 10 * variance(found.rows[-1]),
    ("dimension", "Variance"): lambda found: variance(found.rows[-1]) > max(0.1, 5 * bias(found.rows[-1])),
    ("winners-curse", "Clearly below 50%"): lambda found: min(map(error, found.rows)) < 0.44,
    ("first-lab", 0.09): lambda found: abs(term(found.rows[0], "noise") - 0.09) < 1e-12,
    ("first-lab", "It falls a little, and levels off"): line_levels_off,
    ("first-lab", "Variance"): lambda found: (
        variance(found.rows[0]) > 2 * max(bias(found.rows[0]), term(found.rows[0], "noise"))
    ),
}


def check_key(lesson, question, estimate):
    """A fixed key that is not listed here is checked among its lesson's claims."""
    if not question.is_marked:
        return
    expected = expected_text(question, Results.of(estimate))
    if isinstance(question.answer, OwnResult):
        assert expected == TAUGHT.get(lesson, expected)
    elif any(lesson == name for name, _ in FIXED):
        assert FIXED[lesson, question.answer](estimate)
