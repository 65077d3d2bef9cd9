"""The losses, and the names of the terms that they split into."""

from typing import Literal

Loss = Literal["squared", "zero_one", "log", "brier"]
Decomposition = Literal["domingos", "kohavi_wolpert", "james", "breiman"]

LOSS_TITLES = {
    "squared": "squared error",
    "zero_one": "error rate",
    "log": "log loss",
    "brier": "Brier score",
}
DECOMPOSITION_TITLES = {
    "domingos": "Domingos",
    "kohavi_wolpert": "Kohavi–Wolpert",
    "james": "James",
    "breiman": "Breiman",
}

# Every term, in the order that tables show them.
TERM_TITLES = {
    "error": "error",
    "noise": "noise",
    "noise_part": "noise part",
    "bias2": "bias²",
    "bias2_plus_noise": "bias² + noise",
    "variance": "variance",
    "harmful_variance": "harmful variance",
    "helpful_variance": "helpful variance",
    "variance_data": "from the data",
    "variance_own": "from own randomness",
    "variance_leaves": "from leaf values",
    "variance_thresholds": "from thresholds",
    "variance_structure": "from structure",
    "train_error": "training error",
}
RANDOMNESS_SOURCES = ("variance_data", "variance_own")
TREE_SOURCES = ("variance_leaves", "variance_thresholds", "variance_structure")

_MEANINGS = {
    "error": "The expected loss on a new case, averaged over learning sets.",
    "noise": "The Bayes model's error: no learner can do better.",
    "noise_part": "The share of the error that this decomposition puts down to noise.",
    "bias2": "How far the average model is from the Bayes model.",
    "bias2_plus_noise": "The error that is not variance. On a table, noise cannot be told from bias.",
    "variance": "How much models differ from one learning set to the next.",
    "harmful_variance": "Where the average model is right, the share of models that are wrong: 1 − q_m.",
    "helpful_variance": "Where the average model is wrong, the share of models that are right: q_b.",
    "variance_data": "The variance that would remain after averaging over the learner's own randomness.",
    "variance_own": "The variance between models fitted to one learning set with different seeds.",
    "variance_leaves": "V₁: the variance when only the leaf values of a reference tree are refitted.",
    "variance_thresholds": "V₂ − V₁: what refitting the thresholds adds.",
    "variance_structure": "V₃ − V₂: what growing the whole tree anew adds.",
    "train_error": "The loss on the learning set itself.",
}
# h: Bayes model; ŷ: a model; ȳ: the average model. p: true class probabilities; q: the share of models that
# pick each class; b = argmax p; m = argmax q; g: the normalised geometric mean of the models' probabilities.
_CLASS_ERROR = {"error": "1 − Σ p·q", "noise": "1 − p_b"}
_FORMULAS = {
    "squared": {"error": "E(y − ŷ)²", "noise": "E(y − h)²", "bias2": "(ȳ − h)²", "variance": "E(ŷ − ȳ)²"},
    "brier": {"error": "E Σ(y − ŷ)²", "noise": "1 − Σp²", "bias2": "Σ(ȳ − p)²", "variance": "E Σ(ŷ − ȳ)²"},
    "log": {"error": "−E Σ p ln ŷ", "noise": "H(p)", "bias2": "KL(p‖g)", "variance": "E KL(g‖ŷ)"},
    "domingos": _CLASS_ERROR
    | {"noise_part": "q_b − Σ p·q", "bias2": "[m ≠ b]", "variance": "1 − q_m if m = b, else −q_b"},
    "kohavi_wolpert": _CLASS_ERROR
    | {"noise_part": "½(1 − Σp²)", "bias2": "½Σ(p − q)²", "variance": "½(1 − Σq²)"},
    "james": _CLASS_ERROR | {"bias2": "p_b − p_m", "variance": "p_m − Σ p·q"},
    "breiman": _CLASS_ERROR | {"bias2": "(p_b − p_m) q_m", "variance": "Σ_{k≠m} (p_b − p_k) q_k"},
}


def term_title(term: str, scheme: str) -> str:
    """`scheme` is the loss or, under 0-1 loss, the decomposition. Not every one squares its bias."""
    squares = scheme in ("squared", "brier", "kohavi_wolpert")
    return TERM_TITLES[term] if squares else TERM_TITLES[term].replace("²", "")


def term_meaning(term: str, scheme: str) -> str:
    formula = _FORMULAS[scheme].get(term)
    return f"{term_title(term, scheme)} = {formula}\n{_MEANINGS[term]}" if formula else _MEANINGS[term]
