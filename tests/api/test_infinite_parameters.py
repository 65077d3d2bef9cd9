"""An estimator's parameter may be infinite: C = inf is how scikit-learn says "no penalty"."""

import csv
import json
from math import inf

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import bvdesk
from bvdesk.cli import main
from tests.engine.running import digits, experiment, sweep

FILE = """
learning_sets = 2
test_size = 50
problem = { kind = "gaussians" }
sweep = { parameter = "params.C", values = [0.01, 1.0, inf] }
[[learners]]
kind = "sklearn"
estimator = "sklearn.linear_model.LogisticRegression"
params = { C = inf }
[[learners]]
kind = "select"
parameter = "params.C"
values = [inf]
by = "holdout"
base = { kind = "sklearn", estimator = "sklearn.linear_model.LogisticRegression" }
"""


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def test_infinity_goes_from_a_file_to_every_output_and_back(tmp_path):
    (tmp_path / "e.toml").write_text(FILE)
    outputs = {ending: tmp_path / f"out.{ending}" for ending in ("json", "csv", "xlsx", "svg", "bvdesk")}
    words = ["run", str(tmp_path / "e.toml"), "--view=tradeoff", "--workers=1"]
    assert main([*words, *(f"--out={path}" for path in outputs.values())]) == 0
    written = strict_json(outputs["json"].read_text("utf-8"))
    assert [row["sweep_value"] for row in written["rows"]] == [0.01, 1.0, "inf", None]
    assert written["rows"][2]["terms"]["error"] == written["rows"][3]["terms"]["error"]
    assert list(csv.DictReader(outputs["csv"].read_text("utf-8-sig").splitlines()))[2]["sweep_value"] == "inf"
    assert "<!-- inf -->" in outputs["svg"].read_text("utf-8") or ">inf<" in outputs["svg"].read_text("utf-8")
    assert digits(bvdesk.load(outputs["bvdesk"])) == digits(bvdesk.run(written["experiment"], 1))


def test_decompose_sweeps_up_to_infinity(tmp_path):
    x = np.random.default_rng(0).normal(size=(80, 2))
    y, settings = (x[:, 0] + np.random.default_rng(1).normal(size=80) > 0), {"loss": "log", "workers": 1}
    swept = bvdesk.decompose(LogisticRegression(), x, y, 2, sweep=sweep("C", 1.0, inf), **settings)
    alone = bvdesk.decompose(LogisticRegression(C=inf), x, y, 2, **settings)
    errors = [row["terms"]["error"]["value"] for row in digits(swept) + digits(alone)]
    assert errors[0] != errors[1] == pytest.approx(errors[2])
    swept.save(tmp_path / "swept.bvdesk")
    assert digits(bvdesk.load(tmp_path / "swept.bvdesk")) == digits(swept)


@pytest.mark.parametrize("name", ["k", "learning_size", "problem.noise"])
def test_our_own_parameters_stay_finite(name):
    with pytest.raises(bvdesk.InputError, match=r"sweep\.values: .*must .*not inf"):
        bvdesk.run(experiment("sine", "knn", sweep=sweep(name, 5, inf)))
