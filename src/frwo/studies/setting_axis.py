"""The x axis for the values of a setting, which may be numbers, text, null, lists or a mixture."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.scale import LinearScale, LogScale, ScaleBase, SymmetricalLogScale

from frwo.core.checks import is_number
from frwo.pipeline.config.grid import value_text
from frwo.report.text import wrapped

# The distance between values that stand beside the numbers, as a share of the numbers' span.
_ASIDE = 0.3
_LABEL_WIDTH = 18


class SettingAxis:
    """Where each value of a setting goes on the x axis.

    Numbers go on a scale, which is logarithmic if they span decades. Any other value stands beside
    the scale: on its left if it is listed before the numbers, and otherwise on its right. With
    fewer than two numbers there is no scale, and the values are evenly spaced.

    Parameters
    ----------
    values : sequence
        The setting's values. They may repeat.

    Attributes
    ----------
    positions : dict of str to float
        The x of each value, from left to right, under its `value_text`.
    joined : list of str
        The values through which a line may be drawn. It leaves out those beside a scale.

    Examples
    --------
    >>> SettingAxis([30, 10, None]).positions
    {'10': 10.0, '30': 30.0, 'null': 36.0}
    """

    def __init__(self, values: Sequence[Any]) -> None:
        by_text = {value_text(value): value for value in values}
        numbers = {text: float(value) for text, value in by_text.items() if is_number(value)}
        self._has_scale = len(numbers) > 1
        if not self._has_scale:
            numbers = {text: float(place) for place, text in enumerate(by_text)}
        self.joined = sorted(numbers, key=numbers.__getitem__)
        self._scale = _scale_for(sorted(numbers.values()))
        first = next(place for place, text in enumerate(by_text) if text in numbers)
        before = list(by_text)[:first]
        after = [text for text in list(by_text)[first:] if text not in numbers]
        low, high = self._even([min(numbers.values()), max(numbers.values())])
        step = _ASIDE * (high - low)
        left = self._uneven(low - step * np.arange(len(before), 0, -1))
        right = self._uneven(high + step * np.arange(1, len(after) + 1))
        places = [*left, *(numbers[text] for text in self.joined), *right]
        self.positions = dict(zip([*before, *self.joined, *after], places, strict=True))

    @property
    def is_logarithmic(self) -> bool:
        """Whether the scale is logarithmic, at least away from zero."""
        return not isinstance(self._scale, LinearScale)

    def apply(self, axes: Axes, width: int) -> None:
        """Give this scale, with a tick at each value, to a panel `width` characters wide."""
        axes.set_xscale(self._scale)
        even = np.array(self._even(list(self.positions.values())))
        span = even[-1] - even[0]
        margin = span * (0.1 if self._has_scale else 0.4 / (len(even) - 1))
        axes.set_xlim(*self._uneven([even[0] - margin, even[-1] + margin]))
        for (left, a), (right, b) in pairwise(zip(self.positions, even, strict=True)):
            if (left in self.joined) != (right in self.joined):
                axes.axvline(self._uneven([(a + b) / 2])[0], color="#dddddd", linewidth=0.6)
        # From here on, places are counted in characters.
        places = (even - even[0]) * width / (span + 2 * margin)
        labels = [text.replace('"', "") for text in self.positions]
        slant: dict[str, Any] = {}
        if self._has_scale:
            self._drop_crowded(labels, places)
        if _overlap(labels, places):
            labels = ["\n".join(wrapped(label, _LABEL_WIDTH)) for label in labels]
            slant = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(list(self.positions.values()), labels, fontsize=7, **slant)
        axes.set_xticks([], minor=True)

    def _drop_crowded(self, labels: list[str], places: Sequence[float]) -> None:
        """Blank the label of each number that would run into the last one that is kept."""
        kept, *others = (i for i, text in enumerate(self.positions) if text in self.joined)
        for i in others:
            if _overlap([labels[kept], labels[i]], [places[kept], places[i]]):
                labels[i] = ""
            else:
                kept = i

    def _even(self, x: Any) -> Any:
        """Convert values of x to distances along the axis."""
        return self._scale.get_transform().transform(np.asarray(x, dtype=float)).tolist()

    def _uneven(self, distances: Any) -> Any:
        """Convert distances along the axis to values of x."""
        inverse = self._scale.get_transform().inverted()
        return inverse.transform(np.asarray(distances, dtype=float)).tolist()


def _scale_for(numbers: Sequence[float]) -> ScaleBase:
    """Choose a log scale for sorted numbers if they span a decade, and it crowds them less."""
    linear, sizes = LinearScale(None), [abs(number) for number in numbers if number]
    if not sizes or max(sizes) < 10 * min(sizes):
        return linear
    # Zero has no logarithm, so the scale is then linear as far as the smallest other number.
    log = LogScale(None) if numbers[0] > 0 else SymmetricalLogScale(None, linthresh=min(sizes))

    def least_gap(scale: ScaleBase) -> float:
        even = scale.get_transform().transform(np.asarray(numbers))
        return float(np.diff(even).min() / np.ptp(even))

    return log if least_gap(log) > 1.01 * least_gap(linear) else linear


def _overlap(labels: Sequence[str], places: Sequence[float]) -> bool:
    """Tell whether any two labels would touch, if they were centred on these places."""
    shown = [(place, len(label)) for place, label in zip(places, labels, strict=True) if label]
    return any(b - a < (m + n) / 2 + 0.5 for (a, m), (b, n) in pairwise(shown))
