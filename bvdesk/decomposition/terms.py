"""A summary's terms under their public names, with their intervals."""

from functools import cached_property

import numpy as np

from bvdesk.decomposition.intervals import SKEW, Interval, RoundingError, Skewed, Uncertain, skewed_high
from bvdesk.decomposition.losses.base import Decomposition, Loss
from bvdesk.decomposition.summary import Summary
from bvdesk.decomposition.term_names import RELABELLED, TERM_TITLES
from bvdesk.learning_set import Array

_OF_MEMBERS = {
    "member_error": "error",
    "member_variance": "variance",
}  # each is its ensemble's plus diversity
_NEVER_NEGATIVE = (
    "error",
    "noise",
    "train_error",
    "harmful_variance",
    "helpful_variance",
    "diversity",
    *_OF_MEMBERS,
)


class Terms:
    """The terms of one decomposition, for all the variants of a summary."""

    def __init__(self, summary: Summary, loss: Loss, decomposition: Decomposition) -> None:
        self._summary, self._loss, self._decomposition = summary, loss, decomposition

    def _public(self, key: str) -> str | None:
        owner, _, term = key.rpartition(".")
        if owner not in ("", self._decomposition.name):
            return None
        return "bias2_plus_noise" if term == "bias2" and "noise" not in self._summary.terms else term

    @cached_property
    def pointwise(self) -> dict[str, Array]:
        """Each (variants, cases)."""
        points = {self._public(key): values for key, values in self._summary.pointwise.items()}
        points.pop("diversity", None)  # so that all learners' cases have the same columns
        return {name: points[name] for name in TERM_TITLES if name in points}

    @cached_property
    def overall(self) -> dict[str, Uncertain]:
        terms = {self._public(key): term for key, term in self._summary.terms.items()}
        variance = self._summary.terms[self._loss.disagreement_term]  # as its sources are measured
        if "variance_own" in terms:
            terms["variance_data"] = variance - terms["variance_own"]
        if relabelled := terms.get(RELABELLED):
            terms["variance_labels"] = (
                relabelled - terms["variance_own"] if "variance_own" in terms else relabelled
            )
            terms["variance_inputs"] = variance - relabelled
        if both := terms.get("variance_leaves_and_thresholds"):
            terms["variance_thresholds"] = both - terms["variance_leaves"]
            terms["variance_structure"] = variance - both
        if "diversity" in terms:
            terms |= {name: terms[own] + terms["diversity"] for name, own in _OF_MEMBERS.items()}
        # Known everywhere, so that generated problems compare with tables and with the lecture's figures.
        terms.setdefault("bias2_plus_noise", terms["error"] - terms["variance"])
        return {name: terms[name] for name in TERM_TITLES if name in terms}

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """The terms that sum to the error."""
        if "bias2_plus_noise" in self.pointwise:
            return "bias2_plus_noise", "variance"
        return "noise_part" if "noise_part" in self.overall else "noise", "bias2", "variance"

    def interval(self, value: float, low: float, high: float) -> Interval:
        rounding = self._summary.rounding_error
        is_rounding = abs(value) <= rounding and not high - low > 2 * rounding
        return (RoundingError if is_rounding else Interval)(value, low, high)

    @cached_property
    def intervals(self) -> list[dict[str, Interval]]:
        """By variant, then by term."""
        columns, highest = {}, self._loss.highest(self._summary.average_model.shape[2])
        own_ends = {self._public(key): ends for key, ends in self._summary.ends.items()}
        for name, term in self.overall.items():
            half_width = term.half_width()
            low, high = term.value - half_width, term.value + half_width
            if name == "bias2":  # its estimate may fall below 0, but its true value cannot
                high = np.maximum(term.value, 0) + half_width
            if name in own_ends:
                low, high = own_ends[name]
            elif term.units:
                high = np.fmax(high, skewed_high(term.value, half_width))
            if name in _NEVER_NEGATIVE or (name == "variance" and not self._decomposition.is_signed):
                low = np.minimum(np.maximum(low, 0), term.value)
            high = np.minimum(high, highest)
            ends = zip(term.value.tolist(), low.tolist(), high.tolist(), strict=True)
            is_skewed = (high - term.value > SKEW * (term.value - low)) & bool(term.units or name in own_ends)
            is_skewed &= high > self._summary.rounding_error
            columns[name] = [
                Skewed(*own) if skewed else self.interval(*own)
                for own, skewed in zip(ends, is_skewed.tolist(), strict=True)
            ]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
