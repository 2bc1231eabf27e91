"""How much illness there was, and who bore it."""

from typing import Any

import numpy as np

from frwo.dynamics.disease.graphs import by_centrality
from frwo.studies.dynamics.measures.parts import ratio


def measures(env: Any, agent: Any) -> dict[str, Any]:
    params, health = env.initial_params, np.array(env.history.column("health_states"))
    sick = health == params.infectious_index
    found = {
        "sick_person_steps": sick.sum(),
        "ever_sick": sick.any(axis=0).mean(),
        "peak_prevalence": sick.mean(axis=1).max(),
        "final_prevalence": sick[-1].mean(),
    }
    halves = np.array_split(by_centrality(params.population_graph), 2)
    for name, people in zip(("central half", "peripheral half"), halves, strict=True):
        found[f"sick_steps/{name}"] = ratio(sick[:, people].sum(), len(people))
    for index, name in enumerate(params.state_names):
        found[f"curve/share/{name}"] = (health == index).mean(axis=1)
    return found
