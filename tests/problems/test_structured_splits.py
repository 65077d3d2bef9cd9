"""Splits by group, by time and against a test table, checked on the rows themselves."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bvdesk.errors import InputError
from bvdesk.learners.catalogue import parse_learner
from bvdesk.learning_set import LearningSet, RowStructure
from bvdesk.problems.resampling.catalogue import resampler_for
from bvdesk.problems.sampling import Sizes


def structure_of(seed, has_groups, has_times):
    rng = np.random.default_rng(seed)
    sizes = rng.geometric(rng.uniform(0.05, 0.9), rng.integers(12, 60))
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    times = rng.integers(rng.integers(6, 500), size=len(groups)) + rng.choice([0, 30]) * groups
    return RowStructure(groups if has_groups else None, times * 1.0 if has_times else None), len(groups)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6),
    st.sampled_from([(True, False), (False, True), (True, True)]),
    st.sampled_from(["disjoint", "subsample"]),
    st.sampled_from([2, 2000]),
    st.sampled_from([0, 3]),
    st.booleans(),
)
def test_no_group_is_on_two_sides_and_no_test_is_in_the_past(
    seed, kinds, protocol, test_size, test_rows, is_largest
):
    structure, rows = structure_of(seed, *kinds)
    resampler = resampler_for(protocol, structure, rows, Sizes(seed, None, test_size), test_rows)
    if is_largest:
        largest = resampler.largest_size(resampler.sets_per_round)
        resampler = resampler_for(protocol, structure, rows, Sizes(seed, largest, test_size), test_rows)
    for index in range(8):
        split = resampler.split(np.random.default_rng(index))
        tested = resampler.case_rows if split.cases is None else resampler.case_rows[split.cases]
        learnt = np.concatenate(split.learning_rows)
        assert len(tested) and len(set(learnt)) == resampler.size * resampler.sets_per_round
        assert not set(learnt) & set(tested)
        if test_rows:
            assert tested.tolist() == list(range(rows - test_rows, rows))
        if structure.groups is not None:
            sides = [
                set(structure.groups[side]) for side in (*split.learning_rows, *[tested] * (not test_rows))
            ]
            assert sum(map(len, sides)) == len(set().union(*sides))
        if structure.times is not None and not test_rows:
            assert structure.times[learnt].max() < structure.times[tested].min()


def test_forward_learns_from_a_quarter_and_tests_on_the_tenth_after_a_cut_in_the_second_half():
    times = np.random.default_rng(0).permutation(400) * 1.0
    resampler, cuts = resampler_for("disjoint", RowStructure(times=times), 400, Sizes(0, None, 2000)), set()
    for index in range(300):
        split = resampler.split(np.random.default_rng(index))
        tested = np.sort(times[resampler.case_rows[split.cases]])
        assert tested.tolist() == list(range(int(tested[0]), int(tested[0]) + 40))
        assert [len(rows) for rows in split.learning_rows] == [100, 100]
        cuts.add(tested[0])
    assert 200 <= min(cuts) < 210 and 350 < max(cuts) <= 360


def test_against_a_test_table_each_set_may_take_half_of_the_rows():
    assert resampler_for("disjoint", RowStructure(), 130, Sizes(0, 50, 2000), 30).size == 50
    with pytest.raises(InputError, match="at most 50"):
        resampler_for("disjoint", RowStructure(), 130, Sizes(0, 51, 2000), 30)


@pytest.mark.parametrize(
    ("protocol", "structure", "cause"),
    [
        ("disjoint", RowStructure(groups=np.arange(100) % 4), "too few groups: 4"),
        ("disjoint", RowStructure(times=np.minimum(np.arange(100.0), 20)), "no future"),
        ("bootstrap", RowStructure(groups=np.arange(100) % 20), "single rows"),
    ],
)
def test_what_cannot_be_split_is_refused_with_its_cause(protocol, structure, cause):
    with pytest.raises(InputError, match=cause):
        resampler_for(protocol, structure, 100, Sizes(0, None, 2000))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kinds", [(True, False), (False, True), (True, True)])
def test_inner_folds_and_hold_outs_respect_groups_and_time(seed, kinds):
    structure, rows = structure_of(seed, *kinds)
    data, rng = (
        LearningSet(np.zeros((rows, 1)), np.zeros(rows), structure=structure),
        np.random.default_rng(seed),
    )
    data = data.take(rng.integers(rows, size=rows))  # as bagging does
    held_out, groups, times = data.held_out(0.3, rng), data.structure.groups, data.structure.times
    folds = [(~held_out, held_out), *data.folds(4, rng)]
    assert len(folds) == 5
    for learning, tested in folds:
        if groups is None:
            assert times[learning].max() < times[tested].min()
        else:
            assert not set(groups[learning]) & set(groups[tested])
            assert times is None or times[learning].mean() < times[tested].mean()


@pytest.mark.parametrize(
    "learner",
    [
        *(
            {"kind": "select", "base": {"kind": "knn"}, "parameter": "k", "values": [1, 40], "by": by}
            for by in ("kfold", "holdout", "loo")
        ),
        *({"kind": "tree", "pruning": pruning} for pruning in ("cv", "holdout")),
        {"kind": "dual_pc", "base": {"kind": "tree"}, "noise": "auto"},
    ],
)
def test_a_learner_that_tunes_itself_is_not_fooled_by_a_subjects_other_rows(learner):
    """The targets are each subject's own level, so the less a model follows them, the better."""
    spreads = {True: [], False: []}
    for seed in range(4):
        rng, groups = np.random.default_rng(seed), np.repeat(np.arange(40), 6)
        x, y = (
            rng.normal(size=(40, 2))[groups] + 0.001 * rng.normal(size=(240, 2)),
            rng.normal(size=40)[groups],
        )
        for knows, found in spreads.items():
            data = LearningSet(x, y, structure=RowStructure(groups if knows else None))
            found.append(parse_learner(learner).fit(data, seed).predict(rng.normal(size=(300, 2))).var())
    assert np.mean(spreads[True]) < np.mean(spreads[False]) / 2
