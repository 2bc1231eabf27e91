"""The page's sections on a rule: its less discriminatory alternatives, and the rule in words."""

from collections.abc import Iterator
from itertools import compress, pairwise

from frwo.audit.evaluation.alternatives import (
    Alternative,
    alternatives,
    as_alternative,
    changes_by_group,
)
from frwo.audit.evaluation.audit import Audit
from frwo.audit.evaluation.comparison import MODEL, PAST
from frwo.audit.evaluation.rule_facts import RuleFacts
from frwo.audit.models.fitting import learns_from_past
from frwo.audit.models.table_model import TableModel
from frwo.audit.page.figures import frontier_chart
from frwo.audit.page.sentences import NEARLY_BLIND
from frwo.audit.page.tables import share_cell, without_small_groups
from frwo.audit.page.wording import capitalised, decision_word, loss_name
from frwo.core.plurals import counted
from frwo.measures.verdict import USEFULNESS
from frwo.report.document import Section
from frwo.report.tables import Cell, Column, Table, figure_text
from frwo.report.text import listed

_ON_PROXIES = (
    "A separate model tried to recognise each group from the rule's columns alone, and was tested "
    "on people whom it had not seen. An AUC of 0.5 is a guess, and 1 means that the columns give "
    "the group away. The higher it is, the more a rule that never reads the group can still treat "
    "groups differently, whether to widen a gap or to close one."
)


def rule_sections(audit: Audit) -> list[Section]:
    """Make the sections, for an audit whose model is a rule."""
    model, facts = audit.model, audit.rule_facts
    assert model and facts
    items = [frontier_chart(audit)] if audit.frontiers else []
    steps = [_alternatives_table(audit, gap) for gap in audit.frontiers]
    findings = [line for gap in audit.frontiers for line in _on_alternatives(audit, gap)]
    details = [_features_table(audit, facts), without_small_groups(audit, _changes_table(audit))]
    details += [_proxies_table(facts)] if facts.proxies else []
    return [
        Section("Less discriminatory alternatives", [*items, *steps], findings),
        Section("The rule in words", [], list(_in_words(audit, model, facts))),
        Section("What it rests on, and whom it affects", details),
    ]


def _alternatives_table(audit: Audit, gap: str) -> Table:
    table, comparison, steps = audit.table, audit.comparison, alternatives(audit, gap)
    deciders = [name for name in (MODEL, PAST) if name in comparison.seen]
    marked = [as_alternative(audit, gap, name, comparison.seen[name]) for name in deciders]
    rules, good = [*steps, *marked], decision_word(table, table.favourable)

    def by_step(values: list[float]) -> list[Cell]:
        changes = [Cell(f"{round(after - before):+,}") for before, after in pairwise(values)]
        return [Cell(), *changes, *(Cell() for _ in marked)]

    disparity = capitalised(loss_name(table, comparison.measures[gap]))
    columns = [
        Column(disparity, [Cell(figure_text(rule.loss, 3)) for rule in rules]),
        Column("Error rate", [Cell(figure_text(rule.error, 3)) for rule in rules]),
        Column("Wrong decisions", [Cell(f"{rule.wrong:,.0f}") for rule in rules]),
        Column("Change in wrong decisions", by_step([rule.wrong for rule in steps])),
    ]
    if audit.options.rule.costs:
        columns.append(Column("Mean cost", [Cell(f"{rule.cost:,.3f}") for rule in rules]))
    for group in _least_and_most_favoured(audit, steps[0]):
        counts = [rule.favourable[group] for rule in steps]
        columns.append(Column(f"Change in {good} decisions: {group}", by_step(counts)))
    how_to_read = (
        "Each change is the difference from the line above, as a number of people out of the "
        f"{audit.rows.sum():,} judged. Small changes may be chance."
    )
    if audit.options.rule.selection_rate is not None:
        how_to_read += " Each rule was fitted to select the same share of people as the model."
    names = [rule.name for rule in rules]
    return Table(f"alternatives-{gap}", "What each step costs", how_to_read, "Rule", names, columns)


def _least_and_most_favoured(audit: Audit, rule: Alternative) -> list[str]:
    groups, sizes = audit.table.groups, audit.comparison.decided(MODEL).sum(axis=1)
    shares = {
        name: rule.favourable[name] / size
        for name, size in zip(groups.names[: groups.n_known], sizes, strict=False)
        if size and name in rule.favourable
    }
    ranked = sorted(shares, key=lambda group: shares[group])
    return list(dict.fromkeys(ranked[:1] + ranked[-1:]))


def _on_alternatives(audit: Audit, gap: str) -> Iterator[str]:
    """Say which of the frontier's rules have less disparity than each decider, at no more cost."""
    comparison, steps = audit.comparison, alternatives(audit, gap)
    disparity, has_costs = (
        loss_name(audit.table, comparison.measures[gap]),
        audit.options.rule.costs,
    )
    for decider, words in ((PAST, "the past decisions"), (MODEL, "the model")):
        if decider in comparison.seen:
            own = as_alternative(audit, gap, decider, comparison.seen[decider])
            found = [rule for rule in steps if rule.loss < own.loss and rule.cost <= own.cost]
            price = "at no higher cost" if has_costs else "with no more errors"
            claim = f"a smaller {disparity} than {words}, {price}"
            if not found:
                yield f"On these rows, none of the alternatives has {claim}."
                continue
            best = min(found, key=lambda rule: rule.loss)
            price = f"{best.wrong:,.0f} wrong decisions against {own.wrong:,.0f}"
            if has_costs:
                price = f"a mean cost of {best.cost:,.3f} against {own.cost:,.3f}"
            name = f"the {best.name}" if best is steps[0] else best.name
            yield (
                f"On these rows, {name.lower()} has {claim}: {best.loss:.3f} against "
                f"{own.loss:.3f}, and {price}."
            )
    is_blind = comparison.loss_of(audit.frontier_counts[gap], USEFULNESS) >= 0.5 - NEARLY_BLIND
    if blind := [rule.name.lower() for rule in compress(steps[1:], is_blind[1:])]:
        yield (
            f"Take care with {listed(blind)}. Such a rule tells the outcomes apart little better "
            "than deciding everyone alike, which closes most gaps by itself."
        )
    option = audit.table.raw.options.spell("limit", f"{gap}=LOSS")
    yield (
        "Those comparisons make no allowance for noise, and an alternative may widen other gaps. "
        f"To fit a rule with a disparity of your choice, and judge it in full, give {option}."
    )


def _in_words(audit: Audit, model: TableModel, facts: RuleFacts) -> Iterator[str]:
    table, cutoffs = audit.table, model.cutoffs
    cut = f"above the cut-off of {figure_text(cutoffs[-1], 4)}"
    if model.reads_group:
        pairs = zip(table.groups.names[: table.groups.n_known], cutoffs, strict=False)
        each = listed([f"{figure_text(cutoff, 4)} for {name!r}" for name, cutoff in pairs])
        cut = (
            f"above their group's cut-off ({each}; {figure_text(cutoffs[-1], 4)} if it is unknown)"
        )
    yield (
        f"Each person gets one score from {counted(table.features.shape[1], 'column')}, and the "
        f"average person scores 0. A score {cut} predicts {table.label.phrase(1)}, which is the "
        f"{decision_word(table, 1)} decision."
    )
    yield _aim(audit, model)
    if facts.features:
        yield f"The score rests most on {listed([each.name for each in facts.features[:3]])}."
    changes = changes_by_group(audit)
    gain, lose = sum(each.gain for each in changes), sum(each.lose for each in changes)
    yield (
        f"Against {_baseline(audit)}, it changes {(gain + lose) / audit.rows.sum():.1%} of the "
        f"decisions: {gain:,.0f} people gain a {decision_word(table, table.favourable)} decision, "
        f"and {lose:,.0f} lose one."
    )
    yield (
        f"Fitted again with another seed, it would decide {facts.changed_by_seed:,} of the "
        f"{len(table):,} cases differently ({facts.changed_by_seed / len(table):.1%}). Those "
        "decisions rest on the luck of the fit."
    )
    if facts.proxies:
        proxy = max(facts.proxies, key=lambda each: each.auc)
        yield (
            f"Its columns tell {proxy.group!r} from the others with an AUC of {proxy.auc:.2f}, "
            "where 0.5 is a guess and 1 is certainty. The most telling single column is "
            f"{proxy.column}."
        )
    yield (
        "With each decision, frwo-predict writes the columns that did most to push the row toward "
        f"{model.reasons_are_for}."
    )


def _aim(audit: Audit, model: TableModel) -> str:
    rule, table = model.classifier, audit.table
    if learns_from_past(table, audit.training_rows):
        aim = (
            "to beat the past decisions on every measure, by improving the measure on which it did "
            "worst against them"
        )
    elif rule.limits is None and rule.costs is None:
        aim = "for the lowest sum of the losses on the measures"
    else:
        aim = "for the fewest errors" if rule.costs is None else "for the lowest cost"
    if audit.limits:
        limits = [f"{limit:g} on the {loss_name(table, m)}" for m, limit in audit.limits.items()]
        aim += f", within a limit of {listed(limits)}"
    if rule.selection_rate is None:
        return f"It was fitted {aim}."
    share = (
        "the same share as before"
        if rule.selection_rate == "past"
        else f"{rule.selection_rate:.1%}"
    )
    decided, word = audit.comparison.decided(MODEL).sum(axis=0), decision_word(table, 1)
    return (
        f"It was fitted {aim}. Its cut-off was set to give the {word} decision to {share}, and "
        f"{decided[1] / decided.sum():.1%} of the rows judged get that decision."
    )


def _baseline(audit: Audit) -> str:
    return f"the {(PAST if PAST in audit.decisions else audit.plain).lower()}"


def _features_table(audit: Audit, facts: RuleFacts) -> Table:
    features, label = facts.features, audit.table.label
    columns = [
        Column("Share of the score", [Cell(f"{each.share:.0%}") for each in features]),
        Column(f"Toward {label.phrase(1)}", [Cell(each.raises or "varies") for each in features]),
        Column(f"Toward {label.phrase(0)}", [Cell(each.lowers or "varies") for each in features]),
    ]
    how_to_read = (
        "A column's share says how much of the scores' distance from the average is due to it. The "
        "table also says which of its values usually push the score each way, though that need not "
        "hold for every person."
    )
    names = [each.name for each in features]
    return Table("features", "The main columns", how_to_read, "Column", names, columns)


def _changes_table(audit: Audit) -> Table:
    changes, good = changes_by_group(audit), decision_word(audit.table, audit.table.favourable)
    columns = [
        Column(f"Gain a {good} decision", [share_cell(each.gain, each.rows) for each in changes]),
        Column("Lose one", [share_cell(each.lose, each.rows) for each in changes]),
    ]
    how_to_read = f"The model against {_baseline(audit)}, on the rows judged."
    names = [each.group for each in changes]
    return Table("changes", "Whose decisions change", how_to_read, "Group", names, columns)


def _proxies_table(facts: RuleFacts) -> Table:
    proxies = facts.proxies
    columns = [
        Column("AUC of all the columns", [Cell(f"{each.auc:.2f}") for each in proxies]),
        Column("Most telling column", [Cell(each.column) for each in proxies]),
        Column("Its AUC alone", [Cell(f"{each.column_auc:.2f}") for each in proxies]),
    ]
    title, names = "How well the columns reveal the group", [each.group for each in proxies]
    return Table("proxies", title, _ON_PROXIES, "Group", names, columns)
