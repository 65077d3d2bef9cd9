import gc
import weakref

import numpy as np

from bvdesk.cancellation import Cancelled
from bvdesk.gui.common.background import PoolExecutor


def test_an_abandoned_fit_frees_its_arrays_without_the_cycle_collector(qtbot):
    arrays = []

    def fit():
        rows = np.zeros(10)
        arrays.append(weakref.ref(rows))
        raise Cancelled

    was_enabled = gc.isenabled()
    gc.disable()
    try:
        assert isinstance(PoolExecutor(1).submit(fit).exception(), Cancelled)
        assert arrays[0]() is None
    finally:
        if was_enabled:
            gc.enable()
