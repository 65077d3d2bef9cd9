"""What every view declares of itself."""

from collections.abc import Callable
from dataclasses import dataclass

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.marks import Figure
from bvdesk.figures.scene import Scene


@dataclass(frozen=True)
class View:
    """A figure of an estimate. Other code asks these fields, and never compares a view's name."""

    name: str  # in lesson files, `plot` and `--view`
    title: str
    build: Callable[[Scene], Figure]  # it changes nothing; for a model it sends `refit` a request
    applies: Callable[[Estimate], bool] = lambda _estimate: True
    suits: Callable[[Row], bool] = lambda _row: True  # choosing the view moves the focus to such a learner
    needs_diagnosis: bool = False  # it draws that, and not the run's learning sets
    lists_cases: bool = False  # its first panel is a list, which a table can hold and a case be picked from
    offers_scale: bool = False  # the window lets the user choose a linear or a logarithmic axis
    is_in_report: bool = True
    tab_rank: int = 10  # where tabs are short, the lowest move to a menu first
