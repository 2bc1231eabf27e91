import http.server
import io
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest

from frwo import InputError
from frwo.data.acs import FIPS, acs_income
from frwo.data.builtin import load_dataset


def people(n=400):
    rng = np.random.default_rng(0)
    ranges = {"AGEP": (10, 80), "WKHP": (0, 60), "PWGTP": (0, 30), "PINCP": (-500, 120_000)}
    ranges |= {"SEX": (1, 3), "COW": (1, 5), "MAR": (1, 4), "POBP": (1, 6), "RAC1P": (1, 4)}
    ranges |= {"SCHL": (1, 25), "OCCP": (10, 9800), "RELP": (0, 18)}
    table = pd.DataFrame(
        {name: rng.integers(*span, n) for name, span in ranges.items()}, dtype=float
    )
    table.loc[::7, "COW"] = table.loc[::11, "WKHP"] = np.nan
    table.loc[1:3, ["AGEP", "WKHP", "PWGTP", "PINCP"]] = [
        [17, 1, 1, 50_000],
        [16, 1, 1, 900],
        [30, 9, 9, 100],
    ]
    return table.assign(SERIALNO="2018HU01")


def archive(member, table=None):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        zipped.writestr(member, (people() if table is None else table).to_csv(index=False))
        zipped.writestr("README.pdf", "about")
    return buffer.getvalue()


class Census(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", len(body or b"") + self.server.withheld)
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def census(monkeypatch, tmp_path):
    server = http.server.HTTPServer(("127.0.0.1", 0), Census)
    server.files = {
        "/csv_pma.zip": archive("psam_p25.csv"),
        "/csv_pms.zip": archive("psam_p28.csv"),
    }
    server.asked, server.withheld, server.cache = [], 0, tmp_path / "cache"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("FRWO_ACS_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("FRWO_DATA_DIR", str(server.cache))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()
    load_dataset.cache_clear()


def test_the_task_is_downloaded_once_and_filtered_as_defined(census):
    data, rows = acs_income("MA"), people().to_dict("records")
    kept = [r for r in rows if r["AGEP"] > 16 and r["PINCP"] > 100 and r["WKHP"] > 0 < r["PWGTP"]]
    assert data.y.tolist() == [row["PINCP"] > 50_000 for row in kept]
    assert data.z.tolist() == [row["RAC1P"] == 1 for row in kept]
    assert data.features["COW"].isna().tolist() == [np.isnan(row["COW"]) for row in kept]
    assert data.model_inputs(np.arange(100)).shape == (len(kept), 10)
    assert acs_income("MA") == data and census.asked == ["/csv_pma.zip"]
    assert len(FIPS) == 52 and [FIPS[s] for s in ("CA", "NY", "TX", "WY")] == [6, 36, 48, 56]


def test_raw_features_are_the_ten_of_folktables(census):
    published, raw = load_dataset("ACSIncome__MA"), load_dataset("ACSIncome__MA", features="raw")
    assert " ".join(published.features) == "AGEP SEX COW MAR POBP RAC1P"
    inputs = raw.model_inputs(np.arange(100))
    assert " ".join(inputs) == "AGEP COW SCHL MAR OCCP POBP RELP WKHP SEX RAC1P"
    assert list(inputs.select_dtypes("number")) == ["AGEP", "SCHL", "WKHP"]
    assert raw.features[published.features.columns].equals(published.features)
    assert np.array_equal(raw.y, published.y) and census.asked == ["/csv_pma.zip"]


@pytest.mark.parametrize(
    ("body", "withheld", "cause"),
    [
        (None, 0, "404"),
        (archive("psam_p25.csv"), 9, "9 more expected"),
        (b"<html>Try later</html>", 0, "not a whole zip"),
        (archive("psam_p25.csv").replace(b"2018HU01", b"2018HU02", 1), 0, "CRC"),
        (archive("psam_p28.csv"), 0, "does not hold psam_p25.csv"),
        (archive("psam_p25.csv", people().drop(columns="MAR")), 0, "MAR"),
        (archive("psam_p25.csv", people().assign(RAC1P=None)), 0, "RAC1P, is missing"),
    ],
    ids=range(7),
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(census, body, withheld, cause):
    census.files["/csv_pma.zip"], census.withheld = body, withheld
    with pytest.raises(InputError, match=rf"http://127.*csv_pma.zip .*{cause}.*cache/csv_pma.zip"):
        acs_income("MA")
    assert list(census.cache.iterdir()) == []


def test_a_copy_placed_by_hand_works_offline_and_a_damaged_one_is_named(census):
    census.cache.mkdir()
    (census.cache / "csv_pma.zip").write_bytes(archive("psam_p25.csv"))
    people().to_csv(census.cache / "psam_p28.csv")
    assert acs_income("MA").checksum == acs_income("MS").checksum and census.asked == []
    (census.cache / "csv_pma.zip").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"csv_pma\.zip cannot be used.*Delete it"):
        acs_income("MA")


def test_the_paper_preset_plans_all_four_datasets_and_acs_runs(census, make_lab):
    lab = make_lab(ALGORITHMS=["Post Proc DP", "FRWO Table"], N_TRIALS=1, N_DATASET_SAMPLES=None)
    lab.ok("paper", "--preset", "paper", command="frwo-init")
    plan = lab.ok("--root", "paper", "--config", "main", "--dry-run", "--allow-untuned").out
    assert "360 runs" in plan and plan.count("ACSIncome__MS /") == 90
    lab.ok("--config", "main", "--set", 'SELECTED_DATASETS=["ACSIncome__MA"]')
    assert lab.results()["converged"].tolist() == [True] * 6
    unlisted = lab.refused("--config", "main", "--set", 'SELECTED_DATASETS=["ACSIncome__CA"]')
    assert "Add 'ACSIncome__CA: {}' under 'datasets:'" in unlisted
