"""Every learner that a file or the panel can name, in the order that menus show them."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import PlainValidator

from bvdesk.errors import InputError
from bvdesk.learners.base import Learner
from bvdesk.learners.discriminants import LinearDiscriminant, NaiveBayes, QuadraticDiscriminant
from bvdesk.learners.ensembles.bagging import Average, Bagging
from bvdesk.learners.ensembles.boosting import Boosting
from bvdesk.learners.ensembles.dual_pc import DualPerturbCombine
from bvdesk.learners.ensembles.forests import ExtraTrees, RandomForest, RandomTrees
from bvdesk.learners.ensembles.histogram_boosting import HistogramBoosting
from bvdesk.learners.gaussian_process import GaussianProcess
from bvdesk.learners.linear.basis import GaussianBasis, Linear, Polynomial
from bvdesk.learners.linear.best_subset import BestSubset
from bvdesk.learners.linear.tuned import TunedLinear
from bvdesk.learners.log_scale import LogScale
from bvdesk.learners.neighbours.knn import Neighbours
from bvdesk.learners.networks.mlp import Network
from bvdesk.learners.no_input import Majority, Mean, SampleVariance, ShrunkMean
from bvdesk.learners.scikit.estimators import ScikitLearn, SupportVectors
from bvdesk.learners.selection.screened import Screened
from bvdesk.learners.selection.select import Select
from bvdesk.learners.smoothers.local import Local
from bvdesk.learners.smoothers.spline import Spline
from bvdesk.learners.trees.tree import Tree
from bvdesk.learners.tuned_process import TunedProcess
from bvdesk.parameters import by_kind, kind_of, parse_kind

LEARNERS: dict[str, type[Learner]] = by_kind(
    Linear,
    TunedLinear,
    Polynomial,
    GaussianBasis,
    BestSubset,
    Spline,
    Local,
    LinearDiscriminant,
    QuadraticDiscriminant,
    NaiveBayes,
    Neighbours,
    Tree,
    Network,
    GaussianProcess,
    TunedProcess,
    SupportVectors,
    Boosting,
    HistogramBoosting,
    RandomForest,
    ExtraTrees,
    RandomTrees,
    Bagging,
    Average,
    DualPerturbCombine,
    Select,
    Screened,
    LogScale,
    ScikitLearn,
    Mean,
    ShrunkMean,
    SampleVariance,
    Majority,
)


def parse_learner(data: object) -> Learner:
    """Validates a learner's table, and those of the learners nested in it."""
    if isinstance(data, Learner):
        return data
    if isinstance(data, Mapping) and "base" in data and "base" in kind_of(LEARNERS, data).model_fields:
        try:
            data = {**data, "base": parse_learner(data["base"])}
        except InputError as error:
            raise error.inside("base") from None
    return parse_kind(LEARNERS, data)


AnyLearner = Annotated[Learner, PlainValidator(parse_learner)]
