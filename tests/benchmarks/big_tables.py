"""Measures the time and peak memory of reading large tables: python -m tests.benchmarks.big_tables

Each file is read in a new process. Time is processor time, without imports, and includes the checks. It is
the least of three turns, between which pandas.read_csv reads the same file. Memory is the growth of the
process's peak resident size, as Linux reports it. The pause is the longest that another thread, such as the
window's, had to wait.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd

from bvdesk.errors import InputError
from bvdesk.tables.dataset import choose
from bvdesk.tables.limits import MAX_ROWS
from bvdesk.tables.preparation import Preparation
from bvdesk.tables.reading import read_table
from bvdesk.tables.settings import TableChoices
from tests.benchmarks.timing import heading, row

EUROPEAN = {"sep": ";", "decimal": ","}


def frame_of(rows, columns, mixed=False, decimals=2):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(100, 30, (rows, columns)).round(decimals)).add_prefix("x")
    if mixed:
        frame["x0"] = rng.choice(["Gent", "Liège", "Köln"], rows)
        frame["x1"] = (np.datetime64("2000-01-01") + rng.integers(9000, size=rows)).astype(str)
        frame["x2"] = frame["x2"].mask(rng.random(rows) < 0.05)
    return frame


def files(folder, sizes):
    path = folder / "table.csv"
    for rows in sizes:
        frame_of(rows, 10).to_csv(path, index=False)
        yield f"{rows:,} × 10, numbers", path
        frame_of(rows, 10, mixed=True).to_csv(path, index=False, na_rep="NA", **EUROPEAN)
        yield f"{rows:,} × 10, with text, dates, gaps and decimal commas", path
    frame_of(sizes[-1], 10, decimals=15).to_csv(path, index=False)
    yield f"{sizes[-1]:,} × 10, numbers of 17 digits", path
    frame_of(2000, 2000).to_csv(path, index=False)
    yield "2,000 × 2,000, numbers", path
    frame_of(sizes[0], 10).to_excel(folder / "table.xlsx", index=False)
    yield f"{sizes[0]:,} × 10, xlsx", folder / "table.xlsx"
    path.write_text("1.5,2.5,3.5,4.5,5.5,6.5,7.5,8.5,9.5,0.5\n" * (MAX_ROWS + 2))
    yield f"{MAX_ROWS + 2:,} × 10, refused", path


def peak_megabytes():
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
    return int(line.split()[1]) / 1000


def measure(path):
    choices = TableChoices()
    read_table(Path(__file__).parents[1] / "tables" / "inputs" / "clean.csv", choices)  # loads the readers
    figures = {"pause": 0.0}
    memory = peak_megabytes()

    def work():
        start = time.thread_time()
        try:
            dataset = choose(read_table(path, choices), choices)
        except InputError:
            dataset = None
        figures.update(seconds=time.thread_time() - start, memory=peak_megabytes() - memory)
        if dataset is not None:
            start = time.thread_time()
            Preparation(dataset, np.arange(500)).transform(np.arange(2000))
            figures["preparation"] = time.thread_time() - start

    worker = threading.Thread(target=work)
    worker.start()
    while worker.is_alive():
        before = time.process_time()
        worker.join(0.005)
        figures["pause"] = max(figures["pause"], time.process_time() - before)
    if "preparation" in figures and path.suffix == ".csv":
        with path.open(encoding="utf-8") as file:
            options = EUROPEAN if ";" in file.readline() else {}
        theirs = []
        for turn in range(3):
            theirs.append(processor_seconds(lambda: pd.read_csv(path, **options)))
            if turn:
                again = processor_seconds(lambda: choose(read_table(path, choices), choices))
                figures["seconds"] = min(figures["seconds"], again)
        figures["ratio"] = figures["seconds"] / min(theirs)
        figures["reading"] = min(
            processor_seconds(lambda: read_table(path, choices)) for _ in range(3)
        ) / min(theirs)
    return figures


def processor_seconds(action):
    start = time.process_time()
    action()
    return time.process_time() - start


def main(sizes=(100_000, 1_000_000)):
    heading(
        "table",
        "file",
        "time",
        "against pandas.read_csv: reading; with the checks",
        "memory",
        "longest pause",
        "preparing a set",
    )
    with tempfile.TemporaryDirectory() as folder:
        for title, path in files(Path(folder), sizes):
            figures = json.loads(
                subprocess.check_output([sys.executable, "-m", __spec__.name, "--measure", path])
            )
            row(
                title,
                f"{path.stat().st_size / 1e6:.0f} MB",
                f"{figures['seconds']:.1f} s",
                f"{figures['reading']:.1f}×; {figures['ratio']:.1f}×" if "ratio" in figures else "",
                f"{figures['memory']:.0f} MB",
                f"{1000 * figures['pause']:.0f} ms",
                f"{1000 * figures['preparation']:.1f} ms" if "preparation" in figures else "",
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--measure", type=Path, help="read this one file, in this process")
    arguments = parser.parse_args()
    if arguments.measure:
        print(json.dumps(measure(arguments.measure)))
    else:
        main(arguments.rows)
