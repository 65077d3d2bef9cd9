import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from bvdesk.errors import InputError
from bvdesk.tables.dataset import choose
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Table
from tests.tables.samples import HEADER, INPUTS, ROWS, assert_is_clean, dataset_of, joined, said, table_of

CLEAN_FILE = INPUTS / "clean.csv"


def with_column(name, cells):
    return joined([[*HEADER, name], *([*row, cell] for row, cell in zip(ROWS, cells, strict=True))])


@pytest.mark.parametrize("target", ["price", " PRICE ", 1, "1"])
def test_the_target_is_found_by_name_or_position(target):
    assert_is_clean(dataset_of(CLEAN_FILE, target=target))


def test_an_exact_name_comes_first(saved):
    assert dataset_of(saved("a,A\n1.5,2\n2.5,3\n"), target="A").input_names == ("a",)


def test_the_default_target_is_the_last_column_not_ignored():
    assert dataset_of(CLEAN_FILE).target_name == "town"
    assert dataset_of(CLEAN_FILE, ignore="town").target_name == "age"


@pytest.mark.parametrize(("distinct", "task"), [(10, "classification"), (11, "regression")])
def test_few_whole_numbers_are_classes(saved, distinct, task):
    path = saved(with_column("y", np.arange(60) % distinct))
    assert dataset_of(path).task == task
    assert dataset_of(path, task="regression").classes is None
    assert dataset_of(path, task="classification").y.tolist() == (np.arange(60) % distinct).tolist()


@pytest.mark.parametrize(
    ("choices", "field"),
    [
        ({"target": "prize"}, "target"),
        ({"target": 0}, "target"),
        ({"task": "regression"}, "task"),
        ({"target": "price", "task": "classification"}, "task"),
        ({"target": "age", "ignore": ["age"]}, "ignore"),
        ({"ignore": [1, 2, 3]}, "ignore"),
        ({"keep": ["nothing"]}, "keep"),
        ({"types": {"nothing": "text"}}, "types"),
        ({"encoding": "rot13"}, "encoding"),
        ({"encoding": "ascii"}, "encoding"),
        ({"separator": "::"}, "separator"),
        ({"decimal": ";"}, "decimal"),
    ],
)
def test_a_wrong_choice_is_named(choices, field):
    with pytest.raises(InputError) as refusal:
        dataset_of(CLEAN_FILE, **choices)
    assert refusal.value.field == (field,)


@pytest.mark.parametrize(
    ("name", "cells"),
    [("HouseId", range(500, 560)), ("owner", [f"person{at}x" for at in range(60)]), ("year", [2012] * 60)],
)
def test_identifiers_and_constants_are_set_aside_unless_kept(saved, name, cells):
    path = saved(with_column(name, cells))
    dataset = dataset_of(path, target="price")
    assert_is_clean(dataset)
    assert f'Set aside: "{name}"' in said(dataset)
    assert name in dataset_of(path, target="price", keep=[name]).input_names


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("year", range(1960, 2020)),
        ("age", range(18, 78)),
        ("acid", range(0, 300, 5)),
        ("index", np.arange(60) / 7),
        ("group_id", np.arange(60) % 3),
        ("garden", ["x", ""] * 30),
    ],
)
def test_a_measured_column_is_not_set_aside(saved, name, cells):
    assert name in dataset_of(saved(with_column(name, cells)), target="price").input_names


@pytest.mark.parametrize(
    "cells",
    [
        range(60),
        range(1, 61),
        range(1001, 1061),
        np.arange(60) * 7 % 60 + 1,
        np.delete(np.arange(1, 66), [3, 9, 10, 40, 41]),
    ],
)
def test_a_row_counter_is_set_aside_whatever_its_name(saved, cells):
    path = saved(with_column("idnum", cells))
    dataset = dataset_of(path, target="price")
    assert "idnum" not in dataset.input_names and '"idnum" (a row counter)' in said(dataset)
    assert "idnum" in dataset_of(path, target="price", keep="idnum").input_names
    assert dataset_of(path, target="price", ignore=["size", "age", "town"]).input_names == ("idnum",)


def test_a_dataset_survives_pickling():
    assert_is_clean(pickle.loads(pickle.dumps(dataset_of(CLEAN_FILE, target=1))))


def test_only_reading_choices_change_the_reading_key():
    plain = TableChoices()
    values = {"types": {"a": "text"}, "missing": [1], "sheet": 1, "encoding": "utf-8", "separator": "tab"}
    values |= {"decimal": ",", "date_order": "day_first", "header_row": 0}
    assert len({plain.changed(**{name: value}).reading_key() for name, value in values.items()}) == len(
        values
    )
    assert (
        plain.changed(target=1, task="regression", ignore=[2], keep=[3]).reading_key() == plain.reading_key()
    )


def test_a_stored_table_comes_back_whole():
    table = table_of(INPUTS / "category_named_na.csv")
    description, arrays = table.to_stored()
    restored = Table.from_stored(json.loads(json.dumps(description)), arrays)
    choices = TableChoices(target=1)
    assert_is_clean(choose(restored, choices))
    assert (restored.understood, said(choose(restored, choices))) == (
        table.understood,
        said(choose(table, choices)),
    )


@pytest.mark.parametrize(
    "damage",
    [
        lambda description, arrays: description.pop("sheets"),
        lambda description, arrays: description["columns"].pop(),
        lambda description, arrays: description["columns"][0].update(name="size"),
        lambda description, arrays: description["columns"][0].update(type="colour"),
        lambda description, arrays: description["columns"][3]["labels"].pop(),
        lambda description, arrays: arrays.clear(),
        lambda description, arrays: arrays.update(values=arrays["values"].astype(str)),
        lambda description, arrays: arrays["values"][0].fill(np.inf),
    ],
)
def test_a_damaged_stored_table_is_refused(damage):
    stored = table_of(CLEAN_FILE).to_stored()
    damage(*stored)
    with pytest.raises(InputError, match="damaged"):
        Table.from_stored(*stored)


def test_importing_loads_no_reader():
    code = "import sys, bvdesk.tables.preview, bvdesk.tables.preparation; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "chardet", "python_calamine"} & set(loaded.split())


def test_free_text_is_named_with_a_pipeline_that_learns_from_it():
    with pytest.raises(InputError, match=r'"review" \(free text\).*make_pipeline\(TfidfVectorizer'):
        dataset_of(INPUTS / "free_text.csv")


def test_names_of_people_are_identifiers_and_no_free_text(saved):
    rows = [["who", "x", "y"], *([f"Mr. Owen Harris Braund{at}", at % 5, at % 7] for at in range(40))]
    assert '"who" (an identifier)' in said(dataset_of(saved(joined(rows))))
