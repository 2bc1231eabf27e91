"""Settings and warnings for fits that may not have converged."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from frwo.core.checks import check_between, check_flags, check_whole
from frwo.core.errors import FrwoWarning


class DecreasingLossWarning(FrwoWarning):
    """A network's validation loss was still changing when its training ended."""


class FluctuatingQValueWarning(FrwoWarning):
    """The Q values were still changing, or had diverged, when the iterations ended."""


@dataclass(frozen=True)
class Patience:
    """A series of relative changes is calm when none of its last `steps` is above `delta`."""

    steps: int
    delta: float

    def is_calm(self, changes: Sequence[float]) -> bool:
        return all(change <= self.delta for change in changes[-self.steps :])

    def has_run_out(self, changes: Sequence[float]) -> bool:
        return len(changes) >= self.steps and self.is_calm(changes)


@dataclass(frozen=True)
class Watch:
    """When to warn and when to stop early. None turns either off."""

    monitor: Patience | None = None
    stop: Patience | None = None
    test_size: float = 0.0


def _patience(settings: object, switch: str, steps: str, delta: str) -> Patience | None:
    """From the settings of those names, so that a message can use the user's own."""
    given = vars(settings)
    check_flags(**{switch: given[switch]})
    check_whole(1, **{steps: given[steps]})
    check_between(0, math.inf, ends=True, **{delta: given[delta]})
    return Patience(given[steps], given[delta]) if given[switch] else None


def _loss_watch(settings: object, suffix: str) -> Watch:
    test_size = vars(settings)[f"test_size{suffix}"]
    check_between(0, 1, ends=False, **{f"test_size{suffix}": test_size})
    monitoring = ("is_loss_monitored", "loss_monitoring_patience", "loss_monitoring_min_delta")
    stopping = ("is_early_stopping", "early_stopping_patience", "early_stopping_min_delta")
    monitor = _patience(settings, *monitoring)
    stop = _patience(settings, *(name + suffix for name in stopping))
    return Watch(monitor, stop, test_size if monitor or stop else 0.0)


@dataclass(kw_only=True, eq=False)
class LossSettings:
    """How the training of a network is watched. Other models ignore these."""

    is_loss_monitored: bool = True
    is_early_stopping: bool = False
    test_size: float = 0.2
    loss_monitoring_patience: int = 10
    loss_monitoring_min_delta: float = 0.01
    early_stopping_patience: int = 10
    early_stopping_min_delta: float = 0.01

    def _loss_watch(self) -> Watch:
        return _loss_watch(self, "")


@dataclass(kw_only=True, eq=False)
class QSettings:
    """How fitted Q iteration is watched: each of its networks, and the Q values of any model."""

    is_loss_monitored: bool = True
    is_early_stopping_nn: bool = False
    test_size_nn: float = 0.2
    loss_monitoring_patience: int = 10
    loss_monitoring_min_delta: float = 0.005
    early_stopping_patience_nn: int = 10
    early_stopping_min_delta_nn: float = 0.005
    is_q_monitored: bool = True
    is_early_stopping_q: bool = False
    q_monitoring_patience: int = 5
    q_monitoring_min_delta: float = 0.005
    early_stopping_patience_q: int = 5
    early_stopping_min_delta_q: float = 0.005

    def _loss_watch(self) -> Watch:
        return _loss_watch(self, "_nn")

    def _q_watch(self) -> Watch:
        stopping = "is_early_stopping_q", "early_stopping_patience_q", "early_stopping_min_delta_q"
        return Watch(
            _patience(self, "is_q_monitored", "q_monitoring_patience", "q_monitoring_min_delta"),
            _patience(self, *stopping),
        )


def warn_of_losses(owner: str, settled: Sequence[bool]) -> None:
    """One warning for all the networks of a fit."""
    if not all(settled):
        warnings.warn(
            f"The validation loss was still changing at the end of training in "
            f"{list(settled).count(False)} of the {len(settled)} networks of {owner}. Raise "
            "epochs, or lower learning_rate.",
            DecreasingLossWarning,
            stacklevel=3,
        )
