"""Rows that are not data, and data that looks like such rows."""

import json

import pytest

from bvdesk.tables.table import Table
from tests.tables.samples import CLEAN, INPUTS, dataset_of, joined, said, table_of, warnings_in


def roles(table):
    return [column.role for column in table.columns]


def test_a_person_named_max_is_no_summary(saved):
    assert table_of(INPUTS / "last_row_max.csv").rows == 13
    assert table_of(saved("name,age,score\nAnn,30,5\nBob,20,9\nMax,30,2\n")).rows == 3
    assert table_of(saved("name,pet\nAnn,cat\nBob,cat\nMax,dog\n")).rows == 3


def test_a_total_that_adds_up_to_nothing_is_kept_and_flagged(saved):
    dataset = dataset_of(saved(CLEAN + "1,2,3,Total\n"), target=1)
    assert len(dataset) == 61
    assert '"Total" in 1 row' in said(dataset)


def test_a_total_below_max_goes_alone(saved):
    assert table_of(saved("name,age\nAnn,30\nBob,20\nMax,25\nTotal,75\n")).rows == 3


def test_orange_flags_its_target():
    table = table_of(INPUTS / "three_header_rows.tab")
    assert (table.names, table.rows, roles(table)) == (("size", "a", "b"), 60, ["target", "", ""])
    assert warnings_in(table) == ()


@pytest.mark.parametrize("choices", [{}, {"header_row": 1}])
@pytest.mark.parametrize(
    ("flags", "expected"),
    [("meta\tclass\t\ti", ["ignored", "target", "", "ignored"]), ("\t\t\t", [""] * 4)],
)
def test_orange_declares_types_and_roles(saved, choices, flags, expected):
    text = f"who\tgrade\tx\tlegs\nstring\t1 2\tcontinuous\td\n{flags}\nAnn\t1\t0.5\t4\nBob\t2\t1.5\t2\n"
    table = table_of(saved(text), **choices)
    assert [column.type for column in table.columns] == ["text", "text", "number", "text"]
    assert (table.rows, roles(table)) == (2, expected)


def test_data_of_single_letters_is_no_orange_header(saved):
    assert table_of(saved("cap,stem\n" + "c,d\nm,c\ns,d\n" * 4)).rows == 12


def test_a_role_is_stored_only_when_set():
    description, arrays = table_of(INPUTS / "three_header_rows.tab").to_stored()
    assert ["role" in column for column in description["columns"]] == [True, False, False]
    assert roles(Table.from_stored(json.loads(json.dumps(description)), arrays)) == ["target", "", ""]


def test_a_row_of_questions_is_skipped():
    dataset = dataset_of(INPUTS / "survey_two_headers.csv")
    assert (len(dataset), dataset.classes, dataset.target_name) == (60, ("Yes", "No"), "Q3")
    assert "Skipped line 2" in said(dataset)


def test_qualtrics_has_two_rows_below_its_names(saved):
    top = [["Q1", "Q2"], ["Your age", "Would you return?"], ['{"ImportId":"QID1"}', '{"ImportId":"QID2"}']]
    table = table_of(saved(joined([*top, *([20 + at, ["Yes", "No"][at % 2]] for at in range(20))], "\t")))
    assert (table.names, table.rows, table.columns[1].labels) == (("Q1", "Q2"), 20, ("Yes", "No"))


def test_a_first_row_of_rare_answers_is_data(saved):
    assert table_of(saved("drink,visits\nLemonade,Never\n" + "Tea,Often\nCoffee,Rarely\n" * 9)).rows == 19


def test_orange_has_its_own_words_for_a_gap(saved):
    dataset = dataset_of(INPUTS / "orange_missing.tab")
    assert (len(dataset), dataset.classes, set(dataset.categories[1])) == (16, ("yes", "no"), {"u", "v"})
    table = table_of(saved("a\tb\tion\nc\tc\td\n\t\tclass\n1\t2\tNa\n~\t~\tK\n3\t.\tNA\n"))
    assert (table.rows, table.columns[2].labels, warnings_in(table)) == (3, ("Na", "K"), ())


def test_orange_declares_by_prefixes_too(saved):
    dataset = dataset_of(INPUTS / "orange_prefixes.tab")
    assert (dataset.target_name, dataset.input_names) == ("cls", ("a", "code"))
    assert dataset.categories == (None, ("0", "10", "20"))
    titled = saved("Trial of 2020\n\n" + (INPUTS / "orange_prefixes.tab").read_text())
    assert dataset_of(titled).target_name == "cls"
    assert table_of(saved("low,high\nC#4,D#5\nC4,E5\nC4,E5\n")).rows == 3
    assert table_of(saved("C#skill,S#,y\n1,2,3\n4,5,7\n")).names == ("C#skill", "S#", "y")


@pytest.mark.parametrize("choices", [{}, {"header_row": 1}])
def test_a_survey_names_its_columns_by_question_and_option(choices):
    dataset = dataset_of(INPUTS / "survey_response_row.csv", target="Do you cycle?", **choices)
    assert (len(dataset), dataset.classes) == (40, ("No", "Yes"))
    days = [f"Which days do you ride? - {name}" for name in ("Mon", "Tue", "Wed", "Thu", "Fri")]
    assert dataset.input_names == (*days, "Gender")


def test_a_survey_needs_no_column_of_respondents(saved):
    table = table_of(saved("Cycle?,Gender\nResponse,Response\n" + "Yes,Male\nNo,Female\n" * 2))
    assert (table.names, table.rows) == (("Cycle?", "Gender"), 4)


def test_a_row_of_dashes_for_units_is_no_case(saved):
    assert dataset_of(saved("x,y\n,-\n1,a\n2,b\n4,a\n")).classes == ("a", "b")


def test_a_name_may_span_its_parts_below_a_title(saved):
    table = table_of(saved("Marks\nname,Exam,,passed\n,oral,written,\nAnn,1,2,yes\nBob,3,5,no\nCy,4,4,no\n"))
    assert (table.names, table.rows) == (("name", "Exam - oral", "Exam - written", "passed"), 3)


def test_export_details_above_an_index_are_no_questions(saved):
    assert table_of(saved("Made by,Ann,,\n,a,b,c\n0,1,2,3\n1,5,4,9\n2,3,3,1\n")).names[1:] == ("a", "b", "c")


@pytest.mark.parametrize("upper", ["t,t,r,r", "t,,r,"])
def test_names_that_repeat_are_told_apart_by_the_row_above(saved, upper):
    rows = "".join(f"{at},{at * at},{at % 5},{at % 7}\n" for at in range(20))
    table = table_of(saved(f"{upper}\nmin,max,min,max\n{rows}"))
    assert (list(table.names), table.rows) == (["t - min", "t - max", "r - min", "r - max"], 20)
