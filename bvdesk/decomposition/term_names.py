"""The terms that a loss splits into: their keys, titles and meanings."""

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
    "diversity": "diversity",
    "member_error": "member error",
    "member_variance": "member variance",
    "variance_data": "from the data",
    "variance_own": "from own randomness",
    "variance_labels": "from the labels",
    "variance_inputs": "from the inputs",
    "variance_leaves": "from leaf values",
    "variance_thresholds": "from thresholds",
    "variance_structure": "from structure",
    "train_error": "training error",
}
RANDOMNESS_SOURCES = ("variance_data", "variance_own")
DATA_SOURCES = ("variance_labels", "variance_inputs")
RELABELLED = "variance_relabelled"  # the measure behind those: of two sets of targets on the same inputs
TREE_SOURCES = ("variance_leaves", "variance_thresholds", "variance_structure")

TERM_MEANINGS = {
    "error": "The expected loss on a new case, averaged over learning sets.",
    "noise": "The Bayes model's error: no learner can do better.",
    "noise_part": "The share of the error that this decomposition puts down to noise.",
    "bias2": "How far the average model is from the Bayes model.",
    "bias2_plus_noise": "The error that is not variance. On a table, noise cannot be told from bias.",
    "variance": "How much models differ from one learning set to the next.",
    "harmful_variance": "Where the average model is right, the share of models that are wrong: 1 − q_m.",
    "helpful_variance": "Where the average model is wrong, the share of models that are right: q_b.",
    "diversity": "How far an ensemble's members lie from their mean: the mean of (member − ensemble)².",
    "member_error": "The error of one member, on average. The ensemble's error is this less the diversity.",
    "member_variance": "The variance of one member. The ensemble's variance is this less the diversity.",
    "variance_data": "The variance that would remain after averaging over the learner's own randomness.",
    "variance_own": "The variance between models fitted to one learning set with different seeds.",
    "variance_labels": "The variance that the targets' noise causes. Cleaner labels would remove it.",
    "variance_inputs": "The variance from where the inputs happened to fall. Only more cases lower it.",
    "variance_leaves": "V₁: the variance when only the leaf values of a reference tree are refitted.",
    "variance_thresholds": "V₂ − V₁: what refitting the thresholds adds.",
    "variance_structure": "V₃ − V₂: what growing the whole tree anew adds.",
    "train_error": "The loss on the learning set itself.",
}
