"""The sizes and the random streams that learning sets and test cases are drawn with."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """Independent random streams. The numbers are part of every stored result: never change them."""

    TEST_CASES = 0
    INPUTS = 1
    TARGETS = 2
    LEARNER = 3
    COMPANIONS = 4
    TABLE = 5
    DIAGNOSIS = 6


def generator(seed: int, *key: int) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))


@dataclass(frozen=True)
class Sizes:
    """What an experiment tells its problem about the learning sets and test cases."""

    seed: int
    learning_size: int | None  # None lets the problem choose
    test_size: int
