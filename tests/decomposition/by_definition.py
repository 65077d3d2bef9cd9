"""Each term at one test case, straight from its definition and from all the predictions there."""

import numpy as np

from bvdesk.decomposition.losses.log import SMOOTHING


def squared(predictions, truth, noise):
    variance = predictions.var(axis=0, ddof=1).sum()
    bias2 = ((predictions.mean(axis=0) - truth) ** 2).sum() - variance / len(predictions)
    error = noise + ((predictions - truth) ** 2).sum(axis=1).mean()
    return {"error": error, "noise": noise, "bias2": bias2, "variance": variance}


def brier(predictions, p):
    return squared(predictions, p, 1 - p @ p)


def log(predictions, p):
    def divergence(first, second):
        return sum(a * np.log(a / b) for a, b in zip(first, second, strict=True) if a > 0)

    smoothed = (1 - SMOOTHING) * predictions + SMOOTHING / len(p)
    average = smoothed.prod(axis=0) ** (1 / len(smoothed))
    average /= average.sum()
    return {
        "error": -(np.log(smoothed) @ p).mean(),
        "noise": -divergence(p, np.ones(len(p))),
        "bias2": divergence(p, average),
        "variance": np.mean([divergence(average, one) for one in smoothed]),
    }


def zero_one(predictions, p, decomposition):
    sets = len(predictions)
    q = np.bincount(predictions.argmax(axis=1), minlength=len(p)) / sets
    b = p.argmax()

    def parts(m):
        if decomposition == "domingos":
            others = sum(p[k] * q[k] for k in range(len(p)) if k != b)
            variance = 1 - q[m] if m == b else -q[b]
            return {"noise_part": q[b] * (1 - p[b]) - others, "bias2": float(m != b), "variance": variance}
        if decomposition == "kohavi_wolpert":
            moved = q @ (1 - q) / (2 * (sets - 1))
            bias2, variance = ((p - q) ** 2).sum() / 2 - moved, (1 - q @ q) / 2 + moved
            return {"noise_part": (1 - p @ p) / 2, "bias2": bias2, "variance": variance}
        if decomposition == "james":
            return {"bias2": p[b] - p[m], "variance": p[m] - p @ q}
        variance = sum((p[b] - p[k]) * q[k] for k in range(len(p)) if k != m)
        return {"bias2": (p[b] - p[m]) * q[m], "variance": variance}

    by_mode = [parts(m) for m in np.flatnonzero(q == q.max())]
    return {"error": 1 - p @ q, "noise": 1 - p[b]} | mean_of(by_mode)


def of_scheme(scheme, predictions, truth, noise=0.0):
    if scheme == "squared":
        return squared(predictions, truth, noise)
    if scheme in ("brier", "log"):
        return {"brier": brier, "log": log}[scheme](predictions, truth)
    return zero_one(predictions, truth, scheme)


def mean_of(each, weights=None):
    return {name: np.average([one[name] for one in each], weights=weights) for name in each[0]}
