import pytest

from tests.promises.surface import breaks, broken, recorded, surface


def test_every_released_name_argument_flag_and_key_still_works():
    now = surface()
    assert broken(recorded(), now) == {}
    assert recorded() == now, "Record what is new: uv run python -m tests.promises.surface"


@pytest.mark.parametrize(
    ("new", "is_break"),
    [
        ("a b= c= * k= j=", False),
        ("a= b= k=", False),
        ("a b= *", True),
        ("a b * k=", True),
        ("a c= b= * k=", True),
        ("a * b= k=", True),
        ("a b= * k= j", True),
    ],
)
def test_what_counts_as_a_break(new, is_break):
    assert bool(breaks(["a", "b=", "*", "k="], new.split())) == is_break
