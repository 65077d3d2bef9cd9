"""Awkward estimators, some standing in for packages that the tests do not install."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor


class Cautious(LogisticRegression):
    """Picks its second class only when very sure, so not always the likeliest."""

    def predict(self, x):
        return self.classes_[(self.predict_proba(x)[:, 1] > 0.85).astype(int)]


class NoGaps(GaussianNB):
    """Like XGBoost, takes only the classes 0, 1, … with none left out."""

    def fit(self, x, y):
        if np.unique(y).tolist() != list(range(len(np.unique(y)))):
            raise ValueError("Invalid classes inferred from unique values of y")
        return super().fit(x, y)


class BrokenProbabilities(GaussianNB):
    def predict_proba(self, x):
        raise NotImplementedError


class OneSigmoid:
    """Like a Keras model: no parameters, no classes, and one output from `predict`."""

    def fit(self, x, y):
        self.model = LogisticRegression().fit(x, y)

    def predict(self, x):
        return self.model.predict_proba(x)[:, 1:]


class Softmax(OneSigmoid):
    def predict(self, x):
        return self.model.predict_proba(x)


class OneColumn(LogisticRegression):
    def predict_proba(self, x):
        return super().predict_proba(x)[:, 1]


class CopiesItsArgument(RegressorMixin, BaseEstimator):
    """Like CatBoost with cat_features, which `clone` refuses."""

    def __init__(self, cat_features=()):
        self.cat_features = list(cat_features)

    def fit(self, x, y):
        self.model_ = LinearRegression().fit(np.delete(x, self.cat_features, axis=1), y)
        return self

    def predict(self, x):
        return self.model_.predict(np.delete(x, self.cat_features, axis=1))


class InPlace(LinearRegression):
    def fit(self, x, y):
        x *= 2
        y += 1
        return super().fit(x / 2, y - 1)


class Keeps:
    """Like a trained network: its copy has its weights, and fitting only adds to them."""

    def __init__(self):
        self.seen = []

    def fit(self, x, y):
        self.seen.append((x, y))
        self.model = KNeighborsRegressor(1).fit(*map(np.concatenate, zip(*self.seen, strict=True)))
        return self

    def predict(self, x):
        return self.model.predict(x)


class Pretrained(Keeps):
    """Loads its weights when it is made."""

    def __init__(self, path=""):
        super().__init__()
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        self.fit(table[:, :-1], table[:, -1])


class GlobalDice(RegressorMixin, BaseEstimator):
    def fit(self, x, y):
        self.guess_ = np.random.choice(y)
        return self

    def predict(self, x):
        return np.full(len(x), self.guess_)


class ReadsSettings(RegressorMixin, BaseEstimator):
    def fit(self, x, y):
        from sklearn import get_config

        assert get_config()["assume_finite"]
        return self

    def predict(self, x):
        return np.zeros(len(x))


class AlwaysLast(ClassifierMixin, BaseEstimator):
    """Answers a learning set of one class in its own way."""

    def fit(self, x, y):
        return self

    def predict(self, x):
        return np.full(len(x), 2)


class OLS:
    """Takes its data when it is made."""

    __module__ = "statsmodels.regression.linear_model"

    def __init__(self, endog, exog):
        pass

    def fit(self): ...

    def predict(self, params): ...
