import numpy as np

from frwo.pipeline.config.project import Project
from frwo.pipeline.storage.lazy_rows import lazy_rows
from frwo.pipeline.storage.lookup import find_session, open_store
from frwo.pipeline.storage.results import session_rows


def test_lazy_rows_equal_whole_ones_and_unpack_only_what_is_read(make_lab, monkeypatch):
    lab = make_lab(ALGORITHMS=["Post Proc DP", "Fair LogLoss DP"], EXPERT_ALGOS=["Dummy"])
    lab.ok()
    with open_store(Project(lab.root)) as store:
        session = find_session(store, "main", None)
        whole = session_rows(store, session, arrays=True)
        lazy = lazy_rows(session, store.runs(session.id, arrays=True))
    unpacked, read_array = [], np.lib.format.read_array
    monkeypatch.setattr(
        np.lib.format, "read_array", lambda *a, **k: unpacked.append(1) or read_array(*a, **k)
    )
    assert "test_scores" in lazy[1] and lazy[0].get("POINT") is None and not unpacked
    assert lazy[0]["test_labels"] is lazy[1]["test_labels"] and len(unpacked) == 1
    np.testing.assert_equal(list(map(dict, lazy)), whole)
