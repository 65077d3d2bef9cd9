"""The Export commands. They write what is on screen."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication, QImage

from bvdesk.export.outputs import figure_file, write_cases, write_report, write_table
from bvdesk.export.script import python_script
from bvdesk.export.sheets import Sheet, results_sheet
from bvdesk.export.table_formats import csv_lines, latex_lines, markdown_lines
from bvdesk.figures.building import figure_of
from bvdesk.figures.scene import Scene
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.dialogs.figure_dialog import FigureDialog
from bvdesk.gui.files.file_commands import FileCommands

_TABLE_KINDS = {".csv": "CSV", ".xlsx": "Workbook", ".md": "Markdown", ".tex": "LaTeX", ".json": "JSON"}


class ExportCommands:
    """Writes the tables, figures and report on screen to files, or to the clipboard."""

    def __init__(self, files: FileCommands) -> None:
        self.files, self._document, self._viewpoint = files, files.document, files.desk.viewpoint

    @property
    def _scene(self) -> Scene:
        scene = self._viewpoint.scene
        assert scene is not None  # the commands are disabled until there is one
        return scene

    def _name(self, what: str) -> str:
        experiment = self._document.experiment
        return f"{experiment.title or Path(experiment.problem.describe()).stem} {what}"

    def _export(self, what: str, kinds: Mapping[str, str], write: Callable[[Path], object]) -> None:
        if path := file_dialogs.file_to_save(
            self.files.window, f"Export the {what}", self._name(what), kinds
        ):
            self.files.write(partial(write, path), f"Exported {path.name}.")

    def table(self) -> None:
        self._export(
            "table", _TABLE_KINDS, partial(write_table, scene=self._scene, published=self._document.published)
        )

    def pointwise(self) -> None:
        self._export("pointwise data", _TABLE_KINDS, partial(write_table, scene=self._scene, pointwise=True))

    def cases(self) -> None:
        self._export("cases", _TABLE_KINDS, partial(write_cases, scene=self._scene))

    def figure(self) -> None:
        scene, view = self._scene, self._viewpoint.view
        if figure := self.files.perform(partial(figure_of, scene, view)):
            dialog = FigureDialog(scene, view, figure, self._name("figure"), self.files.window)
            dialog.exec()
            if dialog.written:
                self.files.told.emit(f"Exported {dialog.written.name}.")
            dialog.deleteLater()

    def predict(self) -> None:
        from bvdesk.gui.dialogs.predict_dialog import PredictDialog

        PredictDialog(self._scene.estimate, self.files.window).open()

    def report(self) -> None:
        write = partial(
            write_report, scene=self._scene, notes=self._document.notes, published=self._document.published
        )
        self._export("report", {".html": "Web page"}, write)

    def copy_table(self, form: str = "cells") -> None:
        sheet = results_sheet(self._scene.estimate, self._document.published)
        writers: dict[str, Callable[[Sheet], Iterable[str]]] = {
            "cells": partial(csv_lines, separator="\t"),
            "markdown": markdown_lines,
            "latex": latex_lines,
        }
        QGuiApplication.clipboard().setText("".join(writers[form](sheet)))
        self.files.told.emit("Copied the table.")

    def copy_figure(self) -> None:
        scene, view, image = self._scene, self._viewpoint.view, QImage()
        if self.files.write(
            lambda: image.loadFromData(figure_file(scene, view, "png", 200)), "Copied the figure."
        ):
            QGuiApplication.clipboard().setImage(image)

    def copy_python(self) -> None:
        saved = self._document.path
        if script := self.files.perform(partial(python_script, self._scene.estimate, saved)):
            QGuiApplication.clipboard().setText(script)
            self.files.told.emit("Copied a script that reproduces these numbers.")
