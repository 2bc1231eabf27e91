"""The one scoring of every technique's decisions."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, get_args

import numpy as np

from frwo.core.arrays import Floats, Ints
from frwo.core.errors import warn
from frwo.measures.catalog import PAPER_LOSSES
from frwo.measures.counts import confusion_counts, losses_from_counts, undefined_rates
from frwo.measures.dominance import Aggregate, SubdominanceEvaluator
from frwo.measures.measure import Measure
from frwo.pipeline.jobs import Settings
from frwo.studies.imitation.demonstrations import Splits
from frwo.studies.imitation.named_measures import find_measures, subdominance_measures
from frwo.studies.imitation.trial import DecidedSplit, Split


def score(
    splits: Splits, decisions: Mapping[str, Ints], settings: Settings, group_names: Sequence[str]
) -> tuple[dict[str, float], dict[str, Any]]:
    """Score a model's decisions on each split, beside the expert's.

    Parameters
    ----------
    splits, decisions : mapping
        By the split's name: its rows with the expert's decisions, and the model's decisions.
    settings : mapping
        The run's settings, which name the measures.
    group_names : sequence of str
        For warnings about a group.

    Returns
    -------
    metrics, arrays : dict
        The run's numbers and arrays, under the column names of docs/results.md.
    """
    measures = subdominance_measures(settings)
    listed = find_measures(settings["PERF_MEAS_OBJECTIVE_NAMES"], settings)
    reported = list(dict.fromkeys([*listed, *measures]))
    metrics, arrays = dict[str, float](), dict[str, Any]()
    for name, split in splits.items():
        model, model_by_demo = _counts(split, decisions[name])
        expert, expert_by_demo = _counts(split, split.decisions)
        losses = losses_from_counts(model_by_demo, measures, "skip")
        evaluator = SubdominanceEvaluator(losses_from_counts(expert_by_demo, measures, "skip"))
        metrics |= _subdominances(evaluator, losses, name)
        metrics[f"dominance_rate_{name}"] = evaluator.dominance_rate(losses)
        metrics |= _values(model, reported, f"muL_{name}_")
        metrics |= _values(expert, reported, f"muE_{name}_")
        metrics |= _values(expert_by_demo, reported, f"muE_{name}_", "_mean")
        metrics[f"positive_share_{name}"] = float(decisions[name].mean())
        arrays |= {
            f"confusion_{name}": model.astype(np.int64),
            f"expert_confusion_{name}": expert.astype(np.int64),
            f"L_{name}": losses,
            f"D_{name}": evaluator.demo_losses,
        }
        for reason in undefined_rates(model, reported, group_names or range(split.people.n_groups)):
            warn(f"On the {name} split a rate is undefined: {reason}.")
        if np.isnan(evaluator.demo_losses).any():
            warn(f"On the {name} split, subdominance leaves out terms undefined for the expert.")
    return metrics, arrays


def validation_scores(split: DecidedSplit, decisions: Ints, settings: Settings) -> dict[str, float]:
    """Give only the subdominances that `score` would give for the validation split."""
    losses, demo_losses = (
        losses_from_counts(_counts(split, each)[1], subdominance_measures(settings), "skip")
        for each in (decisions, split.decisions)
    )
    return _subdominances(SubdominanceEvaluator(demo_losses), losses, "val")


def _subdominances(evaluator: SubdominanceEvaluator, losses: Floats, name: str) -> dict[str, float]:
    return {
        f"{aggregate}_{kind}_subdominance_{name}": evaluator.subdominance(
            losses, aggregate=aggregate, relative=kind == "rel"
        )
        for aggregate, kind in product(get_args(Aggregate), ("abs", "rel"))
    }


def _counts(split: Split, decisions: Ints) -> tuple[Floats, Floats]:
    """Count the confusion cells on the whole split, and on each demonstration."""
    rows = (split.y, decisions, split.people.z, split.people.n_groups)
    return confusion_counts(*rows), confusion_counts(*rows, split.demonstrations)


def _values(counts: Floats, measures: list[Measure], prefix: str, end: str = "") -> dict[str, Any]:
    """Give each measure on its own scale, averaged over demonstrations if there are several."""
    losses = np.atleast_2d(losses_from_counts(counts, measures)).mean(axis=0).tolist()
    return {
        prefix + measure.name + end: loss if measure.name in PAPER_LOSSES else 1 - loss
        for measure, loss in zip(measures, losses, strict=True)
    }
