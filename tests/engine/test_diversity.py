import numpy as np
import pytest

import bvdesk
from bvdesk.engine.fit import learner_seed
from bvdesk.engine.warnings import warnings_of
from bvdesk.errors import InputError
from bvdesk.export.sheets import results_sheet
from tests.engine.running import digits, estimate_of, experiment, row_of, sweep, values

BAGGED = {"kind": "bagging", "size": 4, "base": {"kind": "linear", "ln_lambda": 0}}
NEW_TERMS = {"diversity", "member_error", "member_variance"}


def members_of(row):
    """For each set: its members' (members, cases, outputs) predictions, and the truth at those cases."""
    for number in range(row.sets):
        played = row.source.round(number // row.source.sets_per_round)
        draw = played.draws[number % row.source.sets_per_round]
        members = row.settings.fit(draw.data, learner_seed(0, number)).members
        truth = row.source.truth[slice(None) if played.cases is None else played.cases]
        yield np.concatenate([member.predict(draw.test_x) for member in members]), truth


def mean_square(gaps):
    return (gaps**2).sum(axis=-1).mean()


@pytest.mark.parametrize(
    ("problem", "learner", "settings"),
    [
        ("friedman1", BAGGED, {"sweep": sweep("size", 3, 1, 5)}),
        ("friedman1", BAGGED, {"sweep": sweep("ln_lambda", -2, 2)}),
        ("friedman1", {"kind": "extra_trees", "size": 3}, {"sweep": sweep("inputs_tried", 1, 5)}),
        ("waveform", {"kind": "random_forest", "size": 3}, {"loss": "brier"}),
    ],
)
def test_the_terms_are_those_of_the_members_themselves(problem, learner, settings):
    for row in estimate_of(problem, learner, diversity=True, learning_size=40, **settings).rows:
        members, terms = np.array([own for own, _ in members_of(row)]), values(row)
        ensembles = members.mean(axis=1, keepdims=True)
        # Members of different sets are independent, so half their squared gap is their variance.
        gaps = [a[:, None] - b for at, a in enumerate(members) for b in members[:at]]
        assert terms["diversity"] == pytest.approx(mean_square(members - ensembles))
        assert terms["member_error"] == pytest.approx(
            terms["noise"] + mean_square(members - row.source.truth)
        )
        assert terms["member_variance"] == pytest.approx(mean_square(np.array(gaps)) / 2)
        assert terms["error"] == pytest.approx(terms["member_error"] - terms["diversity"])
        assert terms["variance"] == pytest.approx(terms["member_variance"] - terms["diversity"])


@pytest.mark.parametrize("test_size", [50, 2000])
def test_on_a_table_they_come_from_each_rounds_two_sets(test_size):
    row = row_of(
        {"kind": "sample", "name": "diabetes", "protocol": "disjoint"},
        BAGGED,
        diversity=True,
        test_size=test_size,
    )
    sets, terms = list(members_of(row)), values(row)
    gaps = [a[:, None] - b for (a, _), (b, _) in zip(sets[::2], sets[1::2], strict=True)]
    assert terms["member_error"] == pytest.approx(np.mean([mean_square(own - truth) for own, truth in sets]))
    assert terms["member_variance"] == pytest.approx(mean_square(np.array(gaps)) / 2)
    assert all(row.terms[name].low < terms[name] < row.terms[name].high for name in NEW_TERMS)


def test_the_interval_counts_the_sets_and_the_cases():
    row = row_of("friedman1", BAGGED, diversity=True, learning_size=40)
    spreads = np.array([own.var(axis=0)[:, 0] for own, _ in members_of(row)])
    of_sets, of_cases = (means.var(ddof=1) / len(means) for means in (spreads.mean(1), spreads.mean(0)))
    assert row.terms["diversity"].half_width == pytest.approx(
        np.sqrt(2.5706**2 * of_sets + 1.959964**2 * of_cases)
    )


def test_one_member_is_its_own_ensemble_and_the_other_terms_do_not_move():
    settings = {"sweep": sweep("size", 1, 4)}
    with_it, without = (estimate_of("friedman1", BAGGED, diversity=on, **settings) for on in (True, False))
    assert with_it.rows[0].terms["member_error"] == with_it.rows[0].terms["error"]
    assert with_it.rows[1].terms.keys() - without.rows[1].terms.keys() == NEW_TERMS
    assert without.rows[1].terms.items() <= with_it.rows[1].terms.items()
    assert {"diversity", "member_error_low", "member_variance_high"} <= set(results_sheet(with_it).flat()[0])


def test_a_large_target_costs_no_digits():
    learner = BAGGED | {"base": {"kind": "linear"}}
    near, far = (
        values(row_of({"kind": "formula", "function": text}, learner, diversity=True))["diversity"]
        for text in ("x", "x + 1e9")
    )
    assert far == pytest.approx(near, rel=1e-4)


def test_a_selected_ensemble_has_it_and_other_learners_are_named():
    chosen = {"kind": "select", "base": BAGGED, "parameter": "size", "values": [4], "by": "holdout"}
    smoothed = {"kind": "dual_pc", "name": "Smoothed", "base": BAGGED, "draws": 2}
    estimate = estimate_of("friedman1", BAGGED, chosen, "linear", smoothed, diversity=True)
    assert estimate.rows[1].terms["diversity"] == estimate.rows[0].terms["diversity"]
    assert ["diversity" in row.terms for row in estimate.rows] == [True, True, False, False]
    assert warnings_of(estimate)[0].startswith("No diversity is measured for Linear and Smoothed.")


@pytest.mark.parametrize(
    ("problem", "loss", "cure"),
    [("waveform", None, "brier"), ("waveform", "log", "brier"), ("counts", "poisson", "squared")],
)
def test_other_losses_are_refused_with_the_cure(problem, loss, cure):
    with pytest.raises(InputError, match=f'diversity: is not defined under .* Set loss to "{cure}"'):
        estimate_of(problem, BAGGED, diversity=True, loss=loss)


def test_saved_work_goes_on_to_the_digits_of_an_unbroken_run_on_any_workers(tmp_path):
    data = experiment("friedman1", BAGGED, diversity=True)
    bvdesk.run(data).save(tmp_path / "work.bvdesk")
    continued = digits(bvdesk.run(tmp_path / "work.bvdesk", learning_sets=9, workers=2))
    assert continued == digits(bvdesk.run(data, learning_sets=9, workers=1))
    assert continued[0]["terms"].keys() >= NEW_TERMS
