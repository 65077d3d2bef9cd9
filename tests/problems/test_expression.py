import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bvdesk.errors import InputError
from bvdesk.problems.generated.expression import MAX_INPUTS, parse_expression

pytestmark = pytest.mark.filterwarnings("error")

X = np.random.default_rng(0).uniform(0.1, 1, (6, MAX_INPUTS))
x1, x2 = X[:, 0], X[:, 1]
PIECES = [*"x()+-*/^%<>=.,e01 9'\\[]:j_²π", "x2", "sin(", "max(", "pi", "1e999", " if ", "lambda", "not "]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sin(2*pi*x)", np.sin(2 * np.pi * x1)),
        ("y = X1^2 + 3", x1**2 + 3),
        ("f(x) = -x^2", -(x1**2)),
        ("2^3^2", 512),
        ("x₁ × x₂ − x²", x1 * x2 - x1**2),
        ("(x > 0.5) - (x2 > 0.5)", 1.0 * (x1 > 0.5) - (x2 > 0.5)),
        ("max(x, x2) + ln(e) + 1.5e-1", np.maximum(x1, x2) + 1.15),
        ("2 * x ^ -1", 2 / x1),
        (" + ".join(f"x{number}" for number in range(1, MAX_INPUTS + 1)), X.sum(axis=1)),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_formula_means_what_it_does_on_paper(text, expected):
    assert parse_expression(text).evaluate(X) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2x", "Write each product with"),
        ("0,5*x", "Write decimals with a point"),
        ("sine(x)", 'Did you mean "sin"'),
        ("z", 'unknown name "z"'),
        ("x0", "unknown name"),
        ("min(x)", "takes 2"),
        ("(x", "brackets"),
        ("", "cannot read"),
        ("x²³", "not arithmetic"),
        ("x.real", "not arithmetic"),
        ("x # note", "not arithmetic"),
        ("-" * 1000 + "x", "nested deeper|cannot read"),
        ("x+" * 1500, "longer than"),
    ],
    ids=lambda value: value[:12],
)
def test_a_wrong_formula_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        parse_expression(text)


@pytest.mark.parametrize("code", ["open('{}', 'w')", "__import__('pathlib').Path('{}').touch()"])
def test_python_in_a_formula_is_not_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        parse_expression(code.format("trace"))
    assert not list(tmp_path.iterdir())


def test_a_tower_of_powers_overflows_instead_of_hanging():
    assert np.isinf(parse_expression("9^9^9^9").evaluate(X)).all()


@settings(max_examples=600)
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_text_gives_numbers_or_a_refusal(text):
    try:
        expression = parse_expression(text)
    except InputError as error:
        assert error.reason
    else:
        values = expression.evaluate(X)
        assert (values.shape, values.dtype) == ((len(X),), float)
