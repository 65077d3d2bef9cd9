import numpy as np
import pytest
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.svm import SVC

from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Boxes, Table
from bvdesk.figures.scene import Focus, Scene
from bvdesk.learners.scikit.coefficients import coefficients_of
from bvdesk.learners.scikit.fit import Recipe
from bvdesk.learning_set import LearningSet, Scaling
from tests.figures.scenes import labelled, of_kind, scene_of

SINE = {"kind": "sine"}
BOOK = [0.349486, 0.830839, 1.007332, 0.971507, 0.133066, 0.166823, -0.848307, -0.445686, -0.563567, 0.261502]


def degrees(*values, **settings):
    sweep = {"parameter": "degree", "values": list(values)}
    problem = SINE | {"design": "grid", "first_targets": BOOK}
    return scene_of(problem, {"kind": "polynomial"}, sweep=sweep, learning_size=10, **settings)


def test_a_pair_has_each_sets_polynomial_on_the_left_and_their_mean_on_the_right():
    scene = degrees(0, 1, 3)
    figure, sets = figure_of(scene, "paired"), [scene.row.source.learning_set(at) for at in range(20)]
    assert (figure.columns, len(figure.panels)) == (2, 6)
    for degree, left, right in zip((0, 1, 3), figure.panels[::2], figure.panels[1::2], strict=True):
        weights = np.array([np.polyfit(one.x[:, 0], one.y, degree) for one in sets])
        fits, average = labelled(left, "individual fits"), labelled(right, "average fit")
        x, y = (values.reshape(20, -1)[:, :-1] for values in (fits.x, fits.y))
        assert y == pytest.approx(np.array([np.polyval(one, x[0]) for one in weights]))
        assert average.y == pytest.approx(np.polyval(weights.mean(axis=0), average.x))
        assert left.title.startswith(f"degree = {degree}: variance")


@pytest.mark.parametrize(("cursor", "shown"), [(2, "029"), (0, "059"), (9, "059")])
def test_a_long_sweep_is_paired_at_its_ends_and_its_cursor(cursor, shown):
    panels = figure_of(degrees(*range(10), focus={"sweep_index": cursor}), "paired").panels
    assert "".join(panel.title[9] for panel in panels[::2]) == shown


def test_the_table_is_the_books():
    (table,) = of_kind(figure_of(degrees(0, 1, 3, 9), "model").panels[0], Table)
    assert table.cells[:5] == [
        ["Degree", "0", "1", "3", "9"],
        ["1", "0.19", "0.82", "0.31", "0.35"],
        ["x", "", "−1.27", "7.99", "232.37"],
        ["x²", "", "", "−25.43", "−5,321.83"],
        ["x³", "", "", "17.37", "48,568.31"],
    ]
    assert len(table.cells) == 11


def test_a_long_sweeps_table_always_has_the_cursors_column():
    estimate = degrees(*range(10)).estimate
    for cursor in range(10):
        (table,) = of_kind(figure_of(Scene(estimate, Focus(sweep_index=cursor)), "model").panels[0], Table)
        assert str(cursor) in table.cells[0] and len(set(table.cells[0])) == 6


def test_paths_are_the_ridge_solutions_in_the_order_of_the_penalty():
    sweep = {"parameter": "ln_lambda", "values": [2, -3, -2, -1, 0, 1]}
    scene = scene_of(SINE, {"kind": "polynomial", "degree": 2}, sweep=sweep)
    data, path = scene.row.source.learning_set(0), labelled(figure_of(scene, "model").panels[0], "x²")
    design = np.vander(data.x[:, 0], 3, increasing=True)
    solved = [
        np.linalg.solve(design.T @ design + np.exp(at) * np.eye(3), design.T @ data.y) for at in range(-3, 3)
    ]
    assert path.x.tolist() == list(range(-3, 3))
    assert path.y == pytest.approx(np.array(solved)[:, 2])


def test_the_model_view_shows_the_chosen_learners_own_model_or_says_that_it_has_none():
    lasso = {"kind": "sklearn", "estimator": "sklearn.linear_model.Lasso", "params": {"alpha": 0.2}}
    estimate = scene_of(
        {"kind": "friedman1"}, {"kind": "linear"}, lasso, {"kind": "knn"}, learning_sets=2
    ).estimate
    shown, none = (figure_of(Scene(estimate, Focus(learner=at)), "model") for at in (1, 2))
    data = estimate.rows[0].source.learning_set(0)
    theirs = Lasso(0.2).fit(data.x, data.y)
    assert of_kind(shown.panels[0], Boxes)[0].values == pytest.approx([theirs.intercept_, *theirs.coef_])
    assert not none.panels and "has no coefficients" in none.note and "learner" in none.controls


@pytest.mark.parametrize("labels", [("b", "a"), ("c", "a", "b")])
def test_an_estimators_coefficients_give_its_probabilities_from_the_inputs_in_their_own_units(labels):
    rng = np.random.default_rng(0)
    scaling = Scaling(("u", "v"), np.arange(2), np.array([5.0, -2.0]), np.array([3.0, 0.1]))
    data = LearningSet(rng.normal(size=(40, 2)), np.arange(40) % len(labels), len(labels), scaling=scaling)
    fit = Recipe(LogisticRegression, labels).fit(data, 0)
    weights = coefficients_of(fit, data).values
    odds = np.exp(weights[0] + (data.x * scaling.scale + scaling.offset) @ weights[1:])
    assert odds / odds.sum(axis=1, keepdims=True) == pytest.approx(fit.predict(data.x)[0])
    pairwise = Recipe(lambda: SVC(kernel="linear"), labels).fit(data, 0)
    assert (coefficients_of(pairwise, data) is None) == (len(labels) == 3)
