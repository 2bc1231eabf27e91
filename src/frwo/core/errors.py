"""The errors and the warning that frwo raises on purpose."""

import difflib
import importlib.util
import warnings
from collections.abc import Iterable

# The main platforms on which the markers in pyproject.toml leave a package out of its extra.
_WITHOUT_WHEELS = {
    "torch": "Intel Macs, macOS 13 or earlier and Windows on Arm",
    "catboost": "Python 3.15 or later",
}


class FrwoError(Exception):
    """A fault that its message explains in full, so commands print it with no traceback."""


class InputError(FrwoError, ValueError):
    """Something that the user gave cannot be used. The message names the place and the fix."""


class InputTypeError(InputError, TypeError):
    """For the faults that scikit-learn's users catch as a TypeError."""


class MissingExtraError(InputError, ImportError):
    """An optional package is needed and not installed."""


class FrwoWarning(UserWarning):
    """The work goes on, but its result needs care."""


def warn(message: str) -> None:
    warnings.warn(message, FrwoWarning, stacklevel=3)


def suggest(name: object, valid: Iterable[str]) -> str:
    """A sentence that leads from a wrong name to the nearest right one, or else to all."""
    by_folded = {choice.casefold(): choice for choice in valid}
    long_list = len(by_folded) > 25
    nearest = difflib.get_close_matches(
        str(name).casefold(), by_folded, n=1, cutoff=0.0 if long_list else 0.6
    )
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from: {', '.join(by_folded.values()) or '(there are none)'}."


def is_installed(package: str) -> bool:
    """Whether `package` can be imported. It is not imported."""
    return importlib.util.find_spec(package) is not None


def how_to_install(package: str, extra: str) -> str:
    """Sentences that say how to get a package of one of frwo's extras, and where one cannot."""
    advice = (
        f"Install frwo's '{extra}' extra (in its checkout: uv sync --extra {extra}, or "
        f"pip install '.[{extra}]'), or install {package} beside frwo."
    )
    if package in _WITHOUT_WHEELS:
        advice += f" The extra leaves {package} out on {_WITHOUT_WHEELS[package]}: it has no wheel."
    return advice


def require_extra(package: str, extra: str, needed_by: str, otherwise: str = "") -> None:
    """Refuse, naming the extra, unless `package` is installed. It is not imported."""
    if not is_installed(package):
        raise MissingExtraError(
            f"{needed_by} needs {package}, which is not installed. "
            f"{how_to_install(package, extra)} {otherwise}".strip()
        )
