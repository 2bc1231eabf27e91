"""Each technique against the expert on the test rows: its losses, their noise, and the verdict."""

from collections.abc import Sequence

import numpy as np

from frwo.core.arrays import Ints
from frwo.core.intervals import Interval
from frwo.core.seeds import stream
from frwo.measures import DEFAULT_MARGIN
from frwo.measures.bootstrap import Estimate, PairedBootstrap
from frwo.measures.verdict import USEFULNESS, Verdict, judge
from frwo.pipeline.jobs import Run
from frwo.report.verdict_text import verdict_sentences
from frwo.studies.imitation.cases import Case, Row
from frwo.studies.imitation.trial import subdominance_measures


def people_tested(run: Run) -> Ints:
    """Each test row's person, numbered from 0. A run stores them only if someone has two rows."""
    return np.asarray(run.get("test_people", np.arange(len(run["test_labels"]))))


class AgainstExpert:
    """One case's techniques, each judged on its mean losses over the trials.

    The trials share their test rows, so one bootstrap of the test people serves them all.
    `rows` are the techniques to judge, by default all.
    """

    def __init__(
        self, case: Case, margin: float = DEFAULT_MARGIN, rows: Sequence[Row] = ()
    ) -> None:
        self.margin = margin
        self.measures = subdominance_measures(case.sample)
        rng = stream(case.sample["RANDOM_SEED"], "paired bootstrap", case.dataset)
        n_groups = len(case.sample["confusion_test"])
        bootstrap = PairedBootstrap(people_tested(case.sample), n_groups, rng)
        one_per_trial = {run["TRIAL"]: run for row in case.rows.values() for run in row.runs}
        expert = _mean_losses(bootstrap, [*one_per_trial.values()], self.measures, of_expert=True)
        self._intervals: dict[str, list[Interval]] = {}
        self._verdicts: dict[str, Verdict] = {}
        for row in rows or [row for row in case.rows.values() if row.runs]:
            losses = _mean_losses(bootstrap, row.runs, self.measures)
            self._intervals[row.name] = [losses[name].interval() for name in self.measures]
            if not row.n_failed and len(row.runs) == len(one_per_trial):
                self._verdicts[row.name] = judge(losses, expert, self.measures, margin)

    def loss_intervals(self, row: Row) -> list[Interval]:
        return self._intervals[row.name]

    def verdict(self, row: Row) -> Verdict | None:
        """None for a row that lacks some trial, since the others may be its luckiest."""
        return self._verdicts.get(row.name)

    def sentences(self, row: Row) -> list[str]:
        if verdict := self.verdict(row):
            return verdict_sentences(verdict, "it", "the expert")
        return ["It lacks some trials, so it gets no verdict."]


def _mean_losses(
    bootstrap: PairedBootstrap, runs: Sequence[Run], measures: list[str], of_expert: bool = False
) -> dict[str, Estimate]:
    names, by_trial = list(dict.fromkeys([*measures, USEFULNESS])), []
    for run in runs:
        y, groups = run["test_labels"], run["test_groups"]
        own = np.unpackbits(run["test_decisions"], count=len(y))
        decisions = run["test_expert_decisions"] if of_expert else own
        by_trial.append(bootstrap.losses(y, decisions, groups, names, is_reference=of_expert))
    return {name: Estimate.mean([trial[name] for trial in by_trial]) for name in names}
