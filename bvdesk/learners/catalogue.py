"""Every learner that a file or the panel can name, in the order that menus show them."""

from bvdesk.learners.bagging import Average, Bagging
from bvdesk.learners.base import Learner
from bvdesk.learners.basis import GaussianBasis, Linear, Polynomial
from bvdesk.learners.dual_pc import DualPerturbCombine
from bvdesk.learners.forests import ExtraTrees, RandomForest, RandomTrees
from bvdesk.learners.knn import Neighbours
from bvdesk.learners.mlp import Network
from bvdesk.learners.no_input import Majority, Mean, SampleVariance, ShrunkMean
from bvdesk.learners.scikit import Boosting, ScikitLearn, SupportVectors
from bvdesk.learners.selection import Select
from bvdesk.learners.tree import Tree
from bvdesk.parameters import by_kind

LEARNERS: dict[str, type[Learner]] = by_kind(
    Linear,
    Polynomial,
    GaussianBasis,
    Neighbours,
    Tree,
    Network,
    SupportVectors,
    Boosting,
    RandomForest,
    ExtraTrees,
    RandomTrees,
    Bagging,
    Average,
    DualPerturbCombine,
    Select,
    ScikitLearn,
    Mean,
    ShrunkMean,
    SampleVariance,
    Majority,
)
