"""Damaged saved work opens whole or is refused, and never opens with a part missing."""

import io
import zipfile

import numpy as np
import pytest

import bvdesk
from bvdesk.errors import InputError
from bvdesk.storage.saved_work import load_work
from tests.engine.running import experiment
from tests.storage.test_saved_work import SAMPLES, as_npy, assert_opens_or_is_refused, members_of

SELECTION = {"kind": "select", "base": {"kind": "knn"}, "parameter": "k", "values": [1, 3]}


def contents(path):
    work = load_work(path)
    arrays = [group.arrays() for totals in work.totals for group in totals.groups]
    return [{name: one.tobytes() for name, one in own.items()} for own in arrays], bool(work.worksheet)


@pytest.mark.parametrize(
    ("sample", "member"),
    [
        ("classes", "sums/1/0/measure.root_threshold.npy"),
        ("classes", "sums/1/0/measure.tests.npy"),
        ("worksheet", "worksheet.json"),
    ],
)
def test_a_flipped_bit_in_the_list_of_contents_never_hides_a_member(tmp_path, sample, member):
    source, path = SAMPLES / f"{sample}.bvdesk", tmp_path / "flipped.bvdesk"
    content, whole = source.read_bytes(), contents(source)
    name = content.rindex(member.encode())
    previous = content.rindex(b"PK\x01\x02", 0, name - 46)
    # Its name, and the lengths that say where the entry before it ends.
    for at in (name, name + 5, name + len(member) - 6, *range(previous + 28, previous + 34)):
        for bit in range(8):
            path.write_bytes(content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :])
            try:
                assert contents(path) == whole
            except InputError as error:
                assert "flipped.bvdesk is damaged" in str(error)


def test_an_entry_that_swallows_the_rest_of_the_list_is_refused(tmp_path):
    content = bytearray((SAMPLES / "classes.bvdesk").read_bytes())
    last = content.rindex(b"PK\x01\x02", 0, content.rindex(b"sums/1/0/measure.") - 46)
    content[last + 33] ^= 16  # the length of its comment
    (tmp_path / "flipped.bvdesk").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        bvdesk.load(tmp_path / "flipped.bvdesk")


def with_member(members, name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for own, bytes_ in (members | {name: content}).items():
            if bytes_ is not None:
                archive.writestr(own, bytes_)
    return file.getvalue()


@pytest.mark.parametrize("learner", ["tree", SELECTION], ids=["tree", "selection"])
def test_any_array_that_is_absent_short_or_out_of_range_gives_a_result_or_a_refusal(tmp_path, learner):
    path = tmp_path / "work.bvdesk"
    bvdesk.run(experiment("sine", learner, learning_sets=3), workers=1).save(path)
    members = members_of(path)
    for name in members.keys() - {"work.json"}:
        array = np.load(io.BytesIO(members[name]))
        too_large = [as_npy(np.full(array.shape, 900.0))] * ("measure" in name)
        for content in (None, as_npy(array[:-1]), *too_large):
            path.write_bytes(with_member(members, name, content))
            assert_opens_or_is_refused(path)


def test_a_worksheet_without_its_answers_is_refused(tmp_path):
    path = tmp_path / "work.bvdesk"
    path.write_bytes(with_member(members_of(SAMPLES / "worksheet.bvdesk"), "worksheet.json", None))
    with pytest.raises(InputError, match="worksheet is missing"):
        bvdesk.load(path)
