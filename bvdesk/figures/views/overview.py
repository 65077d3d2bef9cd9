"""One learner's fits beside the terms."""

from bvdesk.figures.marks import Figure, heeding
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.views.compare import compare_panel
from bvdesk.figures.views.fits import fits_panel, has_fits, of_fits
from bvdesk.figures.views.tradeoff import is_curve, tradeoff_panel


def overview(scene: Scene) -> Figure:
    terms = tradeoff_panel(scene) if is_curve(scene.estimate) else compare_panel(scene)
    return of_fits(scene, [heeding(fits_panel(scene, scene.row), "learner"), terms])


OVERVIEW = View("overview", "Overview", "Fits", overview, has_fits, is_in_report=False)
