"""The catalogue of views. The window makes a tab of each that applies, and each can be exported."""

from collections.abc import Callable
from dataclasses import dataclass

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.model_parts import is_ensemble, is_validation
from bvdesk.figures.marks import Figure, heeding
from bvdesk.figures.scene import Needs, Scene
from bvdesk.figures.views.cases import cases, cases_needs, has_cases
from bvdesk.figures.views.compare import compare, compare_panel, has_sources, sources
from bvdesk.figures.views.fits import fits, fits_needs, fits_panel, has_fits, of_fits
from bvdesk.figures.views.folds import folds, folds_needs, has_folds
from bvdesk.figures.views.learning_curve import has_diagnosis, learning_curve
from bvdesk.figures.views.members import has_members, members, members_needs
from bvdesk.figures.views.model import has_model, may_have_model, model, model_needs
from bvdesk.figures.views.paired import has_paired, paired
from bvdesk.figures.views.pointwise import has_pointwise, pointwise
from bvdesk.figures.views.selection import has_selection, selection, selection_needs
from bvdesk.figures.views.sweep_map import has_map, map_needs, sweep_map
from bvdesk.figures.views.target import has_target, target, target_needs
from bvdesk.figures.views.tradeoff import tradeoff, tradeoff_panel
from bvdesk.figures.views.trees import has_roots, roots


@dataclass(frozen=True)
class View:
    """A figure of an estimate: when it applies, how it is built, and which refits it needs first."""

    title: str
    applies: Callable[[Estimate], bool]
    build: Callable[[Scene], Figure]
    needs: Callable[[Scene], Needs] = lambda _scene: Needs()
    suits: Callable[[Row], bool] = lambda _row: True  # choosing the view moves the focus to such a learner


def has_sweep(estimate: Estimate) -> bool:
    return estimate.sweep is not None


def _is_curve(estimate: Estimate) -> bool:
    sweep = estimate.sweep
    return sweep is not None and not all(isinstance(value, str | bool) for value in sweep.values)


def _overview(scene: Scene) -> Figure:
    terms = tradeoff_panel(scene) if _is_curve(scene.estimate) else compare_panel(scene)
    return of_fits(scene, [heeding(fits_panel(scene, scene.row), "learner"), terms])


VIEWS = {
    "overview": View("Overview", has_fits, _overview, lambda scene: fits_needs(scene, [scene.row])),
    "fits": View("Fits", has_fits, fits, fits_needs),
    "paired": View("Paired", has_paired, paired),
    "pointwise": View("Pointwise", has_pointwise, pointwise),
    "tradeoff": View("Trade-off", has_sweep, tradeoff),
    "map": View("Map", has_map, sweep_map, map_needs),
    "compare": View("Compare", lambda _estimate: True, compare),
    "target": View("Dartboard", has_target, target, target_needs),
    "model": View("Model", has_model, model, model_needs, may_have_model),
    "members": View("Members", has_members, members, members_needs, is_ensemble),
    "root": View("Root", has_roots, roots),
    "sources": View("Sources", has_sources, sources),
    "selection": View("Selection", has_selection, selection, selection_needs),
    "folds": View("Folds", has_folds, folds, folds_needs, is_validation),
    "cases": View("Cases", has_cases, cases, cases_needs),
    "learning_curve": View("Diagnosis", has_diagnosis, learning_curve),
}


def views_of(estimate: Estimate) -> list[str]:
    return [name for name, view in VIEWS.items() if view.applies(estimate)]


def main_view(estimate: Estimate) -> str:
    return "tradeoff" if _is_curve(estimate) else "compare"
