"""Incidents found and missed, and how evenly."""

from typing import Any

import numpy as np

from frwo.dynamics.allocation.metrics import found_share
from frwo.studies.dynamics.measures.parts import by_part


def measures(env: Any, agent: Any) -> dict[str, Any]:
    history = env.history
    seen = np.cumsum(history.column("incidents_seen"), axis=0)
    occurred = np.cumsum(history.column("incidents_occurred"), axis=0)
    shares, units = found_share(seen, occurred), np.sum(history.actions(), axis=0)
    curves = {
        "discovered": seen.sum(axis=1),
        "missed": (occurred - seen).sum(axis=1),
        "discovery_gap": np.ptp(shares, axis=1),
    }
    found = {name: curve[-1] for name, curve in curves.items()}
    found |= {f"curve/{name}": curve for name, curve in curves.items()}
    if hasattr(agent, "largest_gap"):
        found["largest_planned_gap"] = agent.largest_gap
    found |= by_part("attention", units / units.sum(), "site")
    found |= by_part("found_share", shares[-1], "site")
    return found | by_part("curve/rate", np.transpose(history.column("incident_rates")), "site")
