"""Strategies that damage a nested description in one place."""

from copy import deepcopy

from hypothesis import strategies as st

WORDS = ["none", "", "auto", "evidence", "kind", "base", "k", "problem", "problem.noise", "learning_size"]
WORDS += ["tree", "bagging", "coin", "sample", "table", "arrays", "python", "log", "params.C", "x", "\0"]
SCALARS = (
    st.none()
    | st.booleans()
    | st.sampled_from([-1, 0, 1, 2, 3, 10**9, 2**64, 10**400])
    | st.floats()
    | st.sampled_from(WORDS)
    | st.text(max_size=5)
)
VALUES = SCALARS | st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3),
    max_leaves=5,
)


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


@st.composite
def mutated(draw, original):
    data = deepcopy(original)
    found = list(places(data))
    holder, key = found[draw(st.integers(0, len(found) - 1))]
    if draw(st.integers(0, 5)):
        holder[key] = draw(VALUES)
    else:
        del holder[key]
    return data
