import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corpuskit as ck
from corpuskit.storage.lists import read_rows

WORDS = st.text("abçİı'-", min_size=1, max_size=5)
FRAGMENTS = ["he", "kız", "male", "female", "to", "İ", "\u0301", *"\t,;\"'#-. \r\n\0\ufeff\xa0\xad"]


@pytest.fixture(scope="module")
def list_path(tmp_path_factory):
    return tmp_path_factory.mktemp("lists") / "list.csv"


@given(
    rows=st.lists(st.lists(WORDS, min_size=2, max_size=4), min_size=1),
    delimiter=st.sampled_from("\t,;"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_exported_table_round_trips(list_path, rows, delimiter, line_end, quoting, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting).writerows(rows)
    list_path.write_bytes(text.getvalue().encode(encoding))
    assert read_rows(list_path) == list(enumerate(rows, 1))


@given(st.binary() | st.lists(st.sampled_from(FRAGMENTS)).map("".join).map(str.encode))
def test_arbitrary_bytes_parse_or_raise_with_path(list_path, content):
    list_path.write_bytes(content)
    try:
        rows = read_rows(list_path)
    except ck.InputError as error:
        assert str(list_path) in str(error)
    else:
        assert all(row.cells[-1] for row in rows)
        with suppress(ck.InputError):
            assert ck.Flipper("tr", p=0, pairs=list_path)(content) == content
