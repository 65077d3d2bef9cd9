from zlib import crc32

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from bvdesk.figures.wording import adds_up
from bvdesk.learners.base import Trait
from tests.gui import every_click
from tests.gui.driving import (
    command,
    field,
    open_lesson,
    settle,
    wait_until,
)


@pytest.mark.slow
def test_every_sweep_and_every_end_of_a_control_makes_sense_in_every_lesson(qapp):
    def is_run(click):
        """The settings are checked after every click. For the suite's time, a fixed sample is drawn."""
        slow = Trait.COMPILED, Trait.ISOLATED, Trait.SELECTS
        is_slow = any(one.has(trait) for one in click.after.learners for trait in slow)
        is_sampled = crc32(repr(click.kind).encode()) % (16 if is_slow else 4) == 0
        return is_sampled and not (is_slow and "learning_size" in click.what)

    assert not list(every_click.faults(is_run))


def test_a_blow_up_leaves_the_plot_and_a_negative_bias_is_not_shown(window):
    command(window, "New experiment")
    field(window, "learners", 0, "degree").sweep.click()
    settle(window)
    panel = window.plot_area.figure_view.figure.panels[1]
    errors = [row.terms["error"].value for row in window.desk.runner.estimate.rows]
    assert not panel.y.log
    assert errors[0] < panel.y.high < errors[9]
    assert "off the scale" in [mark.label for mark in panel.legend]
    page = window.results.table.page
    column = [heading.key for heading in page.sheet.headings].index("bias2")
    assert min(row.terms["bias2"].value for row in window.desk.runner.estimate.rows) < 0
    assert not any(line[column].lstrip("(").startswith("−") for line in page.texts)


def test_the_equation_and_the_headline_are_those_of_the_cursor(window):
    settle(window)
    window.plot_area.controls.cursor_slider.setValue(44)
    settle(window)
    error, _, bias, _ = window.results.table.page.texts[44][2:6]
    assert window.results.equation.accessibleName().startswith(
        f"error {error}  =  noise 0.09  +  bias² {bias}"
    )
    assert "ln λ = 2.6, N = 25: bias² outweighs variance" in window.results.verdict.text()


def test_a_pin_stays_behind_in_its_lesson(window):
    settle(window)
    command(window, "Pin this result")
    command(window, "Next step")
    settle(window)
    assert window.plot_area.drawn_scene.pinned is None
    assert not window.commands.all["Pin this result"].isChecked()


def test_the_plots_have_half_of_a_small_window(window):
    settle(window)
    for _ in range(2):
        command(window, "Show or hide the numbers")
        settle(window)
    plots = window.plot_area.figure_view
    assert plots.width() * plots.height() >= 1366 * 768 / 2


def test_a_clicker_reveals_layers_whatever_has_the_focus(window):
    open_lesson(window, "outlier", 1)
    command(window, "Present, or back to the slide")
    window.activateWindow()
    assert wait_until(window.isActiveWindow)
    step = window.desk.document.place.step
    assert window.desk.viewpoint.focus.layers == step.focus.layers
    settle(window)
    controls = window.controls.fields[0].editor.line, window.plot_area.controls.set_spinner
    for count, layer in enumerate(step.reveal):
        controls[count % 2].setFocus()
        QTest.keyClick(window.windowHandle(), Qt.Key.Key_PageDown)
        assert window.desk.viewpoint.focus.layers[-1] == layer
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_N)
    assert window.desk.runner.step_sets == 1
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_PageDown)
    assert window.words.source.startswith("**Remember") and not window.stage.isVisible()
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_PageDown)
    assert window.desk.document.place.path.stem != "outlier"
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_PageUp)
    assert window.desk.viewpoint.focus.layers == step.revealed_focus.layers


def test_next_follows_the_ticked_lessons_in_the_order_of_their_ticks(window):
    lessons = {one.path.stem: one for one in window.library.lectures()["All lessons"]}
    for name in ("more-data", "tradeoff", "height"):
        window.library.tick(lessons[name], True)
    window.library.choose_lecture("My lecture")
    while window.desk.document.place.path.stem == "tradeoff":
        command(window, "Next step")
    assert window.desk.document.place.path.stem == "height"


def test_an_equation_whose_rounded_terms_do_not_sum_says_so():
    assert adds_up(["0.132 ± 0.006", "0.09", "≈ 0 (< 0.01)", "0.042 [0.03, 0.06]"])
    assert adds_up(["1,200 ± 30", "1,300 ± 30", "−100 ± 10"])
    assert not adds_up(["80 ± 30", "80 ± 30", "5 ± 5"])
