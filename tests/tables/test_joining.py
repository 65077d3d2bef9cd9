"""A refusal of the test table says which file it is about, once."""

import pytest

from bvdesk.errors import InputError
from bvdesk.tables.joining import read_with_test
from bvdesk.tables.settings import TableChoices
from tests.tables.samples import INPUTS


@pytest.mark.parametrize(
    ("name", "content", "start"),
    [
        ("t.pdf", "%PDF-1.4", "t.pdf is a PDF document"),
        ("t.zip", b"PK\x05\x06" + bytes(18), "t.zip is an empty archive"),
        ("t.json", "[]", "t.json: The JSON list is empty"),
        ("list", "[]", "list: The JSON list is empty"),  # the name is also a word of the sentence
    ],
)
def test_a_refused_test_table_is_named_once(saved, name, content, start):
    with pytest.raises(InputError, match=f"^test: {start}"):
        read_with_test(INPUTS / "clean.csv", TableChoices(test=str(saved(content, name))))
