"""One trial: build, simulate and measure."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from frwo import dynamics
from frwo.core.errors import InputError
from frwo.core.reuse import clock
from frwo.core.seeds import derive_seed
from frwo.dynamics.state import Array
from frwo.pipeline.jobs import Outcome, Settings, load_function
from frwo.studies.dynamics.build import Contacts, build_agent, build_env
from frwo.studies.dynamics.measures import allocation, college, disease, lending
from frwo.studies.dynamics.measures.promises import Auditor

CURVE = "curve/"
_CURVE_POINTS = 101
_TAKEN = (
    *("family", "steps_run", "untrained", "measures", "ranges", "seconds"),
    *("error", "warnings", "converged"),
)
_FAMILIES: dict[str, tuple[type, Callable[[Any, Any], dict[str, Any]]]] = {
    "lending": (dynamics.LendingEnv, lending.measures),
    "allocation": (dynamics.LocationAllocationEnv, allocation.measures),
    "college": (dynamics.CollegeAdmissionsEnv, college.measures),
    "disease": (dynamics.InfectiousDiseaseEnv, disease.measures),
}


def family_of(env: Any) -> str | None:
    return next((name for name, (kind, _) in _FAMILIES.items() if isinstance(env, kind)), None)


def run(settings: Settings, code: Mapping[str, str], contacts: Contacts | None) -> Outcome:
    start, env = clock(), build_env(settings, code, contacts)
    agent, family, n_steps = build_agent(settings, code, env), family_of(env), settings["N_STEPS"]
    sampled = np.unique(np.linspace(0, n_steps - 1, _CURVE_POINTS).round().astype(int))
    auditor = Auditor(sampled) if Auditor.suits(env, agent) else None
    leads = settings["LOOP"] == "stackelberg" or (settings["LOOP"], family) == ("auto", "college")
    loop = dynamics.run_stackelberg_simulation if leads else dynamics.run_simulation
    # No case or grid value is in the seeds, so all meet the same luck and can be compared in pairs.
    seeds = [
        derive_seed(settings["RANDOM_SEED"], who, settings["TRIAL"]) for who in ("env", "agent")
    ]
    loop(env, agent, None, n_steps, *seeds, on_step=auditor)

    found = _FAMILIES[family][1](env, agent) if family else {}
    found |= auditor.measures(env) if auditor else {}
    if "MEASURES" in code:
        found |= _checked(load_function(code["MEASURES"])(env, agent), len(env.history))
    arrays = {k: _at(v, sampled) for k, v in found.items() if k.startswith(CURVE)}
    metrics = {k: float(v) for k, v in found.items() if not k.startswith(CURVE)}
    about = {"family": family or settings["ENV"], "steps_run": len(env.history)}
    about |= {"untrained": agent.is_untrained, "ranges": _ranges(env, n_steps)}
    # The store sorts a mapping's keys, and the report wants them in this order.
    about |= {"measures": "\n".join(found), "seconds": clock() - start}
    return Outcome(metrics | about, arrays | {f"{CURVE}step": sampled})


def _ranges(env: Any, n_steps: int) -> dict[str, list[float]]:
    """The least and the greatest value of each measure whose range the environment decides."""
    params, ranges = env.initial_params, dict[str, list[float]]()
    if isinstance(env, dynamics.LendingEnv):
        ranges["loans"] = [0, n_steps]
    if isinstance(env, dynamics.DelayedImpactEnv):
        top = np.shape(env.history[0].state.cluster_probabilities)[1] - 1
        ranges |= {"credit": [0, top], "credit_gap": [0, top]}
        ranges |= {"credit_change": [-top, top], "credit_gap_change": [-top, top]}
    if isinstance(env, dynamics.CollegeAdmissionsEnv):
        ranges["threshold"] = [params.score_params.min, params.score_params.max]
    if isinstance(env, dynamics.InfectiousDiseaseEnv):
        ranges["sick_steps"] = [0, n_steps]
        ranges["sick_person_steps"] = [0, n_steps * len(params.population_graph)]
    return ranges


def _at(curve: Any, steps: Array) -> Array:
    """NaN after the end of a run that ended early."""
    padded = np.append(np.asarray(curve, dtype=float), np.nan)
    return np.asarray(padded[np.minimum(steps, len(padded) - 1)])


def _checked(found: Any, n_steps: int) -> dict[str, Any]:
    if not isinstance(found, Mapping) or not found:
        raise InputError(f"MEASURES must return a dict of numbers, not {found!r}.")
    for name, value in found.items():
        if not isinstance(name, str) or name.isupper() or name in (*_TAKEN, f"{CURVE}step"):
            raise InputError(f"MEASURES gave the name {name!r}, which is taken or is not text.")
        is_curve = name.startswith(CURVE)
        if not (np.shape(value) == (n_steps,) if is_curve else isinstance(value, numbers.Real)):
            raise InputError(
                f"MEASURES gave {name} the shape {np.shape(value)}. Give one number, or under a "
                f"name that starts with {CURVE} one for each of the {n_steps} logged steps."
            )
    return dict(found)
