"""Every format that was ever written opens, and loses nothing on its way to the newest."""

import json
import zipfile

import pytest

import bvdesk
from bvdesk.storage.migrations import FORMAT
from bvdesk.storage.saved_work import load_work, save_work
from bvdesk.storage.work import writing_of
from tests.storage.test_saved_work import SAMPLES

FILES = sorted(SAMPLES.glob("*.bvdesk"))


def format_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("work.json"))["format"]


def test_each_format_has_a_sample():
    assert set(map(format_of, FILES)) == set(range(1, FORMAT + 1))


@pytest.mark.parametrize("sample", FILES, ids=lambda path: path.stem)
def test_a_sample_that_is_saved_again_has_the_newest_format_and_all_that_it_held(sample, tmp_path):
    old = load_work(sample)
    save_work(path := tmp_path / "again.bvdesk", old, keeps_full_path=True)
    new = load_work(path)
    assert format_of(path) == FORMAT
    assert bvdesk.load(path).to_dict(pointwise=True) == bvdesk.load(sample).to_dict(pointwise=True)
    assert (new.origin, new.diagnosis, writing_of(new)) == (old.origin, old.diagnosis, writing_of(old))


def test_a_diagnosis_of_an_earlier_release_still_belongs_to_its_work():
    assert bvdesk.run(SAMPLES / "estimator.bvdesk").diagnose().to_dict()["best"] == ["Ridge"]


def test_findings_are_saved_as_values():
    (leak,) = bvdesk.load(SAMPLES / "findings.bvdesk").to_dict()["findings"]
    assert (leak["code"], leak["cure"]) == ("leak", {"ignore": ["copy"]})


def test_earlier_work_keeps_its_shuffled_split_and_starts_again_only_if_it_goes_on():
    saved = bvdesk.load(SAMPLES / "gapped.bvdesk").to_dict()
    assert saved["split"] == {"by": "shuffled", "column": None, "found": False}
    assert [one["code"] for one in saved["findings"]] == ["group"]
    assert bvdesk.run(SAMPLES / "gapped.bvdesk").to_dict()["rows"] == saved["rows"]
    more = bvdesk.run(SAMPLES / "gapped.bvdesk", learning_sets=6).to_dict()
    assert "started_again" in [one["code"] for one in more["findings"]] and more["split"] == saved["split"]
    anew = bvdesk.run(more["experiment"]).to_dict()
    assert more["rows"][0]["terms"] == anew["rows"][0]["terms"]
