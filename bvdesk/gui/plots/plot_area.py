"""The plots, with their menus, their controls and what the pointer does to them."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from bvdesk.engine.estimate import Estimate
from bvdesk.figures.building import figure_of
from bvdesk.figures.covering import covered_figure
from bvdesk.figures.framing import frames_of
from bvdesk.figures.marks import Figure, Handles, Line
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.figures.views.compare import compared_rows
from bvdesk.figures.views.sweep_map import cell_focus
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.theme import GAP
from bvdesk.gui.common.widgets import Slider, across
from bvdesk.gui.plots.card_menus import CardMenus
from bvdesk.gui.plots.case_list import CaseList
from bvdesk.gui.plots.drawing.figure_view import FigureView
from bvdesk.gui.plots.mouse_tools import MouseTools
from bvdesk.gui.plots.plot_controls import PlotControls
from bvdesk.learning_set import Array
from bvdesk.problems.generated.drawn import Drawn
from bvdesk.problems.own_set import OwnSet
from bvdesk.state.desk import Desk
from bvdesk.state.viewpoint import DIM_SECONDS


@dataclass(frozen=True)
class _Picture:
    scene: Scene
    figure: Figure
    subject: object  # what it is a picture of; more learning sets do not change that


def _picture(scene: Scene, view: str, is_covered: bool, stroke: Array | None, subject: object) -> _Picture:
    if is_covered:
        return _Picture(scene, covered_figure(scene, VIEWS[view].tab != "Inside"), subject)
    figure = figure_of(scene, view)
    if stroke is not None:
        line = Line(stroke[:, 0], stroke[:, 1], 4.5, "dotted", colour="bayes")
        panels = (
            replace(one, marks=[*one.marks, line]) if "bayes" in one.controls else one
            for one in figure.panels
        )
        figure = replace(figure, panels=list(panels))
    if VIEWS[view].lists_cases:  # the `CaseList` stands in for the first panel
        figure = replace(figure, panels=figure.panels[1:])
    return _Picture(scene, figure, subject)


class PlotArea(QWidget):
    """Builds the chosen view's figure in the background, and shows it."""

    drawn = Signal()

    def __init__(self, desk: Desk, is_for_room: bool) -> None:
        super().__init__()
        self._document, self._viewpoint, self._student = desk.document, desk.viewpoint, desk.student
        self.drawn_scene: Scene | None = None
        self._placed: OwnSet | None = None  # until the estimate's experiment holds them
        self._stroke: Array | None = None
        self._held_by: Slider | None = None
        self._job = LatestJob(self)
        self._job.finished.connect(self._draw)
        self._estimate: Estimate | None = None
        self._view = ""
        self._wanted_subject: object = None
        self._drawn_subject: object = None
        self._lagging = QTimer(self, singleShot=True, interval=round(1000 * DIM_SECONDS))

        self._is_covered = False
        self.figure_view = FigureView(is_for_room)
        self._lagging.timeout.connect(lambda: self.figure_view.set_dimmed(True))
        self.figure_view.picked.connect(self._on_pick)
        self.case_list = CaseList()
        self.case_list.refocused.connect(lambda changes: desk.viewpoint.refocus(**changes))
        plots = across(self.case_list, self.figure_view, spacing=GAP)
        plots.setStretch(0, 3)
        plots.setStretch(1, 2)
        self.controls = PlotControls()  # its owner places them
        self.controls.refocused.connect(lambda changes: desk.viewpoint.refocus(**changes))
        self.controls.part_picked.connect(self._on_pick)
        self._make_tools()
        self.menus = CardMenus(desk, self.mouse_tools, self)
        self.figure_view.made.connect(self.menus.serve)
        self.setLayout(plots)
        desk.student.changed.connect(self._follow_cover)
        desk.replaced.connect(self._let_go)
        desk.document.changed.connect(self._allow_drawing)
        desk.viewpoint.changed.connect(self._follow_viewpoint)
        desk.viewpoint.dimming_changed.connect(self._follow_dimming)

    def _make_tools(self) -> None:
        self.mouse_tools = mouse = MouseTools(self)
        viewpoint, set_points = self._viewpoint, partial(self._document.edit, ("problem", "own_set"))
        mouse.moved.connect(self._move_points)
        mouse.placed.connect(lambda handles: set_points(self._move_points(handles)))
        mouse.sketched.connect(self._sketch)
        mouse.drawn.connect(self._redraw_bayes_model)
        mouse.framed.connect(lambda frame: viewpoint.lock_axes([frame], True))

    @property
    def is_busy(self) -> bool:
        return self._job.busy or self.case_list.job.busy

    @property
    def _scene(self) -> Scene | None:
        scene = self._viewpoint.scene
        return replace(scene, placed=self._placed) if scene and self._placed else scene

    def _let_go(self) -> None:
        self._placed = self._stroke = None
        self.mouse_tools.let_go()

    def _allow_drawing(self) -> None:
        self.mouse_tools.may_draw = isinstance(self._document.experiment.problem, Drawn)

    def _follow_cover(self) -> None:
        if self._student.is_covered == self._is_covered:
            return
        self._is_covered = self._student.is_covered
        self.figure_view.has_menus = not self._is_covered
        self._job.cancel()
        if self._is_covered:  # what is on screen may give the answer away
            self.figure_view.show_figure(Figure([]))
        self._redraw()

    def _follow_viewpoint(self) -> None:
        if (scene := self._viewpoint.scene) is None:
            return
        before, view = self._estimate, self._viewpoint.view
        if before is None or scene.estimate.plan is not before.plan or view != self._view:
            self._job.cancel()  # a slow refit for the old picture must not be waited for
        if scene.estimate is not before and not self.mouse_tools.is_busy:
            self._placed = self._stroke = None
        self._estimate, self._view = scene.estimate, view
        self._redraw()

    def _follow_dimming(self) -> None:
        self.mouse_tools.may_edit = self._document.can_run and not self._viewpoint.is_dimmed
        self._mark_if_stale()

    def _mark_if_stale(self) -> None:
        """An outdated figure is dimmed, and stays so until the one that replaces it is drawn."""
        if self._viewpoint.is_dimmed or self._drawn_subject == self._wanted_subject:
            self._lagging.stop()
            self.figure_view.set_dimmed(self._viewpoint.is_dimmed)
        elif not self._lagging.isActive():
            self._lagging.start()

    def _redraw_bayes_model(self, stroke: Array) -> None:
        if isinstance(problem := self._document.experiment.problem, Drawn):
            self._document.edit(("problem",), problem.redrawn(stroke))

    def _move_points(self, handles: Handles) -> OwnSet:
        assert self.drawn_scene is not None
        xy, names = handles.xy, self.drawn_scene.row.source.class_names
        self._placed = OwnSet.of(xy, xy[:, 1] if handles.classes is None else handles.classes, names)
        self._redraw()
        return self._placed

    def _sketch(self, stroke: Array) -> None:
        self._stroke = stroke
        self._redraw()

    def _held(self, scene: Scene) -> Scene:
        """Axes hold still while a slider is dragged, and catch up when it is let go."""
        slider = QApplication.focusWidget()
        if not (isinstance(slider, Slider) and slider.isSliderDown() and self.drawn_scene):
            return scene
        if slider is not self._held_by:
            self._held_by = slider
            slider.sliderReleased.connect(self._catch_up, Qt.ConnectionType.SingleShotConnection)
        return replace(scene, focus=scene.focus.changed(frames=frames_of(self.figure_view.figure)))

    def _catch_up(self) -> None:
        self._held_by = None
        self._redraw()

    def _on_pick(self, what: str, stop: int) -> None:
        if what == "cell" and self.drawn_scene is not None:
            self._viewpoint.refocus(**cell_focus(self.drawn_scene, stop))
        elif what != "row":
            self._viewpoint.refocus(**{"sweep_index" if what == "sweep" else what: stop})
        elif self.drawn_scene is not None:
            self._viewpoint.focus_on(compared_rows(self.drawn_scene)[stop])

    def _redraw(self) -> None:
        scene, view = self._scene, self._viewpoint.view
        if scene is not None:
            self.case_list.show_scene(scene if VIEWS[view].lists_cases and not self._is_covered else None)
            subject = id(scene.estimate.plan), view, scene.focus, scene.position, self._is_covered
            self._job.submit_next(
                partial(_picture, self._held(scene), view, self._is_covered, self._stroke, subject)
            )
            self._wanted_subject = subject
            self._mark_if_stale()

    def _draw(self, picture: _Picture) -> None:
        before, self.drawn_scene = self.drawn_scene, picture.scene
        if before and before.row.source.class_names != picture.scene.row.source.class_names:
            self._let_go()  # a point in the hand, and the class for new ones, belong to the old problem
        self.figure_view.show_figure(picture.figure)
        self._drawn_subject = picture.subject
        self._lagging.stop()  # pictures that follow a drag closely are not dimmed
        self._mark_if_stale()
        is_mid_drag = before and before.placed and picture.scene.placed and before.estimate is self._estimate
        if not is_mid_drag and (scene := self._scene) is not None:
            self.controls.show_figure(scene, picture.figure, self._viewpoint.view)
        for panel in self.figure_view.panels:
            self.mouse_tools.watch(panel.canvas)
        self.drawn.emit()
