"""The type and range of each of the study's settings. A technique declares those of its own."""

import functools
import math
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from frwo.classifiers.reward_weights.optimizers import OPTIMIZERS
from frwo.core.errors import InputError, suggest, unknown_name
from frwo.measures.catalog import find_measure, find_reward
from frwo.measures.measure import Measure
from frwo.pipeline.config.settings import checked_by, conform, list_of, number, one_of, whole
from frwo.pipeline.config.timeout import JOB_TIMEOUT, JOB_TIMEOUT_TYPE
from frwo.pipeline.config.user_code import own_code
from frwo.studies.imitation.biases.catalog import (
    BIASES,
    DECISION_BIASES,
    LABEL_BIASES,
    OFFERED,
    Bias,
)
from frwo.studies.imitation.experts.catalog import EXPERTS, Expert
from frwo.studies.imitation.named_measures import MEASURE_KEYS
from frwo.studies.imitation.protocol import PROTOCOL_SCHEMA
from frwo.studies.imitation.recipes import ExpertFit
from frwo.techniques import TECHNIQUES, Technique, full_names
from frwo.techniques.user_defined import json_value, plain_entry

# A user's measures, in a form that can key a cache.
_Measures = tuple[Measure, ...]


@functools.cache
def _measure_name(find: Callable[..., Measure], measures: _Measures) -> Any:
    declared = {measure.name: measure for measure in measures}
    return Annotated[str, AfterValidator(lambda name: find(name, declared).name)]


@functools.cache
def _measure_list(find: Callable[..., Measure], measures: _Measures, at_least: int = 0) -> Any:
    return list_of(_measure_name(find, measures), at_least)


def _check_weights(value: Any, name: Any, weight: Any) -> dict[str, float]:
    if not isinstance(value, dict) or not value:
        raise InputError(f"write weights as {{Acc: 2, DemPar: 0.5}}, not as {value!r}.")
    return {conform(name, k, "a weight"): conform(weight, w, k) for k, w in value.items()}


def _each(check: Callable[..., Any], at_least: int = 0, **context: Any) -> Any:
    """Make the type of a list whose entries `check(entry, **context)` puts in standard form."""
    return list_of(checked_by(functools.partial(check, **context)), at_least)


def _check_expert(entry: Any, experts: Mapping[str, Expert], measures: _Measures) -> Any:
    has_values = isinstance(entry, dict) and len(entry) == 1
    name = next(iter(entry)) if has_values else entry
    if not isinstance(name, str):
        raise InputError(
            f"{entry!r} is not an expert. Give a name, or 'OptClfMDPPol: {{Acc: 2, DemPar: 1}}'."
        )
    (known_as,) = full_names([name], experts)
    if known_as not in experts:
        own_goes = "under EXPERTS, as 'Name: my_module:MyClass'"
        raise InputError(unknown_name(name, "an expert", experts, own_goes))
    if not has_values:
        return known_as
    return {known_as: _check_expert_values(known_as, experts[known_as], entry[name], measures)}


def _check_expert_values(name: str, expert: Expert, values: Any, measures: _Measures) -> Any:
    if expert.takes_weights:
        weights = _check_weights(values, _measure_name(find_reward, measures), number())
        if not any(weights.values()):
            raise InputError(f"{name} needs a weight that is not 0.")
        return weights
    types = technique_schema({name: expert.model}, measures) if expert.model else {}
    types = {key: kind for key, kind in types.items() if key not in expert.keys}
    if not types or not isinstance(values, dict) or not values:
        form = f"'{name}: {{{next(iter(types))}: ...}}', or " if types else ""
        raise InputError(f"write this entry as {form}just {name}.")
    for key in values.keys() - types:
        raise InputError(f"{name} has no setting {key!r}. {suggest(key, types)}")
    return {key: conform(types[key], value, f"{name}: {key}") for key, value in values.items()}


def _check_bias(entry: Any, biases: Mapping[str, Bias], listed_in: str) -> list[Any]:
    name, *values = entry if isinstance(entry, list) and entry else [entry]
    known = [known for known, bias in biases.items() if listed_in in bias.lists]
    if name not in known:
        own_goes = "under BIASES, as 'Name: my_module:my_function'"
        what = "a bias for this list of [name, ...] entries"
        raise InputError(unknown_name(name, what, known, own_goes))
    bias = biases[name]
    values = values or list(bias.defaults)
    if not 0 <= len(bias.arguments) - len(values) <= bias.n_optional:
        hint = "" if name in BIASES else f" frwo itself supplies only {', '.join(OFFERED)}."
        raise InputError(f"write this entry as [{', '.join([name, *bias.arguments])}].{hint}")
    pairs = zip(bias.arguments.items(), values, strict=False)
    return [name, *(conform(kind, value, f"the {what} of {name}") for (what, kind), value in pairs)]


_OPTIMIZER = one_of(OPTIMIZERS, "an optimizer")


def _search(entry: Any) -> list[Any]:
    if not isinstance(entry, list) or len(entry) != 4 or entry[0] != "opt_debias":
        raise InputError(
            f"each entry is a list of its own, such as [opt_debias, scipy, DE, 200], not {entry!r}."
        )
    conform(_OPTIMIZER, f"{entry[1]}/{entry[2]}", "library/optimizer")
    return [*entry[:3], conform(whole(1), entry[3], "the budget")]


def _fractions(fractions: list[float]) -> list[float]:
    if len(fractions) != 3 or not math.isclose(sum(fractions), 1, abs_tol=1e-6):
        raise InputError("give training, validation and test shares that add up to 1.")
    return fractions


def _stratify(value: Any) -> Any:
    if value is not False and value not in ("zy", "y"):
        raise InputError(f"it must be zy, y or false, not {value!r}.")
    return value


def _device(text: str) -> str:
    if not re.fullmatch(r"cpu|mps|cuda(:\d+)?", text):
        raise InputError(f"write it as cpu, cuda, cuda:1, mps or null, not as {text!r}.")
    return text


JSON_VALUE = checked_by(json_value)
# The type of each kind of `Parameter` that takes no bounds or choices, and names no measure.
_KINDS = {
    "any": JSON_VALUE,
    "bool": bool,
    "text": str,
    "device": Annotated[str, AfterValidator(_device)],
    "optimizer": _OPTIMIZER,
    "searches": list_of(checked_by(_search)),
}
_MEASURE_KINDS = {"measures": find_measure, "rewards": find_reward}


@functools.cache  # Equal types then share one validator, which is slow to build.
def _type_of(
    kind: str, optional: bool, choices: tuple[str, ...], measures: _Measures, **bounds: Any
) -> Any:
    if choices:
        required = one_of(choices, "one of its choices")
    elif kind in ("int", "float"):
        limits = {name: bound for name, bound in bounds.items() if bound is not None}
        required = Annotated[whole(-(2**63)) if kind == "int" else number(), Field(**limits)]
    elif kind in _MEASURE_KINDS:
        required = _measure_list(_MEASURE_KINDS[kind], measures, 1)
    else:
        required = _KINDS[kind]
    return required | None if optional else required


def technique_schema(
    techniques: Mapping[str, Technique], measures: _Measures = ()
) -> dict[str, Any]:
    """Return the type of each of the techniques' settings, as their declarations give it."""
    return {
        key: _type_of(
            p.kind, p.optional, tuple(p.choices), measures, ge=p.minimum, gt=p.above, le=p.maximum
        )
        for technique in techniques.values()
        for key, p in technique.settings.items()
    }


def _by_name(entry: Any) -> Any:
    return Annotated[
        dict[str, entry], BeforeValidator(lambda value: {} if value is None else value)
    ]


# These are read first, since the other settings may name what they declare.
DECLARATION_SCHEMA = {
    "TECHNIQUES": _by_name(checked_by(plain_entry)),
    "EXPERTS": _by_name(own_code("my_module:MyClassifier")),
    "BIASES": _by_name(own_code("my_module:my_function")),
    "MEASURES": _by_name(JSON_VALUE),
}
_POSITIVE = number(gt=0)
_FIXED_SCHEMA = {
    "RANDOM_SEED": whole(0),
    "SELECTED_DATASETS": list_of(str, 1),
    "ALGORITHMS": list_of(str, 1),
    "N_TRIALS": whole(1),
    "N_DATASET_SAMPLES": whole(1) | None,
    "DATA_SPLIT_FRACTIONS": Annotated[list[_POSITIVE], AfterValidator(_fractions)],  # type: ignore[valid-type]
    "DATA_SPLIT_STRATIFY": checked_by(_stratify),
    "N_SUBDOMINANCE_GROUPS": whole(1),
    "EXPERT_FIT": one_of(get_args(ExpertFit), "a way to fit experts"),
    "N_EXPERT_DEMOS": whole(2),
    "SH_DEMO_CONSTRAINTS": one_of(("demographic_parity", "equalized_odds"), "a constraint"),
    "RUN_OPT_DEBIAS": bool,
    JOB_TIMEOUT: JOB_TIMEOUT_TYPE,
}


def study_schema(
    techniques: Mapping[str, Technique],
    experts: Mapping[str, Expert],
    biases: Mapping[str, Bias],
    measures: Mapping[str, Measure],
) -> dict[str, Any]:
    """Return the type of every setting, for a config that can name these things."""
    declared = tuple(measures.values())
    any_name, reward = _measure_name(find_measure, declared), _measure_name(find_reward, declared)
    return {
        **DECLARATION_SCHEMA,
        **_FIXED_SCHEMA,
        **PROTOCOL_SCHEMA,
        **dict.fromkeys(MEASURE_KEYS, _measure_list(find_measure, declared)),
        "EXPERT_ALGOS": _each(_check_expert, 1, experts=experts, measures=declared),
        LABEL_BIASES: _each(_check_bias, biases=biases, listed_in=LABEL_BIASES),
        DECISION_BIASES: _each(_check_bias, biases=biases, listed_in=DECISION_BIASES),
        "MANUAL_WEIGHT_ADJUST_LIST": _each(_check_weights, name=reward, weight=number()),
        "SUBDOM_WEIGHT_ADJUST_LIST": _each(_check_weights, name=any_name, weight=number(ge=0)),
        **technique_schema(techniques, declared),
    }


SCHEMA = study_schema(TECHNIQUES, EXPERTS, BIASES, {})
