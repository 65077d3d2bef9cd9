import gc
import weakref
from types import SimpleNamespace

import psutil
import pytest

from bvdesk.gui import memory
from tests.gui.driving import DrivenWindow, command, settle, spin, wait_until


class Knot:
    def __init__(self):
        self.itself = self


@pytest.fixture
def check_at(qapp, monkeypatch):
    """Checks at a stated size: the real one need not grow, as it holds what earlier tests have freed."""
    keeper = memory.MemoryKeeper()
    keeper.timer.stop()

    def check(held, running=0):
        monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=held))
        pool = SimpleNamespace(activeThreadCount=lambda: running, start=lambda job: job())
        monkeypatch.setattr(memory, "pool", lambda: pool)
        keeper.check()

    return check


def old_cycle():
    knot = Knot()
    gc.collect()
    return weakref.ref(knot)


def frozen_cycle():
    knot = Knot()
    gc.freeze()
    return weakref.ref(knot)


@pytest.mark.slow
def test_old_cycles_are_freed_once_a_big_window_has_grown(check_at):
    big = memory.SMALL_BYTES + 1
    check_at(big)
    cycle = old_cycle()
    check_at(big + memory.GROWTH_BYTES)
    assert cycle() is not None
    check_at(big + memory.GROWTH_BYTES + 1)
    assert cycle() is None


def test_growth_counts_from_the_least_that_was_held(check_at):
    check_at(memory.LARGE_BYTES)
    cycle = old_cycle()
    check_at(memory.SMALL_BYTES)
    assert cycle() is not None
    check_at(memory.LARGE_BYTES)
    assert cycle() is None


@pytest.mark.slow
def test_a_large_window_frees_what_was_in_use_when_it_was_frozen_but_seldom(check_at, monkeypatch):
    monkeypatch.setattr(memory, "time", SimpleNamespace(monotonic=lambda: 0))
    first = frozen_cycle()
    check_at(memory.LARGE_BYTES)
    assert first() is not None
    check_at(2 * memory.LARGE_BYTES)
    assert first() is None
    second = frozen_cycle()
    check_at(3 * memory.LARGE_BYTES)
    assert second() is not None
    monkeypatch.setattr(memory, "time", SimpleNamespace(monotonic=lambda: memory.THAW_SECONDS))
    check_at(4 * memory.LARGE_BYTES)
    assert second() is None


@pytest.mark.slow
def test_the_long_pause_waits_for_the_run_to_end_and_needs_growth_to_come_again(check_at, monkeypatch):
    monkeypatch.setattr(memory, "THAW_SECONDS", 0)
    large, first = 2 * memory.LARGE_BYTES, frozen_cycle()
    check_at(large, running=1)
    assert first() is not None
    check_at(large)
    assert first() is None
    second = frozen_cycle()
    check_at(large)
    assert second() is not None


def test_a_small_window_is_spared_the_pause(check_at):
    cycle = old_cycle()
    check_at(memory.SMALL_BYTES)
    assert cycle() is not None


@pytest.mark.slow
def test_ended_slides_and_a_closed_window_are_freed(qapp):
    def is_freed(reference):
        return wait_until(lambda: (spin(20), gc.collect()) and reference() is None, patience=20)

    window = DrivenWindow("derivation")
    window.show()
    for place in ("table", "experiment", "learn"):
        window.go_to(place)
    command(window, "Present, or back to the slide")
    settle(window)
    slides = weakref.ref(window.presenter.slides)
    window.go_to("learn")
    window.presenter.end_lecture()
    assert is_freed(slides)
    window.test_yourself("3. Fitting curves")
    wait_until(lambda: window.test_page.card is not None)
    window.shut_down()
    window.deleteLater()
    closed, window = weakref.ref(window), None
    assert is_freed(closed)
