import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# A shell makes a background job ignore Ctrl+C, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def pytest_collection_finish():
    gc.freeze()  # the tests and the modules live to the end, so searching them for cycles only takes time


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("BVDESK_HOME", str(tmp_path.with_name(f"{tmp_path.name}-home")))


@pytest.fixture
def public_table():
    """Finds a public table that is not ours to ship, or skips the test."""

    def find(name):
        path = SHARED / "data" / name
        if not path.exists():
            pytest.skip(f"the public table {name} is not beside this clone")
        return path

    return find


@pytest.fixture(autouse=True)
def quick_studies(request, monkeypatch):
    """Most tests are about what goes on around a diagnosis: they get one repeat of two quick learners."""
    if request.node.get_closest_marker("standard_learners"):
        return
    from bvdesk.studies import standard, what_ifs

    monkeypatch.setattr(standard, "_STANDARD", ({"kind": "linear"}, {"kind": "tree"}))
    monkeypatch.setattr(standard, "SETS_BY_ROWS", {})
    monkeypatch.setattr(what_ifs, "_FLEXIBLE", ({"kind": "extra_trees", "name": "Extra trees", "size": 10},))
