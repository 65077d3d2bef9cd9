"""Errors as a practitioner would say them: in the target's units, or as a share of the cases."""

from dataclasses import dataclass
from math import floor, isfinite, log10, sqrt

from bvdesk.decomposition.intervals import Interval, RoundingError
from bvdesk.decomposition.losses.base import Loss
from bvdesk.figures.wording import number

NEAR = 0.25  # two digits of errors as close as this would blur or blow up their gap


@dataclass(frozen=True)
class PlainWords:
    """Words for the errors of one loss. A squared error is given by its root, the typical error."""

    loss: Loss

    @property
    def noun(self) -> str:
        return "typical error" if self.loss.root_title else self.loss.title

    def plain(self, error: float) -> float:
        error = max(error, 0.0)
        return sqrt(error) if self.loss.root_title else 100 * error if self.loss.scores_decisions else error

    def amount(self, error: float, digits: int = 2) -> str:
        value = float(f"{self.plain(error):.{digits}g}")
        text = number(value, max(digits, 3))
        if 1e-4 <= value < 10 ** (digits - 1):  # with its trailing zeros
            text = f"{value:.{digits - 1 - floor(log10(value))}f}"
        return text + "%" * self.loss.scores_decisions

    def digits(self, error: Interval, beside: Interval | None = None) -> int:
        """At least two, and enough to tell the estimate from its ends and from one `beside` it."""
        own = self._digits_apart(*(end for end in (error.low, error.value, error.high) if isfinite(end)))
        return max(own, 3 if beside and abs(beside.value - error.value) < NEAR * error.value else 2)

    def _digits_apart(self, *errors: float) -> int:
        texts = ({self.amount(one, digits) for one in errors} for digits in (2, 3))
        return 2 + next((more for more, own in enumerate(texts) if len(own) == len(set(errors))), 2)

    def with_range(self, error: Interval, beside: Interval | None = None) -> str:
        if isinstance(error, RoundingError):
            return "0"
        value, low, high = (
            self.amount(end, self.digits(error, beside)) for end in (error.value, error.low, error.high)
        )
        if error.is_open:
            return f"{value} (at least {low}, and perhaps far more)"
        return f"{value} (between {low} and {high})" if isfinite(error.high) else value

    def with_ends(self, error: Interval) -> str:
        """The short form, for a label."""
        if isinstance(error, RoundingError) or not isfinite(error.low):
            return self.amount(error.value * (not isinstance(error, RoundingError)))
        value, low, high = (
            self.amount(end, self.digits(error)) for end in (error.value, error.low, error.high)
        )
        return f"{value}  ({low} or more)" if error.is_open else f"{value}  ({low} to {high})"

    def change(self, before: float, after: float) -> str:
        """To follow "would lower"."""
        digits = self._digits_apart(before, after)
        return f"the {self.noun} from {self.amount(before, digits)} to {self.amount(after, digits)}"
