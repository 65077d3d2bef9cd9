"""What a lecturer needs of any installed bvdesk: slides with formulas, a handout, marks and an animation."""

import re
import sys
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from check_screen import EVIDENCE, PATIENCE_SECONDS, expect, photograph, press
from common import Command, emptied, place, remove, run
from PIL import Image, ImageColor

from bvdesk.figures.palette import colour
from bvdesk.lessons.record import Answer, Record, taught_experiment
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.lesson_files import read_lesson
from bvdesk.storage.saved_work import save_work
from bvdesk.storage.work import Visit, Work, Worksheet

LESSON, HANDED_IN, STUDENT = "formulas.toml", "handed-in", "Zoé"
_LESSON_TEXT = r"""
title = "Formulas"
answer = "A middling k."

[[steps]]
title = "A slide"
text = '''
$$\begin{align}
E(d - \theta)^2 &= E(d - E\,d + E\,d - \theta)^2 \\
&= \textcolor{variance}{\underbrace{E(d - E\,d)^2}_{\text{variance}}} + (E\,d - \theta)^2
\end{align}$$'''

[[steps]]
text = 'The mean of the neighbours is $$\hat{y} = \frac{1}{k} \sum_{i=1}^{k} y_i$$'

[[steps.questions]]
id = "best"
text = "Which k errs least?"
choices = ["1", "5", "25"]
answer = { least = "error" }
why = "One neighbour has variance, and many have bias."

[steps.experiment]
learning_sets = 20
learning_size = 30
problem = { kind = "sine" }
learners = [{ kind = "knn" }]
sweep = { parameter = "k", values = [1, 5, 25] }
"""


class Teaching:
    """Adds a lesson and a student's work to the user's files. Keeps what the source install makes of them."""

    def __init__(self, files: Path) -> None:
        (files / LESSON).write_text(_LESSON_TEXT, encoding="utf-8")
        lesson = read_lesson(files / LESSON)
        record = Record(student=STUDENT, answers={"best": Answer(text="5")})
        work = Work(taught_experiment(lesson, 1, STUDENT), TableStore())
        visits = {1: Visit(work, lesson.steps[1].view, lesson.steps[1].focus)}
        handed_in = replace(work, worksheet=Worksheet(lesson, "formulas", 1, record, visits))
        save_work(emptied(files / HANDED_IN) / "work.bvdesk", handed_in)
        self.handout, self.marks = _handout_and_marks(
            ("env", f"--chdir={files}", sys.executable, "-m", "bvdesk"), files
        )

    def check(self, name: str, bvdesk: Command, folder: Path) -> None:
        """`bvdesk` must start in `folder`, which holds the user's files."""
        handout, marks = _handout_and_marks(bvdesk, folder)
        expect(
            handout == self.handout and "answer" not in handout, f"{name}: writes a handout with no answer"
        )
        expect(marks == self.marks and STUDENT in marks[0], f"{name}: marks a student's work")
        (page,) = (folder / "feedback").iterdir()
        expect("many have bias" in page.read_text(encoding="utf-8"), f"{name}: writes the student's feedback")
        run(*bvdesk, "slides", LESSON, "--out", "slides.pdf", timeout=PATIENCE_SECONDS)
        printed = place(folder / "slides.pdf", EVIDENCE / f"{name}-slides.pdf").read_bytes()
        expect(len(re.findall(rb"/Type /Page\b", printed)) == 2, f"{name}: prints a page for each slide")
        run(*bvdesk, "run", LESSON, "--out", "sweep.gif", timeout=PATIENCE_SECONDS)
        with Image.open(place(folder / "sweep.gif", EVIDENCE / f"{name}.gif")) as animation:
            expect(animation.n_frames == 3, f"{name}: exports an animation with a frame for each k")


def check_slide(name: str) -> None:
    """In a window that has `LESSON` open. Only the formula's second line has the variance's colour."""

    def has_second_line(picture: Image.Image) -> bool:
        gaps = np.abs(np.asarray(picture.convert("RGB"), int) - ImageColor.getrgb(colour("variance")))
        return bool((gaps.max(axis=2) < 12).sum() > 100)

    press("F11")
    first = photograph(f"{name}-slide-first-line")
    press("Next")
    second = photograph(f"{name}-slide")
    expect(has_second_line(second) and not has_second_line(first), f"{name}: a formula comes line by line")
    press("Escape")


def _handout_and_marks(bvdesk: Command, folder: Path) -> tuple[dict[str, Any], list[list[str]]]:
    run(*bvdesk, "handout", LESSON, "--out", "handout.toml", timeout=PATIENCE_SECONDS)
    remove(folder, "feedback")
    marking = ("--key", LESSON, "--out", "class.xlsx", "--feedback", "feedback")
    run(*bvdesk, "collect", HANDED_IN, *marking, timeout=PATIENCE_SECONDS)
    handout = tomllib.loads((folder / "handout.toml").read_text(encoding="utf-8"))
    marks = pd.read_excel(folder / "class.xlsx", engine="calamine", dtype=str, na_filter=False)
    for made in ("handout.toml", "class.xlsx"):
        (folder / made).unlink()
    return handout, marks.iloc[:, :-1].to_numpy().tolist()  # the last column holds the files' times
