"""Users' formulas: parsed into a tree of known operations, and never run as Python."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from bvdesk.errors import InputError, quoted, suggestion
from bvdesk.learning_set import Array

MAX_LENGTH = 2000
MAX_INPUTS = 200
MAX_DEPTH = MAX_INPUTS + 20  # a sum over all inputs is as deep as it is long

_CONSTANTS = {"pi": np.pi, "e": np.e}
_FUNCTIONS: dict[str, np.ufunc] = {
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "sqrt")},
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "abs", "sign", "floor", "ceil")},
    **{name: getattr(np, name) for name in ("arcsin", "arccos", "arctan")},
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "ln": np.log,
    "min": np.minimum,
    "max": np.maximum,
}
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_SPELLINGS = str.maketrans(
    {
        "^": "**",
        "²": "**2",
        "³": "**3",
        "−": "-",
        "–": "-",
        "×": "*",
        "·": "*",
        "π": " pi ",
        "≤": "<=",
        "≥": ">=",
    }
    | {chr(ord("₀") + digit): str(digit) for digit in range(10)}
)
_ALLOWED = (
    "A formula has numbers, x or x1, x2, …, pi, e, + - * / ^ %, < >, brackets and functions such as sin(x)."
)

NAMED_RESULT = r"^(y|f ?\(x\)) ?= ?"

_Step = Callable[[Array], Any]


@dataclass(frozen=True)
class Expression:
    """A parsed formula in the inputs."""

    inputs: int  # the highest input that it names
    _root: _Step

    def evaluate(self, x: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(np.zeros(len(x)) + self._root(x))


@lru_cache(maxsize=64)
def parse_expression(text: str) -> Expression:
    if len(text) > MAX_LENGTH:
        raise InputError(f"is longer than the limit of {MAX_LENGTH} characters.")
    spelled = " ".join(text.casefold().translate(_SPELLINGS).split())
    spelled = re.sub(NAMED_RESULT, "", spelled)
    if re.search(r"[#'\"\\]|[²³]{2}", text):
        raise InputError(f"holds something that is not arithmetic. {_ALLOWED}")
    if re.search(r"(?<![\w.])[\d.]+(?!e[-+]?\d)[a-z]", spelled):
        raise InputError(f"cannot read {quoted(text)}. Write each product with *, as in 2*x. {_ALLOWED}")
    try:
        tree = ast.parse(spelled, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(
            f"cannot read {quoted(text)}: check its brackets and operators. {_ALLOWED}"
        ) from None
    named: set[int] = set()
    root = _translate(tree.body, named, depth=0)
    return Expression(max(named, default=0), root)


def _translate(node: ast.expr, named: set[int], depth: int, is_summed: bool = False) -> _Step:
    if depth > MAX_DEPTH:
        raise InputError(f"is nested deeper than the limit of {MAX_DEPTH} operations.")
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            value = float(str(number))  # through text, a huge integer becomes infinite instead of raising
            return lambda _x: value
        case ast.Name(id="x") if is_summed:
            return lambda x: x.T
        case ast.Call(ast.Name(id="sum"), [term], []):
            if not any(isinstance(part, ast.Name) and part.id == "x" for part in ast.walk(term)):
                raise InputError("needs a plain x inside sum(…), which stands for each input in turn.")
            each = _translate(term, named, depth + 1, is_summed=True)
            return lambda x: np.broadcast_to(each(x), x.shape[::-1]).sum(axis=0)
        case ast.Name(id=name):
            return _variable(name, named)
    operation, operands = _operation(node)
    steps = [_translate(operand, named, depth + 1, is_summed) for operand in operands]
    return lambda x: operation(*[step(x) for step in steps]).astype(float)


def _variable(name: str, named: set[int]) -> _Step:
    if name in _CONSTANTS:
        return lambda _x: _CONSTANTS[name]
    match = re.fullmatch(r"x_?([1-9]\d{0,2})?", name)
    number = int(match[1] or 1) if match else 0
    if not 1 <= number <= MAX_INPUTS:
        raise InputError(f"unknown name {quoted(name)}. Allowed: x, x1 to x{MAX_INPUTS}, pi, e.")
    named.add(number)
    return lambda x: x[:, number - 1]


def _operation(node: ast.expr) -> tuple[np.ufunc, list[ast.expr]]:
    match node:
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)], [left, right]
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)], [operand]
        case ast.Compare(left, [relation], [right]) if type(relation) in _OPERATORS:
            return _OPERATORS[type(relation)], [left, right]
        case ast.Call(ast.Name(id=name), arguments, []):
            if name == "sum":
                raise InputError("sum takes one formula, in which x is each input in turn: sum(x^2).")
            if name not in _FUNCTIONS:
                raise InputError(f"unknown function {quoted(name)}. {suggestion(name, _FUNCTIONS)}")
            if len(arguments) != _FUNCTIONS[name].nin:
                raise InputError(f"{name} takes {_FUNCTIONS[name].nin} argument(s), not {len(arguments)}.")
            return _FUNCTIONS[name], arguments
        case ast.Tuple():
            raise InputError("has a comma outside a function. Write decimals with a point, as in 0.5.")
    raise InputError(f"holds something that is not arithmetic. {_ALLOWED}")
