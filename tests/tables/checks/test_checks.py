"""Each trap is allowed for by default, what the user has set stays, and sound tables raise no alarm."""

from pathlib import Path

import numpy as np
import pandas
import pytest
from sklearn import datasets

import bvdesk
from bvdesk.tables.dataset import choose
from bvdesk.tables.joining import read_with_test
from bvdesk.tables.settings import TableChoices
from tests.tables.checks.generated import INNOCENT, TRAPS, answers, panel
from tests.tables.samples import INPUTS, dataset_of, said, table_of


def changes(path, **choices):
    return dataset_of(path, **choices).verdict.changes


def cures(path, **choices):
    return [dict(one.cure) for one in dataset_of(path, **choices).findings]


@pytest.fixture
def framed(saved):
    return lambda **columns: saved(pandas.DataFrame(columns).to_csv(index=False))


@pytest.mark.parametrize("kind", TRAPS)
@pytest.mark.slow
def test_the_honest_answer_is_among_those_given(saved, kind):
    case = kind(np.random.default_rng(0), 600)
    given = answers(table_of(saved(case.text())), TableChoices())
    assert len(given) <= 3 and any(map(case.is_honest, given))


@pytest.mark.parametrize("kind", INNOCENT)
def test_an_innocent_table_is_left_as_it_is(saved, kind):
    dataset = dataset_of(saved(kind(np.random.default_rng(0), 600).text()))
    assert not dataset.verdict.changes and len(dataset.findings) <= 2


@pytest.mark.parametrize("name", ["diabetes", "iris", "wine", "breast_cancer", "digits"])
def test_the_samples_are_left_as_they_are(saved, name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    assert not changes(
        saved(frame.to_csv(index=False)), task="regression" if name == "diabetes" else "classification"
    )


@pytest.mark.parametrize(
    ("name", "target", "split", "set_aside"),
    [
        ("tables/concrete.csv", None, None, []),
        ("tables/penguins.csv", "species", None, []),
        ("tables/penguins.csv", "body_mass_g", None, []),
        ("tables/letter.arff", None, None, []),
        ("messy/AirQualityUCI.csv", "NOx(GT)", {"time": "Date"}, []),
        ("traps/ChickWeight.csv", "weight", {"group": "Chick"}, []),
        ("traps/gapminder.csv", "lifeExp", {"group": "country"}, []),
        ("traps/EuStockMarkets.csv", "DAX", {"split": "row_order"}, []),
        ("traps/day.csv", "cnt", {"time": "dteday"}, ["casual", "registered"]),
        ("traps/birthwt.csv", "low", None, ["bwt"]),
        ("traps/insurance.csv", "charges", None, []),
    ],
)
@pytest.mark.slow
def test_public_tables_get_their_known_treatment(public_table, name, target, split, set_aside):
    found = changes(public_table(name), target=target)
    assert (found.get("split"), list(found.get("set_aside", ()))) == (split, set_aside)


@pytest.mark.parametrize(
    ("name", "choices", "code"),
    [
        ("repeated_subjects.csv", {"split": "shuffled"}, "group"),
        ("time_row_order.csv", {"split": "shuffled"}, "time"),
        ("leak_sum.csv", {"keep": ["walk_in", "booked"]}, "leak"),
        ("zero_for_missing.csv", {"missing": []}, None),
        ("wild_input.csv", {"missing": []}, None),
        ("zip_codes.csv", {"types": {"zip_code": "number"}}, None),
        ("nested_label.csv", {"group": "school", "keep": "room"}, None),
    ],
)
def test_what_the_user_has_set_is_never_changed_though_a_flattering_choice_is_named(name, choices, code):
    dataset = dataset_of(INPUTS / name, **choices)
    assert not dataset.verdict.changes
    assert next((one.code for one in dataset.findings if not one.is_handled), None) == code


def test_subjects_are_found_in_a_large_shuffled_table(framed):
    rng = np.random.default_rng(0)
    who = rng.permutation(np.repeat(np.arange(9000), 6))
    x = rng.normal(size=(9000, 4))[who] + 0.02 * rng.normal(size=(len(who), 4))
    y = rng.normal(size=9000)[who] + 0.2 * rng.normal(size=len(who))
    path = framed(**dict(zip("abcd", x.T, strict=True)), unit=500 + 3 * who, y=y)
    assert changes(path) == {"split": {"group": "unit"}}


def test_a_category_that_gives_the_class_away_is_no_subject():
    dataset = dataset_of(INPUTS / "leak_called_subject.csv")
    (finding,) = dataset.findings
    assert finding.code == "giveaway" and {"pattern", "is_1"} <= set(finding.columns)
    assert not dataset.verdict.changes


def test_rows_with_their_own_identifiers_are_no_duplicates():
    assert "duplicate" not in said(dataset_of(INPUTS / "false_duplicates.csv"))


def test_a_stand_in_holds_for_its_own_column_and_missing_can_be_given_by_column(framed):
    rng = np.random.default_rng(0)
    pressure, children = np.where(np.arange(200) % 20, rng.integers(60, 110, 200), 0), rng.poisson(1, 200)
    path = framed(pressure=pressure, children=children, y=rng.normal(size=200))
    assert np.isnan(dataset_of(path).x).sum(axis=0).tolist() == [10, 0]
    assert np.isnan(dataset_of(path, missing={"Children": [0]}).x).sum(axis=0).tolist() == [
        0,
        sum(children == 0),
    ]


def test_a_wild_input_is_named_with_its_line_and_a_wild_target_stays(framed):
    x, y = np.random.default_rng(0).normal(size=(2, 100))
    dataset = dataset_of(
        framed(x=np.where(np.arange(100) == 7, 4000, x), y=np.where(np.arange(100) == 9, 7000, y))
    )
    assert np.flatnonzero(np.isnan(dataset.x)).tolist() == [7] and dataset.y[9] == 7000
    assert ["on line 11" in dataset.findings[0].message, "on line 9" in dataset.findings[1].message] == [
        True
    ] * 2


def test_several_columns_can_make_one_group(framed):
    rng = np.random.default_rng(0)
    site, bed = rng.integers(4, size=(2, 200))
    dataset = dataset_of(
        framed(site=site, bed=bed, x=rng.normal(size=200), y=rng.normal(size=200)), group=["site", "bed"]
    )
    assert dataset.design.structure.groups.tolist() == (4 * site + bed).tolist() and dataset.input_names == (
        "x",
    )


def test_copies_can_be_dropped(framed):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(150, 3))[rng.permutation(np.arange(300) % 150)]
    dropped = dataset_of(framed(a=rows[:, 0], b=rows[:, 1], y=rows[:, 2]), duplicates="drop")
    assert dropped.y.tolist() == list(dict.fromkeys(rows[:, 2])) and "150 duplicate rows" in said(dropped)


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
    assert list(changes(path)["set_aside"]) == ["x217"]


def test_a_panel_s_units_are_named_where_the_user_has_set_only_the_time(saved):
    assert {"group": "firm"} in cures(saved(panel(np.random.default_rng(0), 600).text()), time="year")


def test_a_test_table_that_overlaps_in_subjects_or_time_is_pointed_out(saved):
    for name, words in (("repeated_subjects.csv", "share their"), ("random_walk.csv", "have an earlier")):
        frame = pandas.read_csv(INPUTS / name)
        for is_test, overlaps in ((frame.index % 4 == 1, True), (frame.index >= 300, False)):
            test = saved(frame[is_test].to_csv(index=False), "test.csv")
            choices = TableChoices(test=str(test))
            table = read_with_test(saved(frame[~is_test].to_csv(index=False)), choices)
            assert (words in said(choose(table, choices))) == overlaps


def test_dates_written_as_numbers_are_time_but_dates_of_birth_are_not(framed):
    walk = pandas.read_csv(INPUTS / "random_walk.csv").sample(frac=1, random_state=0)
    assert changes(framed(sale_date=walk.date.str.replace("-", ""), y=walk.price))["split"] == {
        "time": "sale_date"
    }
    assert not changes(framed(birthdate=walk.date, y=walk.price))


def test_a_subject_s_own_level_does_not_make_its_age_a_code():
    assert changes(Path(bvdesk.__file__).parents[1] / "resources" / "lessons" / "visits.csv") == {
        "split": {"group": "patient"}
    }


def test_stand_ins_beyond_those_that_the_user_has_set_are_named_first(framed):
    age, y = np.random.default_rng(0).integers(20, 70, (2, 200))
    dataset = dataset_of(framed(age=np.where(np.arange(200) % 20, age, 999), y=y), missing=["refused"])
    assert dataset.x.max() == 999 and not dataset.findings[0].is_handled
    assert dataset.findings[0].cure == {"missing": {"age": [999]}}


def test_a_target_that_is_a_product_of_inputs_is_named_first(framed):
    area, rate, floor = np.random.default_rng(0).lognormal(4, 0.4, (3, 200)).round(1)
    finding = dataset_of(framed(area=area, rate=rate, floor=floor, price=(area * rate).round())).findings[0]
    assert (finding.columns, finding.is_handled) == (("area", "rate"), False)
