"""Files whose names are not valid UTF-8, as an old archive or a Windows share can leave them."""

import json
import os

import pytest

import frwo
from tests.loans import ROLES, loans

ODD = os.fsdecode(b"pr\xeats")
ESCAPED = r"pr\udceats"


@pytest.fixture
def table(lab):
    try:
        return lab.write(f"{ODD}/{ODD}.csv", loans(200).to_csv(index=False))
    except OSError:
        pytest.skip("This file system takes only UTF-8 names.")


@pytest.mark.slow
def test_a_table_is_fitted_decided_and_audited(lab, table):
    model, figures, page = (table.with_suffix(end) for end in (".frwo", ".json", ".html"))
    options = ["--out", str(model), "--json", str(figures)]
    lab.ok(str(table), *ROLES, *options, command="frwo-fit")
    assert ESCAPED in page.read_text("utf-8") and json.loads(figures.read_bytes())["verdict"]
    for end in (".csv", ".xlsx", ".parquet"):
        decided = table.with_name(f"{ODD} decided{end}")
        lab.ok(str(model), str(table), "--out", str(decided), command="frwo-predict")
        assert len(frwo.read_table(decided)) == 200
    page = table.with_name(f"{ODD} audit.html")
    options = ["--group", "sex", "--model", str(model), "--out", str(page)]
    lab.ok(str(table), *options, command="frwo-audit")
    assert ESCAPED in page.read_text("utf-8")


def test_a_notebook_can_show_the_results(table):
    roles = {"group": "sex", "decisions": "approved", "decision_positive": "yes"}
    fitted = frwo.fit_table(
        table,
        label="repaid",
        positive="yes",
        id="client",
        technique="post-proc-dp",
        quiet=True,
        **roles,
    )
    for result in (fitted, frwo.audit_table(table, **roles)):
        for text in (result.page, result._repr_html_(), repr(result), str(result)):
            text.encode()
        assert ESCAPED in result.page
