"""The controls beside the views' tabs: layers, locked axes, and the points that were placed by hand."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QMenu, QWidget

from bvdesk.figures.framing import is_framed
from bvdesk.figures.layers import LAYER_TITLES, Layer
from bvdesk.figures.marks import Figure
from bvdesk.figures.scene import Scene
from bvdesk.gui.common.widgets import Choice, across, tool_button, tooltip


class _Switches(QMenu):
    """A menu that stays open, so that layers can be added one after another."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if action := self.actionAt(event.position().toPoint()):
            action.trigger()
        else:
            super().mouseReleaseEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text() == " " and (action := self.activeAction()):
            action.trigger()
        else:
            super().keyPressEvent(event)


class PlotTools(QWidget):
    """Shows those of its controls that the figure heeds."""

    layer_switched = Signal(str)
    locked = Signal(bool)
    points_dropped = Signal()

    def __init__(self) -> None:
        super().__init__()
        menu = _Switches(self)
        self.switches = {layer: menu.addAction(title) for layer, title in LAYER_TITLES.items()}
        for layer, switch in self.switches.items():
            switch.setCheckable(True)
            switch.triggered.connect(partial(self._switch, layer))
        self.layers = tool_button("Layers", menu, flat=True)
        self.lock = tool_button("Lock axes", flat=True, checkable=True)
        self.lock.setToolTip(
            tooltip("Holds the axes still. Ctrl+wheel zooms and Ctrl+drag pans; unlocking undoes both.")
        )
        self.lock.clicked.connect(self.locked)
        self.reset = tool_button("Reset points", flat=True)
        self.reset.setToolTip(tooltip("Drops your points, and shows the run's own learning sets again."))
        self.reset.clicked.connect(self.points_dropped)
        self.new_class = Choice("Class of a new point", 9)
        self.new_class.setToolTip(tooltip("A double click adds a point of this class."))
        self.setLayout(across(self.new_class, self.reset, self.layers, self.lock, spacing=2))
        for control in (self.new_class, self.reset, self.layers, self.lock):
            control.hide()

    def _switch(self, layer: Layer, _is_on: bool = False) -> None:
        self.layer_switched.emit(layer)

    def show_figure(self, scene: Scene, figure: Figure, new_class: int) -> None:
        heeded, chosen = figure.controls, scene.focus.chosen_layers
        for layer, switch in self.switches.items():
            switch.setVisible(layer in heeded)
            switch.setChecked(layer in chosen)
        self.layers.setVisible(bool(heeded & set(LAYER_TITLES)))
        self.lock.setVisible(any(map(is_framed, figure.panels)))
        self.lock.setChecked(
            any(frame.suits(panel) for frame in scene.focus.frames for panel in figure.panels)
        )
        self.reset.setVisible("points" in heeded and scene.own_set(scene.row) is not None)
        names = scene.row.source.class_names if any(panel.handles for panel in figure.panels) else ()
        self.new_class.offer([(f"Add {name}", at) for at, name in enumerate(names)], new_class)
        self.new_class.setVisible(bool(names))
