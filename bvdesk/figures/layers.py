"""The layers of a picture of fits, each of which can be switched on and off."""

from typing import Literal

from bvdesk.errors import InputError, quoted, suggestion

Layer = Literal["points", "bayes", "fit", "residuals", "others", "average", "bias", "variance"]
LAYER_TITLES: dict[Layer, str] = {
    "points": "Learning set (training set)",
    "bayes": "Bayes model (true function)",
    "fit": "This set's fit",
    "residuals": "Its residuals",
    "others": "Other sets' fits",
    "average": "Average model",
    "bias": "Band of bias",
    "variance": "Band of variance",
}
USUAL_LAYERS: tuple[Layer, ...] = ("points", "bayes", "fit", "others", "average", "variance")
# What pointing at a term adds, so that there is something to light.
LAYERS_OF_TERM: dict[str, tuple[Layer, ...]] = {
    "noise": ("points", "bayes"),
    "bias2": ("bayes", "average", "bias"),
    "variance": ("others", "average", "variance"),
}


def layer_names(names: object) -> tuple[Layer, ...]:
    """Validates a list of layers. Use it as a `PlainValidator`."""
    if not isinstance(names, list | tuple):
        raise InputError(f"must be a list of layers, not {quoted(names)}.")
    known: dict[str, Layer] = {layer: layer for layer in LAYER_TITLES}
    for name in names:
        if str(name).casefold() not in known:
            raise InputError(f"has no layer {quoted(name)}. {suggestion(name, known)}")
    return tuple(dict.fromkeys(known[str(name).casefold()] for name in names))
