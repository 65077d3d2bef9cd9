import numpy as np
import pytest

from bvdesk.decomposition.accumulator import Accumulator, Layout
from bvdesk.decomposition.rules import Truth
from bvdesk.engine.fused_sums import add_pooled


@pytest.mark.parametrize(("loss", "outputs"), [("squared", 1), ("brier", 3)])
def test_the_compiled_pass_gives_the_plain_sums_also_when_a_variant_fails(loss, outputs):
    rng = np.random.default_rng(0)
    layout = Layout(loss, variants=4, cases=37, outputs=outputs)
    plain, fused = (Accumulator(layout, Truth(np.zeros((outputs, 1, 37)), True, None)) for _ in range(2))
    for index in range(45):
        encoded = 1000 + rng.standard_normal((outputs, 4, 37))
        losses = np.where(rng.random(4) < 0.1, np.nan, 1.0)
        plain.add(index, [encoded.copy()], None, losses, {})
        fused.add(index, [encoded], None, losses, {}, add_pooled)
    for name, sums in plain.state().items():
        np.testing.assert_allclose(fused.state()[name], sums, rtol=1e-13)
