"""The real window: start-up, sliders, pauses and lessons. It needs a display, such as xvfb-run's."""

import compileall
import gc
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import bvdesk
from bvdesk.engine.totals import ResultCache
from bvdesk.gui.application import prepare
from bvdesk.gui.slides.slides import PREPARING_MILLISECONDS
from bvdesk.state.place import Place
from tests.benchmarks.timing import FRIEDMAN, heading, medians, row, seconds, shown
from tests.gui.driving import DrivenWindow, field, load, pixel_of, settle, spin, wait_until

BARE = """
import os, pyqtgraph
application = pyqtgraph.mkQApp()
plot = pyqtgraph.plot([1, 2, 3])
application.processEvents()
plot.repaint()
os._exit(0)
"""
OURS = """
import gc, os
from bvdesk import cli
def quit_when_drawn():
    from PySide6.QtWidgets import QApplication
    window = next(one for one in QApplication.topLevelWidgets() if hasattr(one, "opener"))
    drawn = window.front.plot_area.drawn
    drawn.connect(lambda: (QApplication.sendPostedEvents(), window.repaint(), os._exit(0)))
gc.freeze = quit_when_drawn  # start-up's last step before the event loop
cli.main([])
"""


def until_on_screen(window, action):
    """From an action to the first estimate of the new settings, painted."""
    loop, old = QEventLoop(), window.desk.runner.estimate

    def check():
        plan = window.plot_area.drawn_scene.estimate.plan
        if (
            window.desk.runner.is_current
            and plan is window.desk.runner.estimate.plan
            and plan is not old.plan
        ):
            loop.quit()

    window.plot_area.drawn.connect(check)
    start = perf_counter()
    action()
    loop.exec()
    QApplication.processEvents()  # which paints what has changed
    window.plot_area.drawn.disconnect(check)
    return perf_counter() - start


def time_slider(window, is_held, slider=None):
    """By default the lesson's slider for the noise. While the mouse holds it, so do the axes."""
    slider = (
        slider
        or next(
            one for one in window.lesson_panel.controls.fields if one.path == ("problem", "noise")
        ).editor.slider
    )
    window.activateWindow()
    slider.setFocus()
    assert wait_until(slider.hasFocus, patience=5)
    slider.setSliderDown(is_held)
    forget(window)
    times = []
    for position in range(20, 60):
        times.append(until_on_screen(window, partial(slider.setValue, position)))
        settle(window)
        spin(100)
    slider.setSliderDown(False)
    settle(window)
    return times


def time_drag(window):
    """From each move of the pointer to its fit, painted."""
    canvas, loop, times = window.plot_area.figure_view.panels[0].canvas, QEventLoop(), []
    start = pixel_of(canvas, canvas.panel.handles.xy[3])
    QTest.mousePress(canvas.viewport(), Qt.MouseButton.LeftButton, pos=start)
    window.plot_area.drawn.connect(loop.quit)
    for step in range(1, 41):
        began = perf_counter()
        QTest.mouseMove(canvas.viewport(), start + QPoint(step, 2 * step))
        loop.exec()
        QApplication.processEvents()  # which paints what has changed
        times.append(perf_counter() - began)
        spin(10)
    window.plot_area.drawn.disconnect(loop.quit)
    QTest.mouseRelease(canvas.viewport(), Qt.MouseButton.LeftButton)
    return times


def time_slides(window):
    """From the key to the next slide's whole estimate, painted, once that slide was prepared."""
    window.library.choose_lecture(title := "Bias and variance (Geurts)")
    window.presenter.present(window.library.lectures()[title][1])
    slides, times = window.presenter.slides, []
    for position in range(1, len(slides.deck)):
        settle(window)
        spin(2 * PREPARING_MILLISECONDS)
        wait_until(lambda: not slides.desk.runner.is_preparing)
        turn = partial(slides.show_slide, position)
        if slides.deck[position].step.is_slide:  # no estimate comes
            times.append(seconds(lambda turn=turn: (turn(), QApplication.processEvents())))
        else:
            times.append(until_on_screen(window, turn))
    window.presenter.end_lecture()
    window.go_to("learn")
    return times


def read_million_rows(window, folder):
    path, values = Path(folder, "million.csv"), np.random.default_rng(0).normal(size=(10**6, 10))
    np.savetxt(path, values, "%.4f", ",", header=",".join("abcdefghij"), comments="")
    window.go_to("table")
    spin(100)

    def until_first_answer():
        window.opener.open(path)
        wait_until(lambda: window.front and window.front.desk.runner.is_current)
        window.desk.stop()

    return pauses_during(window, until_first_answer)


def forget(window):
    window.desk.runner._cached.cache = ResultCache()


def pauses_during(window, action):
    """The gaps between the ticks of a 5 ms timer."""
    ticks = [perf_counter()]
    timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(perf_counter()))
    timer.start()
    action()
    settle(window)
    timer.stop()
    return np.diff(ticks)


def time_lessons(window):
    """Returns the time to the first estimate and to the end of each step, by its name."""
    places = [
        Place(place.path, place.lesson, index)
        for some in window.library.by_topic().values()
        for place in some
        for index, step in enumerate(place.lesson.steps)
        if step.experiment
    ]
    for place in places:  # warm: kernels loaded and worker processes started
        bvdesk.run(place.step.experiment.to_data(), learning_sets=2)
    spin(1500)  # the timers that the warm-up held back must not fall on the first lesson
    times = {}
    for place in places:
        forget(window)
        first = until_on_screen(
            window, lambda place=place: (window.open_lesson(place), window.desk.student.uncover_all())
        )
        times[f"{place.path.stem} {place.index + 1}"] = place, first, first + seconds(partial(settle, window))
    return times


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["BVDESK_HOME"] = home
        compileall.compile_dir(bvdesk.__path__[0], quiet=1)  # as any install is
        heading("measure", "result", "goal")
        bare, ours = medians(
            *(partial(subprocess.check_call, [sys.executable, "-c", script]) for script in (BARE, OURS)),
            turns=5,
        )
        row(
            "start to first estimate, over a bare pyqtgraph window",
            f"{shown(ours)} / {shown(bare)} = {ours / bare:.2f}",
            1.5,
        )

        collector = prepare(QApplication([]))
        window = DrivenWindow("tradeoff")
        window.files.may_leave = lambda: True  # nobody is here to answer
        window.show()
        gc.freeze()
        settle(window)
        for title, is_held in (("a slider's drag", True), ("a slider's step, which moves the axes,", False)):
            moves = time_slider(window, is_held)
            row(
                f"{title} to a new estimate on screen: median, slowest of 40",
                f"{shown(median(moves))}, {shown(max(moves))}",
                "33 ms",
            )
        moves = time_drag(window)
        row(
            "dragged point to new fit on screen: median, slowest of 40",
            f"{shown(median(moves))}, {shown(max(moves))}",
            "16 ms",
        )

        for kind in ("polynomial", "spline", "local"):
            load(window, problem={"kind": "sine"}, learners=[{"kind": kind}])
            moves = time_slider(window, True, field(window, "problem", "noise").editor.slider)
            row(f"a slider's drag with one {kind}, to a new estimate: median", shown(median(moves)), "alike")

        experiment = FRIEDMAN | {
            "learners": [{"kind": "mlp"}, {"kind": "bagging", "base": {"kind": "tree"}}],
            "learning_sets": 200,
        }
        bvdesk.run(experiment, learning_sets=2)
        in_window, alone = medians(
            lambda: (forget(window), load(window, **experiment), settle(window)),
            partial(bvdesk.run, experiment),
            turns=7,
        )
        row(
            "the window's run, over the same run with no window",
            f"{shown(in_window)} / {shown(alone)} = {in_window / alone:.2f}",
            1.2,
        )

        times = time_lessons(window)
        for title, column, goal in (("first estimate", 1, 0.5), ("end", 2, 3)):
            ranked = sorted(times, key=lambda name: -times[name][column])
            late = sum(times[name][column] > goal for name in times)
            middle = median(one[column] for one in times.values())
            slowest = ", ".join(f"{name}: {shown(times[name][column])}" for name in ranked[: max(1, late)])
            row(
                f"{len(times)} lesson steps, to the {title}",
                f"median {shown(middle)}; {late} over the goal; slowest {slowest}",
                shown(goal),
            )
        forget(window)
        gaps = pauses_during(window, partial(window.files.open_lesson, times[ranked[0]][0]))
        row(
            "event-loop pauses in the heaviest step: 99th percentile, longest",
            f"{shown(np.percentile(gaps, 99))}, {shown(gaps.max())}",
            "50 ms",
        )
        moves = time_slides(window)
        row(
            f"{len(moves)} prepared slides, on screen: median, slowest",
            f"{shown(median(moves))}, {shown(max(moves))}; {sum(one > 0.1 for one in moves)} over the goal",
            "100 ms",
        )
        gaps = read_million_rows(window, home)
        row(
            "event-loop pauses from opening a million rows to their first answer: 99th percentile, longest",
            f"{shown(np.percentile(gaps, 99))}, {shown(gaps.max())}",
            "50 ms",
        )
        window.shut_down()
        collector.timer.stop()
