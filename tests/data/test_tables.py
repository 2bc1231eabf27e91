import bz2
import contextlib
import csv
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from frwo import InputError, ReadOptions, read_table
from frwo.core.errors import FrwoWarning
from frwo.data.labelled import Roles, find_doubts, read_labelled_table
from frwo.data.labelled.values import find_value
from frwo.data.tables import read_raw_table, reader
from frwo.data.tables.cells.distinct import DistinctCells
from frwo.data.tables.cells.text import parse_number
from tests.loans import SAVED, loans

LOANS = loans(200)
ROLES = Roles("Repaid ", "YES", ("sex", "age>=40"), None, "approved", "yes", "client")
LENIENT = pytest.mark.filterwarnings("ignore::frwo.core.errors.FrwoWarning")


@pytest.fixture
def saved(tmp_path):
    def save(content):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / "t").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "t"

    return save


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_holds_what_the_table_did(saved, form):
    cases = read_labelled_table(saved(SAVED[form](LOANS)), ROLES)
    assert list(cases.features) == ["age", "income", "town"]
    np.testing.assert_array_equal(cases.features[["age", "income"]], LOANS[["age", "income"]])
    towns = cases.features["town"].astype(object).fillna("")
    assert towns.tolist() == LOANS["town"].str.lower().fillna("").tolist()
    assert np.array_equal(cases.y, LOANS["repaid"] == "yes")
    assert np.array_equal(cases.decisions, LOANS["approved"] == "yes")
    assert np.array_equal(cases.groups.of_row, 2 * (LOANS["sex"] == "male") + (LOANS["age"] >= 40))
    assert cases.groups.names[1] == "female, age>=40"
    assert cases.ids.tolist() == LOANS["client"].tolist()


@pytest.mark.parametrize(
    ("text", "decimal", "number"),
    [
        *[("1,234.5", ".", 1234.5), ("1.234,5", ",", 1234.5), ("1 234,5 €", ",", 1234.5)],
        *[("12.3%", ".", 0.123), ("($30)", ".", -30), ("\N{MINUS SIGN}1e-3", ".", -0.001)],
        *[("1'000", ".", 1000), ("12,34,567", ".", 1234567), (".5", ".", 0.5), ("+5.", ".", 5)],
        *[("$ -", ".", 0), ("- €", ",", 0), ("-", ".", np.nan), ("$", ".", np.nan)],
        *[("1,200.50-", ".", -1200.5), ("30.-", ".", np.nan), ("-3-", ".", np.nan)],
        *[(text, ".", np.nan) for text in ("1,23", "0,123", "1e999", "inf", "e5", "1.2.3", "%")],
    ],
)
def test_numbers_as_people_write_them(text, decimal, number):
    np.testing.assert_equal(parse_number(text, decimal), number)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8))
def test_floats_come_back_exactly(saved, numbers):
    column = read_table(saved(pd.DataFrame({"a": [0.5, *numbers], "b": "x"})))["a"]
    assert column.tolist() == [0.5, *numbers]


def test_a_number_that_reads_two_ways_is_settled_by_an_option_or_its_own_column(saved):
    path = saved("name;amount\na;7\nb;1.234\n")
    with pytest.raises(InputError, match=r"row 3, column 'amount': 1.234 may mean 1.234 or 1234"):
        read_table(path)
    assert read_table(path, ReadOptions(decimal=","))["amount"].tolist() == [7, 1234]
    assert read_table(path, ReadOptions(decimal="."))["amount"].tolist() == [7, 1.234]
    assert read_table(saved("n;amount\na;0,5\nb;1.234\n"))["amount"].tolist() == [0.5, 1234]
    assert read_table(saved("n;amount\na;0.5\nb;1.234\n"))["amount"].tolist() == [0.5, 1.234]


@pytest.mark.parametrize("other", ["0,5", "0.5", "1,2", "7"])
def test_no_column_settles_anothers_decimal_mark(saved, other):
    with pytest.raises(InputError, match=r"column 'amount': 1.234 may mean"):
        read_table(saved(f"other;amount\n{other};1.234\n"))
    table = read_table(saved(f'other,small,large\n"{other}",1.234,"1,234"\n'))
    assert table[["small", "large"]].to_numpy().tolist() == [[1.234, 1234]]


def test_a_workbooks_own_numbers_ignore_the_decimal_mark_of_its_text(saved):
    buffer = io.BytesIO()
    pd.DataFrame({"typed": ["0,5", "2,5"], "own": [1.234, 5.678]}).to_excel(buffer, index=False)
    assert read_table(saved(buffer.getvalue())).to_numpy().tolist() == [[0.5, 1.234], [2.5, 5.678]]


def test_gaps_are_never_numbers_and_real_words_are_never_gaps(saved):
    path = saved("n,kind,land\n1,None,NA\n?,-,DE\nNA,,FR\n-999,a,NA\n")
    table = read_table(path)
    assert table["n"].isna().tolist() == [False, True, True, False]
    assert table["kind"].fillna("gap").tolist() == ["None", "-", "gap", "a"]
    assert table["land"].isna().sum() == 2
    own = read_table(
        saved("n,land\n1,NA\n-999,DE\n"), ReadOptions(missing=("-999",), not_missing=("na",))
    )
    assert own["land"].tolist() == ["NA", "DE"] and own["n"].isna().tolist() == [False, True]


def test_a_code_for_gaps_matches_however_the_number_is_written(saved):
    path = saved("n,m\n1.5,a\n-999.0,b\n-999,c\n -999.00,d\n")
    assert read_table(path, ReadOptions(missing=("-999",)))["n"].isna().sum() == 3
    with pytest.raises(InputError, match="'na' is given under both missing and not_missing"):
        ReadOptions(missing=("NA",), not_missing=("na",))


@pytest.mark.parametrize(
    "error",
    ["#DIV/0!", "#NAME?", "#WERT!", "#¡VALOR!", "#ДЕЛ/0!", "#NV", "#N/D", "Err:502", "#####"],
)
def test_a_spreadsheets_errors_among_numbers_are_gaps(saved, error):
    path = saved(f"n,m\n1,a\n{error},b\n{error},c\n{error},d\n2,e\n")
    with pytest.warns(FrwoWarning, match=r"row 3, column 'n'.*error.*3 of 5 rows"):
        np.testing.assert_array_equal(read_table(path)["n"], [1, np.nan, np.nan, np.nan, 2])


def test_tags_and_codes_with_a_hash_are_no_errors(saved):
    tags = ["#Yes!", "#NV", "#A12", "#1", "plain"]
    assert read_table(saved(pd.DataFrame({"tag": tags, "n": 1})))["tag"].tolist() == tags


def test_codes_keep_their_leading_zeros(saved):
    table = read_table(saved("zip,n\n00731,0\n58200,10\n,0.5\n"))
    assert table["zip"].tolist()[:2] == ["00731", "58200"] and table["n"].tolist() == [0, 10, 0.5]


def test_gaps_among_coded_groups_are_gaps_whatever_else_is_called_missing(saved):
    for gap in (".", "NaN"):
        path = saved(f"sex,y\n1,0\n2,1\n{gap},1\n")
        with pytest.raises(InputError, match="row 4, column 'sex': the group is missing"):
            read_labelled_table(path, Roles("y", 1, ("sex",)), ReadOptions(missing=("unknown",)))


def test_codes_that_are_equal_as_numbers_stay_apart(saved):
    path = saved("code,y\n" + "".join(f"{c},1\n" for c in ("1.1", "1.10", "01", "1", "1.0", "1E0")))
    codes = read_table(path, ReadOptions(categorical=("code",)))["code"]
    assert codes.tolist() == ["1.1", "1.10", "01", "1", "1", "1E0"]


@given(
    st.text(
        st.characters(categories=["L", "Sc", "Sm"], exclude_characters="|"), min_size=1, max_size=6
    )
)
def test_valid_utf_8_is_never_taken_for_another_encoding(saved, word):
    assert read_raw_table(saved(f"a,b\n{word}100,2\n")).cells["a"].tolist() == [f"{word}100"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("word", ["€", "é", "±5 µm", "°C ½", "ÅÄÖ", "“x”"])
def test_a_short_file_full_of_signs_is_decoded(saved, encoding, word):
    table = read_table(saved(f"{word};b\n{word};992,5 €\n".encode(encoding)))
    assert table.to_dict("list") == {word: [word], "b": [992.5]}


@pytest.mark.parametrize(
    "pack",
    [
        *(lambda raw, level=level: bz2.compress(raw, level) for level in (1, 5, 9)),
        *(lambda raw, level=level: gzip.compress(raw, level, mtime=0) for level in (0, 9)),
        lambda raw: lzma.compress(raw, preset=0),
        lambda raw: gzip.compress(raw[:7], mtime=0) + gzip.compress(raw[7:], mtime=0),
    ],
)
def test_any_compression_is_unpacked_whatever_the_files_name(saved, pack):
    assert read_table(saved(pack(b"a,b\n1,2\n3,4\n"))).to_numpy().tolist() == [[1, 2], [3, 4]]


def test_a_cell_may_be_of_any_length(saved):
    limit, note = csv.field_size_limit(), "a, b\n" * 60_000
    sheet = read_raw_table(saved(pd.DataFrame({"id": [1, 2], "note": [note, "x"]})))
    assert sheet.cells["note"].tolist() == [note, "x"] and csv.field_size_limit() == limit


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "notes",
    [
        ["late", '"', "ok", '"', "x"],
        ["late", '"', '"', '"', "x"],
        ['"late', "a", "b", '5"', "x"],
        ["a", '"Hub" town', "b", "c", '"open'],
        ['"open', "a", '"open too', "b", "c"],
    ],
)
@pytest.mark.parametrize("order", ["id note y", "note id y", "id y note", "id note note2 y"])
def test_ditto_marks_and_stray_quotes_lose_no_row(saved, separator, notes, order):
    columns = {"id": list("12345"), "note": notes, "note2": notes, "y": list("ynyny")}
    wanted = {name: columns[name] for name in order.split()}
    rows = [order.split(), *zip(*wanted.values(), strict=True)]
    path = saved("".join(separator.join(row) + "\n" for row in rows))
    with pytest.warns(FrwoWarning, match="a quotation mark encloses no value"):
        assert read_raw_table(path).cells.to_dict("list") == wanted


@LENIENT
@given(st.lists(st.text(st.sampled_from('ab ,;"\n'), max_size=12), min_size=1, max_size=6))
def test_properly_quoted_cells_are_never_taken_for_stray_quotes(saved, notes):
    # Such a note is written just as two rows with a ditto mark each would be.
    assume(not any(re.fullmatch(r" *,.*\n.*, *", note, re.S) for note in notes))
    table = pd.DataFrame({"id": range(len(notes)), "note": notes, "y": "yes"})
    read = read_raw_table(saved(table), ReadOptions(separator=",")).cells["note"]
    assert read.str.strip(" ").tolist() == [note.strip(" ") for note in notes]


def test_lines_that_may_be_rows_or_one_cell_get_a_warning(saved):
    with pytest.warns(FrwoWarning, match="row 2: quotation marks join lines"):
        table = read_table(saved('who,where\nAl,"1 Road\nTown, Land"\nBo,Here\n'))
    assert table["who"].tolist() == ["Al", "Bo"]


HEAD, BODY = "id,debt,income,town\n", "a,2,40,x\nb,3,50.5,y\nc,1,60,x\n"


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (HEAD + BODY + "Total,6,150.5,\n", "row 5 is taken for totals"),
        (HEAD + BODY + "Total:,6,999,all\n", "row 5 is taken for totals"),
        (HEAD + BODY + "Jumlah,6,150.5,\n", "row 5 is taken for totals"),
        (HEAD + BODY + ",6,150.5,\n", "row 5 is taken for totals"),
        (HEAD + BODY + "\nGrand total,7,,\nAverage,2,50,\n", "rows 6, 7 are taken for totals"),
        (HEAD + BODY.replace("c,", "North total,5,90.5,\nc,"), "row 4 is taken for totals"),
        (HEAD + "Total,6,150.5,-\n" + BODY, "row 2 is taken for totals"),
        (HEAD + ",EUR,EUR/year,\n" + BODY, "row 2 is taken for the columns' units"),
        (HEAD + "(code),(k$),-,[name]\n" + BODY, "row 2 is taken for the columns' units"),
        (HEAD + BODY + "\nSource: the bank\nDraft,,,\n", "from row 6 on .*taken for a note"),
        (HEAD + "----,--- ,---,----\n" + BODY + "=====\n", None),
        (HEAD + ",EUR,EUR,\n" + BODY + "Total,6,150.5,\n", "row 2 .* units|row 6 .* totals"),
        (HEAD + ",-,-,\n" + BODY, None),
        ("```\n" + HEAD + BODY + "```\n", None),
        ("id,Money,,town\n" + HEAD + BODY, None),
        ("|" + (HEAD + ":--,---,---,--:\n" + BODY).replace(",", "|").replace("\n", "|\n|"), None),
    ],
)
def test_rows_that_are_no_cases_are_left_out(saved, content, warning):
    clean = read_table(saved(HEAD + BODY)).to_dict("list")
    with pytest.warns(FrwoWarning, match=warning) if warning else contextlib.nullcontext():
        assert read_table(saved(content)).to_dict("list") == clean


@pytest.mark.parametrize(
    "content",
    [
        HEAD + BODY + "Total,4,70,Paris\n",
        HEAD + BODY + "d,6,70,\n",
        HEAD + "d,?,,x\n" + BODY,
        "loss,debt\nPartial,1\nTotal,\nTotal,5\nTotal,2\n",
        "id,sex,kids,town\na,f,1,x\nb,m,1,y\nc,f,0,x\nd,m,2,\n",
        "id,rating,kids,debt\n1,Good,1,5\n2,Poor,1,5\n3,Good,0,5\n4,Average,2,\n",
        "name,age,income\nAnna,30,100\nSuma,40,\nBob,50,300\nCy,20,200\n",
        "damage,age,repair,paid\nPartial,30,500,1\nTotal,40,,0\nPartial,50,700,1\nTotal,20,,1\n",
        "left,right\n+,-\n-,-\n+,+\n-,+\n",
    ],
)
def test_cases_that_resemble_such_rows_stay(saved, content):
    assert len(read_table(saved(content))) == 4


@pytest.mark.parametrize(
    "rows",
    [
        "Total,7,160 a,2,40 b,3,50 c,1,60 d,1,10",
        "a,2,40 b,3,50 c,1,60 d,1,10 Total,7,160 Mean,1.75,40 Median,1.5,45",
        "a,2,40 b,3,50 Subtotal,5,90 c,1,60 d,1,10 Subtotal,2,70 Total,7,160",
    ],
)
def test_totals_that_lack_no_cell_are_known_by_their_sums(saved, rows):
    with pytest.warns(FrwoWarning, match="taken for totals"):
        table = read_table(saved("\n".join(["id,debt,income", *rows.split()])))
    assert table["id"].tolist() == list("abcd")


def test_fitting_assumes_no_decimal_point_beside_a_feature_with_decimal_commas(saved):
    path = saved('income,fee,y\n950,"12,5",1\n45.000,"3,25",0\n')
    with pytest.raises(InputError, match=r"45.000 may mean 45 or 45000. Column 'fee'"):
        read_labelled_table(path, Roles("y", 1))
    german = read_labelled_table(path, Roles("y", 1), ReadOptions(decimal=","))
    assert german.features["income"].tolist() == [950, 45_000]
    unused = read_labelled_table(path, Roles("y", 1, drop=("fee",)))
    assert unused.features["income"].tolist() == [950, 45]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("a,b\n1,2\n3,4\n1,1\n5,7\n", "row 5 is read as a case, though its numbers are the sums"),
        ("a,b\nx,2\ny,4\nz,1\nTotal,99\n", "row 5 is read as a case, though it starts with"),
        ("39,f,no\n50,f,no\n38,m,yes\n41,m,no\n20,f,no\n", "seems to have no header"),
    ],
)
def test_a_row_that_may_be_no_case_or_no_header_gets_a_warning(saved, content, warning):
    with pytest.warns(FrwoWarning, match=warning):
        assert len(read_table(saved(content))) == 4


def test_a_header_under_a_wide_title_is_pointed_out(saved):
    path = saved("Made,today,by,us\nDraft,,,\n" + HEAD + BODY)
    with pytest.raises(InputError, match=r"no column 'town'.* add header_row=3\.$"):
        read_labelled_table(path, Roles("town", "x"))
    assert len(read_labelled_table(path, Roles("town", "x"), ReadOptions(header_row=3))) == 3


def test_many_valued_decisions_must_all_be_named(saved):
    bands = np.array(["Low", "Medium", "High"])[LOANS["age"] % 3]
    path, roles = (
        saved(LOANS.assign(approved=bands)),
        vars(ROLES) | {"decision_positive": ("high", "medium")},
    )
    with pytest.raises(InputError, match=r'more than two values.*decision_negative=\["Low"\]'):
        read_labelled_table(path, Roles(**roles))
    cases = read_labelled_table(path, Roles(**roles | {"decision_negative": ("low",)}))
    assert np.array_equal(cases.decisions, bands != "Low")
    assert cases.decision.words == ("Low", "High or Medium")


def test_long_ids_stay_apart(saved):
    table = read_table(saved("id,x\n9007199254740993,1\n9007199254740992,2\n"))
    assert table["id"].nunique() == 2


def two_sheets():
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as book:
        for name in ("2023", "2024"):
            pd.DataFrame({"year": [int(name)]}).to_excel(book, sheet_name=name, index=False)
    return buffer.getvalue()


def two_files():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in ("2023", "2024"):
            archive.writestr(f"{name}.csv", f"year\n{name}\n")
    return buffer.getvalue()


@pytest.mark.parametrize(("content", "part"), [(two_sheets, "2024"), (two_files, "2024.csv")])
def test_one_of_several_tables_must_be_chosen(saved, content, part):
    with pytest.raises(InputError, match=r"more than one.*'2023.*--sheet 2023"):
        read_table(saved(content()), ReadOptions(given_as="flag"))
    assert read_table(saved(content()), ReadOptions(sheet=part))["year"].tolist() == [2024]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows under its header"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "row 3 has 2 cells .* header in row 1 has 3"),
        ("a,b,c\n1,2,3\n\n4,5,5,5\n6,7,8\n", "row 4 has 4 cells"),
        ('a,b\n1,2\n3,"x,y\n5,6\n', "row 3 cannot be split.*quotation mark"),
        (HEAD + "code,EUR,EUR,name\n" + BODY, "row 2 has words .* like a row of units"),
        ("amount\n1,5\n2,5\n3,5\n", "row 2 has 2 cells .*set separator"),
        ("a,b\n1,2\n".encode("utf-16-le"), "is not text.*utf-16-le"),
        ("a,A \n1,2\n", "columns 1 and 2 are both called"),
        ("a;b,c\n1;2,3\n", "splits as well at commas as at semicolons"),
        ("a,b\n" + "1,2\n" * 20 + "1,2O\n", r"row 22, column 'b': '2O' is not a number"),
        ("a;b\n" + "1;2,5\n" * 20 + "1;2.5\n", r"row 22.*decimal mark is not the ','"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", "is not text"),
        (b"PAR1 and no more", "damaged Parquet"),
        (b"\xd0\xcf\x11\xe0 and no more", "cannot be opened as a workbook"),
        (gzip.compress(b"a,b\n1,2\n" * 50, mtime=0)[:-9], "damaged or encrypted archive"),
        (",".join(map(str, range(2001))) + "\n", "2,001 columns, and the limit is 2,000"),
    ],
)
def test_a_file_that_cannot_be_read_is_explained(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content))


@pytest.mark.parametrize("form", ["windows", "gzip", "zip", "xlsx"])
def test_the_limit_on_bytes_is_on_what_a_file_unpacks_to(saved, monkeypatch, form):
    monkeypatch.setattr(reader, "MAX_BYTES", 50_000)
    with pytest.raises(InputError, match="which is the limit"):
        read_table(saved(SAVED[form](pd.concat([LOANS[:10]] * 150, ignore_index=True))))


def changed(row, **values):
    table = LOANS.astype(object)
    table.loc[row, list(values)] = list(values.values())
    return table


@pytest.mark.parametrize(
    ("table", "roles", "message"),
    [
        (changed(3, sex=None), {}, r"row 5, column 'sex': the group is missing, in 1 of 200"),
        (changed([3, 4], sex="nan"), {}, r"in 2 of 200.*If 'nan' is a real value"),
        (changed(3, age=None), {}, "column 'age': the group is missing"),
        (changed(3, approved=" "), {}, "row 5, column 'approved': the past decision is missing"),
        (changed(3, approved="Y"), {}, "row 5, column 'approved': .*more than two values"),
        (changed(slice(None, None, 4), income="unknown"), {}, "'unknown' is not a number"),
        (LOANS, {"group": ("age>=400",)}, "has age<400. Choose a cut"),
        (LOANS, {"decisions": "income", "decision_positive": ">0"}, "past decision is missing"),
        (LOANS, {"group": (), "decisions": "age", "decision_positive": ">0"}, "on both sides"),
        (changed(3, client=None), {}, "the id is missing"),
        (changed(3, repaid="yse"), {}, r"row 5.*must have two values.*'yse' \(1\)"),
        (changed(3, income=1e39), {}, "row 5, column 'income': the number is beyond"),
        (LOANS.assign(repaid="yes"), {}, "every known outcome is repaid = yes"),
        (LOANS, {"label": "repayed"}, "no column 'repayed'. Did you mean 'repaid'"),
        (LOANS, {"positive": 1}, r"has no value 1. It has 'no' \(\d+\), 'yes'"),
        (LOANS, {"favourable": "good"}, "the outcomes are 'no' and 'yes'"),
        (LOANS, {"decision_positive": None}, "go together"),
        (LOANS, {"group": ("repaid",)}, "named as the label and as the group"),
        (LOANS, {"drop": ("SEX",)}, "'sex' is named under both group and drop"),
        *(
            (LOANS, {"decisions": None, "decision_positive": None, **role}, "so needs decisions")
            for role in ({"unseen_if": "no"}, {"decision_negative": ("no",)})
        ),
        (LOANS, {"group": ("client",), "id": None}, "200 groups, and the limit is 100"),
        (LOANS, {"group": ("town>3",)}, "column 'town'.* is not a number"),
        (
            loans(1100).assign(name=lambda t: "x" + t["client"]),
            {},
            r"'name' has more than 1,000.*drop=\[\"name",
        ),
    ],
)
def test_a_table_that_does_not_fit_its_roles_is_explained(saved, table, roles, message):
    with pytest.raises(InputError, match=message):
        read_labelled_table(saved(table), Roles(**vars(ROLES) | roles))


def test_labels_and_decisions_may_be_cuts_truth_values_or_numbers(saved):
    table = LOANS.assign(flag=(LOANS["age"] > 30) * 1.0, income=LOANS["income"].fillna(0))
    cases = read_labelled_table(saved(table), Roles("income", "> 3000", (), "<=3000", "flag", 1))
    assert np.array_equal(cases.y, table["income"] > 3000) and cases.favourable == 0
    assert np.array_equal(cases.decisions, table["age"] > 30)
    assert np.array_equal(
        read_labelled_table(saved(table), Roles("repaid", False)).y, table["repaid"] == "no"
    )


def test_a_value_that_yaml_has_made_a_truth_value_or_a_number_finds_its_cell(saved):
    assert find_value(False, ["Yes", "No"]) == "No" and find_value(True, ["0", "1"]) == "1"
    assert find_value(1, ["02", "01"]) == "01" and find_value(1.1, ["1.10", "1.2"]) == "1.10"
    assert find_value(1, ["01", "001"]) is None and find_value(1, ["01", "1"]) == "1"
    groups = read_labelled_table(saved(LOANS), Roles("repaid", True, ("approved",))).groups
    wanted = [False, "YES", "approved no", "maybe"]
    assert groups.names == ["approved no", "approved yes"]
    assert list(map(groups.find, wanted)) == [0, 1, 0, None]


def test_dropping_a_column_that_is_cut_leaves_only_the_side_of_the_cut(saved):
    with pytest.warns(FrwoWarning, match="the model reads the group: whether age>=40"):
        cases = read_labelled_table(saved(LOANS), Roles(**vars(ROLES) | {"drop": ("age",)}))
    assert list(cases.features) == ["income", "town"] and len(cases.groups.names) == 4


def test_two_combinations_never_merge(saved):
    table = pd.DataFrame({"a": ["x, y", "x"] * 2, "b": ["z", "y, z"] * 2, "y": [0, 0, 1, 1]})
    groups = read_labelled_table(saved(table), Roles("y", 1, ("a", "b"))).groups
    assert groups.of_row.tolist() == [1, 0, 1, 0] and len(set(groups.names)) == 2


def test_columns_that_are_no_features_are_named_with_the_reason(saved):
    table = LOANS.assign(day="31.01.2024", blank=None, code=LOANS["age"] % 3)
    options = ReadOptions(categorical=("CODE",))
    cases = read_labelled_table(
        saved(table.to_csv()), Roles(**vars(ROLES) | {"drop": ("town",)}), options
    )
    reasons = {"town": "dropped", "(column 1)": "row names", "day": "dates", "blank": "empty"}
    assert cases.left_out == reasons and cases.schema.categorical == ["code"]


@pytest.mark.parametrize(
    ("columns", "roles", "expected"),
    [
        ({}, {}, []),
        ({}, {"id": None}, ["'client' looks like an id"]),
        (
            {"id_client": lambda t: t.index // 3},
            {"id": None, "drop": ("client",)},
            ["'id_client' may be the id of people with several rows"],
        ),
        ({"ref": lambda t: "r" + t["client"]}, {}, ["'ref' looks like an id"]),
        (
            {"paid": lambda t: (t["repaid"] == "yes") * t["age"]},
            {},
            ["'paid' is nearly a copy of the outcome"],
        ),
        ({"zip": lambda t: (t["age"] % 3).map("0073{}".format)}, {}, ["'zip' is read as amounts"]),
        ({"late": lambda t: t["age"].where(t["repaid"] == "no")}, {}, ["'late' is nearly a copy"]),
        ({"band": lambda t: t["approved"] + "!"}, {}, ["'band' is nearly a copy of the past"]),
        (
            {"sex": lambda t: ["male.", *t["sex"][1:]]},
            {"group": ("sex",)},
            ["only in punctuation"],
        ),
        ({"sex": lambda t: ["\uff4dale", *t["sex"][1:]]}, {"group": ("sex",)}, []),
        *(
            (
                {"repaid": lambda t, fill=fill: t["repaid"].mask(t["approved"] == "no", fill)},
                {},
                ["filled in"],
            )
            for fill in ("yes", "no")
        ),
        ({}, {"decision_positive": "no"}, ["look backwards: approved = no"]),
    ],
)
def test_suspicious_tables_get_a_warning(saved, columns, roles, expected):
    found = list(
        find_doubts(
            read_labelled_table(saved(LOANS.assign(**columns)), Roles(**vars(ROLES) | roles))
        )
    )
    assert len(found) == len(expected) and all(map(str.__contains__, found, expected))


def test_copied_rows_get_a_warning(saved):
    roles = Roles("repaid", "yes", drop=("client",))
    (warning,) = find_doubts(read_labelled_table(saved(pd.concat([LOANS, LOANS[:50]])), roles))
    assert "exact copies" in warning


def test_rows_that_share_a_common_value_are_no_copies(saved):
    table = LOANS[["income", "sex", "repaid"]].assign(owner=LOANS["age"] > 40)
    table.loc[::3, "income"] = 0
    assert read_labelled_table(saved(table), Roles("repaid", "yes")).person_ids is None


PIECES = [
    *(bytes([b]) for b in b',;\t"\n\r\0\xff\x81 .-%e('),
    b"NA",
    b"\xef\xbb\xbf",
    b"1e999",
    b"\xc2\xb2",
]


@pytest.mark.slow
@LENIENT
@pytest.mark.parametrize("form", SAVED)
def test_no_damage_to_a_file_gives_a_traceback(saved, form):
    whole, rng, outcomes = SAVED[form](LOANS[:25]), np.random.default_rng(0), set()
    for _ in range(30):
        content = bytearray(whole)
        for _ in range(rng.integers(4)):
            start = rng.integers(len(content) + 1)
            length = rng.choice([0, 1, 1, 7, 10**6], p=[0.3, 0.3, 0.2, 0.1, 0.1])
            content[start : start + length] = PIECES[rng.integers(len(PIECES))]
        try:
            outcomes.add(len(read_labelled_table(saved(bytes(content)), ROLES)) > 0)
        except InputError:
            outcomes.add(False)
    assert outcomes == {True, False}


@LENIENT
@given(st.text(st.sampled_from('ab1.,;"\n\r\t -%²٣'), max_size=40) | st.binary(max_size=40))
def test_any_bytes_give_a_table_or_a_message(saved, content):
    try:
        assert not read_table(saved(content)).empty
    except InputError as error:
        assert "/t" in str(error)


@given(st.lists(st.from_regex(r"-?[0-9]{1,5}(\.[0-9]{0,5})?", fullmatch=True), min_size=1))
def test_a_column_of_plain_numbers_reads_as_its_cells_do_one_by_one(texts):
    cells = DistinctCells(
        pd.Series([*texts, "1.234", "-999.001", "0.123"], dtype="str"), ReadOptions()
    )
    for mark, numbers in cells.numbers.items():
        np.testing.assert_array_equal(numbers, [parse_number(text, mark) for text in cells.texts])
