"""Test yourself: its keys, the cases that it will not ask, and the return of what was missed."""

from itertools import pairwise
from random import Random

import pytest

import bvdesk
from bvdesk.decomposition.intervals import Interval
from bvdesk.lessons import self_test
from bvdesk.lessons.self_test import (
    OUTCOMES,
    draw_trial,
    kinds,
    largest_term,
    next_kind,
    outcome_of,
    owed_after,
)

KINDS = {kind.id: kind for kind in kinds()}


def near(value, share=0.02):
    return Interval(value, value * (1 - share), value * (1 + share))


def test_a_close_call_has_no_key():
    assert largest_term({"bias2": near(2), "variance": near(1)}) == "bias2"
    assert largest_term({"bias2": near(1.4), "variance": near(1)}) is None
    assert largest_term({"bias2": near(2, 0.4), "variance": near(1)}) is None
    after = [near(0.5), near(0.85), near(1.03), near(1.03, 0.2), near(1.2), near(2)]
    assert [outcome_of(near(1), one, 3) for one in after] == ["falls", None, "stays", None, None, "rises"]
    assert outcome_of(near(0.01), near(0.02), 3) is None


@pytest.mark.parametrize("seed", range(4))
def test_the_key_of_a_shrunk_mean_is_that_of_its_closed_form(seed):
    trial = draw_trial(KINDS["shrunk-mean"], Random(seed))
    (learner,), size = trial.experiment.learners, trial.experiment.learning_size
    bias2, variance = (learner.strength * (178 - learner.prior)) ** 2, size * 49
    assert trial.question.answer == ("Bias²" if bias2 > variance else "Variance")
    assert max(bias2, variance) > 1.3 * min(bias2, variance)
    assert not any(letter.isdigit() for panel in trial.picture.panels for letter in panel.title)


@pytest.mark.slow
@pytest.mark.parametrize("name", KINDS)
def test_every_kind_draws_fresh_questions_whose_key_holds_on_other_learning_sets(name, monkeypatch):
    trials = [draw_trial(KINDS[name], Random(seed)) for seed in (0, 1)]
    assert trials[0].experiment != trials[1].experiment
    for trial in trials:
        assert trial.question.why and "{" not in trial.setting + trial.question.text
        assert all(panel.marks for panel in (*trial.picture.panels, *trial.outcome.panels))
    runs = []
    monkeypatch.setattr(self_test, "estimate_of", spying(self_test.estimate_of, runs))
    question = draw_trial(KINDS[name], Random(0)).question
    again = [bvdesk.run(one.changed(seed=12345).to_data()).to_dict()["rows"][0]["terms"] for one in runs[-2:]]
    if KINDS[name].after is None:
        largest = {"Bias²": "bias2", "Bias": "bias2"}.get(question.answer, question.answer.lower())
        rivals = {"bias2", "variance", *["noise"] * ("Noise" in question.choices)}
        assert max(rivals, key=lambda term: again[-1][term]["value"]) == largest
    else:
        title = question.text.split("**")[1]
        term = {"training error": "train_error", "bias² + noise": "bias2_plus_noise"}.get(title)
        before, after = (one[term or ("bias2" if "bias" in title else title)]["value"] for one in again)
        outcome = "rises" if after > 1.17 * before else "falls" if before > 1.17 * after else "stays"
        assert OUTCOMES[outcome] == question.answer


def spying(estimate_of, runs):
    def spy(experiment, tables):
        runs.append(experiment)
        return estimate_of(experiment, tables)

    return spy


def test_a_missed_kind_comes_back_every_second_time_until_it_is_right_twice():
    random, asked, owed = Random(0), ["bagging"], owed_after([], KINDS["bagging"], is_right=False)
    for _ in range(12):
        asked.append((kind := next_kind("", owed, asked, random)).id)
        owed = owed_after(owed, kind, is_right=True)
    assert [at for at, name in enumerate(asked) if name == "bagging"] == [0, 2, 4]
    assert len(set(asked)) == 11 and all(one != other for one, other in pairwise(asked))
    assert next_kind("7. Trees", ["bagging"], [], random).chapter == "7. Trees"
