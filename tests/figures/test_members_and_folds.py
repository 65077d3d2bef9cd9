import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor

from bvdesk.engine.refits import FoldsOf, MembersOf, refit
from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Map, Text
from bvdesk.figures.scene import Focus, Scene
from bvdesk.figures.views.catalogue import views_of
from tests.figures.scenes import labelled, of_kind, scene_of

SINE = {"kind": "sine"}
LINES = {"kind": "bagging", "size": 6, "base": {"kind": "linear"}}
KS = [1, 3, 7]


def selection(**settings):
    return {"kind": "select", "base": {"kind": "knn"}, "parameter": "k", "values": KS} | settings


def fold_errors(k, data, split):
    return -cross_val_score(
        KNeighborsRegressor(k), data.x, data.y, cv=split, scoring="neg_mean_squared_error"
    )


def small(problem, *learners, **settings):
    return scene_of(
        problem, *learners, **{"learning_sets": 3, "learning_size": 30, "test_size": 50} | settings
    )


def test_each_member_is_the_line_through_the_sample_that_is_drawn_and_they_merge_one_by_one():
    scene = small(SINE, LINES, focus={"set_number": 1, "member": 3})
    data, (samples, member, merged) = scene.row.source.learning_set(1), figure_of(scene, "members").panels
    counts = refit(scene.estimate, scene.row, MembersOf(1)).counts
    own, average = labelled(member, "this member"), labelled(merged, "their average")
    lines = [np.polyval(np.polyfit(data.x[:, 0].repeat(n), data.y.repeat(n), 1), own.x[:-1]) for n in counts]
    assert own.y[:-1] == pytest.approx(lines[3])
    assert average.y[:-1] == pytest.approx(np.mean(lines[:4], axis=0))
    assert scene.row.curves[1, :, 0] == pytest.approx(np.mean(lines, axis=0))
    assert set(labelled(member, "left out").x) == set(data.x[counts[3] == 0, 0])
    is_drawn = of_kind(samples, Map)[0].strengths[:, ::-1, 0].T > 0
    assert (is_drawn == (counts[:, np.argsort(data.x[:, 0])] > 0)).all()


def test_a_forests_full_trees_pass_through_their_own_samples_and_the_whole_of_it_is_the_runs_model():
    scene = small(SINE | {"design": "grid"}, {"kind": "random_forest", "size": 60}, learning_size=11)
    inside, data = refit(scene.estimate, scene.row, MembersOf(0)), scene.row.source.learning_set(0)
    assert (np.isclose(inside.curves[:, ::30, 0], data.y) == (inside.counts > 0)).all()
    figure = figure_of(scene, "members")
    assert labelled(figure.panels[2], "their average").y[:-1] == pytest.approx(scene.row.curves[0, :, 0])
    assert figure.note == "The first 50 of 60 members are drawn."


def test_each_folds_score_is_scikit_learns_on_the_same_folds():
    scene = small(SINE, selection(folds=5), focus={"set_number": 2, "fold": 1})
    inside, data = refit(scene.estimate, scene.row, FoldsOf(2)), scene.row.source.learning_set(2)
    split = PredefinedSplit(inside.held_out.argmax(axis=0))
    scores = np.array([fold_errors(k, data, split) for k in KS])
    rows, fold, curves = figure_of(scene, "folds").panels
    chosen = int(scene.row.measured("chosen")[2])
    assert inside.scores == pytest.approx(scores.T)
    assert labelled(curves, "over all folds").y == pytest.approx(scores.mean(axis=1))
    assert chosen == scores.mean(axis=1).argmin()
    assert [text.text for text in of_kind(rows, Text)] == [f"{score:.2g}" for score in scores[chosen]]
    fit, learning = labelled(fold, "this fold's fit"), ~inside.held_out[1]
    theirs = KNeighborsRegressor(KS[chosen]).fit(data.x[learning], data.y[learning]).predict(fit.x[:-1, None])
    assert fit.y[:-1] == pytest.approx(theirs)


def test_of_many_folds_the_first_are_drawn_and_the_mean_is_over_all():
    scene = small(SINE, selection(by="loo", values=[2]), learning_size=52, learning_sets=2)
    figure, data = figure_of(scene, "folds"), scene.row.source.learning_set(0)
    scores = fold_errors(2, data, LeaveOneOut())
    assert figure.note.startswith("The first 50 of 52 folds")
    assert labelled(figure.panels[2], "over all folds").y == pytest.approx([scores.mean()])


def test_in_time_each_fold_learns_only_from_the_rows_drawn_before_it():
    scene = small({"kind": "drifting_table", "split": "honest"}, selection(folds=4), learning_size=60)
    cells = of_kind(figure_of(scene, "folds").panels[0], Map)[0].strengths
    for learned, held in cells.transpose(1, 2, 0):
        assert np.flatnonzero(learned).max() + 1 == np.flatnonzero(held).min()


def test_the_views_never_stand_in_another_learner_for_the_chosen_one():
    estimate = small(SINE, {"kind": "linear"}, LINES, selection()).estimate
    for view in ("members", "folds"):
        figure = figure_of(Scene(estimate, Focus(learner=0)), view)
        assert not figure.panels and figure.note.startswith("Linear ") and "learner" in figure.controls
        assert figure_of(Scene(estimate), view).panels


def test_they_are_hidden_where_there_is_nothing_to_draw():
    by_formula = {
        "kind": "select",
        "base": {"kind": "polynomial"},
        "parameter": "degree",
        "values": [1, 2],
        "by": "aic",
    }
    assert not {"members", "folds"} & set(views_of(small(SINE, by_formula).estimate))
    assert "members" not in views_of(small({"kind": "friedman1_table"}, LINES).estimate)
