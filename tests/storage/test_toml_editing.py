import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bvdesk.engine.experiment import Experiment
from bvdesk.storage.experiment_file import read_toml, rewrite_experiment

TEXTS = [
    """# top
title = "No # comment"  # beside the title
seed = 3

[problem]  # the problem
kind = "Sine"
noise = 0.1  # low

# first
[[learners]]
kind = "knn"  # lazy
k = 3

# second
[[learners]]
kind = "bagging"
[learners.base]  # nested
kind = "knn"

[sweep]
parameter = "k"
values = [
    1,  # rough
    5,  # smooth
]
# end
""",
    """problem.kind = "sine"  # dotted
problem.noise = 0.2
learners = [{ kind = "knn" }, { kind = "bagging", base = { kind = "knn" } }]  # inline
""",
    '# windows\r\n[[learners]]\r\nkind = "knn"\r\n'
    '[problem]\r\nkind = "sine"\r\n[[learners]]  # apart\r\nkind = "knn"\r\n',
]
LEARNERS = [
    {"kind": "knn", "k": 3},
    {"kind": "knn", "name": "# mine"},
    {"kind": "bagging", "base": {"kind": "knn"}},
    {"kind": "bagging", "base": {"kind": "average", "base": {"kind": "tree", "max_tests": 2}}},
    {"kind": "sklearn", "estimator": "a.B", "params": {"share": 1.0, "weights": {"yes": 2}}},
    {"kind": "sklearn", "estimator": "a.B", "params": {"share": 1}},
]
EDITS = st.fixed_dictionaries(
    {"sweep": st.sampled_from([None, {"parameter": "learning_size", "values": [5, 9]}])},
    optional={
        "title": st.sampled_from([None, "new"]),
        "learning_size": st.just(12),
        "problem": st.sampled_from([{"kind": "sine", "noise": 1}, {"kind": "friedman1"}, {"kind": "coin"}]),
        "learners": st.lists(st.sampled_from(LEARNERS), min_size=1, max_size=4),
    },
)


@pytest.mark.parametrize("text", TEXTS, ids=["tables", "inline", "scattered"])
@settings(max_examples=60)
@given(st.lists(EDITS, min_size=1, max_size=2))
def test_any_edit_is_saved_and_no_comment_is_lost(tmp_path, text, edits):
    (path := tmp_path / "lab.toml").write_bytes(text.encode())
    experiment = Experiment.parse(read_toml(path))
    rewrite_experiment(path, experiment)
    assert path.read_text().splitlines() == text.splitlines() or "apart" in text
    for edit in edits:
        experiment = experiment.changed(**edit)
        rewrite_experiment(path, experiment)
        assert Experiment.parse(read_toml(path)).to_data() == experiment.to_data()
    for comment in re.findall(r"# [a-z ]+(?=\r?\n)", text):
        assert comment in path.read_text()


@pytest.mark.parametrize("removed", range(3))
def test_a_comment_stays_above_its_own_learner_when_another_is_removed(tmp_path, removed):
    kinds, path = ["knn", "linear", "tree"], tmp_path / "own.toml"
    blocks = [f'# about {kind}\n[[learners]]\nkind = "{kind}"\n' for kind in kinds]
    path.write_text("\n".join(['problem = { kind = "sine" }\n', *blocks]))
    del kinds[removed], blocks[removed]
    rewrite_experiment(
        path, Experiment.parse(read_toml(path)).changed(learners=[{"kind": kind} for kind in kinds])
    )
    assert all(block in path.read_text() for block in blocks) and path.read_text().count("# about") == 3
