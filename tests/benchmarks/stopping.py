"""How soon the machine is idle after Stop, when six edits have each abandoned a heavy run."""

import os
import tempfile
from contextlib import suppress
from time import perf_counter

import psutil
from PySide6.QtWidgets import QApplication

from bvdesk.gui.application import prepare
from tests.gui.driving import DrivenWindow, load, spin

TREE = {"kind": "tree"}
HEAVY = {
    "degree 4, N = 30,000": ({"kind": "polynomial", "degree": 4}, 30_000),
    "degree 3, N = 4,000": ({"kind": "polynomial"}, 4_000),
    "network 1000-1000, N = 30,000": ({"kind": "mlp", "neurons": 1000, "layers": 2}, 30_000),
    "network 100-100, N = 10,000": ({"kind": "mlp", "neurons": 100, "layers": 2}, 10_000),
    "full tree, N = 700,000": (TREE, 700_000),
    "tree by 1,000 votes, N = 5,000": (TREE | {"input_choice": "vote", "resamples": 1000}, 5_000),
    "pruned tree, N = 200,000": (TREE | {"pruning": "cv"}, 200_000),
    "fuzzy tree, N = 100,000": ({"kind": "dual_pc", "base": TREE}, 100_000),
    "5,000 neighbours, N = 500,000": ({"kind": "knn", "k": 5000}, 500_000),
    "SVM, N = 50,000": ({"kind": "svm"}, 50_000),
}


def usage():
    """Processor seconds by process, and the memory of all."""
    own, seconds, memory = psutil.Process(), {}, 0
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):
            seconds[process.pid] = sum(process.cpu_times()[:2])
            memory += process.memory_info().rss
    return seconds, memory


def seconds_until_idle():
    """Idle is three tenths of a second in a row with under a fifth of a core at work."""
    start = busy_until = perf_counter()
    while perf_counter() < busy_until + 0.3:
        before = usage()[0]
        spin(100)
        if sum(seconds - before.get(pid, 0) for pid, seconds in usage()[0].items()) > 0.02:
            busy_until = perf_counter()
    return busy_until - start


def main():
    application = QApplication.instance() or QApplication([])
    collector = prepare(application)
    print("| Friedman 1 with | idle after | most memory | memory when idle |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as home:
        os.environ["BVDESK_HOME"] = home
        window = DrivenWindow("tradeoff")
        for name, (learner, size) in HEAVY.items():
            load(window, problem={"kind": "friedman1"}, learners=[learner], learning_size=size)
            most = 0
            for edit in range(1, 7):
                spin(400)
                most = max(most, usage()[1])
                window.desk.document.edit(("learning_size",), size + edit)
            spin(3000)
            most = max(most, usage()[1])
            window.desk.runner.stop()
            idle = seconds_until_idle()
            print(f"| {name} | {idle:.1f} s | {most / 1e6:,.0f} MB | {usage()[1] / 1e6:,.0f} MB |")
        window.shut_down()
    collector.timer.stop()


if __name__ == "__main__":
    main()
