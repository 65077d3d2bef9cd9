"""`bvdesk run --scheduler`, on a cluster that the test starts."""

import json
import socket
import sys

from distributed import LocalCluster

import bvdesk
from bvdesk.cli import cluster, main

RUN = ["run", "tradeoff", "--learning-sets", "6", "--json", "--scheduler"]


def test_a_cluster_does_the_fits_and_gives_the_same_digits(capsys):
    settings = {"n_workers": 1, "threads_per_worker": 2, "processes": False, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", protocol="tcp://", **settings) as local:
        assert main([*RUN, local.scheduler_address]) == 0
        assert local.workers[0].state.executed_count > 0
    found = json.loads(capsys.readouterr().out)["rows"]
    expected = bvdesk.run("tradeoff", learning_sets=6).to_dict()["rows"]
    assert [row["terms"] for row in found] == [row["terms"] for row in expected]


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
