"""What the benchmarks share."""

from statistics import median
from time import perf_counter

FRIEDMAN = {"problem": {"kind": "friedman1"}, "learning_sets": 50, "learning_size": 500, "test_size": 2000}


def seconds(action):
    start = perf_counter()
    action()
    return perf_counter() - start


def medians(*actions, turns=3, least_seconds=1.0):
    """The actions take turns, so that a change in the machine's speed hits all. Quick ones are repeated."""
    times = [[] for _ in actions]
    for _ in range(turns):
        for action, own in zip(actions, times, strict=True):
            start = perf_counter()
            while perf_counter() - start < least_seconds:
                own.append(seconds(action))
    return [median(own) for own in times]


def shown(time):
    return f"{time:.3g} s" if time >= 1 else f"{1000 * time:.0f} ms"


def heading(*titles):
    print()
    row(*titles)
    print("|" + "---|" * len(titles))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
