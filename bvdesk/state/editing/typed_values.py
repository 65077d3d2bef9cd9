"""Values as people type them into a field, and as a field shows them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from math import floor, inf, log10

from bvdesk.errors import InvalidValue
from bvdesk.parameters import ABSENT, SweepValue

MOST_VALUES = 1000
_NUMBER = r"[-+]?\d*\.?\d+(?:e[-+]?\d+)?"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})(?:\s+by\s+({_NUMBER}))?")


def read_value(text: str) -> SweepValue:
    """A number, true, false or none if it reads as one; otherwise the text."""
    text = text.strip()
    words = {"true": True, "false": False, ABSENT: None, "": None}
    if text.casefold() in words:
        return words[text.casefold()]
    for number in (int, float):
        with suppress(ValueError):
            return number(text.replace("−", "-"))
    return text


def read_number(text: str, is_whole: bool) -> SweepValue:
    """A single number may have a decimal comma or, if it is whole, separators between thousands."""
    text = text.strip()
    if re.fullmatch(r"[1-9]\d{0,2}([, ]\d{3})+", text):
        return read_value(re.sub("[, ]", "", text)) if is_whole else text
    return read_value(text.replace(",", ".") if re.fullmatch(r"[-−]?\d+,\d+", text) else text)


def read_values(text: str) -> list[SweepValue]:
    """A list such as "1, 2, 5", in which "1..50" and "-4..3 by 0.5" stand for ranges."""
    values: list[SweepValue] = []
    for item in filter(str.strip, re.split("[,;]", text.replace("−", "-"))):
        match = _RANGE.fullmatch(item.strip())
        words = [read_value(word) for word in item.split()]
        if match:
            values += _expanded(*(_number(end or "1") for end in match.groups()))
        else:
            values += [item.strip()] if any(isinstance(word, str) for word in words) else words
    return values


def _number(text: str) -> float:
    """A range is of whole numbers only if all of it is written so: to an estimator, 1.0 is not 1."""
    return int(text) if re.fullmatch(r"[-+]?\d{1,18}", text) else float(text)


def _expanded(start: float, stop: float, step: float) -> list[SweepValue]:
    if not 0 < abs(step) < inf or not abs((stop - start) / step) < MOST_VALUES:
        raise InvalidValue(f"must hold at most {MOST_VALUES} values. Take a larger step, as in 1..500 by 10.")
    count, stride = int(abs((stop - start) / step) + 1e-9), abs(step) if stop >= start else -abs(step)
    values = [start + position * stride for position in range(count + 1)]
    if all(isinstance(one, int) for one in (start, stop, step)):
        return list(values)
    decimals = 12 - floor(log10(abs(step)))  # relative to the step, so that tiny values keep their digits
    return [round(float(value), decimals) + 0.0 for value in values]


def written(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return ABSENT if value is None else str(value).lower()
    return str(value)


def written_list(values: Iterable[object]) -> str:
    return ", ".join(map(written, values))
