"""The neighbour search: every distance is computed, a block of rows at a time, and few are sorted."""

from collections.abc import Sequence

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import Fit
from bvdesk.learners.compiled import kernel, step
from bvdesk.learning_set import Array, LearningSet

BLOCK_ROWS = 1024  # their distances stay in the processor's first cache
LANES = 16  # lengths are padded with infinity to a multiple of this, which leaves vector loops no remainder
SPARE = 14  # sorting this many needless candidates is cheaper than another pass to exclude them


class NeighbourFit(Fit):
    """A stored learning set, which predicts for several k at once."""

    def __init__(self, data: LearningSet, counts: Sequence[int]) -> None:
        self.counts = np.array(counts, dtype=np.int64)
        self.targets = np.array(data.targets(), dtype=float, order="C")
        self.blocks = [
            _padded(data.x[start : start + BLOCK_ROWS]) for start in range(0, len(data), BLOCK_ROWS)
        ]

    def predict(self, x: Array) -> Array:
        predictions = np.empty((len(self.counts), len(x), self.targets.shape[1]))
        # Bounds both the memory and the time between checkpoints.
        chunk = max(1, 2**17 // max(int(self.counts.max()), x.shape[1], 32))
        for start in range(0, len(x), chunk):
            nearest = self._nearest(np.array(x[start : start + chunk], dtype=float, order="C"))
            _average(nearest, self.targets, self.counts, predictions, start)
        return predictions

    def _nearest(self, cases: Array) -> Array:
        """(cases, largest k): row numbers by distance, then by row."""
        shape = (len(cases), int(self.counts.max()))
        distances, rows = np.full(shape, np.inf), np.zeros(shape, dtype=np.int64)
        for number, block in enumerate(self.blocks):
            checkpoint()
            _search_block(block, number * BLOCK_ROWS, cases, distances, rows)
        return rows


def _padded(x: Array) -> Array:
    block = np.full((x.shape[1], len(x) + -len(x) % LANES), np.inf)
    block[:, : len(x)] = x.T
    return block


@kernel
def _search_block(block: Array, first_row: int, cases: Array, best: Array, best_rows: Array) -> None:
    """Improves each case's sorted neighbours with an (inputs, rows) block of later rows."""
    size, k = block.shape[1], best.shape[1]
    distances, found = np.empty(size), np.empty(size)
    found_rows, order = np.empty(size + 1, np.int64), np.empty(size, np.uint32)
    taken = np.empty(size, np.int64)
    for case in range(len(cases)):
        _squared_distances(block, cases, case, distances)
        if first_row and _count_below(distances, size, best[case, k - 1]) == 0:
            continue
        limit = _tightened(distances, best[case, k - 1], k)
        count = 0
        for row in range(size):
            # Always writing, and only sometimes advancing, avoids an unpredictable branch.
            found_rows[np.uint64(count)] = row
            count += distances[row] < limit
        for place in range(count):
            found[place] = distances[found_rows[place]]
            found_rows[place] += first_row
        _sort_stably(found, count, order, taken)
        if first_row:
            _merge(best[case], best_rows[case], min(first_row, k), found, found_rows, order[: min(count, k)])
        else:  # nothing is held yet
            for rank in range(min(count, k)):
                place = order[rank]
                best[case, rank], best_rows[case, rank] = found[place], found_rows[place]


@step
def _squared_distances(block: Array, cases: Array, case: int, distances: Array) -> None:
    """From differences, since ‖a‖² − 2a·b + ‖b‖² loses digits to a large offset."""
    inputs = len(block)
    for row in range(len(distances)):
        distances[row] = 0.0
    for group in range(inputs // 4):  # four inputs at a time load and store each sum less often
        i = 4 * group
        at = cases[case, i], cases[case, i + 1], cases[case, i + 2], cases[case, i + 3]
        for row in range(len(distances)):
            a, b = block[i, row] - at[0], block[i + 1, row] - at[1]
            c, d = block[i + 2, row] - at[2], block[i + 3, row] - at[3]
            distances[row] += (a * a + b * b) + (c * c + d * d)
    for i in range(inputs - inputs % 4, inputs):
        centre = cases[case, i]
        for row in range(len(distances)):
            a = block[i, row] - centre
            distances[row] += a * a


@step
def _count_below(values: Array, size: int, limit: float) -> int:
    count = 0
    for index in range(size):
        count += values[index] < limit
    return count


@step
def _tightened(distances: Array, limit: float, k: int) -> float:
    """Bisects for a lower limit that still has k distances below it, and few more."""
    low = 0.0
    trial = limit if limit < np.inf else (distances[0] + distances[1]) / 2
    for _ in range(24):
        count = _count_below(distances, len(distances), trial)
        if count >= k:
            limit = trial
        else:
            low = trial
        if low == limit or k <= count <= k + SPARE:
            break
        trial = (low + limit) / 2 if limit < np.inf else 2 * trial
    return limit


@step
def _sort_stably(values: Array, count: int, order: Array, taken: Array) -> None:
    """A value's rank is the number of smaller ones. That is quadratic, but has no branch to mispredict."""
    padded = count + -count % LANES
    for index in range(count, padded):
        values[index] = np.inf
    for index in range(count):
        taken[index] = 0
    for index in range(count):
        rank = _count_below(values, padded, values[index])
        order[rank + taken[rank]] = index
        taken[rank] += 1


@step
def _merge(best: Array, best_rows: Array, held: int, found: Array, found_rows: Array, order: Array) -> None:
    """Merges from the far end, in place. Of equal distances, the one already held stays ahead."""
    for rank in range(len(order) - 1, -1, -1):
        distance = found[order[rank]]
        while held > 0 and best[held - 1] > distance:
            if held + rank < len(best):
                best[held + rank], best_rows[held + rank] = best[held - 1], best_rows[held - 1]
            held -= 1
        if held + rank < len(best):
            best[held + rank], best_rows[held + rank] = distance, found_rows[order[rank]]


@kernel
def _average(nearest: Array, targets: Array, counts: Array, predictions: Array, first_case: int) -> None:
    """The mean target of the first k neighbours, for every k in `counts`, from one running sum."""
    sums = np.zeros(nearest.shape[1] + 1)
    for case in range(len(nearest)):
        for output in range(targets.shape[1]):
            total = 0.0
            for rank in range(nearest.shape[1]):
                total += targets[nearest[case, rank], output]
                sums[rank + 1] = total
            for variant in range(len(counts)):
                predictions[variant, first_case + case, output] = sums[counts[variant]] / counts[variant]
