"""A priority queue for the tree kernels."""

from typing import NamedTuple

import numpy as np

from bvdesk.learners.compiled import step
from bvdesk.learning_set import Array


class Heap(NamedTuple):
    """A binary heap of whole numbers, the largest key first."""

    keys: Array
    items: Array
    size: Array  # one element, so that kernels can change it


def empty_heap(capacity: int) -> Heap:
    return Heap(np.empty(capacity), np.empty(capacity, np.int64), np.zeros(1, np.int64))


@step
def push(heap: Heap, key: float, item: int) -> None:
    keys, items, size = heap
    at = size[0]
    size[0] += 1
    while at > 0 and keys[(at - 1) >> 1] < key:
        above = (at - 1) >> 1
        keys[at], items[at] = keys[above], items[above]
        at = above
    keys[at], items[at] = key, item


@step
def pop(heap: Heap) -> int:
    keys, items, size = heap
    top = items[0]
    size[0] -= 1
    last = size[0]
    at, below = 0, 1
    while below < last:
        below += keys[below + 1] > keys[below]
        if keys[below] <= keys[last]:
            break
        keys[at], items[at] = keys[below], items[below]
        at, below = below, 2 * below + 1
    keys[at], items[at] = keys[last], items[last]
    return int(top)
