"""The plots, and what they are to show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.building import figure_of
from bvdesk.figures.framing import Frame, frames_of
from bvdesk.figures.layers import Layer
from bvdesk.figures.marks import Figure, Handles, Line
from bvdesk.figures.scene import Focus, Scene
from bvdesk.figures.views.catalogue import FIRST_VIEW, VIEWS, main_view, views_of
from bvdesk.figures.views.compare import compared_rows
from bvdesk.figures.views.sweep_map import cell_focus
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.widgets import Slider, across, down
from bvdesk.gui.plots.case_list import CaseList
from bvdesk.gui.plots.drawing.figure_view import FigureView
from bvdesk.gui.plots.mouse_tools import MouseTools
from bvdesk.gui.plots.plot_controls import PlotControls
from bvdesk.gui.plots.plot_tools import PlotTools
from bvdesk.gui.plots.view_tabs import ViewTabs
from bvdesk.learning_set import Array
from bvdesk.problems.own_set import OwnSet

DIM_MILLISECONDS = 150  # a picture that is replaced sooner would only flicker


@dataclass(frozen=True)
class _Picture:
    scene: Scene
    figure: Figure
    subject: object  # what it is a picture of; more learning sets do not change that


def _picture(scene: Scene, view: str, stroke: Array | None, subject: object) -> _Picture:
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

    focus_changed = Signal()
    drawn = Signal()
    points_placed = Signal(object)  # an OwnSet, or None
    curve_drawn = Signal(object)  # a stroke, (steps, 2)

    def __init__(self) -> None:
        super().__init__()
        self.estimate: Estimate | None = None
        self.pinned: Estimate | None = None
        self.focus = Focus()
        self.wanted_view = FIRST_VIEW  # shown whenever it applies
        self.drawn_scene: Scene | None = None
        self.lit: str | None = None
        self._placed: OwnSet | None = None  # until the estimate's experiment holds them
        self._stroke: Array | None = None
        self._scene: Scene | None = None
        self._held_by: Slider | None = None
        self._views: list[str] = []
        self._job = LatestJob(self)
        self._job.finished.connect(self._draw)
        self._is_outdated = False
        self._wanted_subject: object = None
        self._drawn_subject: object = None
        self._lagging = QTimer(self, singleShot=True, interval=DIM_MILLISECONDS)

        self.tabs = ViewTabs()
        self.tabs.chosen.connect(self.show_view)
        self.figure_view = FigureView()
        self._lagging.timeout.connect(lambda: self.figure_view.set_dimmed(True))
        self.figure_view.picked.connect(self._on_pick)
        self.case_list = CaseList()
        self.case_list.refocused.connect(lambda changes: self.refocus(**changes))
        plots = across(self.case_list, self.figure_view, spacing=0)
        plots.setStretch(0, 3)
        plots.setStretch(1, 2)
        self.controls = PlotControls()
        self.controls.refocused.connect(lambda changes: self.refocus(**changes))
        self.controls.part_picked.connect(self._on_pick)
        self._make_tools()
        top = across(self.tabs, self.tools, spacing=0)
        top.setStretch(0, 1)
        layout = down(top, plots, self.controls, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def _make_tools(self) -> None:
        self.mouse_tools, self.tools = mouse_tools, tools = MouseTools(self), PlotTools()
        mouse_tools.moved.connect(self._move_points)
        mouse_tools.placed.connect(lambda handles: self.points_placed.emit(self._move_points(handles)))
        mouse_tools.sketched.connect(self._sketch)
        mouse_tools.drawn.connect(self.curve_drawn)
        mouse_tools.framed.connect(lambda frame: self._set_frames([frame], True))
        tools.locked.connect(lambda is_on: self._set_frames(frames_of(self.figure_view.figure), is_on))
        tools.layer_switched.connect(self.switch_layer)
        tools.points_dropped.connect(lambda: self.points_placed.emit(None))
        tools.new_class.on_chosen(lambda label: setattr(mouse_tools, "new_class", label))

    @property
    def scene(self) -> Scene | None:
        if self.estimate is None:
            return None
        scene = Scene(self.estimate, self.focus, self.pinned, placed=self._placed, lit=self.lit)
        if scene != self._scene:  # the one before has found its cursor already
            self._scene = scene
        return self._scene

    @property
    def view(self) -> str:
        return (
            self.wanted_view
            if self.wanted_view in self._views or not self.estimate
            else main_view(self.estimate)
        )

    @property
    def is_busy(self) -> bool:
        return self._job.busy or self.case_list.job.busy

    def show_estimate(self, estimate: Estimate) -> None:
        if self.estimate is None or estimate.plan is not self.estimate.plan:
            self._job.cancel()  # a slow refit for the old settings must not be waited for
        self.estimate, self._views = estimate, views_of(estimate)
        if not self.mouse_tools.is_busy:
            self._placed = self._stroke = None
        self._redraw()

    def set_outdated(self, is_outdated: bool) -> None:
        """An outdated figure is dimmed, and stays so until the one that replaces it is drawn."""
        self._is_outdated = is_outdated
        self._mark_if_stale()

    def _mark_if_stale(self) -> None:
        if self._is_outdated or self._drawn_subject == self._wanted_subject:
            self._lagging.stop()
            self.figure_view.set_dimmed(self._is_outdated)
        elif not self._lagging.isActive():
            self._lagging.start()

    def prepare(self, view: str, focus: Focus) -> None:
        """For the next estimate."""
        self.wanted_view, self.focus = view, focus
        self.pinned = self._placed = self._stroke = self.lit = None
        self.mouse_tools.let_go()

    def show_view(self, view: str) -> None:
        self.wanted_view = view
        self._job.cancel()
        scene, suits = self.scene, VIEWS[view].suits
        if scene and not suits(scene.row) and (row := next(filter(suits, scene.rows), None)):
            self.focus_on(row)
        else:
            self._redraw()

    def turn_view(self, direction: int) -> None:
        if self._views:
            self.show_view(self._views[(self._views.index(self.view) + direction) % len(self._views)])

    def refocus(self, **changes: object) -> None:
        self.focus = self.focus.changed(**changes)
        self._redraw()
        self.focus_changed.emit()

    def focus_on(self, row: Row) -> None:
        self.focus = self.focus.at(row.position.filled_from(self.focus.position))
        self.refocus(learner=row.learner_index)

    def pin(self, is_on: bool) -> None:
        self.pinned = self.estimate if is_on else None
        self._redraw()

    def light(self, term: str | None) -> None:
        self.lit = term
        self._redraw()

    def switch_layer(self, layer: Layer) -> None:
        shown = self.focus.chosen_layers
        self.refocus(layers=[one for one in shown if one != layer] if layer in shown else [*shown, layer])

    def _set_frames(self, frames: Sequence[Frame], is_on: bool) -> None:
        others = [one for one in self.focus.frames if all(one.titles != frame.titles for frame in frames)]
        self.refocus(frames=[*others, *frames] if is_on else others)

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
            self.refocus(**cell_focus(self.drawn_scene, stop))
        elif what != "row":
            self.refocus(**{"sweep_index" if what == "sweep" else what: stop})
        elif self.drawn_scene is not None:
            self.focus_on(compared_rows(self.drawn_scene)[stop])

    def _redraw(self) -> None:
        scene = self.scene
        if scene is not None:
            self.tabs.show_views(self._views, self.view)
            self.case_list.show_scene(scene if VIEWS[self.view].lists_cases else None)
            subject = id(scene.estimate.plan or scene.estimate), self.view, scene.focus, scene.position
            self._job.submit_next(partial(_picture, self._held(scene), self.view, self._stroke, subject))
            self._wanted_subject = subject
            self._mark_if_stale()

    def _draw(self, picture: _Picture) -> None:
        before, self.drawn_scene = self.drawn_scene, picture.scene
        self.figure_view.show_figure(picture.figure)
        self._drawn_subject = picture.subject
        self._lagging.stop()  # pictures that follow a drag closely are not dimmed
        self._mark_if_stale()
        is_mid_drag = before and before.placed and picture.scene.placed and before.estimate is self.estimate
        if not is_mid_drag and (scene := self.scene) is not None:
            self.controls.show_figure(scene, picture.figure, self.view)
            self.tools.show_figure(scene, picture.figure, self.mouse_tools.new_class)
        for panel in self.figure_view.panels:
            self.mouse_tools.watch(panel.canvas)
        self.drawn.emit()
