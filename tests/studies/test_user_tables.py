from types import SimpleNamespace

from frwo.studies.user_tables import table_path


def test_a_path_written_on_windows_is_found(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "loans.csv").touch()
    found = table_path({"PATH": "data\\loans.csv"}, SimpleNamespace(root=tmp_path))
    assert found == tmp_path / "data" / "loans.csv"
