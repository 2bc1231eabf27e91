import functools

from sklearn.ensemble import BaggingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from frwo.core.seeds import seeded_copy
from frwo.core.signatures import argument_names, takes, takes_anything, wanted_by


def _function(first, /, second, *more, third=0, **rest):
    pass


def test_only_arguments_that_can_be_named_are_offered():
    assert argument_names(_function) == ["second", "third"]
    assert argument_names(functools.partial(_function, 1, 2)) == ["third"]
    assert wanted_by(_function, first=1, third=3, more=4, function=5) == {"third": 3}
    assert takes_anything(_function)
    assert not takes_anything(takes)


def test_what_has_no_signature_takes_nothing():
    assert not takes(None, "seed")
    assert not takes(dict, "seed")


def test_a_seeded_copy_fills_open_seeds_at_any_depth_and_leaves_the_original():
    given = make_pipeline(BaggingClassifier(DecisionTreeClassifier(), random_state=7))
    copy = seeded_copy(given, lambda name: name.count("__"))
    assert (copy[0].random_state, copy[0].estimator.random_state) == (7, 2)
    assert given[0].estimator.random_state is None
