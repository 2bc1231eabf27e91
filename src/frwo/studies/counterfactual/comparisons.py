"""Runs arranged by point and method, and what to say of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from frwo.pipeline.jobs import Run
from frwo.studies.counterfactual.settings import ASSESS, LEARN, METHODS, PREPROCESS, REAL_DATA

# Each workflow's figures: the result, its heading and its digits.
FIGURES: dict[str, tuple[tuple[str, str, int], ...]] = {
    PREPROCESS: (
        ("gap_before", "Gap between levels, before", 3),
        ("gap_after", "Gap between levels, after", 3),
        ("state_rmse", "Error against the true states", 3),
    ),
    LEARN: (("agreement", "Agreement with the log", 3),),
    ASSESS: (("value", "Value", 2), ("unfairness", "Unfairness", 3)),
    REAL_DATA: (
        ("value", "Value, all states", 2),
        ("initial_value", "Value, first states", 2),
        ("unfairness", "Unfairness, shared model", 3),
        ("held_out_unfairness", "Unfairness, held-out model", 3),
        ("true_unfairness", "True unfairness", 3),
    ),
}
TWO_MODELS = (
    "From a log, unfairness can only be judged under a learned model. The shared model is fitted "
    "on everyone, so it repeats the sequential preprocessor's errors and flatters it. The held-out "
    "model is fitted on the test individuals alone, and its own errors count against the policy."
)
HOW_TO_EXPORT = "Write the results out with: frwo-export {} FOLDER"


@dataclass(frozen=True)
class Comparison:
    """The finished runs of one point of the grid."""

    name: str
    by_method: Mapping[str, Sequence[Run]]

    @property
    def sample(self) -> Run:
        return next(iter(self.by_method.values()))[0]

    @property
    def workflow(self) -> str:
        return str(self.sample["WORKFLOW"])

    def titled(self, title: str) -> str:
        return title if self.name == "default" else f"{title}: {self.name}"

    def values(self, method: str, figure: str) -> list[float]:
        return [run[figure] for run in self.by_method[method] if run.get(figure) is not None]

    def mean(self, method: str, figure: str) -> float:
        return fmean(self.values(method, figure))

    def figures(self) -> list[tuple[str, str, int]]:
        """Those that some method has."""
        own = FIGURES[self.workflow]
        return [f for f in own if any(self.values(method, f[0]) for method in self.by_method)]

    def sentences(self) -> list[str]:
        lead = next(iter(self.by_method))
        if self.workflow == PREPROCESS:
            before, after = (self.mean(lead, f"gap_{when}") for when in ("before", "after"))
            return [
                f"The {lead} preprocessor takes the gap between the levels' mean states from "
                f"{before:.2f} to {after:.2f} standard deviations."
            ]
        if self.workflow == LEARN:
            share = self.mean(lead, "agreement")
            return [f"The {lead} policy advises the logged action at {share:.0%} of unseen steps."]
        named = [
            method for method in self.by_method if method in (lead, "custom", "unaware", "full")
        ]
        return [self._verdict(method) for method in named]

    def _verdict(self, method: str) -> str:
        share = f"{self.mean(method, 'unfairness'):.1%} of its decisions"
        if self.workflow == REAL_DATA:
            held_out = self.mean(method, "held_out_unfairness")
            share += f" by the shared model and {held_out:.1%} by the held-out one"
        return (
            f"The {method} policy has the value {self.mean(method, 'value'):.2f}, and belonging "
            f"to another level would change {share}."
        )


def arrange(runs: Sequence[Run]) -> list[Comparison]:
    found: dict[str, dict[str, list[Run]]] = {}
    for run in runs:
        if run["converged"]:
            found.setdefault(run["POINT"], {}).setdefault(run["METHOD"], []).append(run)
    return [
        Comparison(name, {method: own[method] for method in METHODS if method in own})
        for name, own in found.items()
    ]
