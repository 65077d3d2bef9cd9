"""The learner behind `bvdesk.from_predictions`."""

from collections.abc import Container
from typing import Literal

from bvdesk.learners.base import Learner


class GivenLearner(Learner):
    """A learner that was fitted elsewhere, and is known only by the user's name for it."""

    title = "Given predictions"
    summary = "A learner whose predictions were handed to bvdesk.from_predictions."
    kind: Literal["predictions"] = "predictions"
    label: str  # unlike `name`, it is part of what tells results apart

    def describe(self, hidden: Container[str] = ()) -> str:
        return self.label
