"""What every view declares of itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.marks import Figure
from bvdesk.figures.scene import Scene

Tab = Literal["Fits", "Terms", "Where", "Inside"]
TAB_QUESTIONS: dict[Tab, str] = {
    "Fits": "What do the models do?",
    "Terms": "How large is each part of the error?",
    "Where": "At which inputs or rows?",
    "Inside": "How does the learner work?",
}


@dataclass(frozen=True)
class View:
    """A figure of an estimate. Other code asks these fields, and never compares a view's name."""

    name: str  # in lesson files, `plot` and `--view`
    title: str
    tab: Tab
    build: Callable[[Scene], Figure]  # it changes nothing; for a model it sends `refit` a request
    applies: Callable[[Estimate], bool] = lambda _estimate: True
    suits: Callable[[Row], bool] = lambda _row: True  # choosing the view moves the focus to such a learner
    needs_diagnosis: bool = False  # it draws that, and not the run's learning sets
    lists_cases: bool = False  # its first panel is a list, which a table can hold and a case be picked from
    is_in_report: bool = True
