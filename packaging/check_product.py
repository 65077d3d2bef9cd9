"""What any installed bvdesk must do, on either system."""

import json
import math
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyreadstat
import xlsxwriter
from arro3.core import Array, Table
from arro3.io import write_parquet
from check_screen import EVIDENCE, PATIENCE_SECONDS, comes_true, expect
from check_teaching import Teaching
from common import WORK, Command, emptied, place, remove, run, say

SAVED_WORK = "marks été.bvdesk"
OLDER_VERSION = "0.0.1"
TOLERANCE = 1e-6  # relative; each system has its own mathematical libraries
TREE_LESSON = ("complexity-tree", "--learning-sets", "6")
OTHER_FORMATS = ("days.parquet", "days.sav", "days.csv.xz")
TABLE_EXPERIMENT = """\
title = "Marks"
learning_sets = 20
problem = { kind = "table", path = "marks été.xlsx", target = "mark" }
learners = [{ kind = "linear" }, { kind = "sklearn", estimator = "sklearn.svm.SVR" }]
"""


class Reference:
    """A user's files, and the source install's results for them."""

    def __init__(self) -> None:
        say("Computing the source install's numbers")
        self.files = emptied(WORK / "user-files")
        _write_workbook(self.files / "marks été.xlsx")
        _write_other_formats(self.files)
        (self.files / "marks.toml").write_text(TABLE_EXPERIMENT, encoding="utf-8")
        source = (sys.executable, "-m", "bvdesk", "run", "--json")
        self.tree = json.loads(run(*source, *TREE_LESSON))
        self.table = json.loads(run(*source, self.files / "marks.toml"))
        # With its diagnosis, which the window would otherwise add, and then ask to save.
        run(*source[:3], "diagnose", self.files / "marks.toml", "--out", self.files / SAVED_WORK)
        self.others = {name: json.loads(run(*source, self.files / name)) for name in OTHER_FORMATS}
        self.teaching = Teaching(self.files)
        self.predictions = _predictions(("env", f"--chdir={self.files}", *source[:3]), self.files)
        self.diagnosis = json.loads(run(*source[:3], "diagnose", "--json", self.files / OTHER_FORMATS[0]))


def _write_workbook(path: Path) -> None:
    random = np.random.default_rng(0)
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["hours", "group", "mark"])
        for row, hours in enumerate(random.uniform(0, 9, 200), 1):
            sheet.write_row(row, 0, [hours, "ab"[row % 2], 4 * math.sqrt(hours) + row % 2 + random.normal()])


def _write_other_formats(folder: Path) -> None:
    """These need the libraries that load only for such a file; the German months need babel."""
    x, noise = np.random.default_rng(0).normal(size=(2, 56))
    numbers = {"x": x, "y": x + noise}
    days = [f"{day}. {month} 2024" for month in ("März", "Mai") for day in range(1, 29)]
    parquet, spss, packed = (folder / name for name in OTHER_FORMATS)
    write_parquet(Table.from_pydict({name: Array(values) for name, values in numbers.items()}), parquet)
    pyreadstat.write_sav(pd.DataFrame(numbers), spss)
    pd.DataFrame({"day": days, **numbers}).to_csv(packed, index=False)


def check_tree_lesson(name: str, bvdesk: Command, reference: Reference) -> None:
    result = json.loads(run(*bvdesk, "run", "--json", *TREE_LESSON, timeout=PATIENCE_SECONDS))
    _expect_same(result, reference.tree, f"{name}: the tree lesson")


def check_first_lessons(name: str, bvdesk: Command, home: Path) -> None:
    """Between them, these lessons need the kernels of trees, neighbours and networks."""
    for lesson in ("bagging", "learners", "boosting"):
        run(*bvdesk, "run", lesson, "--learning-sets", "2", timeout=PATIENCE_SECONDS)
    # An install for one user lies in the home too.
    compiled = [path for path in home.rglob("*.nbc") if "precompiled" not in path.parts]
    expect(not compiled, f"{name}: the first lessons compile nothing")


def check_table(name: str, bvdesk: Command, folder: Path, reference: Reference) -> set[str]:
    """`bvdesk` must start in `folder`, which holds the user's files. Returns the programs of its workers."""
    remove(folder, "result.*")
    workers = _workers_of([*bvdesk, "run", "marks.toml", "--out", "result.json", "--out", "result.pdf"])
    expect(workers, f"{name}: scikit-learn runs in worker processes")
    _expect_same(
        json.loads((folder / "result.json").read_bytes()), reference.table, f"{name}: the xlsx table"
    )
    figure = place(folder / "result.pdf", EVIDENCE / f"{name}.pdf").read_bytes()
    expect(figure.startswith(b"%PDF") and b"/Font" in figure, f"{name}: exports a PDF")
    for file, wanted in reference.others.items():
        result = json.loads(run(*bvdesk, "run", "--json", file, timeout=PATIENCE_SECONDS))
        _expect_same(result, wanted, f"{name}: {file}")
    return workers


def check_diagnosis(name: str, bvdesk: Command, reference: Reference) -> None:
    found = json.loads(run(*bvdesk, "diagnose", "--json", OTHER_FORMATS[0], timeout=PATIENCE_SECONDS))
    ours, theirs = (
        [one["full_size"]["error"]["value"] for one in each["learners"]]
        for each in (found, reference.diagnosis)
    )
    is_same = len(ours) == len(theirs) and np.allclose(ours, theirs, rtol=TOLERANCE, atol=0)
    expect(is_same and found["noise_at_most"], f"{name}: diagnoses as the source install does")


def check_predict(name: str, bvdesk: Command, folder: Path, reference: Reference) -> None:
    ours, theirs = _predictions(bvdesk, folder), reference.predictions
    is_same = ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=TOLERANCE, atol=TOLERANCE)
    expect(is_same and ours.shape[1] > 2, f"{name}: predicts new rows as the source install does")


def _predictions(bvdesk: Command, folder: Path) -> np.ndarray:
    (folder / "new.csv").write_text("x\n-1\n0.5\n2\n", encoding="utf-8")
    run(*bvdesk, "predict", OTHER_FORMATS[0], "new.csv", "--out", "predicted.csv", timeout=PATIENCE_SECONDS)
    numbers = pd.read_csv(folder / "predicted.csv").select_dtypes("number").dropna(axis=1).to_numpy()
    remove(folder, "predicted.csv")
    return numbers


def check_licences(name: str, application: Path) -> None:
    text = (application / "licences" / "PySide6_Essentials" / "LGPL-3.txt").read_text(encoding="utf-8")
    expect("LESSER GENERAL PUBLIC LICENSE" in text, f"{name}: carries Qt's licence")


def _processes(word: str) -> list[list[str]]:
    commands = (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))
    return [command for command in commands if word in " ".join(command[1:])]


def wait_until_closed() -> None:
    expect(comes_true(lambda: not _processes("-m bvdesk") and not _processes("loky")), "no process is left")


def _program(command: list[str]) -> str:
    """Wine's loader stands first while a Windows program starts."""
    return next((word for word in command if word.endswith(".exe")), command[0])


def _workers_of(command: Command) -> set[str]:
    programs = set()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, *command)
        while not wait([running], timeout=0.1).done:
            programs |= {_program(worker) for worker in _processes("popen_loky")}
    running.result()
    return programs


def _expect_same(result: dict[str, Any], wanted: dict[str, Any], what: str) -> None:
    ours, theirs = (
        np.array([term["value"] for row in each["rows"] for term in row["terms"].values()], dtype=float)
        for each in (result, wanted)
    )
    expect(ours.shape == theirs.shape and not any(row["failed"] for row in result["rows"]), f"{what} runs")
    gap = np.abs(ours - theirs).max() / np.abs(theirs).max()
    expect(gap <= TOLERANCE, f"{what} gives the source install's {ours.size} numbers (gap {gap:.0e})")


def make_older(application: Path) -> Path:
    """Turns a copy of the application into a small older release. Returns a file that only it has."""
    (packages,) = application.glob("runtime/**/site-packages")
    remove(packages, *(path.name for path in packages.iterdir() if path.name != "bvdesk"))
    remove(packages, "bvdesk/__pycache__/__main__.*")
    # Without its libraries it can only tell its version.
    (packages / "bvdesk" / "__main__.py").write_text(f'print("{OLDER_VERSION}")\n', encoding="utf-8")
    retired = packages / "bvdesk" / "retired.py"
    retired.touch()
    return retired.relative_to(application)
