import pytest

from tests.tables.samples import joined, table_of


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, and gives its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def column_of(saved):
    """Reads these cells as a table's second column."""

    def read(cells, **choices):
        rows = [["y", "x"], *([at * at, cell] for at, cell in enumerate(cells))]
        return table_of(saved(joined(rows, "\t")), **choices).columns[1]

    return read
