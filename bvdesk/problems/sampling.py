"""The sizes and the random streams that learning sets and test cases are drawn with."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bvdesk.errors import InputError


class Stream(IntEnum):
    """Independent random streams. The numbers are part of every stored result: never change them."""

    TEST_CASES = 0
    INPUTS = 1
    TARGETS = 2
    LEARNER = 3
    COMPANIONS = 4
    TABLE = 5
    FOLDS = 6
    MODELS_IN_USE = 7
    OTHER_TARGETS = 8


def generator(seed: int, *key: int) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))


@dataclass(frozen=True)
class Sizes:
    """What an experiment tells its problem about the learning sets and test cases."""

    seed: int
    learning_size: int | None  # None lets the problem choose
    test_size: int
    share: float | None = None  # of a table's rows, in place of a `learning_size`
    most_rows: int | None = None  # that a fold of a cross-validation learns from
    has_companions: bool = True  # without them, a cross-validation measures the error alone
    is_resampled: bool = False  # each fold learns from a bootstrap sample, which stands for another table

    @classmethod
    def of(cls, seed: int, size: float | None, test_size: int) -> "Sizes":
        """A `size` below 1 is a share."""
        if size is None or size < 1:
            return cls(seed, None, test_size, size)
        return cls(seed, int(size), test_size)

    def size_among(self, rows: int) -> int | None:
        """The learning size that was asked for, on a table of so many rows. A share is rounded down."""
        if self.learning_size or self.share is None:
            return self.learning_size
        size = int(round(self.share * rows, 6))  # 0.29 × 100 falls just short of 29
        if size < 1:
            raise InputError(
                f"is {self.share:g} of {rows:,} rows, which is less than one.", ("learning_size",)
            )
        return size
