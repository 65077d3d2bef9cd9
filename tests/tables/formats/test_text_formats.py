"""Encodings, months in other languages, ARFF's declarations, LIBSVM and JSON."""

import json

import numpy as np
import pytest

from bvdesk.errors import InputError
from bvdesk.tables import limits
from tests.tables.samples import (
    HEADER,
    INPUTS,
    ROWS,
    assert_is_clean,
    dataset_of,
    day,
    joined,
    said,
    table_of,
    warnings_in,
)

RECORDS = [dict(zip(HEADER, [*map(float, row[:3]), row[3]], strict=True)) for row in ROWS]


def test_a_guessed_encoding_is_named_with_a_word_and_the_others():
    warning = said(table_of(INPUTS / "cp1251.csv"))
    assert all(part in warning for part in ("Windows-1252", '"äëèíà"', "cp1251 (Cyrillic)"))
    table = table_of(INPUTS / "cp1251.csv", encoding="cp1251")
    assert (table.names[0], warnings_in(table)) == ("длина", ())


def test_an_encoding_that_fails_is_named_with_a_word_and_the_others():
    with pytest.raises(InputError, match=r'encoding: .*Windows-1252.*line 1.*reads ".+".*cp932 \(Japanese'):
        table_of(INPUTS / "shift_jis.csv")
    assert table_of(INPUTS / "shift_jis.csv", encoding="cp932").names == ("温度", "地域", "売上", "評価")


def test_german_months_are_dates():
    when = table_of(INPUTS / "german_months.csv").columns[0]
    assert (when.type, when.values.tolist()) == ("date", [day(2021, 1, 3) + 9 * at for at in range(60)])


@pytest.mark.parametrize(
    "cells",
    [
        ["1. März 2024", "1. Oktober 2024"],
        ["01-Ma\u0308r-2024", "01-Okt-2024"],
        ["Fr, 01. Mrz 24", "Di, 01. Okt 24"],
        ["1 mars 2024", "1 oct. 2024"],
        ["1 de marzo de 2024", "1 de octubre de 2024"],
        ["1 marca 2024", "1 października 2024"],
        ["1 марта 2024 г.", "1 октября 2024 г."],
        ["maart 2024", "oktober 2024"],
    ],
    ids=lambda cells: cells[0],
)
def test_months_are_read_in_other_languages(saved, cells):
    column = table_of(saved(joined([["y", "when"], *enumerate(cells)], "\t"))).columns[1]
    assert column.values.tolist() == [day(2024, 3, 1), day(2024, 10, 1)]


def test_another_word_with_a_year_is_text(saved):
    assert table_of(saved("y,car\n1,Ford 2019\n2,Opel 2020\n")).columns[1].type == "text"


def test_arff_comments_after_rows_make_no_classes():
    assert dataset_of(INPUTS / "row_comments.arff").classes == ("v", "u")


def test_arff_keeps_a_percent_sign_that_is_part_of_a_value(saved):
    text = "@relation r\n@attribute a string % why\n@attribute b {5%,9%}\n@data\n'a % b',5% % it's\nc,9%\n"
    assert [column.labels for column in table_of(saved(text)).columns] == [("a % b", "c"), ("5%", "9%")]


@pytest.mark.parametrize(
    ("pattern", "cell", "days"),
    [
        ("MM/dd/yyyy", "01/02/2024", day(2024, 1, 2)),
        ("yyyyMMdd", "20240102", day(2024, 1, 2)),
        ("yy-dd-MM'T'HH", "24-02-01T06", day(2024, 1, 2) + 0.25),
        ("HH.mm", "18.00", 0.75),
    ],
)
def test_arff_uses_a_declared_date_format(saved, pattern, cell, days):
    text = f'@relation r\n@attribute d date "{pattern}"\n@attribute y real\n@data\n{cell},1\n'
    column = table_of(saved(text)).columns[0]
    assert (column.type, column.values.tolist(), warnings_in(column)) == ("date", [days], ())


def test_libsvm_is_read_as_sparse_rows(saved):
    dataset = dataset_of(INPUTS / "libsvm.txt")
    assert (dataset.classes, dataset.x[:2].tolist()) == (("-1", "1"), [[0.35, 1.1, 0], [0.82, 6.2, 1]])
    table = table_of(saved("# made up\n+1 3:2.5 # first\n-1 1:7\n0\n"))
    assert table.names == ("feature 1", "feature 2", "feature 3", "label")
    assert [one.values.tolist() for one in table.columns] == [[0, 7, 0], [0, 0, 0], [2.5, 0, 0], [1, -1, 0]]


def test_times_of_day_are_not_libsvm(saved):
    assert table_of(saved("1 10:30 17:45\n2 11:00 18:15\n")).columns[1].type == "date"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=1),
        "\n".join(map(json.dumps, RECORDS)) + "\n",
        json.dumps({"count": 60, "data": RECORDS}),
        json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS]),
    ],
    ids=["list", "lines", "wrapped", "numbers in strings"],
)
def test_json_records_give_the_clean_numbers(saved, text):
    assert_is_clean(dataset_of(saved(text, "table.json"), target="price"))


def test_json_records_may_be_nested_and_uneven(saved):
    text = '[{"x": 1.234, "home": {"town": "Gent"}, "tags": [1]}, {"x": null, "ok": true, "s": "\\ud800a"}]'
    table = table_of(saved(text), decimal=",")
    assert table.names == ("x", "home.town", "ok", "s")
    np.testing.assert_array_equal(table.columns[0].values, [1.234, np.nan])
    assert (table.understood, table.columns[3].labels) == ({"encoding": "utf-8"}, ("?a",))
    assert '"tags"' in said(table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a": 1},\n{"a": }]', "not valid JSON.*line 2"),
        ('[{"a": 1}', "not valid JSON"),
        ("[]", "empty"),
        ("[{}]", "no columns"),
        ("[[1, 2]]", "not one list of records"),
        ('{"a": {"0": 1}}', 'orient="records"'),
        ('{"learners": [{"kind": "tree"}]}', "an experiment"),
        ("[" * 100_000, "nested too deeply"),
        ("1,2 1:5\n3 2:1\n", "LIBSVM.*one label"),
        ("1 2000000000:1\n", "columns; the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_text_that_makes_no_table_is_refused_with_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        table_of(saved(text))


def test_json_is_refused_at_the_limit_before_the_rest_is_decoded(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    with pytest.raises(InputError, match="6 rows; the limit"):
        table_of(saved(json.dumps(RECORDS)[:-20]))


def test_a_libsvm_query_is_the_group_unless_it_is_given_another_role(saved):
    dataset = dataset_of(INPUTS / "queries.svm")
    assert (dataset.design.names, dataset.input_names) == ({"group": "qid"}, ("feature 1", "feature 2"))
    assert dataset.design.structure.groups.tolist() == [at // 6 for at in range(24)]
    assert dataset_of(INPUTS / "queries.svm", ignore="qid").design.names == {}
    assert dataset_of(INPUTS / "queries.svm", keep="qid").input_names[-1] == "qid"
    with pytest.raises(InputError, match="1 of the 2 lines have a qid"):
        table_of(saved("1 qid:3 1:0.5\n0 1:2\n"))


def test_what_arff_declares_numeric_is_numbers_with_a_point(saved):
    text = "@relation r\n@attribute v real\n@attribute w real\n@data\n1.1,1E2\n1.10,3E2\n"
    columns = table_of(saved(text), decimal=",").columns
    assert [column.values.tolist() for column in columns] == [[1.1, 1.1], [100, 300]]


def test_a_colour_code_does_not_make_a_text_file_binary(saved):
    assert table_of(saved("y,x\n1,\x1b[31mred\x1b[0m\n2,red\n")).columns[1].labels == ("red",)
