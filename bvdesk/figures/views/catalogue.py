"""The catalogue of views. The window offers each that applies under its tab, and each can be exported."""

from bvdesk.engine.estimate import Estimate
from bvdesk.figures.views.average import AVERAGE
from bvdesk.figures.views.cases import CASES
from bvdesk.figures.views.compare import COMPARE, SOURCES
from bvdesk.figures.views.decision import DECISION
from bvdesk.figures.views.fits import FITS
from bvdesk.figures.views.folds import FOLDS
from bvdesk.figures.views.learning_curve import LEARNING_CURVE
from bvdesk.figures.views.members import MEMBERS
from bvdesk.figures.views.model import MODEL
from bvdesk.figures.views.overview import OVERVIEW
from bvdesk.figures.views.paired import PAIRED
from bvdesk.figures.views.picking import PICKING
from bvdesk.figures.views.pointwise import POINTWISE
from bvdesk.figures.views.posterior import POSTERIOR
from bvdesk.figures.views.selection import SELECTION
from bvdesk.figures.views.splits import SPLITS
from bvdesk.figures.views.sweep_map import MAP
from bvdesk.figures.views.target import TARGET
from bvdesk.figures.views.tradeoff import TRADEOFF, is_curve
from bvdesk.figures.views.trees import ROOT
from bvdesk.figures.views.validation import VALIDATION

_ALL = (
    OVERVIEW,
    FITS,
    PAIRED,
    TARGET,
    LEARNING_CURVE,
    DECISION,
    PICKING,
    TRADEOFF,
    COMPARE,
    AVERAGE,
    MAP,
    SOURCES,
    POINTWISE,
    CASES,
    MODEL,
    MEMBERS,
    FOLDS,
    SPLITS,
    ROOT,
    POSTERIOR,
    SELECTION,
    VALIDATION,
)
VIEWS = {view.name: view for view in _ALL}
FIRST_VIEW = OVERVIEW.name  # that work opens on, where it applies
DIAGNOSIS_VIEW, DECISION_VIEW = LEARNING_CURVE.name, DECISION.name


def views_of(estimate: Estimate) -> list[str]:
    return [name for name, view in VIEWS.items() if view.applies(estimate)]


def main_view(estimate: Estimate) -> str:
    return (TRADEOFF if is_curve(estimate) else COMPARE).name
