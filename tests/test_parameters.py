import pickle
from typing import Literal

import numpy as np
import pytest

from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError, quoted
from bvdesk.learners.catalogue import LEARNERS
from bvdesk.parameters import Settings, parameter, sweep_values
from bvdesk.problems.catalogue import PROBLEMS
from tests.engine.running import experiment


class Oven(Settings):
    trays: int = parameter(..., "Trays", "How many go in.", low=1, high=5)
    heat: float | Literal["auto"] | None = parameter(None, "Heat", "In degrees.", low=0, high=300)
    mode: Literal["fan", "grill"] = parameter("fan", "Mode", "How it heats.")
    light: bool = parameter(False, "Light", "Whether it is on.")
    times: tuple[float, ...] = parameter((), "Times", "In minutes.")


def test_a_declaration_is_completed_from_its_annotation():
    found = {name: (one.type, one.words, one.optional) for name, one in Oven.parameters().items()}
    assert found == {
        "trays": ("integer", (), False),
        "heat": ("number", ("auto",), True),
        "mode": ("choice", ("fan", "grill"), False),
        "light": ("flag", (), False),
        "times": ("list", (), False),
    }


@pytest.mark.parametrize(
    ("given", "understood"),
    [
        ({"heat": "None"}, {"heat": None}),
        ({"heat": " AUTO "}, {"heat": "auto"}),
        ({"heat": np.float32(2)}, {"heat": 2.0}),
        ({"trays": 3.0, "mode": "Grill"}, {"trays": 3, "mode": "grill"}),
    ],
)
def test_other_spellings_are_understood(given, understood):
    assert Oven.parse({"trays": 1} | given) == Oven(**{"trays": 1} | understood)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"trays": 6}, "trays: must be a whole number from 1 to 5, not 6."),
        ({"trays": 1.5}, "trays: must be a whole number from 1 to 5, not 1.5."),
        ({"trays": True}, "trays: must be a whole number from 1 to 5, not True."),
        ({"trays": 1, "heat": float("nan")}, 'heat: must be a number from 0 to 300 or "auto", not nan.'),
        ({"trays": 1, "mode": "steam"}, 'mode: must be "fan" or "grill", not "steam".'),
        ({"trays": 1, "times": ["long"]}, "times: must be a list of numbers, not ['long']."),
        ({"Tray": 1}, 'Tray: unknown key. Did you mean "trays"? Allowed: trays, heat, mode, light, times.'),
        ({}, "trays: is required. How many go in."),
        ([1], "must be a table of settings, not [1]."),
    ],
)
def test_a_fault_names_the_field_what_is_allowed_and_what_was_given(given, message):
    with pytest.raises(InputError) as refusal:
        Oven.parse(given)
    assert str(refusal.value) == message


def test_a_deep_change_is_validated_and_leaves_the_original_alone():
    original = Experiment.parse(
        experiment("sine", "mean", {"kind": "bagging", "base": {"kind": "knn", "k": 2}})
    )
    assert original.changed_at(("learners", 1, "base", "k"), 7).learners[1].base.k == 7
    assert original.learners[1].base.k == 2
    with pytest.raises(InputError) as refusal:
        original.changed_at(("learners", 1, "base", "k"), 0)
    assert refusal.value.field == ("learners", 1, "base", "k")


def test_sweep_values_come_from_arrays_and_ranges_too():
    assert sweep_values(np.arange(2)) == sweep_values(range(2)) == (0, 1)
    assert sweep_values([np.float64(0.5), "none", "fan"]) == (0.5, None, "fan")


@pytest.mark.parametrize("values", [[], "123", [[1]], [float("nan")], range(10**12), np.array(3)], ids=str)
def test_other_sweep_values_are_refused(values):
    with pytest.raises(InputError):
        sweep_values(values)


@pytest.mark.parametrize(
    "cls", [*PROBLEMS.values(), *LEARNERS.values(), Experiment], ids=lambda cls: cls.__name__
)
def test_every_default_slider_and_sweep_lies_within_its_bounds(cls):
    for name, declared in cls.parameters().items():
        offered = (cls.model_fields[name].default, *(declared.slider or ()), *declared.sweep)
        assert all(map(declared.within_bounds, offered)), name


def test_an_error_survives_the_way_back_from_a_worker_process():
    error = pickle.loads(pickle.dumps(InputError("is wrong.", ("learners", 0))))
    assert str(error) == "learners[1]: is wrong."


def test_a_quoted_value_fits_on_one_line():
    assert len(quoted("x" * 1000)) == 60
    assert "\n" not in quoted("two\nlines") + quoted(np.eye(2))
