"""The quick splitting of a regular file, against the row-by-row one and the csv module."""

import csv
import io
import warnings
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from frwo import InputError, ReadOptions
from frwo.data.tables.formats import delimited
from frwo.data.tables.formats.regular import split_regular

CELLS = ["a", "b", "1", "2.5", "", " x ", "é", "NA", "-", "---", "Total", "a,b", "a;b", 'a"b', '"']
CELLS += ["a, ", "b\0"]


@st.composite
def files(draw):
    """Text that the csv module wrote, at times with a header twice or a character put in."""
    width = draw(st.integers(1, 4))
    row = st.lists(st.sampled_from(CELLS), min_size=width, max_size=width)
    header = list("pqrs"[:width])
    rows = [header, *draw(st.lists(row | st.just(header), max_size=6))]
    out = io.StringIO()
    csv.writer(
        out,
        delimiter=draw(st.sampled_from(",;\t|")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(rows)
    text = out.getvalue()
    place = draw(st.integers(0, len(text)))
    return text[:place] + draw(st.sampled_from(["", "", "", '"', "\n", "\r", ","])) + text[place:]


def outcome(text, options):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            table = delimited.read_delimited(text.encode(), "t.csv", options, None)
        except InputError as error:
            return str(error)
    cells = [(column.heading, column.text.to_dict()) for column in table.source]
    return cells, table.form, [str(each.message) for each in warned]


@given(files(), st.sampled_from([None, None, 2, 9]))
def test_both_ways_give_the_same_cells_row_numbers_warnings_and_errors(text, header_row):
    options = ReadOptions(header_row=header_row)
    with mock.patch.object(delimited, "split_regular", return_value=None):
        row_by_row = outcome(text, options)
    assert outcome(text, options) == row_by_row


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_regular_file_is_split_as_the_csv_module_splits_it(separator):
    text = 'id,"a ""b"""\r\n007,"x,y"\r\n 2 ,\r\nNA,""\r\n\r\n'.replace(",", separator)
    expected = [row for row in csv.reader(io.StringIO(text), delimiter=separator) if row]
    rows = split_regular(text.encode(), separator, 2).to_pylist()
    assert [list(row.values()) for row in rows] == expected


@pytest.mark.parametrize(
    "text",
    [
        *("a,b\n\n1,2\n", "a,b\n---,---\n1,2\n", "A title\na,b\n1,2\n", "a,b\r1,2\r"),
        *('a,b\n1,"2\n3"\n', 'a,b\n1,"2"3\n', 'a,b\n1, "2"\n', 'a,b\n1,"\n2,"\n'),
        "a,b\n1,2\0\n",
    ],
)
def test_any_other_file_is_left_to_the_slower_way(text):
    assert split_regular(text.encode(), ",", 2) is None


def test_an_ordinary_file_is_never_split_row_by_row():
    with mock.patch.object(delimited, "split_records", side_effect=AssertionError):
        cells, *_ = outcome('id,town\n1,"Aix, FR"\n2,Bern\n', ReadOptions())
    assert cells == [("id", {2: "1", 3: "2"}), ("town", {2: "Aix, FR", 3: "Bern"})]
