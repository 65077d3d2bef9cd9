import pytest

import bvdesk

TREE = {"problem": {"kind": "gaussians"}, "learners": [{"kind": "tree"}], "test_size": 300}


@pytest.mark.parametrize("decomposition", ["domingos", "james", "breiman", "kohavi_wolpert"])
@pytest.mark.parametrize("sets", [2, 19, 20])
def test_terms_that_rest_on_a_vote_of_few_models_come_with_a_warning(decomposition, sets):
    result = bvdesk.run(TREE | {"learning_sets": sets, "decomposition": decomposition})
    is_warned = any("variance as bias" in warning for warning in result.to_dict()["warnings"])
    assert is_warned == (sets < 20 and decomposition != "kohavi_wolpert")
