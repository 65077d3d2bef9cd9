"""Every problem that a file or the panel can name, in the order that menus show them."""

from typing import Annotated

from pydantic import PlainValidator

from bvdesk.parameters import by_kind, parse_kind
from bvdesk.problems.base import Problem
from bvdesk.problems.dependent_tables import Drifting, Subjects
from bvdesk.problems.generated.classification import Checkerboard, Gaussians, RingNorm, TwoNorm, Waveform
from bvdesk.problems.generated.counts import Counts
from bvdesk.problems.generated.drawn import Drawn
from bvdesk.problems.generated.formula import Formula
from bvdesk.problems.generated.no_input import Coin, Gaussian
from bvdesk.problems.generated.regression import Friedman1, Sine
from bvdesk.problems.tables import FriedmanTable, Sample, TableFile

PROBLEMS: dict[str, type[Problem]] = by_kind(
    Sine,
    Formula,
    Drawn,
    Friedman1,
    Counts,
    Gaussians,
    Checkerboard,
    Waveform,
    TwoNorm,
    RingNorm,
    Gaussian,
    Coin,
    FriedmanTable,
    Subjects,
    Drifting,
    Sample,
    TableFile,
)


def parse_problem(data: object) -> Problem:
    return data if isinstance(data, Problem) else parse_kind(PROBLEMS, data)


AnyProblem = Annotated[Problem, PlainValidator(parse_problem)]
