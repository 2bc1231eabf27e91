"""Measures of accuracy and fairness, and the ways to compare deciders on them.

Every measure is a function of each group's confusion counts. A `Measure` (in `measure`) joins a
rate from `rates` to a kind from `kinds`, and `catalog` holds the built-in ones. `counts` turns rows
into counts and counts into losses, which `decisions` does for a user's own columns.

The rest builds on losses. `dominance` sets a model against an expert's demonstrations, `bounds`
allows for outcomes that were never seen, and `ranks` compares techniques over datasets. `bootstrap`
gives intervals from one sample and `across_splits` from several test sets. From either, `verdict`
decides whether one decider is better than another.
"""

from frwo.measures.decisions import losses, objectives
from frwo.measures.dominance import dominance_rate, subdominance
from frwo.measures.measure import Measure

__all__ = ["Measure", "dominance_rate", "losses", "objectives", "subdominance"]
