"""One tree as a diagram and as a partition, and how its root varies over learning sets."""

from collections.abc import Sequence

import numpy as np

from bvdesk.engine.estimate import Estimate
from bvdesk.figures.marks import (
    Axis,
    Figure,
    Line,
    Mark,
    Panel,
    Text,
    categories,
    columns,
    from_zero,
    histogram,
    many_lines,
    shortened,
    span,
)
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.wording import number
from bvdesk.learners.explanations import TreeNodes
from bvdesk.learning_set import Array

MOST_INPUTS = 12


def diagram_panel(title: str, tree: TreeNodes, class_names: Sequence[str], depth: int) -> Panel:
    """Grows to the right, so that leaves stack vertically and their labels have room."""
    marks: list[Mark] = []
    edges: list[tuple[float, float, float, float]] = []
    ends: list[int] = []

    def place(node: int, level: int) -> float:
        is_test = tree.input[node] >= 0
        if is_test and level < depth:
            children = [place(int(child[node]), level + 1) for child in (tree.left, tree.right)]
            y = sum(children) / 2
            edges.extend((level, y, level + 1, child) for child in children)
            name = shortened(tree.input_names[tree.input[node]], 16)
            marks.append(Text(level, y, f"{name} ≤ {number(tree.threshold[node])}", boxed=True))
            return y
        y = -float(len(ends))
        ends.append(level)
        label = int(tree.value[node].argmax())
        value = shortened(class_names[label], 14) if class_names else number(tree.value[node, 0])
        text = f"{value} ({number(tree.rows[node])})" + (" …" if is_test else "")
        marks.append(Text(level, y, text, boxed=True, colour=series(label) if class_names else "bias2"))
        return y

    place(0, 0)
    x0, y0, x1, y1 = np.array(edges).reshape(-1, 4).T
    lines = Line(
        *many_lines(np.column_stack([x0, x0, x1]), np.column_stack([y0, y1, y1])), 1.3, colour="muted"
    )
    tests = int((tree.input >= 0).sum())
    key = f"{tests} split{'s' * (tests != 1)}; yes goes up; (rows)" + "; … is a branch" * (tests >= len(ends))
    x_axis, y_axis = Axis(key, -0.6, max(ends) + 0.6, ticks=()), Axis("", 0.4 - len(ends), 0.6, ticks=())
    return Panel(title, x_axis, y_axis, [lines, *marks], controls=("depth",), weight=3)


def partition(tree: TreeNodes, x: Axis, y: Axis) -> tuple[Array, Array]:
    """Each test as a segment across the box of the cases that reach it."""
    segments = []
    boxes = [(0, np.array([[x.low, x.high], [y.low, y.high]]))]
    while boxes:
        node, box = boxes.pop()
        tested = tree.input[node]
        if tested >= 0:
            cut, below, above = box.copy(), box.copy(), box.copy()
            cut[tested] = below[tested, 1] = above[tested, 0] = np.clip(tree.threshold[node], *box[tested])
            segments.append(cut)
            boxes += [(tree.left[node], below), (tree.right[node], above)]
    ends = np.array(segments).reshape(-1, 2, 2)
    return many_lines(ends[:, 0], ends[:, 1])


def has_roots(estimate: Estimate) -> bool:
    return any(np.isfinite(row.measured("root_input")).any() for row in estimate.rows)


def roots(scene: Scene) -> Figure:
    """Over learning sets: the input tested at the root, and the threshold on the most usual one."""
    rows = [row for row in scene.rows if np.isfinite(row.measured("root_input")).any()][:4]
    if not rows:
        return Figure([], "No tree here has a test at its root.")
    names = rows[0].source.input_names
    tested = [row.measured("root_input") for row in rows]
    shares = np.array(
        [np.bincount(one[np.isfinite(one)].astype(int), minlength=len(names)) / len(one) for one in tested]
    )
    ranked = np.argsort(-shares.sum(axis=0), kind="stable")
    shown = np.sort(ranked[: min(MOST_INPUTS, max(2, np.count_nonzero(shares.sum(axis=0))))])
    usual = ranked[0]
    thresholds = [row.measured("root_threshold")[one == usual] for row, one in zip(rows, tested, strict=True)]
    threshold_axis = span(f"threshold on {names[usual]}", *thresholds)
    bars, histograms = [], []
    for place, (row, values) in enumerate(zip(rows, thresholds, strict=True)):
        colour, x = series(row.learner_index), np.arange(len(shown)) + 0.8 * ((place + 0.5) / len(rows) - 0.5)
        bars.append(columns(x, shares[place, shown], 0.8 / len(rows), colour, scene.name_of(row)))
        spread = number(values.std(ddof=1), 2) if len(values) > 1 else "unknown"
        histograms.append(histogram(values, threshold_axis, colour, f"{row.learner}: deviation {spread}"))
    every = np.concatenate(thresholds)
    input_axis = categories("input", [shortened(names[place], 12) for place in shown])
    density = from_zero("density", *(boxes.top for boxes in histograms))
    return Figure(
        [
            Panel(
                "The input tested at the root",
                input_axis,
                Axis("share of learning sets", 0, 1.05),
                bars,
                headline=(
                    f"The first split is on {names[usual]} in {shares[:, usual].mean():.0%} of the trees"
                ),
            ),
            Panel(
                f"The root's threshold, when it tests {names[usual]}",
                threshold_axis,
                density,
                histograms,
                headline=f"Its threshold runs from {number(every.min(), 2)} to {number(every.max(), 2)}",
            ),
        ]
    )


ROOT = View("root", "Root", "Inside", roots, has_roots)
