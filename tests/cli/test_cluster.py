"""`bvdesk run --scheduler`, on a cluster that the test starts."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Timer

import pytest
from distributed import LocalCluster, SchedulerPlugin

import bvdesk
from bvdesk.cli import cluster, main
from tests.tables.samples import INPUTS

pytestmark = pytest.mark.slow

RUN = ["run", "tradeoff", "--learning-sets", "6", "--json", "--scheduler"]
ONE_WORKER = {"n_workers": 1, "threads_per_worker": 2, "processes": False, "dashboard_address": None}


def test_a_cluster_does_the_fits_and_gives_the_same_digits(capsys):
    with LocalCluster(host="127.0.0.1", protocol="tcp://", **ONE_WORKER) as local:
        assert main([*RUN, local.scheduler_address]) == 0
        assert local.workers[0].state.executed_count > 0
    found = json.loads(capsys.readouterr().out)["rows"]
    expected = bvdesk.run("tradeoff", learning_sets=6).to_dict()["rows"]
    assert [row["terms"] for row in found] == [row["terms"] for row in expected]


def test_a_cluster_does_a_whole_diagnosis_and_gives_the_same_digits(capsys):
    with LocalCluster(host="127.0.0.1", protocol="tcp://", **ONE_WORKER) as local:
        assert (
            main(["diagnose", str(INPUTS / "years.csv"), "--json", "--scheduler", local.scheduler_address])
            == 0
        )
        assert local.workers[0].state.executed_count > 0
    assert json.loads(capsys.readouterr().out) == bvdesk.run(INPUTS / "years.csv").diagnose().to_dict()


class EndsTheWorkers(SchedulerPlugin):
    """As the first fits arrive."""

    def update_graph(self, scheduler, **_):
        for address in scheduler.workers:
            scheduler.loop.add_callback(scheduler.remove_worker, address, stimulus_id="test")


def test_a_cluster_whose_workers_are_all_dead_is_given_up(capsys, monkeypatch):
    monkeypatch.setattr(cluster, "WATCHING_SECONDS", 0.02, raising=False)
    monkeypatch.setattr(cluster, "WORKERLESS_SECONDS", 0.1, raising=False)
    with LocalCluster(host="127.0.0.1", protocol="tcp://", **ONE_WORKER) as local:
        local.scheduler.add_plugin(EndsTheWorkers())
        rescue = Timer(20, local.sync, [local.scheduler.close])  # from waiting for ever
        rescue.start()
        status = main([*RUN, local.scheduler_address, "--learning-sets", "500"])
        rescue.cancel()
    said = capsys.readouterr().err
    assert status == 2 and "has no worker left" in said and "failed: every worker is gone" in said


def test_a_silent_executor_is_remarked_on(caplog, monkeypatch):
    monkeypatch.setattr("bvdesk.engine.workers.silence.SILENT_SECONDS", 0.05)
    remarked = Event()
    monkeypatch.setattr(caplog.handler, "emit", lambda record: "workers" in record.msg and remarked.set())
    with ThreadPoolExecutor(1, initializer=remarked.wait, initargs=[20]) as stuck:
        bvdesk.run("tradeoff", learning_sets=2, executor=stuck)
    assert remarked.is_set()


def test_a_scheduler_that_does_not_answer_is_named(capsys, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECTING_SECONDS", 0.2)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))  # ours, and not listening
        assert main([*RUN, f"tcp://127.0.0.1:{own.getsockname()[1]}"]) == 2
    assert "--scheduler: cannot reach a Dask scheduler" in capsys.readouterr().err


def test_without_dask_the_cure_is_named(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main([*RUN, "unused"]) == 2
    assert 'pip install "dask[distributed]"' in capsys.readouterr().err


def test_a_worker_with_this_release_number_but_other_code_is_refused(capsys, monkeypatch):
    monkeypatch.setattr(cluster, "code_digest", lambda: "other", raising=False)
    with LocalCluster(host="127.0.0.1", protocol="tcp://", **ONE_WORKER) as local:
        assert main([*RUN, local.scheduler_address]) == 2
    assert "has another build of bvdesk" in capsys.readouterr().err
