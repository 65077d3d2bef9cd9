"""Whether a model in use keeps its promises, on generated tables whose truth can be drawn afresh.

`python -m tests.benchmarks.in_use [TABLES]` draws so many tables of each kind.
"""

import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas
from sklearn.base import clone

import bvdesk
from tests.benchmarks.timing import heading, row

LEARNERS = [{"kind": "tuned_linear"}, {"kind": "knn", "k": 7}, {"kind": "extra_trees", "size": 20}]
KINDS = {"independent": 200, "few rows": 50, "heavy tails": 200, "groups": 240, "time": 300}
GROUP, FRESH, MORE = 6, 1500, 3


def draw(kind, rows, rng, start=0):
    """With time, the noise has memory. A group shares an input and a level."""
    x, noise = (
        rng.random((rows, 5)),
        rng.standard_t(3, rows) / 3**0.5 if kind == "heavy tails" else rng.normal(size=rows),
    )
    frame = pandas.DataFrame(x, columns=list("abcde"))
    if kind == "groups":
        frame["who"] = np.arange(rows) // GROUP
        frame["e"], noise = x[frame["who"], 4], noise + 1.5 * rng.normal(size=rows)[frame["who"]]
    if kind == "time":
        frame["when"] = start + np.arange(rows)
        for at in range(1, rows):
            noise[at] = 0.7 * noise[at - 1] + 0.51**0.5 * noise[at]
    signal = 10 * np.sin(np.pi * frame.a * frame.b) + 20 * (frame.c - 0.5) ** 2 + 10 * frame.d + 5 * frame.e
    return frame, (signal + 1.5 * noise).rename("y")


def trial(kind, seed):
    warnings.simplefilter("ignore")
    rng, rows = np.random.default_rng([seed, list(KINDS).index(kind)]), KINDS[kind]
    (X, y), (new, truth) = draw(kind, rows, rng), draw(kind, FRESH, rng, rows)
    keys = {"groups": {"group": "who"}, "time": {"time": "when", "ignore": ["when"]}}.get(
        kind, {"split": "shuffled"}
    )
    with tempfile.TemporaryDirectory() as folder:
        X.assign(y=y).to_csv(path := Path(folder, "t.csv"), index=False)
        experiment = {
            "problem": {"kind": "table", "path": str(path), **keys},
            "learners": LEARNERS,
            "learning_sets": 10,
            "seed": seed,
        }
        answer = bvdesk.run(experiment, workers=1).diagnose(workers=1, progress=False)
    found, model, promised = answer.predict(new), answer.model(), answer.to_dict()["chosen"]["error"]
    error = ((found["prediction"] - truth) ** 2).mean()
    others = [clone(model).fit(*draw(kind, rows, rng)).predict(new) for _ in range(10)]
    larger = np.mean(
        [
            ((clone(model).fit(*draw(kind, MORE * rows, rng)).predict(new) - truth) ** 2).mean()
            for _ in range(4)
        ]
    )
    needed, wanted = answer.rows_needed(error=larger), MORE * rows // (GROUP if kind == "groups" else 1)
    return (
        promised["low"] <= error <= (promised["high"] or np.inf),
        ((found["low"] <= truth) & (truth <= found["high"])).mean(),
        found["instability"].mean() / np.std(others, axis=0, ddof=1).mean(),
        needed is not None,
        needed is not None and needed["low"] <= wanted <= (needed["high"] or np.inf),
    )


def main(tables=40):
    heading(
        "tables",
        "error in its interval",
        "90% intervals cover",
        "instability ÷ truth",
        "rows needed: answered",
        "of those, held",
    )
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for kind in KINDS:
            held, covered, ratio, answered, enough = np.mean(
                list(pool.map(trial, [kind] * tables, range(tables))), axis=0
            )
            row(
                kind,
                f"{held:.0%}",
                f"{covered:.1%}",
                f"{ratio:.2f}",
                f"{answered:.0%}",
                f"{enough / answered:.0%}",
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
