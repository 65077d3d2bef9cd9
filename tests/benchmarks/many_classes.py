"""`linear` on a table of 200 classes, against one of 20 with as many rows and inputs."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import bvdesk
from tests.benchmarks.timing import heading, medians, row, shown

ROWS, INPUTS = 2000, 10


def experiment(folder, classes, spread):
    """Each class is a unit Gaussian, around a centre drawn with this spread."""
    rng, labels = np.random.default_rng(0), np.arange(ROWS) % classes
    x = spread * rng.normal(size=(classes, INPUTS))[labels] + rng.normal(size=(ROWS, INPUTS))
    lines = [[*(f"x{number}" for number in range(INPUTS)), "label"]]
    lines += [[*map(str, x[at].round(4)), f"class {labels[at]}"] for at in rng.permutation(ROWS)]
    path = Path(folder, f"{classes}-{spread}.csv")
    path.write_text("\n".join(map(",".join, lines)))
    problem = {"kind": "table", "path": str(path), "target": "label"}
    return {"problem": problem, "learners": [{"kind": "linear"}], "learning_sets": 4}


def main():
    heading("classes that", "20 classes", "200 classes", "ratio", "goal")
    with tempfile.TemporaryDirectory() as folder:
        for title, spread in (("overlap", 1), ("lie apart", 3)):
            runs = [partial(bvdesk.run, experiment(folder, classes, spread)) for classes in (20, 200)]
            runs[0]()
            few, many = medians(*runs, least_seconds=0.3)
            row(title, shown(few), shown(many), f"{many / few:.1f}", 15)
