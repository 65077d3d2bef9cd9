"""What steadying a tree's thresholds buys on waveform, and which λ the criteria pick on pure noise.

python -m tests.benchmarks.shortfalls
"""

from tests.published import TREE, Run

STEADIED = {rule: TREE | {"threshold": rule} for rule in ("best", "bootstrap", "mean_of_best", "median")}
WAVEFORM = {"problem": {"kind": "waveform"}, "learning_size": 1000}


def print_trees():
    stumps = {rule: tree | {"max_tests": 1} for rule, tree in STEADIED.items()}
    roots = Run(stumps, learning_sets=500, **WAVEFORM).rows
    spreads = {rule: row["measures"]["root_threshold_sd"] for rule, row in roots.items()}
    trees = Run(
        STEADIED | {"pruned": TREE | {"pruning": "cv"}}, learning_sets=200, test_size=10_000, **WAVEFORM
    )
    print("| tree | variance of the root's threshold | error, in points |\n|---|--:|--:|")
    for name in trees.differences:
        steadier = (spreads.get(name, spreads["best"]) / spreads["best"]) ** 2 - 1
        change = trees.change(name, "error") * 100
        print(f"| {name} | {steadier:+.0%} | {change.value:+.1f} ± {change.half_width:.1f} |", flush=True)


def print_picks():
    select = {"kind": "select", "base": {"kind": "gaussian_basis"}, "parameter": "ln_lambda"}
    learners = {by: select | {"by": by, "values": [-12, -9, -6, -3, 0, 3]} for by in ("kfold", "mdl", "aic")}
    problem = {"kind": "formula", "function": "0 * x", "noise": "1"}
    found = Run(learners, problem=problem, learning_size=25, learning_sets=500)
    print("\n| procedure | picks the least λ | picks the greatest |\n|---|--:|--:|")
    for name, row in found.rows.items():
        print(f"| {name} | {row['picks'][0]['share']:.0%} | {row['picks'][-1]['share']:.0%} |")


if __name__ == "__main__":
    print_trees()
    print_picks()
