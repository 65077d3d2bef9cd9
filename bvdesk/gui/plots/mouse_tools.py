"""What the pointer does to a plot: it moves, adds and deletes points, draws a curve, zooms and pans."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent

from bvdesk.figures.framing import Frame, is_framed
from bvdesk.figures.marks import Axis, Handles, Panel
from bvdesk.gui.plots.drawing.canvas import Canvas
from bvdesk.learning_set import Array
from bvdesk.problems.own_set import MOST_POINTS

REACH = 11  # pixels within which a point is under the pointer
ZOOM_PER_NOTCH = 0.8
_Type, _Button = QEvent.Type, Qt.MouseButton


@dataclass(frozen=True)
class _Drag:
    handles: Handles
    point: int


@dataclass(frozen=True)
class _Pan:
    panel: Panel
    start: QPointF


class MouseTools(QObject):
    """Watches canvases, and leaves them the events that it has no use for."""

    moved = Signal(object)  # Handles, during a drag
    placed = Signal(object)  # Handles, once the hand has let go
    sketched = Signal(object)  # (steps, 2), during a stroke
    drawn = Signal(object)
    framed = Signal(object)  # a Frame

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.may_edit = True
        self.may_draw = False
        self.new_class = 0
        self._gesture: _Drag | _Pan | list[tuple[float, float]] | None = None
        self._has_moved = False

    @property
    def is_busy(self) -> bool:
        return self._gesture is not None

    def let_go(self) -> None:
        self._gesture, self.new_class = None, 0

    def watch(self, canvas: Canvas) -> None:
        canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent | QWheelEvent):
            return False
        canvas = watched.parent()
        if not isinstance(canvas, Canvas) or canvas.panel is None:
            return False
        if isinstance(event, QWheelEvent):
            return self._zoom(canvas, canvas.panel, event)
        if event.type() == _Type.MouseMove:
            return self._move(canvas, canvas.panel, event)
        if event.type() == _Type.MouseButtonRelease:
            return self._release()
        return self._press(canvas, canvas.panel, event)

    def _point_under(self, canvas: Canvas, panel: Panel, place: QPointF) -> int | None:
        if panel.handles is None or not self.may_edit:
            return None
        distances = np.hypot(*(canvas.pixels_of(panel.handles.xy) - (place.x(), place.y())).T)
        return int(distances.argmin()) if distances.min() <= REACH else None

    def _draws_on(self, panel: Panel) -> bool:
        return self.may_edit and self.may_draw and "bayes" in panel.controls

    def _press(self, canvas: Canvas, panel: Panel, event: QMouseEvent) -> bool:
        place, handles = event.position(), panel.handles if self.may_edit else None
        point, self._has_moved = self._point_under(canvas, panel, place), False
        if event.button() == _Button.MiddleButton or _holds_control(event):
            self._gesture = _Pan(panel, place) if is_framed(panel) else None
        elif handles and point is not None and event.button() == _Button.RightButton:
            if len(handles.xy) > 1:
                self.placed.emit(_without(handles, point))
        elif event.button() != _Button.LeftButton or not canvas.holds(place):
            return False
        elif handles and point is not None:
            self._gesture = _Drag(handles, point)
        elif handles and event.type() == _Type.MouseButtonDblClick:
            if len(handles.xy) < MOST_POINTS:
                self.placed.emit(_with(handles, _rounded(canvas, panel, place), self.new_class))
        elif self._draws_on(panel):
            self._gesture = [canvas.value_at(place)]
        else:
            return False
        return True

    def _move(self, canvas: Canvas, panel: Panel, event: QMouseEvent) -> bool:
        gesture, place = self._gesture, event.position()
        if gesture is None:
            if self._point_under(canvas, panel, place) is not None:
                canvas.viewport().setCursor(Qt.CursorShape.OpenHandCursor)
            elif self._draws_on(panel):
                canvas.viewport().setCursor(Qt.CursorShape.CrossCursor)
            else:
                canvas.viewport().unsetCursor()
            return False
        self._has_moved = True
        if isinstance(gesture, _Drag):
            xy = gesture.handles.xy.copy()
            xy[gesture.point] = _rounded(canvas, panel, place)
            self._gesture = replace(gesture, handles=replace(gesture.handles, xy=xy))
            self.moved.emit(self._gesture.handles)
        elif isinstance(gesture, _Pan):
            shift, area = gesture.start - place, canvas.plotting_area()
            x, y = shift.x() / area.width(), -shift.y() / area.height()
            self._frame(_part(gesture.panel.x, x, 1 + x), _part(gesture.panel.y, y, 1 + y))
        else:
            gesture.append(canvas.value_at(place))
            self.sketched.emit(np.array(gesture))
        return True

    def _release(self) -> bool:
        gesture, self._gesture = self._gesture, None
        if self._has_moved and isinstance(gesture, _Drag):
            self.placed.emit(gesture.handles)
        elif self._has_moved and isinstance(gesture, list):
            self.drawn.emit(np.array(gesture))
        return gesture is not None

    def _zoom(self, canvas: Canvas, panel: Panel, event: QWheelEvent) -> bool:
        """Only with Ctrl: a stray turn of the wheel must not lose a lecturer's place."""
        if not (_holds_control(event) and is_framed(panel)):
            return False
        area, place = canvas.plotting_area(), event.position()
        kept = ZOOM_PER_NOTCH ** np.clip(event.angleDelta().y() / 120, -5, 5)
        x, y = np.clip(
            [(place.x() - area.left()) / area.width(), (area.bottom() - place.y()) / area.height()], 0, 1
        )
        self._frame(
            *(_part(axis, at * (1 - kept), at + (1 - at) * kept) for axis, at in ((panel.x, x), (panel.y, y)))
        )
        return True

    def _frame(self, x: Axis, y: Axis) -> None:
        if all(_can_be_drawn(axis) for axis in (x, y)):
            self.framed.emit(Frame.of(x, y))


def _holds_control(event: QMouseEvent | QWheelEvent) -> bool:
    return bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)


def _part(axis: Axis, start: float, end: float) -> Axis:
    """From one share of the axis's length to another."""
    low, high = axis.position(np.array([axis.low, axis.high]))
    with np.errstate(over="ignore"):
        ends = axis.value(low + np.array([start, end]) * (high - low))
    return replace(axis, low=float(ends[0]), high=float(ends[1]))


def _can_be_drawn(axis: Axis) -> bool:
    size = max(abs(axis.low), abs(axis.high))
    return (
        1e-100 < size < 1e100 and axis.high - axis.low > 1e-9 * size and (axis.low > 1e-100 or not axis.log)
    )


def _rounded(canvas: Canvas, panel: Panel, place: QPointF) -> Array:
    """To well below a pixel, so that files hold short numbers."""
    axes = panel.x, panel.y
    digits = (4 - int(np.floor(np.log10(axis.high - axis.low))) for axis in axes)
    return np.array([round(value, kept) for value, kept in zip(canvas.value_at(place), digits, strict=True)])


def _with(handles: Handles, xy: Array, label: int) -> Handles:
    return Handles(
        np.vstack([handles.xy, xy]), None if handles.classes is None else np.append(handles.classes, label)
    )


def _without(handles: Handles, point: int) -> Handles:
    kept = np.arange(len(handles.xy)) != point
    return Handles(handles.xy[kept], None if handles.classes is None else handles.classes[kept])
