"""The colours and the font of the window and of exported figures. Terms have Okabe and Ito's safe hues."""

from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from bvdesk.learning_set import Array

# name: (on light, on dark)
_COLOURS = {
    "paper": ("#ffffff", "#1f2329"),
    "page": ("#f4f5f7", "#15181c"),  # behind the cards
    "ink": ("#1b1f24", "#e8eaed"),
    "muted": ("#5f6670", "#a3aab4"),
    "faint": ("#a0a6ae", "#69707a"),  # what is disabled
    "line": ("#dcdfe4", "#383e47"),
    "grid": ("#eceef1", "#2c3138"),
    "well": ("#e9ebee", "#2c3138"),  # behind a group of buttons, or one under the pointer
    "accent": ("#0b6cb0", "#62b5ee"),
    "wash": ("#e8f1f9", "#1d3345"),  # the accent, behind text
    "alarm": ("#b3261e", "#ff9188"),
    "alarm_wash": ("#fcefed", "#3d2524"),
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
    "variance_labels": "variance",
    "variance_inputs": "variance_structure",
    "variance_leaves": "variance_own",
    "variance_thresholds": "variance",
    "member_variance": "variance_own",
}
# None is like a term's colour.
_SERIES = (
    ("#6a3fc8", "#a98df7"),
    ("#8c9100", "#bcc94a"),
    ("#931a3c", "#f26d7d"),
    ("#6b4a2b", "#c4a484"),
    ("#b48ee8", "#7a55d6"),
    ("#48560f", "#7d8f2a"),
    ("#d81bd0", "#f04fe6"),
    ("#2a1d78", "#6a6cf0"),
)
FONT = "Inter"


def font_files() -> list[str]:
    return sorted(
        str(one) for one in (files("bvdesk.resources") / "fonts").iterdir() if one.name.endswith(".ttf")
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
