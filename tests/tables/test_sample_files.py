import numpy as np
import pytest

from bvdesk.tables.preparation import Preparation
from tests.tables.samples import INPUTS, assert_is_clean, dataset_of, said, table_of


@pytest.mark.parametrize(
    "name",
    ["clean", "semicolon_decimal_comma", "byte_order_mark", "title_and_empty_rows", "category_named_na"],
)
def test_a_resaved_file_gives_the_clean_numbers(name):
    dataset = dataset_of(INPUTS / f"{name}.csv", target="price")
    assert_is_clean(dataset)
    assert dataset.input_names == ("size", "age", "town")


def test_western_accents_survive():
    dataset = dataset_of(INPUTS / "semicolon_decimal_comma.csv", target="price")
    assert dataset.categories == (None, None, ("Gent", "Liège", "Köln"))


def test_a_text_target_keeps_na_as_a_class_and_says_how_to_drop_it():
    dataset = dataset_of(INPUTS / "category_named_na.csv")
    assert dataset.classes == ("Gent", "None", "NA")
    assert 'add "NA" to missing' in said(dataset)
    assert dataset_of(INPUTS / "category_named_na.csv", missing="NA").classes == ("Gent", "None")


def test_question_marks_are_missing_and_counted():
    dataset = dataset_of(INPUTS / "question_marks.csv", target="price")
    assert (len(dataset), dataset.categories[0]) == (58, None)
    assert "2 rows without a target" in said(dataset)
    assert '7 in "size"' in said(dataset)


def test_a_rare_class_is_named():
    assert '"withdrawn" (1 row)' in said(dataset_of(INPUTS / "rare_class.csv"))


def test_signed_labels_are_two_classes():
    assert dataset_of(INPUTS / "signed_labels.csv").classes == ("-1", "1")


def test_a_cubic_fits_prepared_years_exactly():
    dataset = dataset_of(INPUTS / "years.csv")
    rows = np.arange(len(dataset))
    x = Preparation(dataset, rows[::2]).transform(rows)[:, 0]
    np.testing.assert_allclose(np.polyval(np.polyfit(x[::2], dataset.y[::2], 3), x), dataset.y, atol=1e-6)


def test_names_stay_as_they_are_written():
    dataset = dataset_of(INPUTS / "text_stays_text.csv", target="=1+1")
    assert_is_clean(dataset)
    assert dataset.input_names == ("<b>size</b>", "50% $a_b$ & co", "town")


@pytest.mark.parametrize(
    ("name", "choices", "shape", "classes"),
    [
        ("tables/concrete.csv", {}, (1030, 8), 0),
        ("tables/penguins.csv", {"target": "species"}, (344, 7), 3),
        ("tables/penguins.csv", {"target": "body_mass_g"}, (342, 7), 0),
        ("tables/satellite.csv", {}, (6435, 36), 6),
        ("tables/letter.arff", {}, (20000, 16), 26),
        ("messy/Algerian_forest_fires_dataset_UPDATE.csv", {"target": "Classes"}, (244, 12), 2),
        ("messy/credit.a.arff", {}, (690, 15), 2),
        ("messy/ENB2012_data.xlsx", {"target": "Y1", "ignore": ["Y2"]}, (768, 8), 0),
    ],
)
def test_public_tables_have_their_published_sizes(public_table, name, choices, shape, classes):
    dataset = dataset_of(public_table(name), **choices)
    assert (dataset.x.shape, len(dataset.classes or ())) == (shape, classes)


def test_air_quality_names_its_short_line_and_takes_a_numeric_marker(public_table):
    table = table_of(public_table("messy/AirQualityUCI.csv"), missing=[-200])
    assert (table.rows, len(table.columns)) == (9357, 15)
    assert "line 9345" in said(table)
    assert [column.type for column in table.columns] == ["date"] * 2 + ["number"] * 13
    assert all(np.nanmin(column.values) > -200 for column in table.columns)


def test_breast_cancer_has_no_header(public_table):
    dataset = dataset_of(public_table("messy/breast-cancer-wisconsin.data"), target=11)
    assert (len(dataset), dataset.classes, np.isnan(dataset.x).sum()) == (699, ("2", "4"), 16)
    assert '"column 1" is used as an input, but' in said(dataset)


def test_raw_penguins_have_their_odd_columns_set_aside_or_flagged(public_table):
    dataset = dataset_of(public_table("messy/penguins_raw.csv"), target="Body Mass (g)")
    odd = {"Sample Number", "Individual ID", "Region", "Stage", "Comments"}
    assert len(dataset) == 342
    assert not odd & set(dataset.input_names)
    assert all(name in said(dataset) for name in [*odd, "Date Egg"])
