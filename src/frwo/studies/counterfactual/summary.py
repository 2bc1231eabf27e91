"""The short tables that end a session: one for each workflow that ran."""

import shlex
from collections.abc import Sequence

from frwo.pipeline.jobs import Run
from frwo.pipeline.study import Summary
from frwo.report.tables import spread_cell
from frwo.studies.counterfactual.comparisons import HOW_TO_EXPORT, TWO_MODELS, arrange
from frwo.studies.counterfactual.settings import ASSESS, REAL_DATA


def summarise(runs: Sequence[Run]) -> list[Summary]:
    comparisons, summaries = arrange(runs), []
    for workflow in dict.fromkeys(comparison.workflow for comparison in comparisons):
        own = [comparison for comparison in comparisons if comparison.workflow == workflow]
        figures = list(dict.fromkeys(figure for c in own for figure in c.figures()))
        header = ["Case", "Method", *(heading.replace(", ", ",\n") for _, heading, _ in figures)]
        rows = [
            [
                c.name,
                method,
                *(spread_cell(c.values(method, name), digits).text for name, _, digits in figures),
            ]
            for c in own
            for method in c.by_method
        ]
        notes = {
            ASSESS: "Unfairness is the share of decisions that would change if the individual had "
            "another level of the sensitive attributes.",
            REAL_DATA: TWO_MODELS,
        }.get(workflow, HOW_TO_EXPORT.format(shlex.quote(runs[0]["CONFIG_NAME"])))
        first = int(len(own) == 1)
        title = f"{workflow}, mean ± sd over trials"
        summaries.append(Summary(title, header[first:], [row[first:] for row in rows], [notes]))
    return summaries
