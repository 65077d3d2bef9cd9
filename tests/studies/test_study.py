"""A study as a run: its race, its standard learners, and going on from saved work."""

import numpy as np
import pandas
import pytest

import bvdesk
from bvdesk.engine.driver import drive, finish
from bvdesk.export.diagnosis_text import headline, record
from bvdesk.figures.building import figure_of
from bvdesk.figures.scene import Focus, Scene
from bvdesk.figures.views.catalogue import VIEWS, views_of
from bvdesk.storage.opening import prepared_study
from bvdesk.storage.saved_work import save_work
from bvdesk.studies.standard import standard_learners
from tests.benchmarks.hard_tables import GAUSSIAN
from tests.engine.running import estimate_of

RACED = [{"kind": "mean", "max_rows": "auto"}, {"kind": "linear", "max_rows": "auto"}]
LARGE = {"problem": {"kind": "friedman1_table", "rows": 4000}, "learners": RACED, "learning_sets": 10}


def stopped(study, when):
    steps = drive(study, 1)
    while not when():
        next(steps)
    steps.close()
    return study.diagnosis()


def test_a_large_table_has_a_rough_answer_first_and_a_learner_far_behind_gets_few_rows():
    study, _ = prepared_study(LARGE, None, False, False, diagnoses=True)
    first = stopped(study, lambda: study.totals[0].sets)
    assert "rough first look" in headline(first) and "1,000 of the 4,000 rows" in headline(first)
    last = finish(study, 1).diagnosis
    assert [one.rows for one in last.learners] == [1000, 4000] and last.chosen.learner == "Linear"
    assert "Mean from 1,000" in " ".join(last.warnings)


@pytest.mark.parametrize("share", [0.01, 0.4, 0.85])
def test_a_stopped_study_goes_on_from_its_file_to_the_same_digits(tmp_path, share):
    study, work = prepared_study(LARGE, None, False, False, diagnoses=True)
    diagnosis = stopped(study, lambda: study.share_done >= share)
    save_work(tmp_path / "part.bvdesk", work.continued_by(study, diagnosis))
    later, _ = prepared_study(tmp_path / "part.bvdesk", None, False, False)
    assert sum(one.rounds for one in later.run.totals) == sum(one.rounds for one in study.run.totals)
    assert later.diagnosis().share_done >= share
    assert record(finish(later, 2).diagnosis) == bvdesk.run(LARGE).diagnose().to_dict()


def test_a_frame_with_text_and_gaps_gives_what_its_file_gives(tmp_path):
    rng = np.random.default_rng(0)
    frame = pandas.DataFrame({"size": rng.normal(size=80), "town": rng.choice(["Gent", "Oslo", "Riga"], 80)})
    frame["price"] = frame["size"] + 3 * (frame.town == "Oslo") + 0.1 * rng.normal(size=80)
    frame.loc[[3, 9], "size"], frame.loc[5, "town"] = np.nan, None
    frame.to_csv(tmp_path / "t.csv", index=False)
    own, filed = (
        bvdesk.diagnose(frame[["size", "town"]], frame.price),
        bvdesk.run(tmp_path / "t.csv").diagnose(),
    )
    assert own.to_dict()["chosen"]["error"] == pytest.approx(filed.to_dict()["chosen"]["error"])
    assert own.to_dict()["table"] == {"rows": 80, "inputs": ["size", "town"], "target": "price"}
    own.save(tmp_path / "d.bvdesk")
    assert bvdesk.load(tmp_path / "d.bvdesk").diagnose().to_dict() == own.to_dict()


@pytest.mark.standard_learners
@pytest.mark.slow
def test_the_standard_learners_come_near_the_noise_of_friedman_1():
    x, y, _ = GAUSSIAN(np.random.default_rng(0), 700)
    chosen = bvdesk.diagnose(x, y).to_dict()["chosen"]
    assert chosen["learner"] == "Gaussian process" and 0.9 < chosen["error"]["value"] < 1.4


@pytest.mark.standard_learners
@pytest.mark.parametrize("name", ["diabetes", "iris"])
@pytest.mark.slow
def test_every_view_draws_the_standard_learners_at_the_full_size(name):
    learners = [one.to_data() for one in standard_learners(1000, 10)]
    estimate = estimate_of({"kind": "sample", "name": name}, *learners, workers=2)
    for view in views_of(estimate):
        for row in filter(VIEWS[view].suits, estimate.rows):
            figure = figure_of(Scene(estimate, Focus(learner=row.learner_index)), view)
            assert figure.panels, (view, row.learner, figure.note)
