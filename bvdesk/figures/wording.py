"""Estimates in words, with no more digits than their intervals support."""

import re
from collections.abc import Sequence
from math import floor, isfinite, log10

from bvdesk.decomposition.intervals import Interval, RoundingError, Skewed, is_narrow
from bvdesk.engine.estimate import Row, least_error
from bvdesk.figures.scene import Scene

UNKNOWN = "–"


def number(value: float, digits: int = 3) -> str:
    if not isfinite(value):
        return UNKNOWN
    text = f"{value:,.0f}" if 10**digits <= abs(value) + 0.5 < 1e7 else f"{value + 0.0:.{digits}g}"
    return _typeset(text)


def with_interval(estimate: Interval) -> str:
    """The half-width keeps two digits if it starts with 1 or 2, and otherwise one."""
    value, half_width = estimate.value, estimate.half_width
    if isinstance(estimate, RoundingError):
        return "0"
    if estimate.is_open:
        return f"{number(value, 2)} [{number(estimate.low, 2)}, open]"
    if not isfinite(value) or not isfinite(half_width):
        return number(value, 2)
    if half_width <= 1e-9 * abs(value):
        return number(value, 4)
    is_skewed = isinstance(estimate, Skewed) and value > estimate.low  # then both its ends are shown
    last_digit = floor(log10((value - estimate.low if is_skewed else half_width) / 3))
    size = floor(log10(max(abs(value), half_width)))
    exponent = size if size >= 6 or size < -6 else 0
    decimals = max(0, exponent - last_digit)
    middle, half, low, high = (
        f"{round(part, -last_digit) / 10**exponent + 0.0:,.{decimals}f}"
        for part in (value, half_width, estimate.low, estimate.high)
    )
    text = f"{middle} [{low}, {high}]" if is_skewed else f"{middle} ± {half}"
    return _typeset(f"({text})e{exponent}" if exponent else text)


def term_text(term: str, estimate: Interval) -> str:
    """A corrected bias² can fall below zero, where the true one never lies."""
    if term.startswith("bias2") and estimate.value < 0 and not isinstance(estimate, RoundingError):
        return f"≈ 0 (< {number(estimate.high, 2)})" if estimate.high > 0 else "≈ 0"
    return with_interval(estimate)


def adds_up(texts: Sequence[str]) -> bool:
    """Whether the first is the sum of the others as they are written, to within a hundredth of it."""
    found = [re.match(r"≈? ?(-?[\d,]+(?:\.\d+)?)(?: |$)", text.replace("−", "-")) for text in texts]
    if not all(found):
        return False
    total, *parts = (float(one[1].replace(",", "")) for one in found if one)
    return abs(total - sum(parts)) <= 0.01 * abs(total)


def _typeset(text: str) -> str:
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{number(seconds * 1000, 2)} ms"
    return (
        f"{seconds:.1f} s"
        if seconds < 10
        else f"{seconds:.0f} s"
        if seconds < 120
        else f"{seconds / 60:.0f} min"
    )


def verdict(scene: Scene, ranks: bool = True) -> str:
    """Whether bias or variance holds the focused row back, how sure that is, and if it `ranks`, who leads."""
    return " ".join(filter(None, (_larger_term(scene, scene.row), _best_learner(scene) if ranks else "")))


def _subject(scene: Scene, row: Row) -> str:
    size = (
        f", N = {row.source.shape.learning_size:,}"
        if scene.estimate.origin.is_fitted_here and not scene.estimate.experiment.sweeps_size
        else ""
    )
    return scene.name_of(row) + size


def _larger_term(scene: Scene, row: Row) -> str:
    """No learner changes the noise, so it is no rival to the other two."""
    name, error = _subject(scene, row), row.terms["error"].value
    if row.failed and not isfinite(error):
        return f"{name}: every fit failed."
    if not all(isfinite(row.terms[part].value) for part in row.parts):
        return f"{name}: a variance takes at least two learning sets."
    if isinstance(row.terms["error"], RoundingError):
        return f"{name} makes no error."
    rivals = [part for part in row.parts if not part.startswith("noise")]
    first, second = sorted(rivals, key=lambda part: -row.terms[part].value)
    titles = scene.title_of(first), scene.title_of(second)
    # Domingos's bias counts every wrong vote in full, even where the classes are all but equally likely.
    if "noise" in row.terms and (excess := 1 - row.terms["noise"].value / error) < 0.005:
        return f"{name}: {'nearly ' * (excess > 1e-6)}all the error is noise."
    if not row.minus(row, first, second).excludes_zero:
        return f"{name}: {titles[0]} and {titles[1]} are too close to rank."
    share = row.terms[first].value / error
    amount = f"{share:.0%} of the error" if share <= 1.005 else "more than the error, which the rest offsets"
    return f"{name}: {titles[0]} outweighs {titles[1]}, and is {amount}."


def _best_learner(scene: Scene) -> str:
    best = least_error(scene.rows)
    if any(row.sets < row.source.folds for row in scene.rows):  # some have not met every case yet
        return ""
    second = least_error([row for row in scene.rows if row is not best])
    if best is None or second is None:
        return ""
    gap = second.minus(best, "error")
    # Elsewhere in the sweep another may err least.
    place = scene.name_of(best, scene.position).removeprefix(best.learner).replace(",", " at", 1)
    if not gap.excludes_zero and not is_narrow(gap, best.terms["error"]):
        return f"Least error{place}: {best.learner}. That of {second.learner} is larger, and very uncertain."
    if not gap.excludes_zero:
        return f"Least error{place}: {best.learner}, though against {second.learner} it is too close to tell."
    return f"Least error{place}: {best.learner}, {with_interval(gap)} below {second.learner}."
