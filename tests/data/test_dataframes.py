"""A DataFrame means what the same table means in a file."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frwo import InputError, ReadOptions
from frwo.data.labelled import Roles, find_doubts, read_labelled_table
from frwo.data.tables import read_raw_table
from tests.loans import loans

LOANS = loans(200).assign(owner=np.arange(200) % 3 == 0, rooms=np.arange(200) % 4)
ROLES = Roles("repaid", "yes", ("sex", "age>=40"), None, "approved", "yes", "client")
EVERY_TENTH = np.arange(200) % 10 == 0

FORMS = {
    "plain": LOANS,
    "objects": LOANS.astype(object),
    "categoricals": LOANS.astype(dict.fromkeys(["sex", "town", "repaid", "rooms"], "category")),
    "unused categories": LOANS.astype({"sex": pd.CategoricalDtype(["x", "male", "female"])}),
    "nullable": LOANS.convert_dtypes().assign(
        owner=lambda t: t["owner"].mask(EVERY_TENTH), rooms=lambda t: t["rooms"].mask(EVERY_TENTH)
    ),
    "arrow": LOANS.convert_dtypes(dtype_backend="pyarrow"),
    "single precision": LOANS.astype({"income": "float32", "rooms": "int8"}),
    "sparse": LOANS.astype({"rooms": pd.SparseDtype(int, 0)}),
    "booleans": LOANS.assign(sex=LOANS["sex"] == "male"),
    "mixed cells": LOANS.assign(rooms=[1, "2", 3.5, None, "?"] * 40, town=[1, "Bern"] * 100),
    "dates": LOANS.assign(day=pd.date_range("2024-01-01", periods=200)),
    "bins": LOANS.assign(band=pd.cut(LOANS["age"], 3)),
    "repeated index": LOANS.set_axis(["a", "b"] * 100),
    "index with gaps": LOANS.set_axis([np.nan, 2.5] * 100),
    "two-level index": LOANS.set_index([LOANS["rooms"].rename("level"), LOANS.index[::-1]]),
    "numbers as headings": LOANS.rename(columns={"income": 2024, "town": 0.5}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_dataframe_reads_as_its_csv_file(tmp_path, form):
    frame, before = FORMS[form], FORMS[form].copy()
    frame.to_csv(tmp_path / "t.csv", index=False)
    ours, files = (read_labelled_table(table, ROLES) for table in (frame, tmp_path / "t.csv"))
    pd.testing.assert_frame_equal(ours.features, files.features, check_exact=True)
    for part in ("schema", "label", "decision", "left_out"):
        assert getattr(ours, part) == getattr(files, part)
    assert ours.groups.names == files.groups.names and ours.ids.equals(files.ids)
    assert np.array_equal(ours.groups.of_row, files.groups.of_row)
    assert np.array_equal(ours.y, files.y) and np.array_equal(ours.decisions, files.decisions)
    pd.testing.assert_frame_equal(frame, before)


def test_a_level_of_the_index_serves_only_if_it_is_given_a_role():
    indexed = LOANS.set_index(["client", "sex", "rooms"])
    table = read_labelled_table(indexed, ROLES)
    assert table.ids.tolist() == LOANS["client"].tolist() and len(table.groups.names) == 4
    assert "rooms" not in table.features


def test_numbers_of_the_type_category_get_a_warning():
    (doubt,) = find_doubts(read_labelled_table(FORMS["categoricals"], ROLES))
    assert 'categorical=["rooms"]' in doubt
    named = read_labelled_table(FORMS["categoricals"], ROLES, ReadOptions(categorical="rooms"))
    assert "rooms" in named.schema.categorical and not list(find_doubts(named))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (
            LOANS.assign(sex=LOANS["sex"].mask(LOANS.index == 3)).rename("id-{}".format),
            {},
            "DataFrame, row 'id-3', column 'sex': the group is missing",
        ),
        (LOANS.assign(income=[np.inf, *range(199)]), {}, "row 0, column 'income': 'inf' is not a"),
        (LOANS.rename(columns={"town": "Age"}), {}, "are both called 'Age'"),
        (LOANS[:0], {}, "has no rows"),
        (pd.DataFrame(), {}, "has no rows"),
        (LOANS, {"header_row": 2}, "header_row is for a file"),
        (LOANS.to_numpy(), {}, "path or a pandas DataFrame"),
    ],
)
def test_a_bad_dataframe_is_refused_in_its_own_terms(table, options, message):
    with pytest.raises(InputError, match=message):
        read_labelled_table(table, ROLES, ReadOptions(**options))


@given(
    st.lists(st.floats(allow_infinity=False), min_size=1)
    | st.lists(st.integers(-(2**63), 2**63 - 1) | st.none(), min_size=1).map(
        lambda values: pd.array(values, "Int64")
    )
)
def test_stored_numbers_are_those_that_their_text_would_give(values):
    frame = pd.DataFrame({"x": values})
    # A word for a gap that no cell holds makes the reader go through the text.
    through_text = read_raw_table(frame, ReadOptions(missing=("absent",))).numbers("x")
    pd.testing.assert_series_equal(read_raw_table(frame).numbers("x"), through_text, rtol=0, atol=0)
