"""What the terminal shows when a session ends: the answer, and one short table."""

from collections.abc import Mapping, Sequence
from functools import cache

from frwo.pipeline.jobs import Run
from frwo.pipeline.study import Summary
from frwo.report.tables import FLAG, flag_note, spread_cell
from frwo.studies.imitation.conditions import (
    EASY_EXPERTS,
    HEADLINE,
    NEARLY_CONSTANT,
    Condition,
    Variant,
    find_conditions,
    has_easy_experts,
    nearly_constant,
    variant_names,
    variants_of,
)
from frwo.studies.imitation.inference import Inference, make_inference
from frwo.studies.imitation.report.answer import Infer, answer, qualifications
from frwo.studies.imitation.standings import ALL_DATASETS, Standings, standings_by_point

_MAX_COLUMNS = 4
_SCORES = "Test subdominance, as the mean ± sd of the runs. The expert scores 1; lower is better."
_RANKS = "Mean rank by test subdominance (1 is the best), with the number of datasets in brackets."


def summarise(runs: Sequence[Run]) -> list[Summary]:
    """Give the answer over a table: of ranks if there are enough datasets, or else of scores."""
    conditions = find_conditions(runs)
    if not conditions:
        return []
    points, infer = standings_by_point(conditions), cache(_infer_for_summary)
    if len(points) == 1 and points[0].has_ranks:
        table = _ranks(points[0])
    elif len(conditions) > _MAX_COLUMNS:
        table = _one_line_per_condition(conditions)
    else:
        table = _one_column_per_condition(conditions, infer)
    notes = [*table.notes, *qualifications(points)]
    if has_easy_experts(runs):
        notes.append(EASY_EXPERTS)
    if any(each.is_biased for each in conditions):
        notes.append(
            "Under a bias, the scores are against the biased expert and the biased labels."
        )
    opening = "\n".join(answer(points, infer)) or "No run succeeded."
    return [Summary(f"{opening}\n\n{table.title}", table.header, table.rows, notes)]


def _infer_for_summary(condition: Condition) -> Inference:
    """Judge only the variants that a summary speaks of, since a bootstrap of all takes long."""
    needed = dict.fromkeys(
        [condition.main_variant(), condition.best_rival(), *condition.ranked()[:1]]
    )
    return make_inference(condition, variants=[each for each in needed if each and each.runs])


def _on_the_best(condition: Condition, infer: Infer) -> str:
    best = condition.ranked()[0]
    verdict = " ".join(infer(condition).verdict_sentences(best))
    return f"{condition.name}: {best.name} came closest. {verdict}"


def _flag_notes(flags: Mapping[str, str]) -> list[str]:
    return [flag_note(NEARLY_CONSTANT, flags)] if flags else []


def _flagged(name: str, flags: Mapping[str, str]) -> str:
    return f"{name} {FLAG}" if name in flags else name


def _ranks(standings: Standings) -> Summary:
    by_scope = {scope: standings.mean_ranks(scope) for scope in standings.scopes}
    flags = standings.nearly_constant()
    rows = [
        [_flagged(entrant.name, flags), *(f"{ranks[entrant]:.1f}" for ranks in by_scope.values())]
        for entrant in by_scope[ALL_DATASETS]
    ]
    header = [f"{scope.capitalize()}\n({len(names)})" for scope, names in standings.scopes.items()]
    if flags:
        header.append(f"{FLAG} Decides nearly\neveryone alike in")
        for row, entrant in zip(rows, by_scope[ALL_DATASETS], strict=True):
            row.append(flags.get(entrant.name, ""))
    return Summary(_RANKS, ["Technique", *header], rows, [standings.rank_test()])


def _cell(variant: Variant | None, column: str = HEADLINE) -> str:
    if variant is None or not variant.runs:
        return "failed" if variant else ""
    failed = f" ({variant.n_failed} failed)" if variant.n_failed else ""
    return spread_cell(variant.values(column)).text + failed


def _one_column_per_condition(conditions: Sequence[Condition], infer: Infer) -> Summary:
    flags = nearly_constant(variants_of(conditions))
    rows = [
        [_flagged(name, flags), *(_cell(each.variants.get(name)) for each in conditions)]
        for name in variant_names(conditions)
    ]
    header = ["Technique", *(each.title(separator="\n") for each in conditions)]
    verdicts = [_on_the_best(each, infer) for each in conditions if each.ranked()]
    return Summary(_SCORES, header, rows, [*_flag_notes(flags), *verdicts])


def _one_line_per_condition(conditions: Sequence[Condition]) -> Summary:
    frwo = [each.main_variant() for each in conditions]
    rivals = [each.best_rival() for each in conditions]
    name = " or ".join(dict.fromkeys(v.name for v in frwo if v)).replace(" (", "\n(")
    columns = {"Condition": [each.name for each in conditions]}
    if name:
        columns[name] = [_cell(variant) + _flag_of(variant) for variant in frwo]
    if name and any(each.is_biased for each in conditions):
        unbiased = [_cell(variant, f"unbiased_{HEADLINE}") for variant in frwo]
        columns["and against the\nunbiased expert"] = unbiased
    if any(rivals):
        columns["Best rival"] = list(map(_cell, rivals))
        columns["which is"] = [v.name + _flag_of(v) if v else "" for v in rivals]
    notes = _flag_notes(nearly_constant(filter(None, [*frwo, *rivals])))
    return Summary(_SCORES, list(columns), list(zip(*columns.values(), strict=True)), notes)


def _flag_of(variant: Variant | None) -> str:
    return f" {FLAG}" if variant and variant.n_nearly_constant else ""
