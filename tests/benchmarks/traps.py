"""How often the checks allow for a trap, and how often they alarm: python -m tests.benchmarks.traps"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from bvdesk.tables.reading import read_table
from bvdesk.tables.settings import TableChoices
from tests.benchmarks.timing import heading, row
from tests.tables.checks.generated import INNOCENT, TRAPS, answers

SIZES = (150, 400, 1000, 3000, 10_000)


def judged(kinds, seed, path):
    for number, kind in enumerate(kinds):
        for rows in SIZES:
            case = kind(np.random.default_rng([seed, number, rows]), rows)
            path.write_text(case.text())
            yield f"{kind.__name__} ({rows})", case, answers(read_table(path, TableChoices()), TableChoices())


def main(seed=1):
    missed, led, changed, asked, lines = [], 0, [], [], []
    with tempfile.TemporaryDirectory() as folder:
        for name, case, given in judged(TRAPS, seed, Path(folder) / "table.csv"):
            missed += [name] * (not any(map(case.is_honest, given)))
            led += case.is_honest(given[0])
        for name, _, (main, *others) in judged(INNOCENT, seed, Path(folder) / "table.csv"):
            changed += [f"{name}: {main.verdict.sentence}"] * bool(main.verdict.changes)
            asked += [f"{name}: {main.verdict.others[0].assumes}"] if others else []
            lines.append(len(main.findings))
    traps, innocent = len(TRAPS) * len(SIZES), len(INNOCENT) * len(SIZES)
    heading("tables", "outcome", "count")
    row("with a trap", "the honest answer is given", f"{traps - len(missed)} of {traps}")
    row("with a trap", "it is the main one", f"{led} of {traps}")
    row("innocent", "the main answer is changed", f"{len(changed)} of {innocent}")
    row("innocent", "another answer is offered", f"{len(asked)} of {innocent}")
    row("innocent", "more than two findings", f"{sum(count > 2 for count in lines)} of {innocent}")
    for title, names in (("Missed", missed), ("Changed", changed), ("Offered", asked)):
        print(f"\n{title}:", *names, sep="\n- ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    main(parser.parse_args().seed)
