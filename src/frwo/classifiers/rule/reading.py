"""Reading a user's training rows into a `Sample`, for the rule and for its controls alike."""

from typing import Any

import numpy as np

from frwo.classifiers.base import FairClassifier
from frwo.classifiers.inputs.containers import take_rows
from frwo.classifiers.inputs.features import MIN_PEOPLE, FeatureCoder, feature_table
from frwo.classifiers.rule.bins import Bins
from frwo.classifiers.rule.chances import Learner
from frwo.classifiers.rule.sample import Outcomes, Sample, group_columns, read_groups
from frwo.core import columns
from frwo.core.caller import for_caller
from frwo.core.errors import InputError, warn
from frwo.measures.counts import check_sample_weight


class SampleReader(FairClassifier):
    """The base class of the classifiers that are built on the rule's base model."""

    # The user's base model, or None for the default one.
    estimator: Any = None

    _decides_by_group = False

    @property
    def _takes_text_and_gaps(self) -> bool:
        return True

    def _read_sample(
        self,
        X: Any,
        y: Any,
        sensitive_features: Any,
        row_ids: Any,
        demonstrations: Any = None,
        sample_weight: Any = None,
    ) -> Sample:
        """Learn `groups_` and `coder_`, and return the rows that have any weight."""
        paired = {"demonstrations": demonstrations, "sample_weight": sample_weight}
        train = self._read_training_rows(X, y, None, row_ids, **paired)
        columns.check_paired(X=X, y=y, sensitive_features=sensitive_features)
        n_rows, raw, table = len(train.y), train.raw, feature_table(train.raw)
        weights = check_sample_weight(sample_weight, n_rows)
        weights = np.ones(n_rows) if weights is None else weights
        kept = np.flatnonzero(weights)
        if np.ptp(train.y[kept]) == 0:
            raise InputError("Only one class has any sample_weight. Fitting needs rows of both.")
        if len(kept) < n_rows:
            raw, table = take_rows(raw, kept), table.iloc[kept]
            if sensitive_features is not None:
                sensitive_features = columns.as_frame(sensitive_features).iloc[kept]
        groups, self.groups_ = read_groups(sensitive_features, len(kept))
        if not self.groups_:
            raise InputError("sensitive_features is missing in every row. Pass None for no groups.")
        past = None
        if demonstrations is not None:
            decided = columns.positives(
                demonstrations, "demonstrations", self.classes_, self.pos_label_
            )
            past = decided[kept].astype(int)
        people = kept if train.people is None else train.people[kept]
        weights = weights[kept] / weights[kept].mean()
        outcomes = Outcomes(train.y[kept], groups, len(self.groups_), weights, people, past)
        self.coder_ = FeatureCoder.learn(
            table, None if train.people is None else people, MIN_PEOPLE
        )
        # Only a user's base model may read X as it came.
        return Sample(self._code(table), None if self.estimator is None else raw, outcomes)

    def _blank_group_columns(self, sample: Sample) -> None:
        """Make constant the features that only say what the group is, so no score can use them."""
        if copies := group_columns(sample.x, sample.outcomes):
            sample.x[:, copies] = 0
            names = [self._column_names()[position] for position in copies]
            option = for_caller("--group-use decision", "group_use='decision'")
            warn(
                f"The columns {names} only say what the group is, so the rule ignores them. "
                f"Drop them, or let the rule read the group with {option}."
            )

    def _learner(self, sample: Sample) -> Learner:
        assert self.coder_ is not None
        bins, classes = Bins.learn(sample.x, self.coder_), columns.plain_values(self.classes_)
        return Learner(self.estimator, self.coder_, bins, classes, self.seed_)

    def _column_names(self) -> list[str]:
        numbered = (f"x{position}" for position in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", numbered))
