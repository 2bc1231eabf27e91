"""Fit and audit a model on a user's table, and decide new rows with it.

Scikit-learn is imported only once the table has been read, so that a bad one is refused at once.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from frwo.api.display import Display
from frwo.api.table_arguments import file_hash, open_model, provenance, read_options
from frwo.audit.cases import HoldoutOptions, read_cases
from frwo.audit.evaluation.comparison import WRONG_DECISIONS
from frwo.audit.files import PathLike, check_fit_paths, check_output
from frwo.audit.models.rule_settings import RuleSettings
from frwo.audit.page.wording import describe_coding, describe_columns
from frwo.core import checks
from frwo.core.errors import InputError, suggest, warn
from frwo.core.machine import one_openmp_thread
from frwo.core.plurals import counted
from frwo.core.warning_log import recorded_warnings, warning_lines
from frwo.data.labelled import LabelledTable, Roles, find_doubts
from frwo.data.labelled.values import Value
from frwo.data.tables import ReadOptions
from frwo.data.tables.options import as_tuple
from frwo.data.tables.reader import TableLike
from frwo.measures.catalog import DEFAULT_MARGIN, check_margin, find_measures
from frwo.measures.measure import Measure, MeasureLike
from frwo.pipeline.study import Summary
from frwo.techniques import short_name

if TYPE_CHECKING:
    from frwo.audit.models.table_model import TableModel
    from frwo.audit.result import FitResult

# Balanced accuracy keeps a rule that decides everyone alike from looking good.
_DEFAULT_MEASURES = ("Acc", "BalAcc", "AccPar", "DemPar", "EqOpp", "TNRPar")
_DECLARED_MEASURE = re.compile(r"\s*([^=]*?)\s*=\s*(\w+)\s*:(.*)", re.DOTALL)


def fit_table(
    table: TableLike,
    *,
    label: Any,
    positive: Value,
    favourable: Value | None = None,
    group: Any = (),
    decisions: Any = None,
    decision_positive: Value | Sequence[Value] | None = None,
    decision_negative: Value | Sequence[Value] = (),
    id: Any = None,
    drop: Any = (),
    categorical: Any = (),
    unseen_if: Value | None = None,
    weight: Any = None,
    weight_type: str | None = None,
    labelled_only: bool = False,
    measures: MeasureLike | Sequence[MeasureLike] | None = None,
    margin: float | None = None,
    technique: Any = "rule",
    limit: Mapping[Any, float] | str | Sequence[str] | None = None,
    cost: Mapping[str, float] | str | Sequence[str] | None = None,
    selection_rate: float | str | None = None,
    group_use: str | None = None,
    test: TableLike | None = None,
    split: Any = None,
    test_value: Value | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    json: PathLike | None = None,
    quiet: bool = False,
    **reading: Any,
) -> "FitResult":
    """Fit a model on a table of past cases, and audit it beside the past decisions.

    This is what `frwo-fit` does, and the keywords are its options. Every column that has no role
    is a feature. Every row is judged by a fit that never saw its person.

    Parameters
    ----------
    table : str, Path or pandas.DataFrame
        The past cases. A DataFrame gives the same result as the same table in a file. A level of
        its index counts as a column only if it is given a role.
    label : str
        The column of outcomes. A gap means that the outcome was never seen.
    positive : str, number or bool
        The outcome that a decision of 1 predicts, or a cut such as ">50000".
    favourable : str, number or bool, optional
        The outcome that is good for the person. Without it, the audit's words are neutral.
    group : str or list of str, optional
        Protected attributes, as columns or cuts such as "age>=40". Several make intersections. A
        row with a gap in one of them counts in the error, and in no gap between groups.
    decisions : str, optional
        The column of past decisions.
    decision_positive, decision_negative : value or list of values, optional
        The past decision that predicted the positive outcome, or a cut such as ">=6". Where the
        decisions have more than two values, these two lists must name them all.
    id : str, optional
        The column that tells people apart. It keeps a person's rows in one fold, and fixes their
        draw under a technique that draws.
    drop, categorical : str or list of str, optional
        Columns that are no features, and columns whose numbers are codes.
    unseen_if : str, number or bool, optional
        The past decision that hides the outcome, as a refusal does.
    weight : str, optional
        The column of each row's weight.
    weight_type : {"counts", "survey"}, optional
        Whether a row stands for so many people, or is one sampled person. By default the table's
        look decides.
    labelled_only : bool, default False
        Whether to fit a model although some outcomes were never seen. Otherwise the past decisions
        are then audited alone, within bounds.
    measures : list of str or frwo.measures.Measure, optional
        What the model must be no worse on; by default Acc, BalAcc, AccPar, DemPar, EqOpp and
        TNRPar. Text such as "FdrGap=gap:fp/(fp+tp)" declares a measure by name, kind and rate.
    margin : float, default 0.02
        How much worse a loss may be and still count as no worse.
    technique : str, class, estimator or Technique, default "rule"
        One of frwo's techniques by name, or your own: a class with `fit` and `predict`, its place
        as "module:Class", or an estimator, which is copied for each fit. None of them is tuned.
    limit : mapping or list of str, optional
        The most that the rule's losses may be, as ``{"DemPar": 0.02}`` or ``["DemPar=0.02"]``.
    cost : mapping or list of str, optional
        What a false positive and a false negative cost the rule, as ``{"fp": 1, "fn": 5}``.
    selection_rate : float or "past", optional
        The share that the rule decides positive. "past" is the past decisions' own.
    group_use : {"training", "decision"}, default "training"
        With "decision", the rule has a cut-off for each group, and so needs the group to decide.
    test : str, Path or pandas.DataFrame, optional
        Later cases to judge the model on, in place of cross-fitting. It never learns from them.
    split, test_value : optional
        The same within one table: a column, and its value in the test rows or a cut such as
        ">=2024" or ">=2024-07-01".
    seed : int, default 0
        The seed of the folds and of every draw.
    out : str or Path, optional
        A file for the model, such as "model.frwo". The page goes beside it, as .html.
    json : str or Path, optional
        A file for the audit's figures. Without `out` and `json`, nothing is written.
    quiet : bool, default False
        Whether to print nothing. Otherwise it prints how the table was read, and each fit's start.
    **reading
        `separator`, `decimal`, `encoding`, `sheet`, `header_row`, `missing` and `not_missing`, as
        in `frwo.ReadOptions`.

    Returns
    -------
    FitResult
        It holds the `model`, the `verdict`, the DataFrames `losses`, `differences`, `groups` and
        `columns`, the `figures` as plain data, and the `page`, which a notebook shows.

    Raises
    ------
    InputError
        If the table or an argument cannot be used, or an argument would have no effect. The
        message names the place and the fix.

    Examples
    --------
    >>> import frwo
    >>> cases = frwo.read_packaged("compas").head(200)
    >>> result = frwo.fit_table(
    ...     cases[["age", "priors_count", "sex", "decile_score", "two_year_recid"]],
    ...     label="two_year_recid", positive=1, group="sex", technique="post-proc-dp",
    ...     decisions="decile_score", decision_positive=">=6", quiet=True,
    ... )
    >>> result.verdict
    'cannot tell'
    >>> result.groups.loc["past", "rows"].to_dict()
    {'Female': 43, 'Male': 157}
    """
    arguments = {**locals(), **reading}
    options, display = read_options(fit_table, reading, categorical), Display(quiet)
    spell = options.spell
    check_fit_paths(out, json, table, test)
    chosen = _find_measures(measures, spell("measures"))
    if margin is None:
        margin = DEFAULT_MARGIN
    elif decisions is None:
        raise InputError(f"{spell('margin')} is for the verdict, so needs {spell('decisions')}.")
    check_margin(margin := checks.number(spell("margin"), margin), spell("margin"))
    seed = checks.whole(spell("seed"), seed, -(2**63))
    checks.flag(spell("labelled_only"), labelled_only)
    roles = Roles(**{field.name: arguments[field.name] for field in fields(Roles)})
    settings = RuleSettings.read(arguments, chosen, options)
    reads_group = _reads_group(technique, settings, options)
    held = HoldoutOptions(test, split, test_value)
    with recorded_warnings() as of_reading:
        display.say("Reading the table...")
        labelled, holdout, past = read_cases(
            table, roles, options, held, reads_group=reads_group, labelled_only=labelled_only
        )
        _check_measures(labelled, chosen)
        if not (labelled_only or labelled.seen.all()):
            _refuse_without_model([*settings.option_names, *held.option_names], options)
        settings.check(labelled, chosen)

        from frwo.audit.evaluation.audit import run_audit
        from frwo.audit.models.estimators import find_technique
        from frwo.audit.models.fitting import FitOptions
        from frwo.audit.result import FitResult

        found = find_technique(technique, spell("technique"))
        _show_reading(labelled, display)
        for doubt in (doubts := list(find_doubts(labelled))):
            warn(doubt)
    with recorded_warnings() as of_fitting, one_openmp_thread():
        fit = FitOptions(found, chosen, margin, seed, labelled_only, settings)
        audit = replace(run_audit(labelled, fit, display.say, holdout), past=past)
    warned = warning_lines([*of_reading, *of_fitting])
    arguments["test"] = None if test is None else _name_of(test)
    display.say("Working out the intervals...")
    made = provenance(fit_table, table, arguments, "scikit-learn")
    if isinstance(test, str | Path) and Path(test).expanduser().is_file():
        made["The test file's SHA-256"] = file_hash(test)
    result = FitResult(audit, warned, doubts, made)
    result.save(out, json=json)
    return result


def predict_table(
    model: "TableModel | PathLike",
    table: TableLike,
    *,
    out: PathLike | None = None,
    id: Any = None,
    reasons: int | None = None,
    trusted: Iterable[Any] = (),
    quiet: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """Decide the rows of a table with a model from `fit_table` or `frwo-fit`.

    This is what `frwo-predict` does, and the keywords are its options.

    Parameters
    ----------
    model : TableModel, str or Path
        The model, or its file.
    table : str, Path or pandas.DataFrame
        The rows to decide, with the columns that the model was fitted with.
    out : str or Path, optional
        A .csv, .tsv, .xlsx or .parquet file for the table's columns followed by the added ones. It
        must be new, or an earlier output that nobody has changed.
    id : str, optional
        The column that fixes each person's random draw; by default the one of fitting. A rule
        draws nothing, and needs none.
    reasons : int, default 3
        How many reasons a rule gives for each row.
    trusted : list of classes or dotted names, optional
        The code of your own that the model's file may name, as in `frwo.load_model`.
    quiet : bool, default False
        Whether to print nothing. Otherwise it prints how many rows got each decision.
    **reading
        See `fit_table`.

    Returns
    -------
    pandas.DataFrame
        The decision in the label's words, the same in the past decisions' words if those have two
        values, and the chance of a positive decision. A rule adds `rule_score`, `rule_cutoff`, and
        `reason_1` and on: the cells that most pushed the row toward the unfavourable decision, or
        toward its own if no outcome was named as favourable. The index is the DataFrame's own, or
        the file's row numbers.

    Examples
    --------
    >>> import frwo
    >>> cases = frwo.read_packaged("compas").head(100)[["age", "priors_count", "two_year_recid"]]
    >>> result = frwo.fit_table(
    ...     cases, label="two_year_recid", positive=1, technique="post-proc-dp", quiet=True
    ... )
    >>> list(frwo.predict_table(result.model, cases.head(3), quiet=True))
    ['predicted_two_year_recid', 'probability_predicted_1']
    """
    from frwo.audit.models.table_model import N_REASONS
    from frwo.audit.output.decided import SUFFIXES, write_decided

    options, display = read_options(predict_table, reading), Display(quiet)
    path = check_output(out, "out", model, table)
    if path and path.suffix.lower() not in SUFFIXES:
        endings = ", ".join(SUFFIXES)
        raise InputError(f"{options.spell('out')}: {path} must end in one of {endings}.")
    fitted = open_model(model, table, as_tuple(trusted))
    if reasons is not None and not fitted.rule:
        raise InputError(
            f"{options.spell('reasons')}: only a rule gives them, not {fitted.technique}."
        )
    n_reasons = (
        N_REASONS if reasons is None else checks.whole(options.spell("reasons"), reasons, 0, 100)
    )
    if id is not None and fitted.rule:
        warn(f"The rule draws nothing at random, so {options.spell('id')} changes nothing.")
    elif id is not None:
        fitted = replace(fitted, layout=replace(fitted.layout, id=str(id)))
    display.say("Reading the table...")
    raw = fitted.read(table, options)
    display.say(f"{raw.name}: {counted(len(raw), 'row')}, read as {raw.form}. Deciding...")
    added = fitted.predict_raw(raw, n_reasons)
    if path:
        display.say("Writing...")
        write_decided(raw, added, path, fitted.layout.numeric)
    for name in list(added)[: list(added).index(fitted.chance_column)]:
        counts = added[name].value_counts().items()
        display.say(f"{name}: " + ", ".join(f"{word} ({count:,})" for word, count in counts))
    if fitted.rule and n_reasons:
        display.say(f"The reasons are what most pushed each row toward {fitted.reasons_are_for}.")
    if fitted.knows_its_draws and not fitted.rule:
        n_drawn = int(fitted.is_random(added[fitted.chance_column].to_numpy()).sum())
        display.say(f"Random draws made {n_drawn:,} of the decisions.")
    return added


def _find_measures(measures: Any, option: str) -> tuple[MeasureLike, ...]:
    """Read the measures from names, lists of names in one text, declarations and `Measure`s."""
    found: list[MeasureLike] = []
    try:
        for entry in _DEFAULT_MEASURES if measures is None else as_tuple(measures):
            if not isinstance(entry, str):
                found.append(entry)
            elif declared := _DECLARED_MEASURE.fullmatch(entry):
                found.append(Measure(*declared.groups()))
            elif "=" in entry:
                raise InputError("declare a measure as NAME=KIND:RATE, as in 'Fdr=gap:fp/(fp+tp)'.")
            else:
                found += entry.replace(",", " ").split()
        definitions = [measure.definition for measure in find_measures(found)]
        if not found:
            raise InputError("name at least one measure.")
    except InputError as error:
        raise InputError(f"{option}: {error}") from None
    # Two names for one measure count once.
    return tuple(dict(zip(definitions, found, strict=True)).values())


def _reads_group(technique: Any, settings: RuleSettings, options: ReadOptions) -> bool:
    """Tell whether the model will read the group, and refuse the rule's options for any other."""
    spell = options.spell
    if isinstance(technique, str) and short_name(technique) == "rule":
        return settings.group_use == "decision"
    from frwo.audit.models.estimators import build_estimator, find_technique
    from frwo.classifiers.rule.classifier import RuleClassifier

    found = find_technique(technique, spell("technique"))
    if settings.given:
        raise InputError(
            f"{spell(settings.option_names[0])} is for {spell('technique', 'rule')}, and "
            f"{found.name} would ignore it. Leave out one of the two."
        )
    estimator = build_estimator(found, _DEFAULT_MEASURES, 0)
    if isinstance(estimator, RuleClassifier):
        return estimator.group_use == "decision"
    return found.decides_by_group


def _refuse_without_model(given: Sequence[str], options: ReadOptions) -> None:
    if given:
        spell = options.spell
        raise InputError(
            f"Some outcomes were never seen, so no model is fitted, and {spell(given[0])} would be "
            f"ignored. Add {spell('labelled_only', True)} to fit on the other rows."
        )


def _check_measures(table: LabelledTable, measures: Sequence[MeasureLike]) -> None:
    option = table.raw.options.spell("measures")
    for measure in find_measures(measures):
        if measure.name in (shown.name for shown in WRONG_DECISIONS.values()):
            raise InputError(f"{option}: every audit shows an {measure.name}. Choose another name.")
        if measure.min_groups > table.groups.n_known:
            known = [f"Z{number} ({name})" for number, name in enumerate(table.groups.names)]
            known = known[: table.groups.n_known]
            raise InputError(
                f"{option}: {measure.name} needs a group that is not there. {suggest('', known)}"
            )


def _name_of(table: TableLike) -> str:
    return "a DataFrame" if isinstance(table, pd.DataFrame) else str(table)


def _show_reading(table: LabelledTable, display: Display) -> None:
    if not display.quiet:
        title = f"{counted(len(table.raw), 'row')}, read as {table.raw.form}"
        notes = [f"{heading}: {line}" for heading, line in describe_coding(table).items()]
        rows = [list(column.values()) for column in describe_columns(table)]
        summary = Summary(title, ["Column", "Role", "Type", "Empty"], rows, [*notes, ""])
        display.summary(table.raw.name, summary)
