"""Other people's estimators: they run only with consent, and cannot take the run down."""

import json
import sys
import threading
import time
import zipfile
from functools import partial
from threading import Event

import psutil
import pytest

import bvdesk
from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.engine.driver import drive
from bvdesk.engine.plan import ImportNotAllowed
from bvdesk.engine.refits import CandidateErrors, ModelOf, refit
from bvdesk.engine.run import Run
from bvdesk.engine.workers import processes
from bvdesk.errors import InputError
from bvdesk.storage.saved_work import load_work
from tests.engine.estimators import faulty
from tests.engine.running import digits, experiment, plan_of, row_of, sweep

OWN = {"kind": "sklearn", "estimator": "users_own_module.Model"}
MODULE = """
from pathlib import Path
from tests.engine.estimators import Faulty as Model
Path(__file__).with_name("imported").touch()
"""


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Tells whether any process has imported the user's module."""
    (tmp_path / "users_own_module.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield (tmp_path / "imported").exists
    sys.modules.pop("users_own_module", None)


def unlucky_sets(below, sets):
    source = row_of("sine", "mean").source
    return sum(source.learning_set(number).x[0, 0] < below for number in range(sets))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("raise", "RuntimeError: out of luck"),
        ("exit", "SystemExit"),
        ("nan", "not finite"),
        ("infinite", "not finite"),
        ("huge", "too large"),
    ],
)
def test_failed_fits_are_counted_and_reported_while_the_others_go_on(fault, reason):
    data = experiment("sine", faulty(fault=fault), "mean", learning_sets=10)
    result = bvdesk.run(data | {"sweep": sweep("params.below", 0, 0.5, 1)}, 1, allow_import=True)
    never, sometimes, always, mean = result.to_dict()["rows"]
    assert [row["failed"] for row in (never, sometimes, always, mean)] == [0, unlucky_sets(0.5, 10), 10, 0]
    assert 0 < sometimes["failed"] < 9
    assert never["terms"]["variance"] == pytest.approx(mean["terms"]["variance"])
    assert sometimes["terms"]["variance"]["value"] > 0
    assert always["terms"]["error"]["value"] is None
    assert reason in result.to_dict()["warnings"][0]


def test_a_crash_costs_only_the_sets_that_crashed():
    crashed, raised = (
        bvdesk.run(
            experiment("sine", faulty(fault=fault, below=0.15), learning_sets=10), 1, allow_import=True
        )
        for fault in ("crash", "raise")
    )
    assert digits(crashed)[0]["failed"] == unlucky_sets(0.15, 10) > 0
    assert digits(crashed)[0]["terms"] == digits(raised)[0]["terms"]
    assert "crashed its worker process" in crashed.to_dict()["warnings"][0]


def test_a_hanging_estimator_holds_back_no_other_and_stop_ends_its_process(tmp_path):
    hanging = faulty(fault="hang", trace=str(tmp_path))
    run = Run(plan_of(experiment("sine", hanging, "mean", learning_sets=40), [hanging["estimator"]]))
    stop, patience = Event(), time.monotonic() + 60
    with pytest.raises(Cancelled), cancelled_by(stop):
        for _ in drive(run, workers=2):
            if (run.totals[1].rounds == 40 and any(tmp_path.iterdir())) or time.monotonic() > patience:
                stop.set()
    assert [row.sets for row in run.estimate().rows] == [0, 40]
    workers = [int(path.name) for path in tmp_path.iterdir()]
    while any(map(psutil.pid_exists, workers)) and time.monotonic() < patience:
        time.sleep(0.02)
    assert workers
    assert not any(map(psutil.pid_exists, workers))


def test_stopping_a_worker_that_is_still_starting_leaves_no_thread_behind(monkeypatch):
    processes.close()
    monkeypatch.setattr(processes, "GRACE_SECONDS", 0)
    before, stop, patience = set(threading.enumerate()), Event(), time.monotonic() + 30
    stop.set()
    with pytest.raises(Cancelled), cancelled_by(stop):
        processes.call(partial(len, bytes(1_000_000)))  # more than a pipe holds
    processes.close()
    while set(threading.enumerate()) - before and time.monotonic() < patience:
        time.sleep(0.02)
    assert not set(threading.enumerate()) - before


@pytest.mark.parametrize(
    ("learner", "swept"),
    [
        (OWN, None),
        (OWN, sweep("params.below", 0, 1)),
        (OWN, sweep("learning_size", 5, 10)),
        ({"kind": "bagging", "base": {"kind": "average", "base": OWN}}, sweep("base.base.params.below", 0)),
        ({"kind": "dual_pc", "base": OWN, "draws": 2}, None),
        ({"kind": "select", "base": OWN, "parameter": "params.below", "values": [0, 1]}, None),
    ],
)
def test_without_consent_nothing_is_imported(imported, learner, swept):
    with pytest.raises(ImportNotAllowed, match=r"users_own_module\.Model.*--allow-import"):
        bvdesk.run(experiment("sine", "mean", learner, sweep=swept))
    assert not imported()


RIDGE = {"kind": "sklearn", "estimator": "sklearn.linear_model.Ridge"}


@pytest.mark.parametrize(
    "data",
    [
        experiment("sine", RIDGE, sweep=sweep("estimator", OWN["estimator"])),
        experiment(
            "sine", {"kind": "bagging", "base": RIDGE}, sweep=sweep("base.estimator", OWN["estimator"])
        ),
        experiment("sine", {"kind": "select", "base": RIDGE, "parameter": "estimator", "values": ["a.B"]}),
        experiment("sine", RIDGE | {"estimator": "sklearn.utils.Bunch"}),
        experiment("sine", {"kind": "python", "estimator": OWN["estimator"]}),
    ],
)
def test_no_other_setting_leads_to_an_import(imported, data):
    with pytest.raises(InputError):
        bvdesk.run(data)
    assert not imported()


def test_consent_is_for_the_paths_agreed_to(imported):
    with pytest.raises(ImportNotAllowed):
        plan_of(experiment("sine", OWN, faulty()), [faulty()["estimator"]])
    assert not imported()


def test_with_consent_a_module_beside_the_experiment_runs(tmp_path, imported, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[1:])
    learner = 'kind = "sklearn"\nestimator = "users_own_module.Model"\nparams = { below = 0 }'
    (tmp_path / "own.toml").write_text(
        f'learning_sets = 2\n[problem]\nkind = "sine"\n[[learners]]\n{learner}'
    )
    assert digits(bvdesk.run(tmp_path / "own.toml", 1, allow_import=True))[0]["failed"] == 0
    assert imported()


def test_saved_work_is_viewed_without_an_import_and_continued_only_with_consent(tmp_path, imported):
    select = {"kind": "select", "base": faulty(), "parameter": "params.below", "values": [0], "by": "holdout"}
    data = experiment("sine", select, faulty(), sweep=sweep("params.below", 0), variance_sources=True)
    bvdesk.run(data, 1, allow_import=True).save(tmp_path / "first.bvdesk")
    path = tmp_path / "own.bvdesk"
    with zipfile.ZipFile(tmp_path / "first.bvdesk") as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(faulty()["estimator"].encode(), OWN["estimator"].encode())
            )
    bvdesk.run(path).save(tmp_path / "report.html")
    assert OWN["estimator"] in json.dumps(bvdesk.load(path).to_dict())
    estimate = load_work(path).estimate()
    for fit_again in (
        lambda: bvdesk.run(path, learning_sets=8),
        lambda: refit(estimate, estimate.rows[1], ModelOf(0)),
        lambda: refit(estimate, estimate.rows[0], CandidateErrors(200)),
        lambda: bvdesk.load(path).diagnose(),
    ):
        with pytest.raises(InputError, match="import"):
            fit_again()
    assert not imported()
