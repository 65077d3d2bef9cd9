"""What a card's menus offer: the views of its tab, its layers, its axes, its points and its export."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu

from bvdesk.figures.framing import frames_of, is_framed
from bvdesk.figures.layers import LAYER_TITLES
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.gui.common.widgets import tooltip
from bvdesk.gui.plots.drawing.card import Card
from bvdesk.gui.plots.mouse_tools import MouseTools
from bvdesk.gui.plots.points_dialog import PointsDialog
from bvdesk.state.desk import Desk

Value = TypeVar("Value")
_SCALES = (("Automatic", "auto"), ("Linear", "linear"), ("Logarithmic", "log"))


def _add(
    menu: QMenu, title: str, run: Callable[[], object], is_on: bool | None = None, help: str = ""
) -> QAction:
    action = menu.addAction(title.replace("&", "&&"))
    action.setCheckable(is_on is not None)
    action.setChecked(bool(is_on))
    action.setToolTip(tooltip(help) or " ")
    action.triggered.connect(lambda: run())
    return action


def _offer(
    menu: QMenu, entries: Sequence[tuple[str, Value]], current: Value, choose: Callable[[Value], object]
) -> None:
    group = QActionGroup(menu)
    for title, value in entries:
        group.addAction(_add(menu, title, partial(choose, value), value == current))


class CardMenus(QObject):
    """Fills a menu when it opens, with what that card heeds."""

    export_wanted = Signal()
    copy_wanted = Signal()

    def __init__(self, desk: Desk, mouse_tools: MouseTools, parent: QObject) -> None:
        super().__init__(parent)
        self._desk, self._viewpoint, self._mouse_tools = desk, desk.viewpoint, mouse_tools

    def serve(self, card: Card) -> None:
        card.layers_menu.aboutToShow.connect(partial(self._fill_layers, card))
        card.menu.aboutToShow.connect(partial(self._fill, card))

    def _fill_layers(self, card: Card) -> None:
        card.layers_menu.clear()
        chosen = self._viewpoint.focus.chosen_layers
        for layer, title in LAYER_TITLES.items():
            if layer in card.figure.controls:
                _add(card.layers_menu, title, partial(self._viewpoint.switch_layer, layer), layer in chosen)

    def _fill(self, card: Card) -> None:
        menu, viewpoint = card.menu, self._viewpoint
        menu.clear()
        for old in (*menu.findChildren(QMenu), *menu.findChildren(QActionGroup)):
            old.deleteLater()
        if (scene := viewpoint.scene) is None:
            return
        views = viewpoint.views_in(VIEWS[viewpoint.view].tab)
        _offer(menu, [(VIEWS[view].title, view) for view in views], viewpoint.view, viewpoint.show_view)
        for fill in (self._fill_terms, self._fill_axes, self._fill_points):
            menu.addSeparator()
            fill(card, scene)
        menu.addSeparator()
        for title, wanted in (
            ("Export the figure…", self.export_wanted),
            ("Copy the figure", self.copy_wanted),
        ):
            _add(menu, title, wanted.emit).setEnabled(self._desk.shows_result)

    def _fill_terms(self, card: Card, scene: Scene) -> None:
        viewpoint, loss = self._viewpoint, scene.estimate.loss
        measures = [("All terms", "terms")]
        measures += [("Without the noise", "without_noise")] * ("noise" in scene.row.parts)
        measures += [("Typical error (RMS)", "rms")] * bool(loss.root_title)
        if "measure" in card.figure.controls and len(measures) > 1:
            _offer(
                card.menu.addMenu("Terms shown"),
                measures,
                scene.focus.measure,
                lambda one: viewpoint.refocus(measure=one),
            )
        if len(loss.decompositions) > 1:
            entries = [(one.title, one.name) for one in loss.decompositions]
            choose = partial(self._desk.document.edit, ("decomposition",))
            _offer(card.menu.addMenu("Decomposition"), entries, scene.estimate.decomposition.name, choose)
        if any(panel.picks == "goal" for panel in card.figure.panels):
            goals = [("No goal", None), *((f"{gain}% less error", 100 - gain) for gain in (5, 10, 20, 30))]
            _offer(
                card.menu.addMenu("Rows needed for"),
                goals,
                scene.focus.goal,
                lambda one: viewpoint.refocus(goal=one),
            )
        is_pinned = viewpoint.pinned is not None
        help = "Keeps it on the plots, to compare with the next (F6)."
        _add(card.menu, "Pin this result", partial(viewpoint.pin, not is_pinned), is_pinned, help)

    def _fill_axes(self, card: Card, scene: Scene) -> None:
        viewpoint, figure = self._viewpoint, card.figure
        if "scale" in figure.controls:
            _offer(
                card.menu.addMenu("Scale"),
                _SCALES,
                scene.focus.scale,
                lambda one: viewpoint.refocus(scale=one),
            )
        if any(map(is_framed, figure.panels)):
            is_locked = any(frame.suits(panel) for frame in scene.focus.frames for panel in figure.panels)
            help = "Holds them still. Ctrl+wheel zooms and Ctrl+drag pans; unlocking undoes both."
            _add(
                card.menu,
                "Lock the axes",
                partial(viewpoint.lock_axes, frames_of(figure), not is_locked),
                is_locked,
                help,
            )

    def _fill_points(self, card: Card, scene: Scene) -> None:
        set_points = partial(self._desk.document.edit, ("problem", "own_set"))
        handles, names = (
            next((one.handles for one in card.figure.panels if one.handles), None),
            scene.row.source.class_names,
        )
        if handles and self._mouse_tools.may_edit:
            _add(card.menu, "Edit the points…", lambda: PointsDialog(handles, names, set_points, card).open())
            if names:
                entries = [(name, at) for at, name in enumerate(names)]
                choose = partial(setattr, self._mouse_tools, "new_class")
                _offer(card.menu.addMenu("A double click adds"), entries, self._mouse_tools.new_class, choose)
        if "points" in card.figure.controls and scene.own_set(scene.row):
            _add(
                card.menu,
                "Reset the points",
                partial(set_points, None),
                help="Shows the run's own learning sets again.",
            )
