"""Each check speaks where there is an effect, its cure silences it, and sound tables raise none."""

import numpy as np
import pandas
import pytest
from sklearn import datasets

from bvdesk.tables.dataset import choose
from bvdesk.tables.joining import read_with_test
from bvdesk.tables.settings import TableChoices
from tests.tables.samples import INPUTS, dataset_of, said, warnings_in


def cures(path, **choices):
    return [dict(one.cure) for one in dataset_of(path, **choices).findings]


@pytest.fixture
def framed(saved):
    return lambda **columns: saved(pandas.DataFrame(columns).to_csv(index=False))


@pytest.mark.parametrize(
    ("name", "choices", "named", "cure"),
    [
        ("repeated_subjects.csv", {}, '"subject_id"', {"group": "subject_id"}),
        ("repeated_subjects.csv", {"ignore": "subject_id"}, '"subject_id"', {"group": "subject_id"}),
        ("random_walk.csv", {}, '"date"', {"time": "date"}),
        ("sentinel_999.csv", {}, "add -999 to missing", {"missing": (-999,)}),
        ("target_twice.csv", {"target": "price"}, '"price_in_cents" gives', {"ignore": ("price_in_cents",)}),
    ],
)
def test_a_fault_is_named_and_its_cure_ends_the_warning(name, choices, named, cure):
    assert named in warnings_in(dataset_of(INPUTS / name, **choices))[0]
    assert cures(INPUTS / name, **choices) == [cure]
    assert cures(INPUTS / name, **choices | cure) == []


@pytest.mark.parametrize("name", ["diabetes", "iris", "wine", "breast_cancer", "digits"])
def test_the_samples_raise_no_alarm(saved, name):
    frame = getattr(datasets, f"load_{name}")(
        as_frame=True, **({"scaled": False} if name == "diabetes" else {})
    ).frame
    assert (
        cures(saved(frame.to_csv(index=False)), task="regression" if name == "diabetes" else "classification")
        == []
    )


@pytest.mark.parametrize(
    ("name", "choices", "expected"),
    [
        ("tables/concrete.csv", {}, []),
        ("tables/penguins.csv", {"target": "species"}, []),
        ("tables/penguins.csv", {"target": "body_mass_g"}, []),
        ("tables/satellite.csv", {"task": "classification"}, []),
        ("tables/letter.arff", {}, []),
        ("messy/AirQualityUCI.csv", {"target": "NOx(GT)"}, [{"missing": (-200,)}, {"time": "Date"}]),
    ],
)
def test_public_tables_raise_only_true_alarms(public_table, name, choices, expected):
    assert cures(public_table(name), **choices) == expected


@pytest.mark.parametrize("seed", range(12))
def test_independent_rows_raise_no_alarm_whatever_their_columns_look_like(framed, seed):
    rng, rows = np.random.default_rng(seed), (60, 400, 3000)[seed % 3]
    age, store, x = rng.integers(18, 90, rows), rng.integers(25, size=rows), rng.normal(size=rows)
    path = framed(
        date=pandas.Timestamp("2020-01-01") + pandas.to_timedelta(np.arange(rows), "D"),
        customer_id=rng.integers(rows // 3, size=rows),
        store=[f"s{one}" for one in store],
        patient_age=age,
        age_group=[f"from {one // 5 * 5}" for one in age],
        income=np.round(np.exp(rng.normal(6, 1, rows)) + 20 * age),
        change=np.round(rng.normal(0, 40, rows)),
        x=x,
        y=0.1 * age + 2 * x + store % 3 + rng.normal(size=rows),
    )
    assert cures(path) == [] and cures(INPUTS / "clean.csv", target="price") == []


@pytest.mark.parametrize(
    ("subjects", "is_text", "has_classes"), [(30, False, True), (150, True, False), (9000, False, False)]
)
def test_subjects_are_found_under_any_name_in_any_order_and_in_large_tables(
    framed, subjects, is_text, has_classes
):
    rng = np.random.default_rng(subjects)
    who = rng.permutation(np.repeat(np.arange(subjects), 6))
    x = rng.normal(size=(subjects, 4))[who] + 0.02 * rng.normal(size=(len(who), 4))
    y = rng.normal(size=subjects)[who] + 0.2 * rng.normal(size=len(who))
    key = [f"k{one}" for one in who] if is_text else 500 + 3 * who
    path = framed(
        **dict(zip("abcd", x.T, strict=True)), unit=key, y=np.where(y > 0, "up", "down") if has_classes else y
    )
    assert cures(path) == [{"group": "unit"}]


def test_a_label_that_restates_the_class_gives_it_away(framed):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=300), rng.choice(["stayed", "left"], 300)
    reason = np.where(y == "left", rng.choice(["price", "moved"], 300), "active")
    assert cures(framed(x=x, reason=reason, y=y)) == [{"ignore": ("reason",)}]
    assert cures(framed(x=x, refund=np.where(y == "left", 5 + rng.random(300), 0), y=y)) == [
        {"ignore": ("refund",)}
    ]


@pytest.mark.parametrize("code", [-1, -9, -99, 999, 9999, -999.9, 99999])
def test_a_stand_in_is_found_in_an_input(framed, code):
    rng = np.random.default_rng(0)
    age = np.where(np.arange(200) % 25, rng.integers(18, 90, 200), code)
    assert cures(framed(age=age, x=rng.normal(size=200), y=rng.normal(size=200))) == [{"missing": (code,)}]


def test_many_copies_are_measured_and_can_be_dropped_but_few_combinations_are_no_copies(framed):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(150, 3))[rng.permutation(np.arange(300) % 150)]
    path = framed(a=rows[:, 0], b=rows[:, 1], y=rows[:, 2])
    assert cures(path) == [{"duplicates": "drop"}]
    dropped = dataset_of(path, duplicates="drop")
    assert dropped.y.tolist() == list(dict.fromkeys(rows[:, 2])) and "150 duplicate rows" in said(dropped)
    a, b, y = rng.choice(["u", "v", "w"], (3, 400))
    assert cures(framed(a=a, b=b, y=y)) == []


def test_whole_numbers_taken_for_classes_are_pointed_out_until_the_task_is_given(framed):
    rng = np.random.default_rng(0)
    path = framed(x=rng.normal(size=100), rating=rng.integers(1, 6, 100))
    assert cures(path) == [{"task": "regression"}] and "1, 2, 3, 4 and 5" in said(dataset_of(path))
    assert cures(path, task="regression") == cures(path, task="classification") == []


def test_the_target_is_the_one_that_the_file_flags():
    dataset = dataset_of(INPUTS / "three_header_rows.tab")
    assert (dataset.target_name, dataset.input_names, len(dataset)) == ("size", ("a", "b"), 60)


def test_a_leak_is_found_among_hundreds_of_inputs(framed):
    x = np.random.default_rng(0).normal(size=(200, 300))
    path = framed(**{f"x{at}": column for at, column in enumerate(x.T)}, y=np.exp(-x[:, 217]))
    assert cures(path) == [{"ignore": ("x217",)}]


def panel(rng):
    store, week = np.repeat(np.arange(30), 40), np.tile(np.arange(40), 30)
    price = rng.normal(size=1200)
    return {
        "store": [f"s{one}" for one in store],
        "date": pandas.Timestamp("2022-01-03") + pandas.to_timedelta(7 * week, "D"),
        "size": rng.normal(size=30)[store],
        "price": price,
        "promotion": rng.normal(size=1200),
        "y": 3 * rng.normal(size=30)[store] + price + rng.normal(size=1200),
    }


@pytest.mark.parametrize("choices", [{}, {"time": "date"}])
def test_groups_are_found_in_a_panel_whose_other_inputs_change_from_row_to_row(framed, choices):
    assert {"group": "store"} in cures(framed(**panel(np.random.default_rng(0))), **choices)


def test_a_test_table_that_overlaps_in_subjects_or_time_is_pointed_out(saved):
    for name, words in (("repeated_subjects.csv", "share their"), ("random_walk.csv", "have an earlier")):
        frame = pandas.read_csv(INPUTS / name)
        for is_test, overlaps in ((frame.index % 4 == 1, True), (frame.index >= 300, False)):
            test = saved(frame[is_test].to_csv(index=False), "test.csv")
            choices = TableChoices(test=str(test))
            table = read_with_test(saved(frame[~is_test].to_csv(index=False)), choices)
            assert (words in said(choose(table, choices))) == overlaps


def test_dates_written_as_numbers_are_time_but_dates_of_birth_are_not(framed):
    walk = pandas.read_csv(INPUTS / "random_walk.csv")
    assert cures(framed(sale_date=walk.date.str.replace("-", ""), y=walk.price)) == [{"time": "sale_date"}]
    assert cures(framed(birthdate=walk.date, y=walk.price)) == []


def test_a_column_that_is_filled_in_for_one_class_alone_gives_it_away(framed):
    rng = np.random.default_rng(0)
    is_fraud = rng.random(500) < 0.05
    path = framed(
        x=rng.normal(size=500),
        refund=np.where(is_fraud, rng.random(500), np.nan),
        y=np.where(is_fraud, "fraud", "ok"),
    )
    assert cures(path) == [{"ignore": ("refund",)}]
