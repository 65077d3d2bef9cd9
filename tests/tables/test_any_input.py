"""Whatever a file holds, the answer is a sound dataset or an InputError."""

import json
from contextlib import suppress
from threading import Event

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.errors import InputError
from bvdesk.tables.dataset import choose
from bvdesk.tables.preparation import Preparation
from bvdesk.tables.reading import read_table
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Table
from tests.tables.samples import INPUTS, joined, table_of

CELLS = st.sampled_from(
    [
        *(
            "",
            " ",
            "1",
            "0",
            "2",
            "-2.5",
            "1,5",
            "1,234",
            "1e308",
            "-1e308",
            "1e-320",
            "inf",
            "NA",
            "?",
            "5%",
        ),
        *("a", "A", "Total", "#", "# c", '"', '"q"', "---", "²", "٣", "(3)", "$", "\0", "{0 1}", "'", "{"),
        *("2024-01-31", "31/12/99", "0000-00-00", "9999-12-31", "12:30", "1 Jan 2020", "2024-01-01T00:00+25"),
    ]
) | st.text(max_size=3)
GRIDS = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width + 1), max_size=8)
)
STARTS = st.sampled_from(
    ["", "", "a,b\n1,2\n", "sep=;\n", "@relation r\n@attribute a real\n@attribute b {x}\n@data\n"]
)
TEXTS = st.builds(
    lambda start, rows, mark: start + joined(rows, mark), STARTS, GRIDS, st.sampled_from(",,;\t ")
)
BYTES = st.builds(
    bytes.__add__,
    st.sampled_from([b"", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xff\xfe", b"\x1f\x8b", b"[{", b"1 1:2 "]),
    st.binary(),
)
CHOICES = st.fixed_dictionaries(
    {},
    optional={
        "header_row": st.integers(0, 2),
        "decimal": st.sampled_from(".,"),
        "types": st.dictionaries(st.sampled_from("12"), st.sampled_from(["number", "text", "date"])),
        "missing": st.lists(CELLS, max_size=1),
        "keep": st.just([1]),
    },
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("any") / "table.csv"


@pytest.mark.filterwarnings("error")
@settings(max_examples=400)
@given(st.one_of(TEXTS.map(str.encode), st.text().map(str.encode), BYTES), CHOICES)
def test_any_file_gives_a_dataset_or_a_refusal(path, content, wishes):
    path.write_bytes(content)
    choices = TableChoices.parse(wishes)
    try:
        table = read_table(path, choices)
    except InputError as error:
        assert error.reason.strip()
        return
    description, arrays = table.to_stored()
    assert Table.from_stored(json.loads(json.dumps(description)), arrays).names == table.names
    with suppress(InputError):
        dataset = choose(table, choices)
        rows = np.arange(len(dataset))
        assert np.isfinite(Preparation(dataset, rows[:2]).transform(rows)).all()
        assert np.isfinite(dataset.y).all()


def test_reading_stops_when_cancelled():
    stop = Event()
    stop.set()
    with cancelled_by(stop), pytest.raises(Cancelled):
        table_of(INPUTS / "clean.csv")
