"""Marks one answer against its question's key."""

from dataclasses import dataclass
from math import floor, hypot, isclose, log10
from typing import Literal

from bvdesk.decomposition.intervals import Interval
from bvdesk.errors import InputError, quoted
from bvdesk.figures.wording import number, with_interval
from bvdesk.lessons.questions import OwnResult, Question, spelling
from bvdesk.lessons.record import Answer, ResultRow, Results
from bvdesk.lessons.typed_numbers import readings
from bvdesk.parameters import show_value

# "check": a person must decide. "read": there is nothing to mark it against.
Verdict = Literal["right", "wrong", "blank", "check", "read"]


@dataclass(frozen=True)
class Mark:
    """What became of one answer."""

    verdict: Verdict
    expected: str = ""
    remark: str = ""
    reading: float | None = None  # of a right number, the meaning that fits


def mark(question: Question, answer: Answer | None, run: Results | None) -> Mark:
    """`run` is the student's own, with the step's settings."""
    text = answer.text.strip() if answer else ""
    if question.predict and answer and not text:
        return Mark("blank", remark="The prediction was passed over, and the results were shown.")
    if not question.is_marked:
        return Mark("read" if text else "blank", str(question.answer or ""))
    try:
        expected = expected_text(question, run)
    except InputError as error:
        return Mark("check" if text else "blank", remark=str(error) * bool(text))
    if answer is None or not text:
        return Mark("blank", expected)
    try:
        if _fits(question, text, run):
            if question.choices:
                return Mark("right", expected)
            remark = "Its comma can be read in two ways, and one fits." * (len(readings(text)) > 1)
            return Mark("right", expected, remark, _fitting_readings(question, text, run)[0])
        if near_tie := _near_tie(question, text, run):
            return Mark("check", expected, near_tie)
    except InputError as error:
        return Mark("check", expected, str(error))
    if answer.seen and isinstance(question.answer, OwnResult):
        changes = ", ".join(answer.seen.changes[:6])
        try:
            if _fits(question, text, answer.seen):
                return Mark("check", expected, f"It fits a run with other settings: {changes}.")
        except InputError:  # those settings have no such result
            pass
        return Mark("wrong", expected, f"It was given with other settings: {changes}.")
    return Mark("wrong", expected)


def expected_text(question: Question, run: Results | None) -> str:
    """The key in words. Raises an `InputError` if it cannot be read from the run."""
    if question.choices:
        return " or ".join(_right_choices(question, run))
    if not isinstance(question.answer, OwnResult):
        return show_value(question.answer) + (f" ± {question.tolerance:g}" if question.tolerance else "")
    term = _own_number(question.answer, run)
    ends = f" ({number(term.low)} to {number(term.high)})" * (term.low < term.high)
    return number(term.value) + ends


def _fits(question: Question, text: str, run: Results | None) -> bool:
    if question.choices:
        return text in _right_choices(question, run)
    return bool(_fitting_readings(question, text, run))


def _fitting_readings(question: Question, text: str, run: Results | None) -> list[float]:
    key = question.answer
    typed, tolerance = readings(text), question.tolerance or 0.0
    if isinstance(key, OwnResult):
        term = _own_number(key, run)
        return [
            one
            for one in typed
            if term.low <= one <= term.high or _is_near(one, term.value, tolerance, digits=2)
        ]
    assert isinstance(key, int | float)
    # "What percentage…?" has the key 25, and is answered "25%".
    typed += [100 * one for one in typed if "%" in text and abs(key) > 1]
    return [one for one in typed if _is_near(one, key, tolerance, digits=3)]


def _is_near(typed: float, value: float, tolerance: float, digits: int) -> bool:
    """Within the tolerance, or the value rounded to at least so many digits."""
    gap = abs(typed - value) * (1 - 1e-9)
    if gap <= tolerance or value == 0:
        return gap <= tolerance
    fewest = max(0, digits - 1 - floor(log10(abs(value))))
    return any(
        gap <= 0.5 * 10.0**-decimals and isclose(round(typed, decimals), typed)
        for decimals in range(fewest, fewest + 12)
    )


def _rows(key: OwnResult, run: Results | None) -> list[ResultRow]:
    if run is None:
        raise InputError("The step has no finished run.")

    def is_at(wanted: object, own: str | None) -> bool:
        return wanted is None or own is None or spelling(wanted) == spelling(own)

    return [
        row
        for row in run.rows
        if key.learner in (None, row.learner)
        and is_at(key.sweep_value, row.sweep_value)
        and is_at(key.across_value, row.across_value)
    ]


def _term(rows: list[ResultRow], name: str) -> Interval:
    if not rows:
        raise InputError("The run has no row of results that the key names.")
    if len(rows) > 1:
        raise InputError("The key fits several rows of results. Name its learner and its sweep's value.")
    if name not in rows[0].terms:
        raise InputError(f"The run has no {quoted(name)} for {rows[0].learner}.")
    return Interval(*rows[0].terms[name])


def _own_number(key: OwnResult, run: Results | None) -> Interval:
    return _term(_rows(key, run), key.measured_term)


def _right_choices(question: Question, run: Results | None) -> list[str]:
    key = question.answer
    if not isinstance(key, OwnResult):
        return [show_value(key).strip()]
    values = {choice: term.value for choice, term in terms_of_choices(question, key, run).items()}
    best = (min if key.least else max)(values.values())
    return [choice for choice, value in values.items() if value == best]


def _near_tie(question: Question, choice: str, run: Results | None) -> str:
    """Says so if the intervals do not tell this choice from the best. A record has no paired gaps."""
    if not isinstance(question.answer, OwnResult) or choice not in question.choices:
        return ""
    terms, best = terms_of_choices(question, question.answer, run), _right_choices(question, run)[0]
    own, other = terms[choice], terms[best]
    if abs(own.value - other.value) > hypot(own.half_width, other.half_width):
        return ""
    return f"It is close to the best: {with_interval(own)}, against {with_interval(other)} for {best}."


def terms_of_choices(question: Question, key: OwnResult, run: Results | None) -> dict[str, Interval]:
    rows, terms = _rows(key, run), {}
    for choice in question.choices:
        named = [row for row in rows if row.learner == choice] or [
            row for row in rows if row.sweep_value and spelling(row.sweep_value) == spelling(choice)
        ]
        terms[choice] = _term(named, key.measured_term)
    return terms
