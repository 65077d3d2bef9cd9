"""A user's own estimators, named by import path in the window's tests."""

import os
import time
from pathlib import Path

from sklearn.dummy import DummyRegressor


class Hanging(DummyRegressor):
    def __init__(self, folder=""):
        self.folder = folder

    def fit(self, X, y):
        (Path(self.folder) / str(os.getpid())).touch()
        time.sleep(3600)


class Crashing(DummyRegressor):
    def fit(self, X, y):
        os._exit(1)
