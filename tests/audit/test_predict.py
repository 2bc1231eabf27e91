"""Deciding a batch: each cell means what it meant in fitting, and comes back as it came."""

import csv
import datetime as dt
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import frwo
from frwo import InputError, ReadOptions
from frwo.core.errors import FrwoWarning
from tests.lab import Lab

FIT, PREDICT = {"command": "frwo-fit"}, {"command": "frwo-predict"}
ROLES = (
    "--label repaid --positive yes --group sex --id client --categorical zip --categorical grade"
)
ROLES = [*ROLES.split(), "--technique", "forest-post-proc-dp"]


def people(n=400):
    """Every column has cells whose meaning a small batch could not show, and sways the outcome."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "client": [f"{number:04}" for number in range(n)],
            "sex": rng.choice(["f", "m"], n),
            "income": rng.integers(20_000, 99_000, n),
            "ratio": rng.uniform(0.2, 4, n).round(3),
            "years": rng.choice(np.array([1, 5, 9, "None", "?"], dtype=object), n),
            "kids": rng.choice(["None", "1", "2", "3+", "-", ""], n),
            "grade": rng.choice(["1", "2", "?", ""], n),
            "zip": rng.choice(["00731", "04410", "58200"], n),
            "town": rng.choice(["Zürich", "Aix, Provence", "€"], n),
            "owner": rng.choice([True, False], n),
            "shift": rng.choice([dt.time(6), dt.time(14, 30)], n),
        }
    )
    signs = [
        *(table["income"] > 55_000, table["ratio"] < 2, table["years"] == 9, table["owner"]),
        *(table["kids"] == "None", table["grade"] == "1", table["zip"] == "00731"),
        *(table["town"] == "Zürich", table["shift"] == dt.time(6)),
    ]
    return table.assign(repaid=np.where(sum(signs) + rng.normal(size=n) > 3, "yes", "no"))


PEOPLE = people()


def spelled(table, mark="."):
    """With thousands marks and three decimals, so that most numbers read two ways."""
    swap = str.maketrans(",.", ".,") if mark == "," else {}
    return table.assign(
        income=[f"{number:,}".translate(swap) for number in table["income"]],
        ratio=[f"{number:.3f}".translate(swap) for number in table["ratio"]],
        shift=[f"{time.hour}:{time.minute:02}" for time in table["shift"]],
    )


def as_excel_opens_it(table):
    return table.assign(client=table["client"].astype(int), zip=table["zip"].astype(int))


SAVE = {
    "csv": lambda t, path: spelled(t).to_csv(path, index=False),
    "windows": lambda t, path: spelled(t).to_csv(path, index=False, encoding="cp1252"),
    "plain": lambda t, path: as_excel_opens_it(t).to_csv(path, index=False, encoding="utf-16"),
    "xlsx": lambda t, path: as_excel_opens_it(t).to_excel(path, index=False, engine="openpyxl"),
    "parquet": lambda t, path: t.astype({"years": str, "ratio": "float32"}).to_parquet(path),
}
OTHER_LOCALE = {
    "semicolons": lambda t, path: spelled(t, ",").to_csv(path, index=False, sep=";"),
    "tabs": lambda t, path: spelled(t, ",").to_csv(path, index=False, sep="\t"),
    "commas": lambda t, path: spelled(t, ",").to_csv(path, index=False),
    "text cells": lambda t, path: spelled(t, ",").to_excel(path, index=False, engine="openpyxl"),
}
EXTRAS = ["1,2", "0,5", "0.5", "1.234", "None", "#REF!", "Total", "", "x;y", '5"']


def saved(lab, save, table):
    with (lab.root / "batch").open("wb") as file:
        save(table, file)
    return lab.root / "batch"


@pytest.fixture(scope="module", params=["csv", "xlsx"])
def fitted(request, tmp_path_factory):
    """A folder, a model fitted from one form of the table, and its decision for everyone."""
    lab = Lab(tmp_path_factory.mktemp("fitted"))
    lab.ok(str(saved(lab, SAVE[request.param], PEOPLE)), *ROLES, **FIT)
    model = frwo.load_model(lab.root / "model.frwo")
    return lab, model, model.predict(lab.root / "batch").to_numpy()


def batches(seed, count):
    """Some people in some order, with their columns shuffled among others that mean nothing."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        rows = rng.choice(len(PEOPLE), rng.choice([1, 1, 2, 3, 30]), replace=False)
        extras = {f"extra{n}": rng.choice(EXTRAS, len(rows)) for n in range(rng.integers(3))}
        table = PEOPLE.iloc[rows].assign(**extras)
        yield rows, table[rng.permutation(table.columns)]


@pytest.mark.slow
@pytest.mark.parametrize("form", SAVE)
def test_a_decision_depends_on_neither_other_rows_nor_other_columns_nor_the_format(fitted, form):
    lab, model, everyone = fitted
    assert len(set(everyone[:, 0])) == 2
    for rows, table in batches(list(SAVE).index(form), 15):
        decided = model.predict(saved(lab, SAVE[form], table))
        assert decided.to_numpy().tolist() == everyone[rows].tolist(), table


@pytest.mark.parametrize("form", OTHER_LOCALE)
def test_a_batch_from_another_locale_is_decided_alike_once_its_mark_is_named(fitted, form):
    lab, model, everyone = fitted
    for rows, table in batches(10, 8):
        path = saved(lab, OTHER_LOCALE[form], table)
        with pytest.raises(InputError, match=r'may mean .* Say which with decimal="\."'):
            model.predict(path)
        decided = model.predict(path, ReadOptions(decimal=","))
        assert decided.to_numpy().tolist() == everyone[rows].tolist()


def test_numbers_that_read_one_way_need_no_option_in_any_locale(fitted):
    lab, model, everyone = fitted
    rows = np.flatnonzero(PEOPLE["ratio"] < 1)
    lab.write("batch", PEOPLE.iloc[rows].to_csv(index=False, sep=";", decimal=","))
    assert model.predict(lab.root / "batch").to_numpy().tolist() == everyone[rows].tolist()


def test_no_batch_makes_a_person_pass_for_a_row_of_totals_or_units(lab):
    rng = np.random.default_rng(0)
    words = rng.choice(["Average", "Total", "many", "1", "2", ""], (200, 2))
    table = pd.DataFrame(words, columns=["a", "b"]).assign(y=rng.choice(["yes", "no"], 200))
    lab.write("t.csv", table.to_csv(index=False))
    lab.ok("t.csv", "--label", "y", "--positive", "yes", *ROLES[-2:], **FIT)
    model = frwo.load_model(lab.root / "model.frwo")
    for rows in ("many,many\n1,2\n2,1\n", "1,1\n2,1\nAverage,\n", "1,1\n2,1\nTotal,2\n"):
        assert len(model.predict(lab.write("batch.csv", "a,b\n" + rows))) == 3


def test_a_model_keeps_the_encoding_and_the_gap_words_of_its_table(lab):
    table = PEOPLE.assign(town=PEOPLE["town"].replace("Zürich", "Łódź"))
    table.loc[::7, "income"] = -999
    table.to_csv(lab.root / "t.csv", index=False, encoding="cp1250")
    lab.ok("t.csv", *ROLES, "--encoding", "cp1250", "--missing=-999", **FIT)
    model = frwo.load_model(lab.root / "model.frwo")
    clean = lab.write("clean.csv", table.replace(-999, np.nan).to_csv(index=False))
    assert model.predict(lab.root / "t.csv").equals(model.predict(clean))


def test_a_saved_model_holds_no_rare_value_of_its_table(lab):
    table = PEOPLE.assign(client="person-" + PEOPLE["client"])
    table.loc[:3, "town"], table.loc[0, "income"] = "Rarington", 7_654_321
    lab.ok(str(saved(lab, SAVE["csv"], table)), *ROLES, **FIT)
    with zipfile.ZipFile(lab.root / "model.frwo") as model:
        held = b"".join(map(model.read, model.namelist())).lower()
    assert b"income" in held and b"provence" in held
    for text in ("rarington", "person-", "7654321"):
        assert text.encode() not in held and text.encode("utf-32-le") not in held
    batch = saved(lab, SAVE["csv"], table.assign(town="Rarington"))
    with pytest.warns(FrwoWarning, match="rare or absent in fitting: 'rarington'"):
        frwo.load_model(lab.root / "model.frwo").predict(batch)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with a model that reads only the columns id and x."""
    lab = Lab(tmp_path_factory.mktemp("desk"))
    table = pd.DataFrame({"id": PEOPLE["client"], "x": PEOPLE["ratio"], "y": PEOPLE["repaid"]})
    lab.write("history.csv", table.to_csv(index=False))
    lab.ok("history.csv", "--label", "y", "--positive", "yes", "--id", "id", *ROLES[-2:], **FIT)
    return lab


def decide(desk, source, out):
    """The output's columns, less the two added ones, as another library reads them."""
    desk.said = desk.ok("model.frwo", source, "--out", out, **PREDICT).err
    if out.endswith(".parquet"):
        return parquet.read_table(desk.root / out).to_pydict()
    if out.endswith(".xlsx"):
        rows = openpyxl.load_workbook(desk.root / out).active.values
    else:
        with (desk.root / out).open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file, delimiter="\t" if out.endswith(".tsv") else ","))
    return {heading: cells for heading, *cells in zip(*rows, strict=True)}


def assert_same(columns, wanted):
    """The input's columns come first, with equal values of equal types."""
    assert list(columns) == [*wanted, "predicted_y", "probability_predicted_yes"]
    assert {name: list(map(repr, columns[name])) for name in wanted} == {
        name: list(map(repr, values)) for name, values in wanted.items()
    }


TEXTS = {
    "id": ["007", "12345678901234567890"],
    "x": ["NA", "12%"],
    " Post  Code": ["00731", "1.10"],
    "words": ["null", "  #N/A "],
    "note": ['two\nlines, "quoted"', "Łódź 👩"],
    "sign": ["-", "-5"],
}


@pytest.mark.parametrize("out", ["o.csv", "o.tsv", "o.xlsx", "o.parquet"])
def test_text_comes_back_as_it_came(desk, out):
    desk.write("in.csv", pd.DataFrame(TEXTS).to_csv(index=False))
    assert_same(decide(desk, "in.csv", out), TEXTS)


@pytest.mark.parametrize("out", ["o.xlsx", "o.parquet"])
def test_a_numeric_features_plain_numbers_become_numbers(desk, out):
    desk.write("in.csv", "id;x\na;0,30000000000000004\nb;-1,5\nc;\n")
    assert_same(decide(desk, "in.csv", out), {"id": list("abc"), "x": [0.1 + 0.2, -1.5, None]})
    desk.write("in.csv", "id,x\na,3\nb,0\n")
    assert_same(decide(desk, "in.csv", out), {"id": list("ab"), "x": [3, 0]})


TYPED = {
    "id": ["007", "=1+1"],
    "x": [1.234, None],
    "count": [3, -40],
    "owner": [True, False],
    "seen": [dt.datetime(2024, 1, 31), dt.datetime(2024, 2, 1, 9, 30, 15)],
    "at": [dt.time(9, 30), None],
    "took": [dt.timedelta(hours=30), dt.timedelta(minutes=5)],
}


def write_workbook(desk, columns, **formats):
    book = openpyxl.Workbook()
    for row in [list(columns), *zip(*columns.values(), strict=True)]:
        book.active.append(row)
    book.active["A3"].data_type = "s"
    for cell, number_format in formats.items():
        book.active[cell].number_format = number_format
    book.save(desk.root / "in.xlsx")


@pytest.mark.parametrize("source", ["in.xlsx", "in.parquet"])
@pytest.mark.parametrize("out", ["o.xlsx", "o.parquet"])
def test_typed_cells_come_back_with_their_types(desk, source, out):
    write_workbook(desk, TYPED)
    parquet.write_table(pa.table(TYPED), desk.root / "in.parquet")
    assert_same(decide(desk, source, out), TYPED)
    assert "In the output" not in desk.said


def test_typed_cells_come_back_as_text_and_a_guarded_formula_is_named(desk):
    write_workbook(desk, TYPED)
    texts = decide(desk, "in.xlsx", "o.csv")
    assert [texts[name][0] for name in list(TYPED)[:6]] == [
        *("007", "1.234", "3", "True", "2024-01-31", "09:30:00")
    ]
    assert texts["id"][1] == "'=1+1" and "column 'id' has an apostrophe" in desk.said


def test_a_workbook_keeps_its_mixed_cells_errors_and_number_formats(desk):
    mixed = {"id": ["a", "b"], "x": [0.25, "#DIV/0!"], "zip": [731, 4410], "any": [True, "n/a"]}
    write_workbook(desk, mixed, B2="0%", C2="00000", C3="00000")
    assert_same(decide(desk, "in.xlsx", "o.xlsx"), mixed)
    page = openpyxl.load_workbook(desk.root / "o.xlsx").active
    assert [page[cell].number_format for cell in ("B2", "C3", "D2")] == ["0%", "00000", "General"]
    assert page["B3"].data_type == "e"
    assert decide(desk, "in.xlsx", "o.csv")["zip"] == ["00731", "04410"]
    assert decide(desk, "in.xlsx", "o.parquet")["any"] == ["True", "n/a"]
    assert "column 'any' is text, since its cells differ in type" in desk.said


NOON = dt.datetime(2024, 1, 31, 12, tzinfo=dt.UTC)
# Each column of a Parquet file, its text, and what a workbook lacks in order to hold it.
RICH = {
    "long": (pa.array([2**63 - 1]), "9223372036854775807", "more than 15 digits"),
    "money": (pa.array([Decimal("0.12345678901234567891")]), "0.12345678901234567891", "15 digits"),
    "tags": (pa.array([["a", "é"]]), '["a", "é"]', "lists"),
    "home": (pa.array([{"floor": 2}]), '{"floor": 2}', "records"),
    "blob": (pa.array([b"\xff\x00"]), "ff00", "bytes"),
    "when": (pa.array([NOON], pa.timestamp("ms", "+01:00")), "2024-01-31 13:00:00", "time zone"),
    "born": (pa.array([dt.date(1850, 5, 1)]), "1850-05-01", "date before 1900"),
    "until": (pa.array([3_000_000], pa.date32()), "10183-09-21", "years 1900 to 9999"),
    "tick": (
        pa.array([1_000_000_001], pa.timestamp("ns")),
        "1970-01-01 00:00:01.000000001",
        "finer",
    ),
    "most": (pa.array([np.inf]), "inf", "infinity"),
}


def test_parquets_own_types_come_back_or_are_named(desk):
    kinds = {"kind": pa.array(["a"]).dictionary_encode(), "small": pa.array([None], pa.int8())}
    table = pa.table({"id": ["a"], "x": [1.5], **{n: own[0] for n, own in RICH.items()}, **kinds})
    parquet.write_table(table, desk.root / "in.parquet")
    desk.ok("model.frwo", "in.parquet", "--out", "o.parquet", **PREDICT)
    assert frwo.read_table(desk.root / "in.parquet")["until"].tolist() == ["10183-09-21"]
    before, after = (parquet.read_table(desk.root / name) for name in ("in.parquet", "o.parquet"))
    assert after.select(table.column_names).equals(before)
    for out in ("o.csv", "o.xlsx"):
        columns = decide(desk, "in.parquet", out)
        assert all(columns[name][0].startswith(text) for name, (_, text, _) in RICH.items()), (
            columns
        )
    for name, (_, _, lack) in RICH.items():
        assert any(f"{name!r}" in line and lack in line for line in desk.said.splitlines()), name


def test_a_parquet_file_of_pandas_keeps_its_index_and_its_types(desk):
    table = pd.DataFrame({"id": ["a", "b"], "x": [1.5, 2], "n": pd.array([2**62 + 1, None])})
    table = table.set_axis(["first", "second"])
    table.to_parquet(desk.root / "in.parquet")
    decide(desk, "in.parquet", "o.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(desk.root / "o.parquet").iloc[:, :-2], table)


@pytest.mark.parametrize(
    ("note", "message"),
    [("x" * 32_768, "the text has 32,768 characters"), ("a\x1bb", r"control character '\x1b'")],
    ids=["long", "control"],
)
def test_text_that_a_workbook_cannot_hold_is_refused(desk, note, message):
    desk.write("in.csv", f"id,x,note\na,1,{'x' * 32_767}\nb,2,{note}\n")
    error = desk.refused("model.frwo", "in.csv", "--out", "refused.xlsx", **PREDICT)
    assert "row 3, column 'note'" in error and message in error
    assert not (desk.root / "refused.xlsx").exists()
    assert decide(desk, "in.csv", "o.parquet")["note"][1] == note


def test_a_nameless_column_and_a_copied_one_come_back(desk):
    desk.write("in.csv", ",id,x,id\n0,a,1,a\n")
    decide(desk, "in.csv", "o.csv")
    header, row = (desk.root / "o.csv").read_text().splitlines()
    assert header.startswith(",id,x,id,predicted") and row.startswith("0,a,1,a,")


@pytest.mark.parametrize("out", ["own.csv", "own.xlsx", "own.parquet"])
def test_only_an_unchanged_earlier_output_is_replaced(desk, out):
    for rows in ("a,1\n", "a,1\n", "b,2\nc,3\n"):
        desk.write("in.csv", "id,x\n" + rows)
        assert len(decide(desk, "in.csv", out)["id"]) == rows.count("\n")
    with (desk.root / out).open("ab") as file:
        file.write(b"d,4,yes,1\r\n")
    for name in (out, "history.csv"):
        before = (desk.root / name).read_bytes()
        assert "left as it is" in desk.refused("model.frwo", "in.csv", "--out", name, **PREDICT)
        assert (desk.root / name).read_bytes() == before
