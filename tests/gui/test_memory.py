import gc
import weakref

import numpy as np
import pytest

from bvdesk.gui import memory


class Knot:
    def __init__(self):
        self.itself = self


@pytest.fixture
def keeper(qapp):
    keeper = memory.MemoryKeeper()
    keeper.timer.stop()
    return keeper


def old_cycle():
    knot = Knot()
    gc.collect()
    return weakref.ref(knot)


def test_old_cycles_are_freed_once_a_big_window_has_grown(keeper, monkeypatch):
    monkeypatch.setattr(memory, "SMALL_BYTES", 0)
    keeper.check()
    cycle = old_cycle()
    keeper.check()
    assert cycle() is not None
    growth = np.ones(8 * memory.GROWTH_BYTES, np.uint8)
    keeper.check()
    del growth
    assert cycle() is None


def test_a_small_window_is_spared_the_pause(keeper, monkeypatch):
    monkeypatch.setattr(memory, "SMALL_BYTES", 10**12)
    cycle = old_cycle()
    keeper.check()
    assert cycle() is not None
