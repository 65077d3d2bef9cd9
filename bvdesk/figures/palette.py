"""One colour for each term, everywhere. The terms have Okabe and Ito's colour-blind-safe hues."""

from collections.abc import Sequence

import numpy as np

from bvdesk.learning_set import Array

# name: (on light, on dark)
_COLOURS = {
    "paper": ("#ffffff", "#1c1f24"),
    "ink": ("#1b1f24", "#e8eaed"),
    "muted": ("#5f6670", "#a3aab4"),
    "grid": ("#e6e8eb", "#31363e"),
    "noise": ("#8b929b", "#8b929b"),
    "bias2": ("#0072b2", "#56b4e9"),
    "bias2_plus_noise": ("#4f86a8", "#7aa5c2"),  # between its two parts
    "variance": ("#d55e00", "#f08a3c"),
    "train_error": ("#b8579a", "#e19ac3"),
    "bayes": ("#009e73", "#2fcf9f"),
    "helpful_variance": ("#e6b422", "#f0d442"),
    "variance_own": ("#f0b070", "#f8cf9f"),
    "variance_structure": ("#8a3a00", "#b8561a"),
    "diversity": ("#2a9d8f", "#5fd0c0"),
    "member_error": ("#7b6f9e", "#b9aedb"),
}
_SAME_AS = {
    "error": "ink",
    "noise_part": "noise",
    "harmful_variance": "variance",
    "variance_data": "variance",
    "variance_leaves": "variance_own",
    "variance_thresholds": "variance",
    "member_variance": "variance_own",
}
_SERIES = (
    ("#5e4bc4", "#a79bf5"),
    ("#c99700", "#ddcc77"),
    ("#2a9d8f", "#5fd0c0"),
    ("#cc6677", "#f08c9c"),
    ("#117733", "#66bb77"),
    ("#882255", "#d060a0"),
    ("#4a9fd0", "#88ccee"),
    ("#77772a", "#b5b550"),
)


def series(number: int) -> str:
    """The colour name for a learner or a class."""
    return f"series{number % len(_SERIES)}"


def colour(name: str, dark: bool = False) -> str:
    pair = _SERIES[int(name[6:])] if name.startswith("series") else _COLOURS[_SAME_AS.get(name, name)]
    return pair[dark]


def blend(strengths: Array, names: Sequence[str], dark: bool = False) -> Array:
    """Red, green and blue bytes for a `Map`."""
    paper, *inks = (
        np.array(list(bytes.fromhex(colour(name, dark)[1:])), float) for name in ("paper", *names)
    )
    return np.asarray(
        np.clip(paper + np.nan_to_num(strengths) @ (np.array(inks) - paper), 0, 255).astype(np.uint8)
    )
