"""The audit's answer and its limits, in plain sentences."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from frwo.audit.evaluation.alternatives import mean_cost
from frwo.audit.evaluation.audit import Audit
from frwo.audit.evaluation.comparison import (
    ACCURACY_ONLY,
    COST_ONLY,
    FOREST,
    MODEL,
    PAST,
    WRONG_DECISIONS,
)
from frwo.audit.evaluation.folds import N_FOLDS
from frwo.audit.page.wording import decision_word, loss_name, wrong_decision_words
from frwo.core.plurals import counted
from frwo.data.labelled import LabelledTable
from frwo.data.labelled.doubts import filled_in_outcomes
from frwo.measures.measure import Measure
from frwo.measures.rates import SELECTION_RATE
from frwo.measures.verdict import USEFULNESS
from frwo.report.text import listed
from frwo.report.verdict_text import verdict_sentences

_SMALL_GROUP = 30
# Within so much of one half, a balanced error rate is that of a rule that ignores the person.
NEARLY_BLIND = 0.05
# A share of favourable decisions that moves by more than this is pointed out.
_OTHER_SHARE = 0.05
_PLAIN = {
    FOREST: "a plain forest",
    ACCURACY_ONLY: "a rule fitted for accuracy alone",
    COST_ONLY: "a rule fitted for the lowest cost alone",
}


def answer(audit: Audit) -> list[str]:
    """Give the verdict or the reason why there is none, and then what stands out in the figures."""
    table, comparison = audit.table, audit.comparison
    if audit.verdict:
        named = partial(_named, audit)
        opening = verdict_sentences(audit.verdict, "the model", "the past decisions", named)
        changes, judged = comparison.differences[PAST], audit.verdict.differences
        if worse := [name for name in changes if name not in judged and changes[name].low > 0]:
            opening.append(f"Outside those measures, it is clearly worse on {named(*worse)}.")
    elif not table.seen.all():
        opening = [_why_no_win(table, audit.model is not None)]
    elif assumed := filled_in_outcomes(table):
        opening = [f"No win is claimed. {assumed}"]
    else:
        nothing = "No past decisions were given, so there is nothing to beat."
        opening = [nothing, _against_plain(audit)]
    checks = [*_mean_costs(audit), *_against_limits(audit), *_against_constant(audit)]
    return [*opening, *checks, *_shares_decided(audit), *_against_past_share(audit)]


def _why_no_win(table: LabelledTable, has_model: bool) -> str:
    count = int((~table.seen).sum())
    option = table.raw.options.spell("labelled_only", True)
    model = f"No model was fitted; {option} fits one on the other rows."
    if has_model:
        model = "The model learned from the other rows alone, and may be wrong about such cases."
    return (
        f"No win is claimed: the outcome was never seen for {count:,} of {len(table):,} cases "
        f"({count / len(table):.1%}), so measures that need it are known only within bounds. "
        + model
    )


def _mean_costs(audit: Audit) -> Iterator[str]:
    """Give what the user asked to keep low, since the verdict counts all errors alike."""
    costs, comparison = audit.options.rule.costs, audit.comparison
    if costs and not comparison.n_unseen:
        wrong = wrong_decision_words(audit.table)
        means = [
            f"{mean_cost(audit, counts):,.3f} under the {name.lower()}"
            for name, counts in comparison.seen.items()
        ]
        yield (
            f"With a cost of {costs['fp']:g} for a {wrong[0]} decision and {costs['fn']:g} for a "
            f"{wrong[1]} one, the mean cost of a case is {listed(means)}."
            f"{' The verdict counts all errors alike.' if audit.verdict else ''}"
        )


def _against_constant(audit: Audit) -> Iterator[str]:
    """Warn of a model that is close to deciding everyone alike, which few measures would show."""
    table, comparison = audit.table, audit.comparison
    if not comparison.references:
        return
    loss = comparison.loss(MODEL, USEFULNESS)
    if loss.high >= 0.5 or loss.estimate >= 0.5 - NEARLY_BLIND:
        counts = comparison.seen[MODEL].sum(axis=0)
        missed = int((counts.diagonal() / counts.sum(axis=1).clip(1)).argmin())
        yield (
            "Take care: the model tells the outcomes apart little better than deciding everyone "
            f"alike, which by itself closes most gaps. It finds "
            f"{counts[missed, missed]:,.0f} of the {counts[missed].sum():,.0f} cases with "
            f"{table.label.phrase(missed)}."
        )


def limit_status(audit: Audit, measure: Measure) -> str:
    """Say what the rows that were judged show of a limit: "met", "broken" or "cannot tell"."""
    comparison, limit = audit.comparison, audit.limits[measure]
    loss = comparison.ranges[MODEL][measure.name]
    if comparison.n_unseen:  # Bounds leave out the luck of the sample, so they prove nothing.
        return "cannot tell"
    if loss.low > limit:
        return "broken"
    is_met = loss.high <= limit and comparison.losses[MODEL][measure.name].is_complete
    return "met" if is_met else "cannot tell"


def _against_limits(audit: Audit) -> Iterator[str]:
    claims = {"met": "is met", "broken": "is broken", "cannot tell": "is not shown to be met"}
    for measure, limit in audit.limits.items():
        loss = audit.comparison.ranges[MODEL][measure.name]
        span = f"between {loss.low:.3f} and {loss.high:.3f}"
        found = span if math.isnan(loss.estimate) else f"{loss.estimate:.3f}, and may be {span}"
        if audit.comparison.n_unseen:
            found = span if math.isnan(loss.estimate) else f"{loss.estimate:.3f}"
            found += ", which makes no allowance for the luck of the sample"
        yield (
            f"The limit of {limit:g} on {_named(audit, measure.name)} "
            f"{claims[limit_status(audit, measure)]}: on the rows judged, it is "
            f"{'undefined' if math.isnan(loss.low) else found}."
        )


def _against_plain(audit: Audit) -> str:
    comparison, plain = audit.comparison, _PLAIN[audit.plain]
    found = {name: comparison.differences[audit.plain][name] for name in comparison.judged}
    clear = {
        "better": [name for name, change in found.items() if change.high < 0],
        "worse": [name for name, change in found.items() if change.low > 0],
    }
    parts = [f"clearly {how} on {_named(audit, *names)}" for how, names in clear.items() if names]
    if not parts:
        return f"Against {plain}, no difference is clear."
    is_all = sum(map(len, clear.values())) == len(found)
    rest = "" if is_all else "; the other differences are inside the noise"
    return f"Against {plain}, the model is {', but '.join(parts)}{rest}."


def _named(audit: Audit, *names: str) -> str:
    measures = audit.comparison.measures | {m.name: m for m in WRONG_DECISIONS.values()}
    return listed([f"the {loss_name(audit.table, measures[name])}" for name in names])


def _shares_decided(audit: Audit) -> Iterator[str]:
    """Give each decider's lowest and highest share of favourable decisions among the groups.

    The saved model carries these sentences, so they give no rate of a very small group.
    """
    table, comparison = audit.table, audit.comparison
    present = np.flatnonzero(audit.is_shown[: comparison.n_compared])
    model = "The model's are" if PAST in comparison.seen else "The model's decisions are"
    word, span = decision_word(table, table.favourable), "between " if len(present) > 2 else ""
    for decider, subject in ((PAST, "The past decisions were"), (MODEL, model)):
        if decider in comparison.seen and len(present) > 1:
            decided = comparison.decided(decider)[present]
            sizes = audit.group_rows[present]
            shares = decided[:, table.favourable] / decided.sum(axis=1).clip(1e-300)
            least, most = (
                f"{shares[end]:.0%} of {table.groups.names[present[end]]!r} "
                f"({sizes[end]:,.0f} rows)"
                for end in np.argsort(shares, kind="stable")[[0, -1]]
            )
            yield f"{subject} {word} for {span}{least} and {most}."


def _against_past_share(audit: Audit) -> Iterator[str]:
    """Point out a rule that selects another share, which can close gaps by helping nobody."""
    model, comparison, table = audit.model, audit.comparison, audit.table
    if not (model and model.rule and PAST in comparison.references):
        return
    totals = (comparison.decided(decider).sum(axis=0) for decider in (PAST, MODEL))
    before, after = (counts[table.favourable] / counts.sum() for counts in totals)
    is_chosen = model.rule.selection_rate is not None or model.rule.costs is not None
    if abs(after - before) > _OTHER_SHARE and not is_chosen:
        yield (
            f"In all, the share of {decision_word(table, table.favourable)} decisions "
            f"{'rises' if after > before else 'falls'} from {before:.0%} to {after:.0%}, and that "
            "alone can narrow gaps. To compare like with like, add "
            f"{table.raw.options.spell('selection_rate', 'past')}."
        )


def limits(audit: Audit) -> list[str]:
    """Say what a reader must know before acting on the answer."""
    in_practice = " ".join(_use_in_practice(audit))
    return list(filter(None, [in_practice, *_ratios_of_refusals(audit), *_doubtful_groups(audit)]))


def how_judged(audit: Audit) -> str:
    """Say which rows the model learned from, and which the figures are on."""
    if audit.model is None:
        return "All figures are on every row."
    fitted, judged = int(audit.training_rows.sum()), int(audit.rows.sum())
    plain = "a plain random forest" if audit.plain == FOREST else _PLAIN[audit.plain]
    both = f"the model ({audit.options.technique.name}) and {plain}"
    if audit.is_cross_fitted:
        return (
            f"To judge {both} on rows that they had not seen, {judged:,} rows were split into "
            f"{N_FOLDS} folds, and each fold was decided after fitting on the other folds only. "
            f"The saved model learned from {fitted:,} rows."
        )
    rows = f"the {judged:,} rows {audit.holdout.origin}" if audit.holdout else f"{judged:,} rows"
    return (
        f"The figures are on {rows}, decided by {both}. Both were fitted on {fitted:,} other rows."
    )


def _ratios_of_refusals(audit: Audit) -> Iterator[str]:
    """Warn where a ratio of selection rates is one of the decisions that people do not want."""
    table = audit.table
    for measure in audit.comparison.measures.values():
        is_ratio = not measure.structure.is_linear
        if is_ratio and SELECTION_RATE in measure.rates and table.favourable == 0:
            fix = table.raw.options.spell("positive", table.label.words[0])
            yield (
                f"{measure.name} compares the groups' shares of unfavourable decisions, whereas "
                "the four-fifths rule is about favourable ones. To measure that, make the good "
                f"outcome the positive one, with {fix}, and swap the positive and negative past "
                "decisions too."
            )


def _use_in_practice(audit: Audit) -> Iterator[str]:
    """Say whether the model reads the group, and how many of its decisions are random."""
    model, chance = audit.model, audit.chances
    if model is None or chance is None:
        return
    if columns := list(dict.fromkeys(group.column for group in model.layout.groups)):
        group = f"a person's group ({listed(columns)})"
        if model.reads_group:
            yield f"The model reads {group} when it decides, which some laws forbid."
        else:
            yield (
                f"The model never reads {group} when it decides. But the groups were used in "
                "fitting it, and it can still rely on proxies: columns that are correlated with "
                "the group."
            )
    if model.rule:
        yield "It draws nothing at random, so the same person always gets the same decision."
    elif not model.knows_its_draws:
        yield "Whether this technique draws any decision at random is not known."
    elif (drawn := model.is_random(chance)).any():
        unlikelier = float((drawn * np.minimum(chance, 1 - chance)).mean())
        yield (
            f"On this table, {drawn.mean():.1%} of the saved model's decisions are random draws, "
            f"so about {unlikelier:.1%} of people get the decision that was less likely for them. "
            "Two people who are alike in every column can therefore get different decisions."
        )
    else:
        yield "On this table, none of the saved model's decisions is a random draw."
    yield "This audit is not legal advice."


def _doubtful_groups(audit: Audit) -> Iterator[str]:
    """Name the groups whose rates are undefined, or rest on too few people."""
    groups, n_known = audit.table.groups, audit.table.groups.n_known
    names, sizes = groups.names[:n_known], audit.group_people[:n_known]
    totals = next(iter(audit.comparison.seen.values())).sum(axis=2)[:n_known]
    if n_unknown := int((groups.of_row == n_known).sum()):
        own = " The model treats them as one more group."
        yield (
            f"The group is unknown in {counted(n_unknown, 'row')} "
            f"({n_unknown / len(audit.table):.1%}). They count in the error rate, but not in any "
            "gap between groups."
            f"{own if audit.model and audit.model.reads_group and not audit.model.rule else ''}"
        )
    lacks = [
        f"{name!r} has none with {audit.table.label.phrase(int(by_label.argmin()))}"
        if by_label.any() and is_shown
        else f"{name!r} has too few"
        for name, by_label, is_shown in zip(names, totals, audit.is_shown, strict=False)
        if not by_label.all()
    ]
    if lacks:
        yield (
            "Gaps leave out a group whose rate is undefined, and no win is claimed on such a gap. "
            f"Among the rows judged, {'; '.join(lacks)}. Add rows, or merge groups."
        )
    if audit.is_cross_fitted and (kept := int((~audit.rows).sum())):
        yield (
            f"The figures leave out {counted(kept, 'row')} that every fit had to learn from, "
            "because a group has too few cases of some outcome to hold any out."
        )
    small = [f"{n!r} ({size})" for n, size in zip(names, sizes, strict=True) if size < _SMALL_GROUP]
    if small:
        yield (
            f"With fewer than {_SMALL_GROUP} people judged, a group's rates are mostly chance. "
            f"Such a group can determine every gap, and it widens every interval: {listed(small)}."
        )
    if len(names) == 1:
        option = audit.table.raw.options.spell("group")
        yield f"There is one group, so every gap is 0. Name a protected attribute with {option}."
