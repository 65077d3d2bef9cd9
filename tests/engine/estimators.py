"""Estimators that go wrong, for experiments to name by import path."""

import os
import time
from pathlib import Path

import numpy as np


class Faulty:
    """Predicts the mean, but goes wrong on the sets whose first input is below `below`."""

    def __init__(self, fault="raise", below=2.0, trace=None):
        self.fault, self.below, self.trace = fault, below, trace

    def fit(self, x, y):
        self.mean = y.mean()
        if x[0, 0] >= self.below:
            return self
        if self.fault == "raise":
            raise RuntimeError("out of luck")
        if self.fault == "exit":
            raise SystemExit(3)
        if self.fault == "crash":
            os._exit(1)
        if self.fault == "hang":
            Path(self.trace, str(os.getpid())).touch()
            time.sleep(600)
        if self.fault == "chatter":
            print("fitting")
        else:
            self.mean = {"nan": np.nan, "infinite": np.inf, "huge": 1e200}[self.fault]
        return self

    def predict(self, x):
        return np.full(len(x), self.mean)


def faulty(**params):
    return {"kind": "sklearn", "estimator": "tests.engine.estimators.Faulty", "params": params}
