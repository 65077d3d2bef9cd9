"""What a figure's file shows of a view, and how large."""

from dataclasses import dataclass, replace

from bvdesk.figures.marks import Figure

USUAL_POINTS = 9.0


@dataclass(frozen=True)
class Page:
    """A panel, a size and a type size. The defaults suit any figure."""

    panel: int | None = None  # its place among the figure's panels. None: all of them
    inches: tuple[float, float] | None = None  # width and height. Warnings add a strip below
    points: float = USUAL_POINTS

    def part_of(self, figure: Figure) -> Figure:
        """The chosen panel, with its colour scale if it has one."""
        if self.panel is None or self.panel >= len(figure.panels):
            return figure
        chosen, *later = figure.panels[self.panel :]
        chosen = replace(chosen, title=chosen.name or chosen.title)
        return Figure([chosen, *(panel for panel in later[:1] if panel.is_key)], figure.note)

    def size_for(self, figure: Figure) -> tuple[float, float]:
        if self.inches:
            return self.inches
        rows = max(1, -(-len(figure.panels) // figure.columns))
        columns = max(1, sum(not panel.is_key for panel in figure.panels[: figure.columns]))
        listed = max((len(panel.y.ticks or ()) for panel in figure.panels), default=0)
        height = max((4.2, 3.6, 2.5)[min(rows, 3) - 1], 1.5 + 0.22 * min(listed, 30))
        return (6.4, 9.0, 11.0)[min(columns, 3) - 1], round(rows * height, 1)


USUAL_PAGE = Page()
