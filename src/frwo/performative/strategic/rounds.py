"""Deploy a classifier, let people respond, update it, and watch each group."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from frwo.core.arrays import Floats
from frwo.core.columns import check_paired
from frwo.core.errors import InputError
from frwo.core.seeds import derive_seed
from frwo.performative.settings import check
from frwo.performative.strategic.encoding import Bounds
from frwo.performative.strategic.learners import Deployment, Learner, Model, Refitting
from frwo.performative.strategic.outcomes import measure, warn_of_undefined_rates
from frwo.performative.strategic.people import People, gather
from frwo.performative.strategic.responses import Response
from frwo.performative.verdict import Verdict, judge


@dataclass(frozen=True)
class StrategicRun:
    """What happened to the test rows.

    Attributes
    ----------
    overall : a row for each round and stage. Round 0, "static", is the first model on rows that
        have not moved. In each later round, "deployed" is the model that people have just answered,
        and "updated" is its successor on the same rows. `flipped` is the share whose decision their
        own move changed. `loss` is the log loss, for a model that estimates probabilities.
    groups : the same for each group. `tpr` and `fpr` are the acceptance of those with the
        favourable label and of the others; `cost_if_deserving` is the mean cost of the former.
    steps : how far each update moved the model: in its parameters if `thetas` has them, else as the
        root mean square change of its probabilities on the original training rows.
    model : the last estimator, or the last parameters.
    """

    overall: pd.DataFrame = field(repr=False)
    groups: pd.DataFrame = field(repr=False)
    steps: Floats = field(repr=False)
    thetas: Floats | None = field(repr=False)
    verdict: Verdict
    model: Any
    mutable: list[Any]
    _last: People = field(repr=False)

    def shifted_rows(self) -> pd.DataFrame:
        """The test rows' mutable columns before and after the last response, in their own units."""
        people, names = self._last, self._last.of.group_names
        rows = {"group": [names[group] for group in people.groups]}
        rows["label"] = people.of.labels[people.rows]
        tables = {"before": people.of.table.iloc[people.rows], "after": people.table}
        columns = {
            f"{name} {when}": table[name].to_numpy(dtype=float, na_value=np.nan)
            for name in self.mutable
            for when, table in tables.items()
        }
        cost = people.cost(people.moves)
        return pd.DataFrame({**rows, **columns, "cost": cost}, index=tables["before"].index)


def simulate_strategic(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any = None,
    row_ids: Any = None,
    estimator: Any = None,
    epsilon: float | Mapping[Any, float] = 1.0,
    response: str = "gradient",
    gain: float = 1.0,
    favourable_label: Any = None,
    mutable: Sequence[Any] | None = None,
    bounds: Bounds = None,
    rounds: int = 25,
    test: Any = 0.3,
    scale_by: Any = None,
    encode: bool = True,
    fit_params: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> StrategicRun:
    """People answer each model from their original rows. Labels and groups never change.

    Parameters
    ----------
    row_ids : each row's person, where some people have several rows. A person's rows are all held
        out or all trained on. An estimator that takes `row_ids` gets a number for each person.
    estimator : any classifier, refitted in each round, or an `OptimizedClassifier`. By default a
        logistic regression. It gets `sensitive_features`, as group numbers, if it takes them.
    epsilon : one number, or one for each group. Moving r standard deviations costs
        r^2 / (2 epsilon), and 0 means that the group cannot move.
    response : "gradient" moves everyone by epsilon times the score's gradient. With "threshold" a
        rejected row crosses a linear boundary if that costs at most `gain`. "search" looks for
        such a move against any model.
    favourable_label : the decision that people want; by default the label that sorts last.
    mutable : names of columns, or a mask. By default the numeric ones with three values or more,
        except any from which the group can be read.
    bounds : "observed" for the training rows' range, or `{column: (low, high)}`.
    test : the share of rows that are held out, or a mask of them. 0 measures on the training rows.
    scale_by : a table whose means and deviations standardise, in place of the training rows'.
    encode : False hands the estimator X's own columns and units, not standardised numbers.
    fit_params : more arguments of `fit` with an entry for each row, such as `demonstrations`.
    """
    check(rounds=rounds, seed=seed)
    check_paired(X=X, **(fit_params or {}))
    if "row_ids" in (fit_params or {}):
        raise InputError("Give row_ids as an argument of its own, so that the test split has them.")
    respond = Response(response, gain)
    train, held_out = gather(
        X,
        y,
        sensitive_features,
        epsilon,
        favourable_label,
        mutable,
        bounds,
        test,
        scale_by,
        seed,
        row_ids,
    )
    warn_of_undefined_rates(held_out)
    if estimator is None:
        estimator = exact_logistic_regression()
    if not isinstance(estimator, Learner):
        estimator = Refitting(estimator, encode, fit_params or {})
    elif fit_params or not encode:
        raise InputError(
            "fit_params and encode are for an estimator that is refitted, and would have no effect "
            f"on {type(estimator).__name__}. Leave them out."
        )
    deployments = estimator.deployments(train, respond, derive_seed(seed, "estimator"))

    current = next(deployments)
    records = {(0, "static"): measure(current.deciding, held_out)}
    states = [_states(current, train)]
    for number in range(1, rounds + 1):
        held_out = respond(current.announced, held_out)
        records[number, "deployed"] = measure(current.deciding, held_out)
        current = next(deployments)
        records[number, "updated"] = measure(current.deciding, held_out)
        states.append(_states(current, train))

    deciding, announced = np.array(states).swapaxes(0, 1)
    coupled = np.array_equal(deciding, announced)
    names, levels = pd.Index(train.of.group_names, tupleize_cols=False), ["round", "stage"]
    by_group = {key: pd.DataFrame(groups, names) for key, (_, groups) in records.items()}
    index = pd.MultiIndex.from_tuples(list(records), names=levels)
    return StrategicRun(
        overall=pd.DataFrame([overall for overall, _ in records.values()], index),
        groups=pd.concat(by_group, names=[*levels, "group"]),
        steps=np.linalg.norm(np.diff(deciding, axis=0), axis=1),
        thetas=None if current.deciding.theta is None else deciding,
        verdict=judge(deciding if coupled else np.hstack([deciding, announced])),
        model=current.deciding.fitted,
        mutable=train.of.mutable,
        _last=held_out,
    )


def exact_logistic_regression(**changes: Any) -> Any:
    """Solved so closely that the solver's own error never looks like movement."""
    return LogisticRegression(**{"solver": "newton-cholesky", "tol": 1e-10, **changes})


def _states(deployment: Deployment, train: People) -> list[Floats]:
    def state(model: Model) -> Floats:
        if model.theta is not None:
            return model.theta
        belief = model.belief(train)
        return (model.acceptance(train) if belief is None else belief) / math.sqrt(len(train))

    first = state(deployment.deciding)
    same = deployment.announced is deployment.deciding
    return [first, first if same else state(deployment.announced)]
