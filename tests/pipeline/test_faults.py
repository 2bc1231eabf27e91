"""A short fault campaign, and proof that the campaign's checks can fail."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.fault_campaign import checks
from benchmarks.fault_campaign.project import STORE
from tests.lab import Lab


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the campaign needs Linux")
def test_a_short_campaign_changes_and_loses_nothing():
    words = [sys.executable, "-m", "benchmarks.faults", "--faults", "50", "--installed", "0"]
    done = subprocess.run(words, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.findall(r"(\d+) faults, 0 violations", done.stdout)[0]) >= 50


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("stored"), ALGORITHMS=["Post Proc DP"], N_TRIALS=1)
    lab.ok()
    return lab.root


@pytest.mark.parametrize(
    ("statement", "violation"),
    [
        ("DELETE FROM results WHERE rowid = 1", "is lost"),
        ("DELETE FROM sessions", "sessions are lost"),
        ("DELETE FROM shared", "changed"),
        ("UPDATE links SET result = NULL WHERE position = 1", "lost its result"),
        ("UPDATE results SET metrics = replace(metrics, '0.', '1.')", "changed"),
        (
            "INSERT INTO results SELECT 'new', key, 2, created, converged, shared_digest, settings,"
            " replace(metrics, '0.', '1.'), arrays FROM results LIMIT 1",
            "differs from that of unbroken work",
        ),
    ],
)
def test_the_checks_notice_a_change_or_a_loss(stored, tmp_path, statement, violation):
    before = checks.snapshot(stored)
    expected = {result[0]: checks.content(result) for result in before.results.values()}
    checks.check_step(checks.Snapshot(), before, expected)
    (tmp_path / STORE).parent.mkdir(parents=True)
    (tmp_path / STORE).write_bytes((stored / STORE).read_bytes())
    with closing(sqlite3.connect(tmp_path / STORE)) as db, db:
        db.execute(statement)
    with pytest.raises(checks.ViolationError, match=violation):
        checks.check_step(before, checks.snapshot(tmp_path), expected)
