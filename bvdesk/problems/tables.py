"""Problems that are one finite table."""

from contextlib import suppress
from typing import Literal, Self

import numpy as np

from bvdesk.errors import InputError
from bvdesk.files import shown_name
from bvdesk.findings import Finding
from bvdesk.importing import one_importer
from bvdesk.learning_set import Shape, numbered_inputs
from bvdesk.parameters import parameter
from bvdesk.problems.base import AMPLE, Problem, Source, rough_table_shape
from bvdesk.problems.generated.regression import Friedman1
from bvdesk.problems.resampling.base import USUAL_SHARE
from bvdesk.problems.resampling.catalogue import Protocol, ProtocolOrTruth, possible_split, protocol_parameter
from bvdesk.problems.sampling import Sizes, Stream
from bvdesk.problems.table_source import TableSource, naming_found_split
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.dataset import Dataset, dataset_of_arrays, task_of
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Table
from bvdesk.tables.verdict import Alternative

SampleName = Literal["diabetes", "iris", "wine", "breast_cancer", "digits"]


class TableFile(Problem, TableChoices):
    """A table that is read from the user's file."""

    title = "Your table"
    summary = "A table of your own: CSV, a workbook, Parquet, SPSS, Stata, JSON or ARFF."
    kind: Literal["table"] = "table"
    path: str = parameter(..., "File", "The table's file, relative to the experiment's.")
    protocol: Protocol | None = protocol_parameter()

    def describe(self) -> str:
        return shown_name(self.path)

    @property
    def table_path(self) -> str:
        return self.path

    @property
    def files(self) -> dict[str, str]:
        return {"path": self.path} | ({"test": self.test} if self.test else {})

    def known_table(self, tables: TableStore) -> Table | None:
        return tables.known_table(self.path, self)

    def rough_shape(self, tables: TableStore) -> Shape:
        """A table that is not yet read counts as regression."""
        table, task = self.known_table(tables), self.task
        with suppress(InputError):  # the run says what is wrong
            task = task_of(table, self) if table else task
        return rough_table_shape(task == "classification")

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        table = tables.table(self.path, self)
        dataset = tables.dataset(table, self.with_possible_split())
        with naming_found_split(dataset.verdict):
            source = TableSource(self, dataset, self.protocol, sizes)
        source.table = table
        if change := tables.change_of(self.path, self.test):
            changed = f"{change.describe(self.describe_files())} These results are for the table as it was."
            source.findings = (Finding("file_changed", changed), *source.findings)
        return source

    def with_possible_split(self) -> Self:
        return self.changed(split=possible_split(self.split, self.protocol))

    def answering(self, other: Alternative) -> Self:
        return self.amended(other.settings)

    def resolved(self, source: Source) -> Self:
        return self.changed(
            target=source.target_name, task="classification" if source.class_names else "regression"
        )


class Sample(Problem):
    """One of scikit-learn's bundled tables."""

    title = "Sample table"
    summary = "A small public table that ships inside scikit-learn."
    kind: Literal["sample"] = "sample"
    name: SampleName = parameter(..., "Table", "diabetes has a numeric target; the others have classes.")
    protocol: Protocol | None = protocol_parameter()

    def describe(self) -> str:
        return self.name.replace("_", " ").capitalize()

    def rough_shape(self, tables: TableStore) -> Shape:
        return rough_table_shape(self.name != "diabetes")

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        return TableSource(self, tables.sample(self.name, self._load), self.protocol, sizes)

    def _load(self) -> Dataset:
        with one_importer:
            from sklearn import datasets

        if self.name == "diabetes":
            bunch = datasets.load_diabetes(scaled=False)
            return dataset_of_arrays(
                bunch.data, bunch.target, tuple(bunch.feature_names), "progression", None
            )
        bunch = getattr(datasets, f"load_{self.name}")()
        inputs, classes = tuple(map(str, bunch.feature_names)), tuple(map(str, bunch.target_names))
        return dataset_of_arrays(bunch.data, bunch.target.astype(np.int64), inputs, "class", classes)


class FriedmanTable(Problem):
    """A finite table of Friedman 1, whose true terms are known."""

    title = "Friedman 1, as a table"
    summary = "One table drawn from Friedman 1, to hold each protocol against the known truth."
    table_noise = 1.0
    kind: Literal["friedman1_table"] = "friedman1_table"
    rows: int = parameter(
        625, "Rows", "The table's size.", low=5, high=1_000_000, slider=(100, 5000), log=True
    )
    protocol: ProtocolOrTruth | None = protocol_parameter("truth: new learning sets from Friedman 1 itself. ")

    def rough_shape(self, tables: TableStore) -> Shape:
        return Shape(2, 0, AMPLE)

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        if self.protocol == "truth":
            size = sizes.size_among(self.rows) or int(USUAL_SHARE * self.rows)
            return Friedman1().open(Sizes(sizes.seed, size, sizes.test_size), tables)

        def draw() -> Dataset:
            x, y = Friedman1().draw(sizes.seed, (0, Stream.TABLE), self.rows)
            return dataset_of_arrays(x, y, numbered_inputs(x.shape[1]), "y", None)

        return TableSource(self, tables.sample((self.rows, sizes.seed), draw), self.protocol, sizes)
