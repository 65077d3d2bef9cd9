"""Reading blocks of rows and whole columns at once gives what reading each row and each cell gives."""

import random
from threading import Event

import numpy as np
import pytest

from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.errors import InputError
from bvdesk.tables.formats import delimited
from bvdesk.tables.layout import data_rows
from bvdesk.tables.typing import bare_numbers, columns
from tests.tables.samples import INPUTS, joined, table_of, warnings_in

ODD_CELLS = (  # noqa: SIM905
    "| | 7|7 |NA|?|nan|-nan|NULL|N/A|NAN|inf|1e999|-0|+.5|1.|.|-|---|1-2|1e|e|1E5|3D2|007|1.10|1,5|1;5|1 234"
    "|1_0|5%|²|٣|9007199254740993|-999|Köln|#N/A|# note|#1|% c|// c|\t# c|Total|subtotal 2|x0|x1|2024-01-31"
    '|"q"|"1,5"|"two\nlines"|"open|5" disk|""|\0|\x0c|!'
).split("|")
ODD_LINES = ["", " ", "# note", "Total", "1", "x0,x1,x2", ",,", "---,---,---", "1,2", "1,2,3,4"]
KINDS = {
    "decimal": lambda rng: repr(round(rng.gauss(0, 30), 2)),
    "long": lambda rng: repr(rng.gauss(0, 1) * 10.0 ** rng.randint(-30, 30)),
    "whole": lambda rng: str(rng.randint(0, 20)),
    "version": lambda rng: f"1.{rng.randint(1, 10)}",
    "gaps": lambda rng: rng.choice(["NA", "", "1.25", "2", "-999", "?"]),
    "only gaps": lambda rng: rng.choice(["NA", "null"]),
    "word": lambda rng: rng.choice(["Gent", "Liège", "New York"]),
    "quoted": lambda rng: f'"{rng.choice("abc")}"',
}


def outcome(path, **choices):
    try:
        table = table_of(path, **choices)
    except InputError as error:
        return str(error)
    description, arrays = table.to_stored()
    values = np.where(np.isnan(arrays["values"]), np.nan, arrays["values"])
    return description, values.tobytes(), table.row_labels.columns[0].values.tolist()


def assert_read_alike(path, length=200, **choices):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(data_rows, "_SAMPLE_ROWS", 12)  # so that most of a short file comes after it
        patch.setattr(delimited, "_SAMPLE_ROWS", 12)
        patch.setattr(delimited, "_stretch_length", lambda _width: length)
        patch.setattr(bare_numbers, "_CHARACTERS_PER_BATCH", length)
        quick = outcome(path, **choices)
        patch.setattr(delimited, "_stretch_length", lambda _width: 10**9)
        patch.setattr(delimited, "block_of", lambda *_: None)
        patch.setattr(columns, "bare_numbers", lambda *_: None)
        assert quick == outcome(path, **choices)


def odd_file(seed):
    """Mostly regular, with up to three oddities anywhere."""
    rng = random.Random(seed)
    separator, kinds = (
        rng.choice(",,,;;\t ¦"),
        rng.choices(list(KINDS.values()), [6, 2, 3, 1, 2, 1, 1, 1], k=3),
    )
    rows = [[kind(rng) for kind in kinds] for _ in range(80)]
    if separator == ";":
        rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    for _ in range(rng.randint(0, 3)):
        at = rng.choice([rng.randrange(80), rng.randrange(80), 79])
        if rng.random() < 0.3:
            rows[at] = [rng.choice(ODD_LINES).replace(",", separator)]
        else:
            rows[at][rng.randrange(len(rows[at]))] = rng.choice(ODD_CELLS)
    choices = rng.choice([{}, {}, {}, {"missing": [-999]}, {"header_row": 3}, {"types": {"x1": "number"}}])
    text = joined([["x0", "x1", "x2"], *rows], separator)
    return text[: rng.choice([-1, None])], choices | ({"separator": separator} if separator == "¦" else {})


@pytest.mark.parametrize("path", sorted(INPUTS.glob("*.csv")), ids=lambda one: one.name)
def test_each_sample_file(path):
    assert_read_alike(path, 500)


def test_files_with_oddities_anywhere(saved):
    for seed in range(80):
        text, choices = odd_file(seed)
        assert_read_alike(saved(text), **choices)


def test_each_oddity_late_in_a_regular_file(saved):
    for oddity in (*(f"{cell},{cell},3" for cell in ODD_CELLS), *ODD_LINES):
        lines = ["x0,x1,x2", *(f"{row}.5,{row % 7},{-row}" for row in range(60))]
        lines[40] = oddity
        assert_read_alike(saved("\n".join(lines)), 150)


def test_a_long_file_is_read_in_blocks_to_the_last_digit_and_its_late_faults_are_named(saved, monkeypatch):
    values = np.random.default_rng(0).normal(size=(60_000, 2))
    rows = [["a", "b"], *values.tolist(), ["Total", values[:, 1].sum()]]
    rows.insert(15_000, ["a", "b"])
    looked_at, is_ordinary = [], data_rows._Sorter._is_ordinary
    monkeypatch.setattr(
        data_rows._Sorter, "_is_ordinary", lambda self, row: looked_at.append(row) or is_ordinary(self, row)
    )
    table = table_of(saved(joined(rows)))
    np.testing.assert_array_equal(table.to_stored()[1]["values"].T, values)
    assert ["line 15001" in warnings_in(table)[0], "line 60003" in warnings_in(table)[1]] == [True, True]
    assert len(looked_at) < len(rows) / 2


def test_a_cell_too_long_is_refused_late_in_a_file(saved):
    rows = [["a", "b"], *[[1, 2]] * 500, [1, "2" * 200_000]]
    with pytest.raises(InputError, match="Line 502 has a cell too long"):
        table_of(saved(joined(rows)[:-1]))


def test_stop_is_heard_between_blocks(saved, monkeypatch):
    stop, blocks = Event(), []
    monkeypatch.setattr(
        data_rows._Sorter, "_add_block", lambda _self, block: blocks.append(block) or stop.set()
    )
    with cancelled_by(stop), pytest.raises(Cancelled):
        table_of(saved("a,b\n" + "1.5,2.5\n" * 100_000))
    assert len(blocks) == 1
