"""Everything that the study's report holds, in the order that it is read."""

from collections.abc import Iterator, Sequence

from frwo.core.grouping import grouped
from frwo.measures.catalog import DEFAULT_MARGIN
from frwo.pipeline.jobs import Run
from frwo.report.charts import Chart
from frwo.report.document import Findings, Section
from frwo.report.tables import Table
from frwo.report.text import listed
from frwo.report.verdict_text import verdict_rule
from frwo.studies.imitation.conditions import (
    EASY_EXPERTS,
    Condition,
    find_conditions,
    has_easy_experts,
    sharing,
)
from frwo.studies.imitation.experts.catalog import EXPERTS
from frwo.studies.imitation.inference import Inference, make_inference
from frwo.studies.imitation.named_measures import declared_measures
from frwo.studies.imitation.plan import expert_name
from frwo.studies.imitation.report import rank_tables, tables
from frwo.studies.imitation.report.ablations import ablation_charts
from frwo.studies.imitation.report.answer import Infer, answer, count_test_sets, qualifications
from frwo.studies.imitation.report.comparison_charts import bias_charts, lead_charts, pareto_charts
from frwo.studies.imitation.report.opening_charts import ranks_chart, scores_chart
from frwo.studies.imitation.report.sentences import condition_details
from frwo.studies.imitation.report.styles import group_name
from frwo.studies.imitation.report.technique_charts import curve_charts, technique_charts
from frwo.studies.imitation.standings import (
    ALL_DATASETS,
    MIN_DATASETS,
    Standings,
    standings_by_point,
)
from frwo.studies.trials import check_ran, span_text
from frwo.techniques import FRWO

MANY_GROUPS = (
    "With more than two groups, noise makes every gap look much wider than it is, except for rules "
    "that decide most people alike. The verdicts and the intervals of single gaps allow for that. "
    "Subdominance does not, so it favours such rules."
)
# A benchmark with more conditions than this gets only its most useful figures of single conditions.
_MAX_CONDITIONS = 8


def findings(
    runs: Sequence[Run], algorithm: str | None = None, margin: float = DEFAULT_MARGIN
) -> Findings:
    """Make the answer, tables and figures of a config's runs. See `frwo.build_report`."""
    # Ranks must count the variants whose every run failed. Other tables have no line for them.
    with_failures = [each for each in find_conditions(runs) if each.repetitions]
    points = standings_by_point(with_failures)
    conditions = [each.without_failures() for each in with_failures]
    runs = [run for run in runs if run["converged"]]
    if algorithm != FRWO:  # Naming the default is like naming none.
        check_ran(algorithm, dict.fromkeys(run["ALGORITHM"] for run in runs))
    inferences = {each.coordinates: make_inference(each, margin) for each in with_failures}

    def infer(condition: Condition) -> Inference:
        return inferences[condition.coordinates]

    opening, *of_other_points = (_opening_chart(standings, infer) for standings in points)
    pooled = [item for standings in points for item in _rank_items(standings, infer)]
    sections = [
        Section("The aims", [table for each in points for table in rank_tables.aim_tables(each)]),
        Section("Ablations", [*ablation_charts(conditions)]),
        Section("Ranks", [*of_other_points, *pooled]),
        *_sections_by_condition(conditions, infer, algorithm, margin),
    ]
    return Findings(
        answer=answer(points, infer),
        has_several_answers=len(points) > 1,
        figure=opening,
        limits=qualifications(points),
        details={each.name: condition_details(infer(each)) for each in conditions},
        caveats=[*_definitions(conditions, margin), *_limits(conditions, runs)],
        footnote=_footnote(conditions, runs),
        sections=sections,
    )


def _opening_chart(standings: Standings, infer: Infer) -> Chart:
    if standings.has_ranks:
        return ranks_chart(standings, ALL_DATASETS, infer)
    return scores_chart(standings, infer)


def _rank_items(standings: Standings, infer: Infer) -> Iterator[Table | Chart]:
    if len(standings.entrants) < 2:
        return
    for scope, datasets in standings.scopes.items():
        if scope != ALL_DATASETS and len(datasets) >= MIN_DATASETS:
            yield ranks_chart(standings, scope, infer)
        yield rank_tables.ranks_table(standings, scope, infer)
    if len(standings.datasets) > 1:
        yield rank_tables.ranks_by_dataset(standings)


def _sections_by_condition(
    conditions: Sequence[Condition], infer: Infer, algorithm: str | None, margin: float
) -> list[Section]:
    """Make every table of single conditions, and as many of their figures as are worth drawing."""
    is_large = len(conditions) > _MAX_CONDITIONS and all(c.n_test_sets > 1 for c in conditions)
    plotted = [alike[0] for alike in sharing(conditions, "dataset")] if is_large else conditions
    leads = [] if is_large else list(lead_charts(conditions))
    of_technique = []
    if algorithm or not is_large:
        of_technique = [*technique_charts(conditions, algorithm or FRWO), *curve_charts(conditions)]
    across_biases: list[Table | Chart] = [*bias_charts(conditions)]
    return [
        Section(
            "Who is better than the expert", [*tables.verdict_tables(conditions, infer, margin)]
        ),
        Section("Across biases", [*across_biases, *tables.across_bias_tables(conditions)]),
        Section("Who came closest", [*tables.subdominance_tables(conditions)]),
        Section("Is the difference real?", [*tables.difference_tables(conditions, infer)]),
        Section("Error against unfairness", [*pareto_charts(plotted, infer)]),
        Section("Measure by measure", [*leads, *tables.measure_tables(conditions)]),
        Section("Every measure at once", [*tables.dominance_tables(conditions)]),
        Section("How the techniques got there", of_technique),
        Section("Time", [tables.seconds_table(conditions)]),
    ]


def _footnote(conditions: Sequence[Condition], runs: Sequence[Run]) -> str:
    by_point = grouped(runs, lambda run: run.get("POINT"))
    counts = {len({run["TRIAL"] for run in at_point}) for at_point in by_point}
    trials = f"{span_text(counts)} {'trial' if counts == {1} else 'trials'}"
    each = "" if all(condition.n_test_sets == 1 for condition in conditions) else "each of "
    easy = " Fitted experts learn from fewer rows, so are easier to beat."
    source = f"From {trials} on {each}{count_test_sets(conditions)}."
    return source + easy if has_easy_experts(runs) else source


def _definitions(conditions: Sequence[Condition], margin: float) -> Iterator[str]:
    """Explain the page's terms, and say what its measures, experts and groups are."""
    yield (
        "An expert is a decision-maker that the techniques try to beat. A condition is one dataset "
        "and one expert, with or without a bias. A run fits one technique once, and scores it on "
        "one test set. The score is subdominance, which sums up how far a technique falls short "
        "of the expert: the expert itself scores 1, and lower is better. It is an average over "
        "the measures, so a technique can score under 1 and still lose on one of them."
    )
    techniques = [v.technique for each in conditions for v in each.variants.values()]
    if any(each.searches_weights for each in techniques):
        yield (
            "FRWO is Fairness Reward Weight Optimization. It runs twice: once with a search for "
            "its reward weights, and once with equal weights. A sentence about FRWO means the run "
            "with the search, if there is one, even if the other run did better. FRWO's best rival "
            "is the technique with the lowest score that is not a form of FRWO."
        )
    if any(each.is_control or each.controls for each in techniques):
        yield (
            "A control is a simple technique that shows what the base model achieves without our "
            "method. A like-for-like control sets group thresholds on the same base model that "
            "one of our techniques uses."
        )
    measures = dict.fromkeys(f"{m.name} ({m.label})" for each in conditions for m in each.measures)
    yield f"The measures, with the loss that each stands for, are {', '.join(measures)}."
    yield verdict_rule(margin)
    yield from dict.fromkeys(
        f"{name} is a measure that the config declares, on {listed([*map(str, measure.rates)])}. "
        f"Its loss is the {measure.label}."
        for each in conditions
        for variant in each.variants.values()
        for name, measure in declared_measures(variant.first).items()
    )
    experts = (expert_name(each.any_run) for each in conditions)
    facts = [f"{name} is {EXPERTS[name].about}." for name in experts if name in EXPERTS]
    for each in conditions:
        if groups := [repr(str(group)) for group in each.any_run["group_names"]]:
            facts.append(f"The groups of {each.dataset} are {listed(groups)}.")
    yield " ".join(dict.fromkeys(facts))


def _limits(conditions: Sequence[Condition], runs: Sequence[Run]) -> Iterator[str]:
    """Say what weakens the comparisons of this session."""
    if has_easy_experts(runs):
        yield EASY_EXPERTS
    if any(len(run["confusion_test"]) > 2 for run in runs):
        yield MANY_GROUPS
    if all(len(v.runs) == 1 for each in conditions for v in each.variants.values()):
        yield "Each technique ran once, so the tables give no standard deviation."
    if lacking := {
        f"{group_name(run, group)} of {run['DATASET']} has no {kind} test rows"
        for run in runs
        for group, totals in enumerate(run["confusion_test"].sum(axis=2))
        for kind, total in zip(("negative", "positive"), totals, strict=True)
        if total == 0
    }:
        yield (
            f"In some test set, {'; '.join(sorted(lacking))}. A gap that needs those rows leaves "
            "the group out, so no technique is called better there."
        )
