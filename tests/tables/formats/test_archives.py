"""Packed tables, and the formats that are refused by name."""

import bz2
import gzip
import lzma
import pickle
import tarfile
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from bvdesk.errors import InputError
from bvdesk.storage.opening import is_table, open_file
from bvdesk.tables.formats import archives
from tests.tables.samples import CLEAN, INPUTS, assert_is_clean, dataset_of, table_of


def written(write):
    file = BytesIO()
    write(file)
    return file.getvalue()


def zipped(members):
    def write(file):
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def tarred(file):
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.add(INPUTS / "clean.csv", "clean.csv")


BESIDE = {"README.txt": "Houses", "d/": "", "d/t.names": "price", "__MACOSX/d/._t.data": "x"}
PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda content: zipped({**BESIDE, "d/t.data": content}),
}


@pytest.mark.parametrize("ending", PACKERS)
def test_a_packed_table_gives_the_clean_numbers(saved, ending):
    path = saved(PACKERS[ending](CLEAN.encode()), f"t.csv.{ending}")
    assert is_table(path)
    assert_is_clean(dataset_of(path, target="price"))


@pytest.mark.parametrize("ending", PACKERS)
def test_an_archive_is_refused_if_cut_short_or_too_large_once_unpacked(saved, monkeypatch, ending):
    content = PACKERS[ending](CLEAN.encode())
    with pytest.raises(InputError, match="damaged"):
        table_of(saved(content[:-40]))
    monkeypatch.setattr(archives, "MAX_BYTES", len(CLEAN) - 1)
    with pytest.raises(InputError, match="unpacks to more"):
        table_of(saved(content))


def test_a_zip_may_hold_a_workbook(saved):
    book = written(lambda file: pd.read_csv(INPUTS / "clean.csv").to_excel(file, index=False))
    assert_is_clean(dataset_of(saved(zipped({"t.xlsx": book}), "t.zip"), target="price"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), 'several tables: "a.csv" and "b.csv"'),
        (zipped({}), "empty archive"),
        (gzip.compress(gzip.compress(b"a,b")), "another archive"),
        (zipped({"word/document.xml": "", "[Content_Types].xml": ""}), "Word document"),
        (zipped({"xl/workbook.bin": "", "[Content_Types].xml": ""}), "xlsb"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_without_one_table_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        table_of(saved(content, "t.zip"))


UNREAD = {
    "t.pkl": ("pickle", pickle.dumps({"a": 1})),
    "t.pickle": ("pickle", pickle.dumps({"a": 1}, 0)),
    "t.rds": ("RDS", gzip.compress(b"X\n\0\0\0\3\0\4")),
    "t.RData": ("RData", lzma.compress(b"RDX3\nX\n")),
    "t.h5": ("HDF5", b"\x89HDF\r\n\x1a\n"),
    "t.db": ("SQLite", b"SQLite format 3\0"),
    "t.feather": ("Feather", b"ARROW1\0\0"),
    "t.npy": ("NumPy", written(lambda file: np.save(file, np.ones(3)))),
    "t.npz": ("NumPy", written(lambda file: np.savez(file, np.ones(3)))),
    "t.mat": ("MAT", written(lambda file: savemat(file, {"x": np.ones(3)}))),
    "t.pdf": ("PDF", b"%PDF-1.7\n"),
    "t.docx": ("Word", zipped({"word/document.xml": ""})),
    "t.7z": ("7z", b"7z\xbc\xaf\x27\x1c"),
    "t.tgz": ("tar", written(tarred)),
}


@pytest.mark.parametrize("name", UNREAD)
def test_an_unread_format_is_refused_by_name_wherever_it_is_opened(saved, name):
    kind, content = UNREAD[name]
    for read, path in [(open_file, name), (table_of, name), (table_of, "misnamed.csv")]:
        with pytest.raises(InputError, match=f"{kind}.*does not read.*(CSV|Unpack)"):
            read(saved(content, path))


def test_an_unread_format_is_known_without_an_ending(saved):
    with pytest.raises(InputError, match="pickle"):
        open_file(saved(pickle.dumps([1]), "model"))


@pytest.mark.parametrize("name", ["BMI", "ID3", "PAR1", "BZh9", "ARROW1", "Obj", "CDF", "[m]", "{a}"])
def test_a_header_that_starts_like_a_signature_is_a_header(saved, name):
    assert table_of(saved(f"{name},y\n1,2\n3,4\n")).names == (name, "y")


def test_a_zip_may_describe_its_table(saved):
    assert table_of(INPUTS / "with_names.zip").rows == 30
    prose = "Houses sold in 2020.\n\nprice: in euros, with tax\nsize: square metres\n"
    for name, text in (("variables.txt", prose), ("data_dictionary.csv", "name,unit\nprice,euro\n")):
        dataset = dataset_of(saved(zipped({name: text, "houses.txt": CLEAN}), "t.zip"), target="price")
        assert_is_clean(dataset)
        assert name in dataset.remarks[0]
    with pytest.raises(InputError, match="several tables"):
        table_of(saved(zipped({"a.csv": CLEAN, "b.txt": "1 2 3\n" * 9}), "t.zip"))


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx", "t.zip", "t.toml", "t.bvdesk"])
def test_a_git_lfs_pointer_is_named(saved, name):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
    with pytest.raises(InputError, match=r"Git LFS pointer.*git lfs pull"):
        (table_of if is_table(Path(name)) else open_file)(saved(pointer, name))
