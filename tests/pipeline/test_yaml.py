import pytest
from hypothesis import given
from hypothesis import strategies as st

from frwo import InputError
from frwo.pipeline.settings import parse_assignments
from frwo.pipeline.yaml_edit import REMOVE, edit_yaml
from frwo.pipeline.yaml_files import dump_yaml, parse_yaml, read_yaml

TEXT = "# café\na:\n  b: [1, 2]  # two\n  c:\n    - x\n\n# next\nd: 1e-5\n"
DATA = {"a": {"b": [1, 2], "c": ["x"]}, "d": 1e-5}


@pytest.mark.parametrize(
    ("text", "value"),
    [("1e-5", 1e-5), ("1.0e10", 1e10), ("1E3", 1e3), (".5", 0.5), ("-2", -2), ("1e", "1e")],
)
def test_numbers_read_alike_in_files_and_on_the_command_line(text, value):
    assert (
        parse_yaml(f"k: {text}").data == {"k": value} == parse_assignments("--set", [f"k={text}"])
    )


def test_yaml_1_1_surprises_are_off():
    data = parse_yaml("a: 010\nb: 1:30\nc: 2024-01-02\nNO: 1\n2018: 1_000").data
    assert data == {"a": 10, "b": "1:30", "c": "2024-01-02", "NO": 1, "2018": 1000}


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text("0123456789e.-_:abno ")
)


@given(st.dictionaries(st.text("01abe", min_size=1), SCALARS | st.lists(SCALARS), min_size=1))
def test_values_keep_their_type_when_written_and_read(data):
    assert repr(parse_yaml(dump_yaml(data)).data) == repr(data)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("cp1252"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace("\n", " \t\n").encode(),
        TEXT.replace(" ", "\xa0").encode(),
        b"---\n" + TEXT.rstrip().encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    (tmp_path / "c.yaml").write_bytes(saved)
    assert read_yaml(tmp_path / "c.yaml").data == DATA


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: a is already set on line 1"),
        ("a:\n  - b: 1\n    b: 2", "line 3: b is already set on line 2"),
        ("a: {b: 1, b: 2}", "b is already set"),
        ("a:\n\tb: 1", "line 2: YAML does not allow a tab"),
        ("a: [1, 2\nb: 3", "line 2: this is not valid YAML"),
        ("- a", "KEY: value"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a: &loop [*loop]", "not plain YAML"),
        ("a: \x00", "not plain YAML"),
    ],
)
def test_faults_name_their_line(text, message):
    with pytest.raises(InputError, match=message):
        parse_yaml(text)


@pytest.mark.parametrize(
    ("keys", "value", "data"),
    [
        (("a", "b"), "1e3", {"a": {"b": "1e3", "c": ["x"]}, "d": 1e-5}),
        (("a", "c"), {"y": 1}, {"a": {"b": [1, 2], "c": {"y": 1}}, "d": 1e-5}),
        (("a", "new", "deep"), 1, {"a": {**DATA["a"], "new": {"deep": 1}}, "d": 1e-5}),
        (("a", "c"), REMOVE, {"a": {"b": [1, 2]}, "d": 1e-5}),
        (("e",), None, {**DATA, "e": None}),
    ],
)
def test_an_edit_keeps_the_comments(keys, value, data):
    edited = edit_yaml(TEXT, {keys: value})
    assert parse_yaml(edited).data == data
    assert all(comment in edited for comment in ("# café", "# two", "# next"))


@pytest.mark.parametrize(
    "text", ["", "# only a comment", "a:", "a: {}", "{a: {b: 0}}", "a:\n  b:\n"]
)
def test_edits_of_empty_and_inline_mappings(text):
    assert parse_yaml(edit_yaml(text, {("a", "b"): 1})).data == {"a": {"b": 1}}
