"""Which of the lecture's figures for Friedman 1 differ from ours by more than sampling error and rounding.

python -m tests.benchmarks.published [--seeds 10]
"""

import argparse

import numpy as np

from tests.chance import Figure, exceeds, mean_of
from tests.published import LECTURE, friedman, lectures_figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    print("| learner | term | published | bvdesk | differs |\n|---|---|--:|--:|---|")
    for name, term in LECTURE:
        found = [friedman(name, seed).term(name, term) for seed in seeds]
        ours = mean_of([one.value for one in found])
        theirs = lectures_figure(name, term, Figure(ours.value, np.mean([one.half_width for one in found])))
        arrow = "↑" if exceeds(ours, theirs) else "↓" if exceeds(theirs, ours) else ""
        cells = " | ".join(f"{one.value:.2f} ± {one.half_width:.2f}" for one in (theirs, ours))
        print(f"| {name} | {term} | {cells} | {arrow} |", flush=True)


if __name__ == "__main__":
    main()
