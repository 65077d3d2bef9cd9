"""Places a figure's panels so that their plotting areas, and not their frames, line up and match in size."""

from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import QMargins, QRect, Qt, Signal
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import QWidget

from bvdesk.figures.arrangement import LABELS_SHARE, EndLabel, end_labels, left_for_legend, without_repeats
from bvdesk.figures.marks import Figure, Panel
from bvdesk.gui.common.widgets import embolden, label
from bvdesk.gui.plots.drawing.canvas import Canvas
from bvdesk.gui.plots.drawing.curve_labels import CurveLabels
from bvdesk.gui.plots.drawing.items import Look
from bvdesk.gui.plots.drawing.legend import Legend

GAP = 4


def has_panel_titles(figure: Figure) -> bool:
    """A single panel's title stands in its card's heading."""
    return sum(not panel.is_key for panel in figure.panels) > 1


class PanelView:
    """The widgets of one panel."""

    def __init__(self, parent: QWidget) -> None:
        self.title, self.canvas, self.legend = label(wrap=False), Canvas(), Legend()
        for widget in (self.title, self.canvas, self.legend):
            widget.setParent(parent)
        self.title.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom)
        self.labels = CurveLabels(parent)
        embolden(self.labels)

    def set_visible(self, is_visible: bool) -> None:
        for widget in (self.title, self.canvas, self.legend, self.labels):
            widget.setVisible(is_visible)

    def set_title(self, text: str, width: int) -> int:
        """On one line or two. Returns its height."""
        metrics, words, lines = self.title.fontMetrics(), text.split(), [" ".join(text.split())]
        if metrics.horizontalAdvance(lines[0]) > width and len(words) > 1:
            cuts = [[" ".join(words[:cut]), " ".join(words[cut:])] for cut in range(1, min(len(words), 30))]
            at_a_pause = [cut for cut in cuts if cut[0][-1] in ",:;"]
            lines = min(
                [cut for cut in at_a_pause if max(map(metrics.horizontalAdvance, cut)) <= width] or cuts,
                key=lambda cut: max(map(len, cut)),
            )
        self.title.setAccessibleName(text)
        self.title.setText(
            "\n".join(metrics.elidedText(one, Qt.TextElideMode.ElideMiddle, width) for one in lines)
        )
        return len(lines) * metrics.lineSpacing() + 2 if text else 0


class PanelGrid(QWidget):
    """The panels of one `Figure`."""

    made = Signal(object)  # a new `Canvas`, to connect to

    def __init__(self) -> None:
        super().__init__()
        self.views: list[PanelView] = []
        self._figure = Figure([])
        self._look: Look | None = None
        self._is_placing = False
        self._outline: object = None
        self.setMinimumSize(150, 120)
        # Opaque, or a repaint that comes while its updates are off would blank the labels and legends.
        self.setAutoFillBackground(True)
        self.setBackgroundRole(QPalette.ColorRole.Base)

    def show_figure(self, figure: Figure, look: Look) -> None:
        while len(self.views) < len(figure.panels):
            self.views.append(PanelView(self))
            self.views[-1].canvas.reframed.connect(self._place)
            self.made.emit(self.views[-1].canvas)
        axes = [[(panel.x, panel.y) for panel in one.panels] for one in (self._figure, figure)]
        is_reframed = axes[0] != axes[1]
        self._figure, self._look, self._is_placing = figure, look, True
        for view, panel in zip(self.views, without_repeats(figure), strict=False):
            view.canvas.show_panel(panel, look)
        for place, view in enumerate(self.views):
            view.set_visible(place < len(figure.panels))
        self._is_placing = False
        views = self.views[: len(figure.panels)]
        labels = [end_labels(view.canvas.panel) if view.canvas.panel else [] for view in views]
        outline = (
            look,
            figure.columns,
            [_outline(*pair, has_panel_titles(figure)) for pair in zip(views, labels, strict=True)],
        )
        if outline != self._outline:
            self._outline = outline
            self._place()
        for view, own in zip(views, labels, strict=True):
            if view.labels.labels:
                view.labels.set_labels(own, look)
        if is_reframed:  # left alone, each canvas would repaint all of them
            self.setUpdatesEnabled(False)
            for view in views:
                view.canvas.settle()
            self.setUpdatesEnabled(True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def _place(self) -> None:
        if self._is_placing or self._look is None or not self._figure.panels:
            return
        self._is_placing = True
        views = self.views[: len(self._figure.panels)]
        for _ in range(3):  # a new size may bring other ticks, which need another margin
            margins = [view.canvas.margins for view in views]
            self._place_with(views, margins, self._look)
            if margins == [view.canvas.margins for view in views]:
                break
        self._is_placing = False

    def _place_with(self, views: Sequence[PanelView], margins: Sequence[QMargins], look: Look) -> None:
        figure, count = self._figure, len(views)
        panels = [view.canvas.panel or panel for view, panel in zip(views, figure.panels, strict=True)]
        columns = [range(first, count, figure.columns) for first in range(figure.columns)]
        rows = [range(first, min(first + figure.columns, count)) for first in range(0, count, figure.columns)]
        weights = [panels[column[0]].weight for column in columns]
        for view, panel in zip(views, panels, strict=True):
            self._label_curves(view, panel, self.width() * panel.weight / sum(weights), len(rows), look)

        lefts = [max(margins[at].left() for at in column) for column in columns]
        rights = [
            max(
                max(margins[at].right(), views[at].labels.width_for(views[at].labels.labels)) for at in column
            )
            for column in columns
        ]
        across = _spans(self.width(), lefts, rights, weights)

        frames, titles = [], []
        for at, (view, panel) in enumerate(zip(views, panels, strict=True)):
            column = at % len(columns)
            start, width = across[column]
            frames.append((start - lefts[column], lefts[column] + width + rights[column]))
            titles.append(view.set_title(panel.title * has_panel_titles(figure), frames[at][1]))
            view.legend.resize(frames[at][1], view.legend.height())
            view.legend.set_marks(
                () if figure.shares_legend else left_for_legend(panel, view.labels.labels), look
            )
        tops = [max(titles[at] + margins[at].top() for at in row) for row in rows]
        bottoms = [max(margins[at].bottom() + views[at].legend.height() for at in row) for row in rows]
        down = _spans(self.height(), tops, bottoms, [1] * len(rows))

        for at, view in enumerate(views):
            (left, width), (top, height) = across[at % len(columns)], down[at // len(columns)]
            if panels[at].is_square:
                side = min(width, height)
                left, top, width, height = left + (width - side) // 2, top + (height - side) // 2, side, side
            area, (start, length) = QRect(left, top, width, height), frames[at]
            outer = area.marginsAdded(margins[at])
            view.canvas.setGeometry(outer)
            view.labels.setGeometry(left + width, top, start + length - left - width, height)
            view.legend.move(start, outer.bottom() + 1)
            # Centred over the plotting area, as far as its frame allows.
            text = min(view.title.sizeHint().width() + 2, length)
            title_left = min(max(area.center().x() - text // 2, start), start + length - text)
            view.title.setGeometry(title_left, outer.top() - titles[at], text, titles[at])

    def _label_curves(self, view: PanelView, panel: Panel, width: float, rows: int, look: Look) -> None:
        """Where there is no room for them, the legend names the curves."""
        labels = [] if self._figure.shares_legend else end_labels(panel)
        height = self.height() // rows - 8 * self.fontMetrics().height()
        has_room = view.labels.width_for(labels) <= LABELS_SHARE * width
        view.labels.set_labels(labels if has_room and view.labels.levels_for(labels, height) else (), look)


def _outline(view: PanelView, labels: Sequence[EndLabel], has_title: bool) -> object:
    """All of a panel that bears on where things are placed, or shows outside its canvas."""
    panel = view.canvas.panel
    assert panel is not None
    legend = [
        (type(mark), *(one for one in vars(mark).values() if isinstance(one, str | float)))
        for mark in panel.legend
    ]
    return (
        panel.title * has_title,
        panel.weight,
        panel.is_square,
        view.canvas.margins,
        legend,
        {one.lines for one in labels},
    )


def _spans(
    length: int, before: Sequence[int], after: Sequence[int], weights: Sequence[float]
) -> list[tuple[int, int]]:
    """The start and size of each plotting area along one direction, given the room around each."""
    free = length - sum(before) - sum(after) - GAP * (len(weights) - 1)
    sizes = [max(8, int(free * weight / sum(weights))) for weight in weights]
    starts = accumulate((sum(parts) + GAP for parts in zip(before, sizes, after, strict=True)), initial=0)
    return [(start + room, size) for start, room, size in zip(starts, before, sizes, strict=False)]
