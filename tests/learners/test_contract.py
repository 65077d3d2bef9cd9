"""What every learner in the catalogue promises, for numbers and for classes."""

import pickle
import subprocess
import sys
import tomllib
from dataclasses import replace

import numpy as np
import pytest
import tomli_w

from bvdesk.learners.base import fit_variants, shares_work
from bvdesk.learners.catalogue import LEARNERS, parse_learner
from bvdesk.learners.explanations import MEASURES
from bvdesk.learning_set import LearningSet, Shape

# What each kind requires, and settings that keep it quick or take it down another branch.
SETTINGS = {
    "linear": [{}, {"ln_lambda": -1}, {"ln_lambda": "evidence"}, {"ln_lambda": -1, "penalty": "l1"}],
    "polynomial": [{"degree": 2}],
    "gaussian_basis": [{"count": 5, "width": 1.0}],
    "knn": [{"k": 2}],
    "screened": [{"inputs": 1, "base": {"kind": "knn", "k": 2}}],
    "log_scale": [],  # it needs targets above 0, and has tests of its own
    "tree": [{}, {"pruning": "holdout"}, {"pruning": "cv"}, {"threshold": "bootstrap"}],
    "mlp": [{"iterations": 30}, {"iterations": 30, "layers": 2, "early_stopping": True, "weight_decay": 0.1}],
    "boosting": [{"size": 4}],
    "random_forest": [{"size": 4}],
    "extra_trees": [{"size": 4}],
    "random_trees": [{"size": 4}],
    "bagging": [{"size": 4, "base": {"kind": "tree"}}, {"size": 4, "base": {"kind": "knn", "k": 2}}],
    "average": [{"size": 3, "base": {"kind": "mlp", "iterations": 10}}],
    "dual_pc": [
        {"base": {"kind": "tree"}},
        {"base": {"kind": "tree"}, "noise": "auto"},
        {"base": {"kind": "knn", "k": 1}, "draws": 5},
    ],
    "select": [
        {"base": {"kind": "knn"}, "parameter": "k", "values": [1, 2, 5], "by": by}
        for by in ("holdout", "kfold")
    ]
    + [
        {"base": {"kind": "linear"}, "parameter": "ln_lambda", "values": ["none", -2, 2], "by": by}
        for by in ("loo", "srm", "mdl", "aic", "evidence")
    ],
    "sklearn": [
        {"estimator": "sklearn.tree.ExtraTreeRegressor"},
        {"estimator": "sklearn.tree.ExtraTreeClassifier", "params": {"max_depth": 3}},
    ],
}
EXAMPLES = {
    f"{kind}{number}": parse_learner({"kind": kind, **settings})
    for kind in LEARNERS
    for number, settings in enumerate(SETTINGS.get(kind, [{}]))
}


def suits(learner, data):
    estimands = ("mean",) if data.classes else ("mean", "variance")
    shapes = (Shape(data.x.shape[1], data.classes, len(data), estimand) for estimand in estimands)
    return any(learner.refusal(shape) is None for shape in shapes)


def sample(classes, rows=30, inputs=3):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, inputs))
    score = x[:, 0] + 0.5 * rng.normal(size=rows)
    return LearningSet(x, score.argsort().argsort() * classes // rows if classes else score, classes)


def cases_for(data):
    return np.random.default_rng(1).normal(size=(12, data.x.shape[1]))


SUITED = [
    pytest.param(learner, classes, id=f"{name}-{classes}")
    for name, learner in EXAMPLES.items()
    for classes in (0, 3)
    if suits(learner, sample(classes))
]
every_task = pytest.mark.parametrize(("learner", "classes"), SUITED)
every_example = pytest.mark.parametrize("learner", EXAMPLES.values(), ids=EXAMPLES)


def assert_sound(learner, data):
    cases = cases_for(data)
    fit = learner.fit(data, 0)
    predictions = fit.predict(cases)
    assert predictions.shape == (1, len(cases), data.outputs)
    assert predictions.dtype == np.float64
    assert np.isfinite(predictions).all()
    assert fit.measures(0).keys() <= MEASURES.keys()
    assert np.isfinite(list(fit.measures(0).values())).all()
    fit.explain(0)
    if data.classes:
        assert predictions.min() >= 0
        np.testing.assert_allclose(predictions.sum(axis=2), 1)
    return predictions


def test_every_kind_is_tried_on_some_task():
    assert {case.values[0].kind for case in SUITED} == set(LEARNERS) - {"log_scale"}


@every_task
def test_the_seed_fixes_the_model(learner, classes):
    learner.load()
    data = sample(classes)
    first = assert_sound(learner, data)
    again = learner.fit(data, 0).predict(cases_for(data))
    np.testing.assert_array_equal(first, again)


@every_task
@pytest.mark.parametrize("sizes", [(30, 30), (30, 24)], ids=["alike", "unlike"])
def test_fitting_several_sets_equals_fitting_each(learner, classes, sizes):
    sets = [sample(classes, sizes[0]), sample(classes, 40).take(np.arange(sizes[1]))]
    cases = cases_for(sets[0])
    together = learner.fit_each([learner], sets, [0, 1]).predict([cases, cases])
    alone = [learner.fit(data, seed).predict(cases) for seed, data in enumerate(sets)]
    np.testing.assert_array_equal(list(together), alone)


@every_task
def test_inputs_are_left_untouched(learner, classes):
    data = sample(classes)
    cases = cases_for(data)
    learner.fit(data, 0).predict(cases)
    np.testing.assert_array_equal(data.x, sample(classes).x)
    np.testing.assert_array_equal(data.y, sample(classes).y)
    np.testing.assert_array_equal(cases, cases_for(data))


@every_task
def test_read_only_inputs_are_accepted_and_predictions_belong_to_the_caller(learner, classes):
    data = sample(classes)
    cases = cases_for(data)
    for array in (data.x, data.y, cases):
        array.flags.writeable = False
    fit = learner.fit(data, 0)
    first = fit.predict(cases)
    kept = first.copy()
    first[:] = np.nan
    np.testing.assert_array_equal(fit.predict(cases), kept)


@every_task
def test_a_prediction_does_not_depend_on_the_other_cases(learner, classes):
    data = sample(classes)
    fit, cases = learner.fit(data, 0), cases_for(data)
    np.testing.assert_allclose(fit.predict(cases[7:8]), fit.predict(cases)[:, 7:8], atol=1e-10)
    assert fit.predict(cases[:0]).shape == (1, 0, data.outputs)


AWKWARD = {
    "constant column": lambda data: replace(data, x=data.x * [1, 0, 1] + [0, 0.1, 0]),
    "all columns constant": lambda data: replace(data, x=np.ones_like(data.x)),
    "duplicate rows": lambda data: replace(data.take(np.arange(30) % 5), row_ids=None),
    "bootstrap copies": lambda data: data.take(np.arange(30) % 5),
    "copies of one row": lambda data: data.take(np.zeros(6, dtype=int)),
    "two rows": lambda data: sample(data.classes, rows=2),
    "more inputs than rows": lambda data: sample(data.classes, rows=6, inputs=15),
}


@every_task
@pytest.mark.parametrize("spoil", AWKWARD.values(), ids=AWKWARD)
def test_awkward_data_gives_sound_predictions(learner, classes, spoil):
    assert_sound(learner, spoil(sample(classes)))


@every_task
def test_a_constant_target_is_predicted(learner, classes):
    data = sample(classes)
    predictions = assert_sound(learner, replace(data, y=np.full_like(data.y, 1)))
    # A penalty shrinks the constant too, and the evidence chooses only among penalised models.
    is_penalised = getattr(learner, "ln_lambda", None) or getattr(learner, "by", None) == "evidence"
    if classes:
        assert (predictions.argmax(axis=2) == 1).all()
    elif learner.kind not in ("shrunk_mean", "sample_variance"):
        np.testing.assert_allclose(predictions, 1, atol=0.05 if is_penalised else 1e-6)


@pytest.mark.parametrize(
    "learner", [case.values[0] for case in SUITED if case.values[1]], ids=lambda one: one.kind
)
def test_an_absent_class_is_never_predicted(learner):
    data = sample(3)
    predictions = assert_sound(learner, data.take(np.flatnonzero(data.y != 1)))
    assert (predictions.argmax(axis=2) != 1).all()


def paths(learner):
    """Variants along each path that the learner, or a learner inside it, declares."""
    for depth, part in enumerate(learner.parts()):
        for name in sorted(part.path_parameters - {"base"}):
            declared = part.parameters()[name]
            numbers = [
                value for value in declared.sweep or declared.slider if not isinstance(value, str | None)
            ]
            values = [*numbers[2::-1], numbers[0], *declared.words, *[None] * declared.optional]
            variants = [learner.changed_at([*["base"] * depth, name], value) for value in values]
            assert depth or shares_work(variants)
            yield variants


@every_task
def test_each_path_equals_its_refits(learner, classes):
    data = sample(classes)
    cases = cases_for(data)
    for variants in paths(learner):
        variants = [variant for variant in variants if suits(variant, data)]
        together = fit_variants(variants, data, 5)
        predictions = together.predict(cases)
        assert len(predictions) == len(variants)
        for position, variant in enumerate(variants):
            alone = variant.fit(data, 5)
            np.testing.assert_allclose(predictions[position], alone.predict(cases)[0], atol=1e-9)
            assert together.measures(position) == pytest.approx(alone.measures(0))
            at_once = {
                name: values[position] for name, values in together.all_measures(len(variants)).items()
            }
            assert together.measures(position) == {
                name: one for name, one in at_once.items() if not np.isnan(one)
            }


@every_example
def test_settings_survive_a_file_and_a_pickle(learner):
    read_back = parse_learner(tomllib.loads(tomli_w.dumps(learner.to_data())))
    assert read_back == learner
    assert hash(read_back) == hash(learner)
    assert pickle.loads(pickle.dumps(learner)) == learner


@every_example
def test_declarations_are_complete_and_within_their_bounds(learner):
    assert learner.title and learner.summary and learner.describe()
    assert learner.working_bytes(Shape(3, 0, 30), 12) > 0
    declarations = learner.parameters()
    assert declarations.keys() == type(learner).model_fields.keys() - {"kind"}
    assert learner.path_parameters <= declarations.keys()
    assert learner.complexity is None or learner.locate(learner.complexity[0])
    for name, declared in declarations.items():
        default = type(learner).model_fields[name].default
        assert declared.title and declared.help and learner.describe(name)
        assert not declared.optional or (declared.absent and default is None)
        assert all(map(declared.within_bounds, (default, *declared.sweep, *(declared.slider or ()))))
        if declared.numeric:
            assert declared.low < declared.high
            assert not declared.log or (declared.slider or (declared.low,))[0] > 0
        for value in declared.sweep:
            assert getattr(learner.changed(**{name: value}), name) == value


def test_declaring_learners_and_fitting_basis_models_import_nothing_slow():
    script = """
import sys
import numpy as np
from bvdesk.learners.catalogue import parse_learner
from bvdesk.learning_set import LearningSet
parse_learner({"kind": "sklearn", "estimator": "sklearn.svm.SVR", "params": {"C": 2}}).locate("params.C")
model = parse_learner({"kind": "gaussian_basis", "ln_lambda": "evidence"})
model.load()
model.fit(LearningSet(np.eye(5)[:, :1], np.arange(5.0)), 0).predict(np.zeros((1, 1)))
print(sorted({"scipy", "sklearn", "numba", "pandas"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
