"""What the rounds ask of a model, and a scikit-learn estimator that is refitted in each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from scipy.special import logit
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from frwo.core.arrays import Floats
from frwo.core.errors import InputError
from frwo.core.seeds import seeded_copy
from frwo.core.signatures import takes, wanted_by
from frwo.performative.strategic.people import People

_STEP, _TINY_STEP, _WIDE_STEPS = 1e-5, 1e-7, (0.5, 2, 8)
_PROBED_ROWS = 256
SUREST = 1e-15


class Model(Protocol):
    """Everything is turned towards the favourable label."""

    @property
    def fitted(self) -> Any:
        """The estimator or the parameters, for the user."""

    @property
    def theta(self) -> Floats | None: ...

    def acceptance(self, people: People) -> Floats:
        """Each row's chance of the favourable decision: 0 or 1, unless the model draws lots."""

    def belief(self, people: People) -> Floats | None:
        """Each row's estimated probability of the favourable label."""

    def score(self, people: People) -> Floats | None: ...

    def slopes(self, people: People) -> Floats | None:
        """The score's gradient in the mutable columns, if it is smooth."""


class Deployment(NamedTuple):
    deciding: Model
    # What people respond to. Only DPerfGD announces another model than the one that decides.
    announced: Model


class Responder(Protocol):
    @property
    def kind(self) -> str: ...

    def __call__(self, model: Model, people: People) -> People: ...


@runtime_checkable
class Learner(Protocol):
    def deployments(self, train: People, respond: Responder, seed: int) -> Iterator[Deployment]:
        """The fit to the rows as they are, and then each update, without end."""


@dataclass(frozen=True)
class Refitting:
    estimator: Any
    encode: bool
    fit_params: Mapping[str, Any]

    def deployments(self, train: People, respond: Responder, seed: int) -> Iterator[Deployment]:
        self._check(len(train.of.group_names))
        model = self._fit(train, seed)
        while True:
            yield Deployment(model, model)
            model = self._fit(respond(model, train), seed)

    def _check(self, n_groups: int) -> None:
        if isinstance(self.estimator, type) or not hasattr(self.estimator, "fit"):
            raise InputError(
                "estimator must be an object with fit and predict, such as LogisticRegression(), "
                f"or an OptimizedClassifier, not {self.estimator!r}."
            )
        outer = FittedEstimator(self.estimator, self.encode).last
        settings = self.estimator.get_params() if hasattr(self.estimator, "get_params") else {}
        for part in (self.estimator, *settings.values()):
            name, by_column = type(part).__name__, getattr(part, "sensitive_columns", None)
            if self.encode and (isinstance(part, FrozenEstimator) or by_column is not None):
                raise InputError(
                    f"{name} expects X's own columns and units, and would be given standardised "
                    "numbers. Pass encode=False."
                )
            hidden = _takes_groups(part) and by_column is None and not _takes_groups(outer)
            if hidden and n_groups > 1:
                raise InputError(
                    f"{name} needs the groups, and {type(outer).__name__} would not pass them on. "
                    "Use it alone or as a pipeline's last step, or name its sensitive_columns."
                )

    def _fit(self, people: People, seed: int) -> "FittedEstimator":
        # One seed for all rounds, so that a model changes only because its data did.
        fresh = seeded_copy(self.estimator, lambda _: seed)
        model = FittedEstimator(fresh, self.encode)
        extra = {name: np.asarray(values)[people.rows] for name, values in self.fit_params.items()}
        extra |= model.wanted("fit", people)
        if _takes_groups(model.last) and getattr(model.last, "sensitive_columns", None) is None:
            extra["sensitive_features"] = people.groups
        if isinstance(fresh, Pipeline):
            step = fresh.steps[-1][0]
            extra = {k if "__" in k else f"{step}__{k}": values for k, values in extra.items()}
        fresh.fit(model.view(people), people.of.labels[people.rows], **extra)
        return model


def _takes_groups(estimator: Any) -> bool:
    if hasattr(estimator, "_pmf_predict"):  # fairlearn takes them among its **kwargs.
        return True
    return takes(getattr(estimator, "fit", None), "sensitive_features")


@dataclass(frozen=True)
class FittedEstimator:
    fitted: Any
    encode: bool

    @property
    def last(self) -> Any:
        """The estimator itself, or a pipeline's last step."""
        return self.fitted[-1] if isinstance(self.fitted, Pipeline) else self.fitted

    def view(self, people: People) -> Any:
        return people.x if self.encode else people.table

    def wanted(self, method: str, people: People) -> dict[str, Any]:
        offered = {"row_ids": people.of.person[people.rows]}
        if getattr(self.last, "sensitive_columns", None) is None:
            offered["sensitive_features"] = people.groups
        return wanted_by(getattr(self.last, method), **offered)

    def _call(self, method: str, people: People) -> Any:
        x = self.view(people)
        if self.last is not self.fitted and len(self.fitted) > 1:
            x = self.fitted[:-1].transform(x)
        return getattr(self.last, method)(x, **self.wanted(method, people))

    @property
    def theta(self) -> Floats | None:
        parts = ("coef_", "intercept_", "decision_function")
        if not all(hasattr(self.fitted, part) for part in parts):
            return None
        return np.append(self.fitted.coef_, self.fitted.intercept_)

    @property
    def _lottery(self) -> str:
        """The method that gives a randomised classifier's chances: frwo's, or else fairlearn's."""
        if getattr(self.last, "randomized", False):
            return "predict_proba"
        return "_pmf_predict" if hasattr(self.last, "_pmf_predict") else ""

    def acceptance(self, people: People) -> Floats:
        if self._lottery:
            return self._favourable_column(self._lottery, people)
        decisions = np.asarray(self._call("predict", people))
        labels = people.of.labels[[people.of.favoured.argmax(), people.of.favoured.argmin()]]
        if decisions.shape != (len(people),) or not np.isin(decisions, labels).all():
            raise InputError(
                f"{type(self.fitted).__name__}.predict must give one of the labels "
                f"{labels.tolist()} for each row. Use a classifier, not a regressor."
            )
        return np.asarray(decisions == people.of.favourable_label, dtype=float)

    def belief(self, people: People) -> Floats | None:
        if self._lottery or not hasattr(self.fitted, "predict_proba"):
            return None
        return self._favourable_column("predict_proba", people)

    def score(self, people: People) -> Floats | None:
        if hasattr(self.fitted, "decision_function") and not self._lottery:
            scores = np.ravel(self._call("decision_function", people)).astype(float)
            return scores if self._favours_second(people) else -scores
        belief = self.belief(people)
        return None if belief is None else np.asarray(logit(belief.clip(SUREST, 1 - SUREST)))

    def slopes(self, people: People) -> Floats | None:
        probed = people.take(np.arange(0, len(people), 1 + len(people) // _PROBED_ROWS))
        if self.score(probed) is None:
            return None
        # A score in steps, such as a forest's, answers a wide move and ignores a tiny one.
        # Its steps may be far from every row, if a column has few values.
        answers = (self._differences(probed, h).any(axis=1).sum() for h in _WIDE_STEPS)
        wide = next(filter(None, answers), 0)
        tiny = self._differences(probed, _TINY_STEP).any(axis=1).sum()
        return None if tiny < 0.2 * wide else self._differences(people, _STEP)

    def _differences(self, people: People, step: float) -> Floats:
        def at(nudge: Floats) -> Floats:
            return np.asarray(self.score(people.moved(people.moves + nudge)))

        nudges = step * np.eye(people.moves.shape[1])
        return np.column_stack([at(nudge) - at(-nudge) for nudge in nudges]) / (2 * step)

    def _favourable_column(self, method: str, people: People) -> Floats:
        chances = np.asarray(self._call(method, people), dtype=float)
        return chances[:, int(self._favours_second(people))]

    def _favours_second(self, people: People) -> bool:
        if hasattr(self.fitted, "classes_"):
            return bool(self.fitted.classes_[1] == people.of.favourable_label)
        return favours_last(people)


def favours_last(people: People) -> bool:
    """Whether the favourable label is the one that sorts last."""
    return bool(people.of.favourable_label > people.of.labels[people.of.favoured.argmin()])
