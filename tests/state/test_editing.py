"""Edits, what changes along with them, and undo."""

import pytest

from bvdesk.errors import InputError
from bvdesk.figures.wording import verdict
from bvdesk.learners.catalogue import LEARNERS, parse_learner
from bvdesk.learning_set import Shape
from bvdesk.state.document import GESTURE_SECONDS
from bvdesk.state.editing.defaults import new_learner, suited_kinds, with_kind
from bvdesk.state.editing.sweeps import offered_sweeps, starting_sweep
from bvdesk.state.editing.typed_values import read_number, read_values
from tests.engine.running import experiment
from tests.lessons.runs import LESSONS

REGRESSION = Shape(inputs=1, classes=0, learning_size=30)


def sweep_over(desk, name):
    present, tables = desk.document.experiment, desk.document.tables
    values = name and starting_sweep(present, tables, name, offered_sweeps(present)[name])
    desk.document.edit(("sweep",), name and {"parameter": name, "values": values})
    desk.settle()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1, 2,5", [1, 2, 5]),
        ("1 2 5", [1, 2, 5]),
        ("1..3, None", [1, 2, 3, None]),
        ("−0.2..0.1 by 0.1", [-0.2, -0.1, 0, 0.1]),
        ("3..1", [3, 2, 1]),
        ("best; median", ["best", "median"]),
    ],
)
def test_lists_are_read_as_people_type_them(text, values):
    assert read_values(text) == values


def test_a_huge_range_is_refused_and_an_ambiguous_comma_is_not_guessed():
    with pytest.raises(InputError, match="at most 1000"):
        read_values("1..1e12")
    assert [read_number("1,000", True), read_number("1,000", False), read_number("0,25", False)] == [
        1000,
        "1,000",
        0.25,
    ]


def test_a_drag_is_one_undo_and_a_later_move_another(desk):
    desk.load(experiment("sine", "linear"))
    for noise, pause in ((0.4, 0), (0.5, 2 * GESTURE_SECONDS), (0.6, 0), (0.7, 0)):
        desk.document.edit(("problem", "noise"), noise)
        desk.scheduler.wait(pause)
    for noise in (0.5, 0.3):
        desk.document.undo()
        assert desk.document.experiment.problem.noise == noise
    assert not desk.document.can_undo


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("learners", 0, "k"), "many", "Field must be a whole number"),
        (("learners",), [], "Field: must hold 1 to"),
        (("problem", "function"), "foo(x)", 'Field: unknown function "foo"'),
    ],
)
def test_a_refused_edit_changes_nothing_and_reads_after_its_fields_title(desk, path, value, message):
    desk.load(experiment({"kind": "formula", "function": "x"}, "knn"))
    with pytest.raises(InputError) as refusal:
        desk.document.edit(path, value)
    assert refusal.value.about("Field").startswith(message) and not desk.document.can_undo


def test_a_parameter_that_stops_being_swept_keeps_the_value_at_the_cursor(desk):
    desk.open("tradeoff")
    desk.settle()
    desk.viewpoint.refocus(sweep_index=10)
    sweep_over(desk, "width")
    assert desk.document.experiment.learners[0].ln_lambda == -2.4
    assert max(terms["error"] for terms in desk.terms()) < 1
    desk.document.undo()
    assert desk.document.experiment.learners == LESSONS["tradeoff"].steps[0].experiment.learners


def test_leaving_a_sweep_merges_no_learners_and_moves_no_problem_unasked(desk):
    learners = [{"kind": "polynomial", "degree": 1}, {"kind": "polynomial", "degree": 3}]
    desk.load(experiment({"kind": "sine", "frequency": 9}, *learners))
    for name in ("degree", "problem.frequency", None):
        sweep_over(desk, name)
    assert desk.document.experiment.learner_names() == ["Degree 1", "Degree 3"]
    assert desk.document.experiment.problem.frequency == 9


def test_names_follow_their_settings(desk):
    def name_after(path, value):
        desk.document.edit(("learners", *path), value)
        return desk.document.experiment.learner_names()[path[0]]

    desk.open("curve-fitting")
    assert name_after((2, "degree"), 5) == "Degree 5"
    desk.open("pruning")
    taught = desk.document.experiment.learner_names()[0]
    assert name_after((0, "max_tests"), 4) == "Tree, 4 tests"
    assert name_after((0, "max_tests"), None) == taught
    desk.load(
        experiment("sine", {"kind": "knn", "k": 3, "name": "3 friends"}, {"kind": "knn", "name": "Mine"})
    )
    assert (name_after((0, "k"), 7), name_after((1, "k"), 7)) == ("7 friends", "Mine")


@pytest.mark.parametrize("problem", ["friedman1", "gaussians", "gaussian", "coin"])
@pytest.mark.slow
def test_every_learner_that_is_offered_runs_as_it_comes(desk, problem):
    desk.load(experiment(problem, "linear", learning_size=60, learning_sets=2))
    shape = desk.document.shape
    kinds = suited_kinds(shape)
    desk.document.edit(("learners",), [new_learner(kind, shape) for kind in kinds])
    estimate = desk.settle()
    assert desk.runner.error is None
    assert [(row.settings.kind, row.failed) for row in estimate.rows] == [(kind, 0) for kind in kinds]
    assert ("majority" in kinds) == (problem in ("gaussians", "coin"))
    assert problem != "friedman1" or set(LEARNERS) - set(kinds) == {
        "majority",
        "sample_variance",
        "log_scale",
        "lda",
        "qda",
        "naive_bayes",
    }


def test_a_network_that_the_window_starts_has_a_weight_decay_and_one_from_a_file_has_none():
    bagged = parse_learner({"kind": "bagging", "base": {"kind": "linear"}})
    networks = [
        new_learner("mlp", REGRESSION),
        new_learner("average", REGRESSION).base,
        with_kind(bagged.base, (), "mlp", REGRESSION),
        with_kind(bagged, ("base",), "mlp", REGRESSION).base,
    ]
    assert [network.weight_decay for network in networks] == [0.03] * 4
    assert parse_learner({"kind": "mlp"}).weight_decay == 0


def test_a_network_added_to_the_sine_errs_little_more_than_the_noise(desk):
    desk.load(
        {"problem": {"kind": "sine"}, "learners": [new_learner("mlp", REGRESSION)], "learning_sets": 20}
    )
    assert desk.terms()[0]["error"] < 0.15


@pytest.mark.parametrize("way", ["wrapped", "put under a selection"])
@pytest.mark.parametrize("kind", [kind for kind in LEARNERS if kind != "select"])
def test_a_selection_keeps_the_users_learner_or_says_why_it_cannot(kind, way):
    own = new_learner(kind, REGRESSION)

    def select():
        if way == "wrapped":
            return new_learner("select", REGRESSION, own)
        return with_kind(new_learner("select", REGRESSION), ("base",), kind, REGRESSION)

    if kind in ("mean", "sklearn", "tuned_linear", "tuned_gaussian_process"):
        with pytest.raises(InputError, match="has no parameter whose value could be selected"):
            select()
    else:
        selection = select()
        assert selection.base == own if way == "wrapped" else selection.base.kind == kind
        assert len({repr(candidate) for candidate in selection.candidates()}) > 1


@pytest.mark.parametrize(
    ("own", "parameter"),
    [
        (
            {
                "kind": "sklearn",
                "estimator": "sklearn.linear_model.Ridge",
                "params": {"solver": "svd", "alpha": 1.0},
            },
            "params.alpha",
        ),
        ({"kind": "bagging", "base": {"kind": "mean"}}, "size"),
    ],
)
def test_a_learner_with_no_declared_complexity_is_selected_by_a_parameter_of_its_own(desk, own, parameter):
    selection = new_learner("select", REGRESSION, parse_learner(own))
    assert (selection.base, selection.parameter) == (parse_learner(own), parameter)
    desk.load(experiment("sine", selection, learning_sets=2))
    assert desk.settle().rows[0].failed == 0


def test_classes_that_cannot_be_told_apart_have_no_bias(desk):
    coin = {"kind": "coin", "probabilities": [0.5, 0.5]}
    for seed in range(4):
        desk.load(experiment(coin, "majority", learning_size=5, learning_sets=9, seed=seed))
        assert desk.terms()[0]["bias2"] == 0
        assert verdict(desk.viewpoint.scene).endswith(": all the error is noise.")
