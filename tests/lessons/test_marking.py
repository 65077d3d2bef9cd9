"""Questions, typed numbers, and the marking of one answer."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bvdesk.errors import InputError
from bvdesk.lessons.formulas import Typeface
from bvdesk.lessons.lesson import Step
from bvdesk.lessons.marking import mark
from bvdesk.lessons.questions import Question
from bvdesk.lessons.record import Answer, ResultRow, Results, name_key
from bvdesk.lessons.text import formula_faults, rich_text
from bvdesk.lessons.typed_numbers import readings, typed_number

QUARTERS = ["0,25", " .25 ", "25%", "25 %", "2.5e-1", "2,5E-1", "1/4", "０．２５", "٠٫٢٥", "≈ 0.25", "0.25."]
QUARTERS += ["variance = 0.25", "0.25 ± 0.03", "0.25 [0.2, 0.4]", "25 ± 3%", "(2.5 ± 0.1)e−1", "2.5 x 10^-1"]


def verdict(text, run=None, seen=None, **question):
    return mark(
        Question.parse({"id": "q", "text": "?", **question}), Answer(text=text, seen=seen), run
    ).verdict


def run_with(*variances, changes=()):
    rows = (
        ResultRow(learner="k-NN", sweep_value=str(k), across_value=None, terms={"variance": ends})
        for k, ends in enumerate(variances, start=1)
    )
    return Results(rows=tuple(rows), changes=changes)


@pytest.mark.parametrize("text", QUARTERS)
def test_a_number_is_read_as_people_type_it(text):
    assert typed_number(text) == pytest.approx(0.25)


@pytest.mark.parametrize("text", ["", "low", "1/0", "inf", "1e999", "0.1 or 0.2", "0.1-0.2", "=1+1"])
def test_what_is_no_number_is_refused(text):
    with pytest.raises(InputError, match="not a number"):
        typed_number(text)


@given(st.text(st.sampled_from("0123456789.,eE-+/%±[]() x^=½٫"), max_size=12) | st.text(max_size=6))
def test_any_text_is_a_number_or_is_refused(text):
    assert verdict(text, answer=0.25) in ("right", "wrong", "blank", "check")


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_printed_number_reads_back(value):
    assert value in readings(repr(value)) and value in readings(repr(value).replace(".", ","))


def test_a_comma_that_could_group_thousands_is_named_and_not_held_against_the_student():
    with pytest.raises(InputError, match=r"3500 or 3\.5"):
        typed_number("3,500")
    assert [verdict("3,500", answer=key) for key in (3500, 3.5, 35)] == ["right", "right", "wrong"]


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        ("12.3", {"answer": 12.25}, "right"),
        ("12", {"answer": 12.25}, "wrong"),
        ("12", {"answer": 12.25, "tolerance": 0.25}, "right"),
        ("25%", {"answer": 25}, "right"),
        ("0", {"answer": 0}, "right"),
        ("0", {"answer": 0.001}, "wrong"),
        ("about five", {"answer": 5}, "check"),
        ("  ", {"answer": 5}, "blank"),
        ("5", {"answer": 5, "choices": [1, 5]}, "right"),
        ("5", {"number": True}, "read"),
    ],
)
def test_a_fixed_key(text, key, expected):
    assert verdict(text, **key) == expected


def test_a_large_number_reads_back_as_it_is_shown():
    shown = ["2,200 ± 600", "2,200 +/- 1,100", "2,200 [1,900, 2,700]", "variance = 2,200 ± 600"]
    assert [typed_number(text) for text in shown] == [2200] * 4
    assert 2.2 in readings("2,200 ± 0,015")


def test_a_choice_too_close_to_the_best_is_left_to_check():
    run = run_with((10, 7, 13), (14.9, 10.9, 18.9), (15.1, 11.1, 19.1))  # 3 and 4 make 5
    found = [verdict(text, run, choices=[1, 2, 3], answer={"least": "variance"}) for text in "123"]
    assert found == ["right", "check", "wrong"]


def test_an_own_result_is_right_within_its_interval_or_rounded():
    run, key = run_with((0.104, 0.09, 0.12), (0.0364, 0.0363, 0.0365)), {"term": "variance", "sweep_value": 1}
    found = [verdict(text, run, answer=key) for text in ("0.089", "0.09", "0.12", "0.121")]
    assert found == ["wrong", "right", "right", "wrong"]
    found = [verdict(text, run, answer=key | {"sweep_value": 2.0}) for text in ("0.036", "0.04")]
    assert found == ["right", "wrong"]
    assert verdict("2", run, choices=[1, 2], answer={"least": "variance"}) == "right"
    assert verdict("2", run, choices=[1, 2], answer={"most": "variance"}) == "wrong"
    assert verdict("5", run, run_with((5, 4, 6), changes=("seed = 3",)), answer=key) == "check"
    assert verdict("0.1", None, answer=key) == "check"


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"choices": ["a", "b"], "answer": "c"}, "answer: .* not one of the choices"),
        ({"choices": ["a", "a"]}, "must all differ"),
        ({"answer": {"term": "varience"}}, 'Did you mean "variance"'),
        ({"answer": {"term": "error", "learner": "KNN"}}, "there is no learner"),
        ({"answer": {"term": "error", "sweep_value": 3}}, "the sweep has no value"),
        ({"choices": [1, 3], "answer": {"least": "error"}}, "neither a learner's name nor a value"),
        ({"answer": float("nan")}, "finite"),
    ],
)
def test_a_faulty_question_is_named(question, message):
    experiment = {"problem": {"kind": "sine"}, "learners": [{"kind": "knn"}]}
    experiment["sweep"] = {"parameter": "k", "values": [1, 2]}
    with pytest.raises(InputError, match=rf"questions\[1\].*{message}"):
        Step.parse({"experiment": experiment, "questions": [{"id": "q", "text": "?", **question}]})


@pytest.mark.parametrize(
    "names",
    [
        ("José  Núñez", " JOSE\u0301 NU\u0301N\u0303EZ\u200b"),
        ("Işık İnce", "IŞIK ince"),
        ("Straße", "STRASSE"),
        ("Οδυσσέας", "ΟΔΥΣΣΈΑΣ"),
        ("山田\u3000Ｔaro", "山田 taro"),
    ],
)
def test_a_name_is_the_same_however_it_is_typed(names):
    assert name_key(names[0]) == name_key(names[1]) != name_key(names[0] + "a")


def test_latex_becomes_an_image_that_grows_with_the_type_and_plain_formulas_stay_text():
    def width(pixels):
        return int(re.search(r'width="(\d+)"', rich_text(r"$\frac12 \le \sigma^2$", Typeface(pixels)))[1])

    assert width(30) == pytest.approx(2 * width(15), rel=0.15)
    assert rich_text("$x^2$ costs \\$5", Typeface()).endswith("><i>x</i><sup>2</sup> costs $5</p>\n")


@pytest.mark.parametrize(
    "formula",
    [r"\nosuch<b>", r"\frac{1}", r"\hspace{99999}x", r"\sqrt{" * 40 + "}" * 40, r"\hat{y", r"\def\a{\a\a}\a"],
)
def test_a_faulty_formula_is_named_and_shows_as_its_source(formula):
    (fault,) = formula_faults(f"See ${formula}$.")
    assert formula[:7] in fault
    assert re.fullmatch(r"<p [^>]*>See <code>[^<]*</code>.</p>\n", rich_text(f"See ${formula}$.", Typeface()))
