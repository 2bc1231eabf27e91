"""A made-up table of loans, and the ways in which people save such a table."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd

ROLES = "--label repaid --positive yes --group sex --decisions approved --decision-positive yes"
ROLES = [*ROLES.split(), "--id", "client"]


def loans(n=600, seed=0):
    rng = np.random.default_rng(seed)
    sex = rng.choice(["female", "male"], n)
    skill = rng.normal(size=n)
    table = pd.DataFrame(
        {
            "client": [f"{number:05}" for number in range(n)],
            "sex": sex,
            "age": rng.integers(20, 70, n),
            "income": (3000 + 700 * skill + rng.normal(0, 300, n)).round(2),
            "town": rng.choice(["Zürich", "Besançon", "Aix, Provence", 'The "Hub"'], n),
            "approved": np.where(skill + rng.normal(size=n) + (sex == "male") > 0.6, "yes", "no"),
            "repaid": np.where(2 * skill + rng.logistic(size=n) > -0.3, "yes", "no"),
        }
    )
    table.loc[::17, "income"] = np.nan
    table.loc[::23, "town"] = None
    return table


def _csv(table, encoding="utf-8", **options):
    return table.to_csv(index=False, **options).encode(encoding)


def _written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def _zipped(table):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("export/loans.csv", _csv(table))
            archive.writestr("__MACOSX/export/._loans.csv", b"\0\5")
            archive.writestr("README.txt", "about")

    return _written(write)


def _workbook(table):
    def write(buffer):
        with pd.ExcelWriter(buffer) as book:
            pd.DataFrame().to_excel(book, sheet_name="Sheet2")
            table.to_excel(book, sheet_name="Loans", index=False, startrow=2, startcol=1)
            book.sheets["Loans"]["A1"] = "Loans of 2024"

    return _written(write)


def _money(table, spell):
    return table.assign(income=table["income"].map(spell, na_action="ignore"))


def _european(number):
    return f"{number:,.2f} €".translate(str.maketrans(",.", ".,"))


def _shouting(table):
    loud = table.assign(sex=np.where(table.index % 3, table["sex"], table["sex"].str.upper() + " "))
    loud["town"] = loud["town"].where(table.index % 4 > 0, " " + loud["town"].str.normalize("NFD"))
    return _csv(loud)


SAVED = {
    "windows": lambda t: _csv(t, "cp1252", lineterminator="\r\n"),
    "excel utf-8": lambda t: _csv(t, "utf-8-sig", lineterminator="\r\n"),
    "excel unicode text": lambda t: _csv(t, "utf-16", sep="\t", lineterminator="\r\n"),
    "old mac": lambda t: _csv(t, lineterminator="\r"),
    "european": lambda t: _csv(t, "cp1252", sep=";", decimal=",", lineterminator="\r\n"),
    "european money": lambda t: _csv(_money(t, _european), "cp1252", sep=";"),
    "american money": lambda t: _csv(_money(t, "${:,.2f}".format)),
    "declared separator": lambda t: b"sep=|\n" + _csv(t, sep="|"),
    "title and blank rows": lambda t: (
        b"Loans, all of them\n\n" + _csv(t).replace(b"\n", b"\n\n", 9)
    ),
    "padded title": lambda t: (
        b"Loans;;;;;;\nMade;today;;;;;\n;;;;;;\n" + _csv(t, sep=";") + b";;;;;;"
    ),
    "r's write.table": lambda t: _csv(t, sep=" ", na_rep="NA", quoting=2),
    "all quoted": lambda t: _csv(t, quoting=1),
    "r": lambda t: t.to_csv(na_rep="NA").encode(),
    "trailing separators": lambda t: _csv(t).replace(b"\n", b",\n"),
    "case and spaces": _shouting,
    "joined exports": lambda t: _csv(t[:100]) + _csv(t[100:]),
    "joined excel exports": lambda t: _csv(t[:100], "utf-8-sig") + _csv(t[100:], "utf-8-sig"),
    "columns reversed": lambda t: _csv(t.iloc[:, ::-1]),
    "gzip": lambda t: gzip.compress(_csv(t), mtime=0),
    "zip": _zipped,
    "xlsx": _workbook,
    "parquet": lambda t: _written(t.astype({"sex": "category"}).to_parquet),
}
