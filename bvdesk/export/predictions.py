"""Predictions for new rows, as sheets and files: the rows' own columns, and then the model's."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from math import isnan
from pathlib import Path

import numpy as np

from bvdesk.errors import InputError, folded
from bvdesk.export.outputs import MAX_WORKBOOK_CELLS, ending_of, write_sheets
from bvdesk.export.sheets import Cell, Heading, Sheet
from bvdesk.export.table_formats import csv_lines
from bvdesk.figures.dates import date_text
from bvdesk.files import write_text
from bvdesk.studies.using.predictor import Predictor
from bvdesk.tables.new_files import Part
from bvdesk.tables.new_rows import Tally
from bvdesk.tables.table import Column, labels_in

ENDINGS = (".csv", ".xlsx")
MEANINGS = {
    "prediction": "The model's best guess.",
    "low": "With the chance that you chose, the target falls between low and high.",
    "high": "With the chance that you chose, the target falls between low and high.",
    "instability": "Roughly, the standard deviation of this prediction over other tables of this size.",
    "decision": "The class that the model answers.",
    "probability": "Of the class to find, or else of the decision.",
    "flips": "Roughly, the share of other tables whose model would decide otherwise.",
    "unusual": "The row is far outside those that were learnt from, so no stated error holds for it.",
}


def _cells(column: list[str] | Column) -> list[Cell]:
    if isinstance(column, list):
        return list(column)
    if column.type == "date":
        return [None if isnan(day) else date_text(day) for day in column.values.tolist()]
    return list(labels_in(column, np.arange(len(column.values))))


def predicted_sheet(predictor: Predictor, part: Part, level: float, tally: Tally) -> Sheet:
    """A column of the file that has the name of one of the model's is renamed."""
    found = predictor.predict(part.x, part.x, level)
    tally.unusual += int(found["unusual"].sum())
    own: dict[str, list[Cell]] = {name: values.tolist() for name, values in found.items()}
    own["unusual"] = ["true" if one else "false" for one in found["unusual"]]
    if names := predictor.source.class_names:
        own["decision"] = [names[one] for one in found["decision"]]
    carried = [f"{name} (yours)" if folded(name) in own else name for name in part.names]
    headings = [Heading(name, name, is_text=True) for name in carried]
    headings += [Heading(name, name, MEANINGS[name], is_text=name in ("decision", "unusual")) for name in own]
    # A last line of totals is no new row.
    return Sheet("Predictions", headings, list(zip(*map(_cells, part.columns), *own.values(), strict=False)))


def check_destination(path: Path, *sources: Path | str) -> None:
    ending_of(path, ENDINGS)
    if os.path.realpath(path) in map(os.path.realpath, sources):
        raise InputError(f"Cannot write {path}: the predictions are made from it. Choose another name.")


def write_predictions(path: Path, sheets: Iterable[Sheet], tally: Tally) -> None:
    """A CSV file is written a part at a time, with decimal commas if the new rows have them."""
    if ending_of(path, ENDINGS) == ".csv":
        write_text(path, _lines(sheets, tally), "utf-8-sig")
        return
    first, rows = next(later := iter(sheets)), []
    for sheet in chain([first], later):
        rows += [[_as_number(cell) for cell in row] for row in sheet.rows]
        if len(rows) * len(first.headings) > MAX_WORKBOOK_CELLS:
            break  # `write_sheets` says so
    write_sheets(path, [Sheet(first.name, first.headings, rows)])


def _as_number(cell: Cell) -> Cell:
    """A workbook gets a number where that loses nothing of the text, as it would of 007."""
    if isinstance(cell, str) and re.fullmatch(r"-?(0|[1-9]\d{0,13})(\.\d+)?", cell, re.ASCII):
        return float(cell) if "." in cell else int(cell)
    return cell


def _lines(sheets: Iterable[Sheet], tally: Tally) -> Iterator[str]:
    for number, sheet in enumerate(sheets):
        if tally.has_decimal_commas:
            rows = [
                [repr(one).replace(".", ",") if isinstance(one, float) else one for one in row]
                for row in sheet.rows
            ]
            sheet = replace(sheet, rows=rows)
        yield "".join(
            islice(csv_lines(sheet, ";" if tally.has_decimal_commas else ","), int(number > 0), None)
        )
