"""`bvdesk collect` on 300 students' saved work, each with every step of the built-in worksheet."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bvdesk.export.outputs import figure_file
from bvdesk.figures.scene import Scene
from bvdesk.lessons.handout import handout_of
from bvdesk.lessons.record import Answer, Capture, Record, Results, taught_experiment
from bvdesk.storage.lesson_files import read_lesson
from bvdesk.storage.opening import find
from bvdesk.storage.saved_work import save_work
from bvdesk.storage.work import Visit, Worksheet
from tests.benchmarks.timing import heading, row, seconds, shown
from tests.lessons.classes import run_of

STUDENTS, LESSON = 300, "first-lab"


def hand_in_all(folder):
    """All share one student's runs, which marking takes no advantage of."""
    lesson = handout_of(read_lesson(find(LESSON)))
    visits, runs, figures = {}, {}, []
    for at, step in enumerate(lesson.steps):
        visits[at] = Visit(run_of(taught_experiment(lesson, at, "Student 0")), step.view, step.focus)
        runs[at] = Results.of(estimate := visits[at].work.estimate())
        figures.append(Capture(step=at, caption="", png=figure_file(Scene(estimate), step.view, "png", 150)))
    for number in range(STUDENTS):
        typed = {"number": f"0,{number}", "text": "Because of the variance. " * 20}
        answers = {
            one.id: Answer(text=typed.get(one.kind) or one.choices[number % len(one.choices)])
            for one in lesson.questions
        }
        name = f"Student {number}"
        record = Record(student=name, seed_name=name, answers=answers, runs=runs, figures=tuple(figures))
        sheet = Worksheet(lesson, LESSON, 0, record, visits)
        save_work(folder / f"{number}.bvdesk", replace(visits[0].work, worksheet=sheet))


def main():
    with TemporaryDirectory() as name:
        hand_in_all(folder := Path(name))
        size = sum(path.stat().st_size for path in folder.iterdir())
        command = [
            sys.executable,
            "-m",
            "bvdesk",
            "collect",
            name,
            "--key",
            LESSON,
            "--out",
            folder / "m.xlsx",
        ]
        before = sum(os.times()[2:4])
        time = seconds(partial(subprocess.run, command, check=True, capture_output=True))
        used = sum(os.times()[2:4]) - before
    heading("collecting", "files", "their size", "time", "processor time", "goal")
    row(f"`{LESSON}`, every step", STUDENTS, f"{size / 1e6:,.0f} MB", shown(time), shown(used), "30 s")


if __name__ == "__main__":
    main()
