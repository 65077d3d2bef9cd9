"""Nothing old stands unmarked beside something new, however slow the new is to come."""

from threading import Event

import pytest
from PySide6.QtCore import QEvent, QObject

from bvdesk.gui.panels import results
from bvdesk.gui.plots import plot_area
from bvdesk.gui.workspace.transport import COMPILING
from bvdesk.learners.compiling import being_compiled
from tests.gui.driving import command, load, settle, shown_terms, wait_until


@pytest.fixture
def hold_up(monkeypatch):
    """Makes a function wait until the event that is returned is set."""
    may_go = Event()

    def hold(module, name):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args: (may_go.wait(), function(*args))[1])
        return may_go

    yield hold
    may_go.set()


@pytest.mark.parametrize(
    "change",
    [
        lambda window: window.desk.document.edit(("problem", "noise"), 0.5),
        lambda window: window.desk.viewpoint.turn_view(1),
        lambda window: window.desk.viewpoint.refocus(sweep_index=1),
    ],
    ids=["settings", "view", "cursor"],
)
def test_a_figure_is_dimmed_while_a_slow_one_is_made_to_replace_it(window, hold_up, change):
    settle(window)
    figure = window.plot_area.figure_view
    may_draw = hold_up(plot_area, "figure_of")
    change(window)
    assert wait_until(lambda: not window.desk.runner.is_running and figure.is_dimmed, patience=20)
    assert not window.desk.viewpoint.is_dimmed
    may_draw.set()
    settle(window)
    assert not figure.is_dimmed


def test_dimmed_results_stay_so_until_the_new_ones_are_written_out(window, hold_up):
    settle(window)
    command(window, "Run after every edit")
    window.desk.document.edit(("problem", "noise"), 0.5)
    assert wait_until(lambda: window.desk.viewpoint.is_dimmed)
    may_write = hold_up(results, "results_sheet")
    command(window, "Run or stop")
    assert wait_until(lambda: not (window.desk.runner.is_running or window.plot_area.is_busy))
    assert shown_terms(window)[0]["noise"] == 0.25
    assert not window.results.equation.isEnabled()
    may_write.set()
    settle(window)
    assert window.results.equation.isEnabled()


def test_new_axes_do_not_make_the_labels_of_curves_blink(window):
    settle(window)
    figure, blanked = window.plot_area.figure_view, []
    labels = next(panel.labels for panel in figure.panels if panel.labels.labels)

    class Watch(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint and not labels.updatesEnabled():
                blanked.append(event.region().contains(labels.mapTo(figure, labels.rect().center())))
            return False

    watch = Watch()
    figure.installEventFilter(watch)
    for noise in (1.0, 0.1):
        window.desk.document.edit(("problem", "noise"), noise)
        settle(window)
    assert not any(blanked)


def test_the_status_speaks_of_compiling_only_while_a_kernel_is_compiled(window):
    load(window, problem={"kind": "sine"}, learners=[{"kind": "tree"}], learning_sets=1_000_000)
    assert window.transport.state.text() != COMPILING
    assert wait_until(lambda: window.desk.runner.is_current)
    being_compiled.add("a kernel")
    try:
        assert wait_until(lambda: window.transport.state.text() == COMPILING, patience=20)
    finally:
        being_compiled.clear()
    assert wait_until(lambda: "1,000,000" in window.transport.state.text(), patience=20)
