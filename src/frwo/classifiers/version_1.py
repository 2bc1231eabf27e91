"""Upgrades of the classifiers' parts in a model file of format version 1."""

from collections.abc import Callable
from typing import Any

from frwo.classifiers.base_models.trees import Trees

Fields = dict[str, Any]


def _forest(fields: Fields) -> Fields:
    """Version 1 numbered each tree's nodes from 0."""
    if packed := fields.pop("packed_trees", None):
        fields["trees_"] = Trees.from_local_links(
            packed["sizes"],
            packed["left_child"],
            packed["right_child"],
            feature=packed["feature"],
            threshold=packed["threshold"],
            gaps_go_left=packed["missing_go_to_left"].astype(bool),
            share=packed["share"],
        )
    return fields


def _scorer(fields: Fields) -> Fields:
    return fields | {"takes_frame": fields["coder"] is None}


def _frwo(fields: Fields) -> Fields:
    return fields | {"search": "published", "policy_weights_": fields["weights_"][None]}


# By tag, a function from a part's fields in version 1 to its fields today.
UPGRADES: dict[str, Callable[[Fields], Fields]] = {
    "FRWO": _frwo,
    "forest": _forest,
    "scorer": _scorer,
}
