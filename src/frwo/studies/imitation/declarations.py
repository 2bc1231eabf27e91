"""The techniques, experts, biases and measures that an experiment can name: ours and a user's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from frwo.core.errors import InputError
from frwo.measures.catalog import declare_measure
from frwo.measures.measure import Measure, MeasureLike
from frwo.pipeline.config.project import Project
from frwo.pipeline.config.settings import Layer, blaming
from frwo.studies.imitation.biases.catalog import BIASES, Bias, user_bias
from frwo.studies.imitation.experts.catalog import EXPERTS, Expert, technique_expert, user_expert
from frwo.studies.imitation.schema import SCHEMA
from frwo.techniques import TECHNIQUES, Technique
from frwo.techniques.catalog import RESERVED_NAMES
from frwo.techniques.user_defined import user_technique

T = TypeVar("T")


@dataclass(frozen=True)
class Declarations:
    """Each kind of thing by name. Only `measures` leaves the built-in ones out."""

    techniques: dict[str, Technique]
    experts: dict[str, Expert]
    biases: dict[str, Bias]
    measures: dict[str, Measure]

    def as_measures(self, names: Iterable[str]) -> list[MeasureLike]:
        """Put a user's measures in place of their names, which an estimator would not know."""
        return [self.measures.get(name, name) for name in names]


def read_declarations(layer: Layer, project: Project) -> Declarations:
    """Add a layer's TECHNIQUES, EXPERTS, BIASES and MEASURES to ours, and import what they name."""
    replaceable = TECHNIQUES.keys() - RESERVED_NAMES

    def add(key: str, known: dict[str, T], declare: Callable[[str, Any], T]) -> dict[str, T]:
        # The settings of a session from an earlier release lack some of the four keys.
        for name, entry in layer[key].value.items() if key in layer else ():
            with blaming(layer, key, name):
                if name in known and name not in replaceable:
                    raise InputError(f"the name {name!r} is taken. Give yours another.")
                known[name] = declare(name, entry)
        return known

    techniques = dict(TECHNIQUES)
    declare_technique = partial(user_technique, known=techniques, reserved=SCHEMA, project=project)
    add("TECHNIQUES", techniques, declare_technique)
    experts = EXPERTS | {n: EXPERTS.get(n, technique_expert(t)) for n, t in techniques.items()}
    return Declarations(
        techniques,
        add("EXPERTS", experts, lambda _, target: user_expert(target, project)),
        add("BIASES", dict(BIASES), lambda _, target: user_bias(target, project)),
        add("MEASURES", {}, declare_measure),
    )
