"""What a picture shows to be so, in a few words. Each is true of the estimate as it stands."""

from collections.abc import Mapping, Sequence
from math import isfinite

import numpy as np

from bvdesk.decomposition.intervals import RoundingError
from bvdesk.engine.estimate import Row, least_error
from bvdesk.figures.scene import Scene
from bvdesk.figures.wording import number

WAITING = "Fitting…"
LEVEL = 0.03  # of the error: a smaller change is none to speak of


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def setting_of(scene: Scene, row: Row) -> str:
    """Its swept values alone, such as "degree = 3"."""
    return scene.name_of(row).removeprefix(f"{row.learner}, ")


def about_fits(scene: Scene, row: Row, drawn: int, what: str = "fit") -> str:
    """By the layers that are on. `drawn` counts the individual ones."""
    layers, size = scene.layers, f"{row.source.shape.learning_size:,}"
    plural = "boundaries" if what == "boundary" else f"{what}s"
    if "others" in layers and drawn > 1:
        own = "from parts of the table" if row.source.row_count else f"each from its own {size} cases"
        return f"{drawn} {plural}, {own}"
    if "average" in layers and row.sets > 1:
        return f"The average model of {row.sets:,} learning sets"
    if scene.own_set(row) and layers & {"points", "fit"}:
        return "Your own points"
    if layers & {"fit", "others"}:
        return f"One {what}, from {size} cases"
    return f"A learning set of {size} cases" if "points" in layers else "The problem"


def about_sweep(scene: Scene, rows: Sequence[Row], title: str) -> str:
    """`rows` are in the order of the axis that has this title."""
    best, sweep = least_error(rows), scene.estimate.sweep
    if best is None or sweep is None:
        return WAITING
    errors = [row.terms["error"].value for row in rows]
    if max(errors) <= (1 + LEVEL) * min(errors):
        return "The error hardly changes"
    is_steady = max(errors) in (errors[0], errors[-1])
    if (
        sweep.varies_learners
        or best not in (rows[0], rows[-1])
        or isinstance(best.sweep_value, str)
        or not is_steady
    ):
        return f"The error is least at {setting_of(scene, best).rpartition(', ')[2]}"
    return f"The error {'rises' if best is rows[0] else 'falls'} with {title}"


def about_learners(scene: Scene, rows: Sequence[Row], names: Sequence[str]) -> str:
    if len(rows) == 1:
        return about_terms(scene, rows[0])
    best = least_error(rows)
    second = least_error([row for row in rows if row is not best])
    if best is None or second is None or any(row.sets < max(2, row.source.folds) for row in rows):
        return WAITING
    if any(row.source is not best.source for row in rows):  # other problems are no rivals
        errors = [row.terms["error"].value for row in rows]
        return f"The error runs from {number(np.nanmin(errors), 2)} to {number(np.nanmax(errors), 2)}"
    name, rival = (names[rows.index(one)] for one in (best, second))
    if not second.minus(best, "error").excludes_zero:
        return f"Too close to rank: {name} and {rival}"
    return f"Least error: {name}"


def about_terms(scene: Scene, row: Row) -> str:
    if isinstance(row.terms["error"], RoundingError):
        return "It makes no error"
    return about_parts(scene, {term: row.terms[term].value for term in row.parts}, "of the error is")


def about_parts(scene: Scene, parts: Mapping[str, float], words: str) -> str:
    total = sum(parts.values())
    if not (isfinite(total) and total > 0):
        return WAITING
    largest = max(parts, key=parts.__getitem__)
    return f"{'Most' if parts[largest] > total / 2 else 'The largest part'} {words} {scene.title_of(largest)}"
