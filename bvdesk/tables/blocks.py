"""Groups of rows that no column states: by the start of an identifier, or by being near copies."""

import re
from collections.abc import Sequence

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.importing import one_importer
from bvdesk.learning_set import Array
from bvdesk.tables.fingerprints import fingerprints_of
from bvdesk.tables.table import Column, Table

LEAST_BLOCKS = 8
LARGEST_BLOCK = 0.3  # of the rows; without more than that, any learner is worse
MOST_BLOCKS = 0.9  # of the rows: more blocks hardly repeat
LABELLED_ROWS = 20_000  # whose labels are taken apart, to see if they make groups
MOST_DIMENSIONS, NEIGHBOURS = 40, 8
SEARCHED_ROWS, SEARCHED_RUNS, QUERIES = 24_000, 8, 400
LINKED_ROWS, CLEAR_GAP = 500, 2.5  # the ratio of the links between clusters to those within
_PART = re.compile(r"[^\W\d_]*\d+|[^\W\d_]+")  # of a label: "rec", "2024" and "s07" of "rec_2024_s07"
MOST_PARTS = 12
BETWEEN_NEIGHBOURS, STRAIGHT = 24, 0.9995  # the cosine from which three rows lie on a line


def are_blocks(values: Array) -> bool:
    """Whether equal values make many groups, of which some repeat and none dominates."""
    sizes = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    is_many = LEAST_BLOCKS <= len(sizes) <= MOST_BLOCKS * sizes.sum()
    return bool(is_many and sizes.max() <= LARGEST_BLOCK * sizes.sum())


def prefixes(column: Column, rows: Array) -> Array | None:
    """Numbers for the starts of these rows' labels, such as "P07" of "P07_3". None if they make no groups."""
    codes = column.values[rows]
    if column.type != "text" or np.isnan(codes).any() or not column.labels:
        return None
    labels = [column.labels[code] for code in codes.astype(int).tolist()]
    ends = [[part.end() for part in _PART.finditer(one)][:MOST_PARTS] or [len(one)] for one in labels]
    for cut in (-2, *range(max(map(len, ends)) - 3, -1, -1)):  # the longest start that repeats
        checkpoint()
        numbers: dict[str, int] = {}
        texts = (
            one[: own[min(cut, len(own) - 1)]] if len(own) > 1 else one
            for one, own in zip(labels, ends, strict=True)
        )
        starts = np.array([numbers.setdefault(one, len(numbers)) for one in texts], float)
        if len(numbers) <= MOST_BLOCKS * len(labels):
            return starts if are_blocks(starts) else None
    return None


def prefix_column(table: Table, rows: Array, target: Column | None) -> Column | None:
    """The first column of labels that seldom repeat, though their starts do."""
    some = rows[runs_of(len(rows), LABELLED_ROWS, 4)]
    labelled = [one for one in table.columns if len(one.labels) > len(rows) / 2 and one is not target]
    return next((one for one in labelled[:3] if prefixes(one, some) is not None), None)


def coordinates(inputs: Sequence[Column], rows: Array) -> Array:
    """(rows, dimensions), standardised. Rows of different categories lie far apart."""
    some = inputs[:: -(-len(inputs) // MOST_DIMENSIONS)]
    x = np.empty((len(rows), len(some)), np.float32)
    for place, column in enumerate(some):
        values = column.values[rows]
        if column.type == "text":
            x[:, place] = 2 * np.nan_to_num(values, nan=-1) if len(column.labels) <= 100 else 0
            continue
        present = values[~np.isnan(values)]
        largest = np.abs(present).max(initial=0) or 1.0  # keeps the squares finite
        spread = (present / largest).std() if len(present) else 0
        x[:, place] = np.nan_to_num((values / largest - (present / largest).mean()) / spread) if spread else 0
    return x


def runs_of(count: int, most: int, runs: int) -> Array:
    """At most so many of `count` positions, in unbroken runs that are spread evenly."""
    if count <= most:
        return np.arange(count)
    starts = np.linspace(0, count - most // runs, runs).astype(int)
    return np.asarray(np.add.outer(starts, np.arange(most // runs)).ravel())


def nearest(x: Array, queries: Array) -> tuple[Array, Array]:
    """Of each query, the nearest other row and its distance."""
    x = x - x.mean(axis=0)
    squares = x[queries] @ (-2 * x.T)
    squares += np.vecdot(x, x)
    squares[np.arange(len(queries)), queries] = np.inf
    found = squares.argmin(axis=1)
    return found, np.linalg.norm(x[queries] - x[found], axis=1)


def copy_radius(x: Array) -> float:
    """Half the usual distance to the nearest row, were the columns independent; or a gap between clusters.

    Where each column alone shows the clusters, as coordinates do, the first would cut them to pieces.
    """
    rng = np.random.default_rng(0)
    shuffled = rng.permuted(x[runs_of(len(x), SEARCHED_ROWS, SEARCHED_RUNS)], axis=0)
    radius = float(np.median(nearest(shuffled, np.arange(min(QUERIES, len(shuffled))))[1])) / 2
    some = x[rng.choice(len(x), min(len(x), LINKED_ROWS), replace=False)]
    # Categories and whole numbers have gaps of their own.
    is_measured = [len(np.unique(column)) > len(some) / 2 for column in some.T]
    if not radius or sum(is_measured) < 2:
        return radius
    longest = _spanning_links(some[:, is_measured])[-len(some) // 3 :][: 2 - LEAST_BLOCKS]
    if len(longest) < 2 or not longest[0]:
        return radius
    at = int(np.argmax(longest[1:] / longest[:-1]))
    is_gap = longest[at + 1] > CLEAR_GAP * longest[at]
    return max(radius, float(np.sqrt(longest[at] * longest[at + 1])) * is_gap)


def _spanning_links(x: Array) -> Array:
    """The sorted lengths of the shortest links that join all rows, by Prim's algorithm."""
    x = x - x.mean(axis=0, dtype=float)
    norms = np.vecdot(x, x)
    squares, reach, links, at = norms[:, None] + norms - 2 * x @ x.T, np.full(len(x), np.inf), [], 0
    for _ in range(len(x) - 1):
        squares[:, at] = reach[at] = np.inf
        at = int(np.minimum(reach, squares[at], out=reach).argmin())
        links.append(reach[at])
    return np.asarray(np.sqrt(np.sort(links).round(12).clip(0)))


def near_copies(x: Array, radius: float) -> Array:
    """Numbers that are equal for rows that a chain of near copies joins."""
    with one_importer:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components
        from scipy.spatial import KDTree

    keys = fingerprints_of((column.astype(float) for column in x.T), len(x))
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    tree, links = KDTree(x[firsts], balanced_tree=False), []
    for start in range(0, len(firsts), 2000):
        checkpoint()
        # Some slack in the search costs a few links at the very edge, and saves most of its time.
        found = tree.query(tree.data[start : start + 2000], NEIGHBOURS, 2.0, distance_upper_bound=radius)[1]
        rows, places = np.nonzero(found < len(firsts))
        links.append(np.stack([start + rows, found[rows, places]]))
    pairs = np.hstack(links)
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (len(firsts),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1][which])


def measured(inputs: Sequence[Column], rows: Array) -> list[Column]:
    """Those with so many values that rows do not line up by chance, as on a grid."""
    some = rows[runs_of(len(rows), LINKED_ROWS, 10)]
    numbers = [one for one in inputs[: 10 * MOST_DIMENSIONS] if one.type == "number"]
    return [one for one in numbers if len(np.unique(one.values[some])) > len(some) / 2]


def between_others(x: Array, queries: Array) -> Array:
    """Whether each query lies on the line between two other rows, as those do that SMOTE makes up."""
    x, found = x - x.mean(axis=0), []
    count = min(BETWEEN_NEIGHBOURS, len(x) - 1)
    for some in np.array_split(queries, 1 + len(queries) * len(x) // 4_000_000):
        checkpoint()
        squares = np.vecdot(x, x) - 2 * x[some] @ x.T
        steps = x[np.argpartition(squares, count, axis=1)[:, : count + 1]] - x[some, None]
        steps /= np.linalg.norm(steps, axis=2, keepdims=True) + 1e-12
        found.append((steps @ steps.transpose(0, 2, 1)).min(axis=(1, 2)) < -STRAIGHT)
    return np.concatenate(found)
