"""The errors and the warning that frwo raises on purpose."""

import difflib
import importlib.util
import warnings
from collections.abc import Collection, Iterable, Sequence

# The main platforms on which the markers in pyproject.toml leave a package out of its extra.
_WITHOUT_WHEELS = {
    "torch": "Intel Macs, macOS 13 or earlier and Windows on Arm",
    "catboost": "Python 3.15 or later",
}


class FrwoError(Exception):
    """The base of the errors that frwo raises on purpose.

    The message explains the fault in full, so commands print it with no traceback.

    Examples
    --------
    >>> import frwo
    >>> issubclass(frwo.InputError, frwo.FrwoError)
    True
    """


class InputError(FrwoError, ValueError):
    """Something that the user gave cannot be used. The message names the place and the fix.

    It is also a ValueError. A command that meets it exits with status 2.

    Examples
    --------
    >>> import frwo
    >>> try:
    ...     frwo.read_table("no such table.csv")
    ... except frwo.InputError as error:
    ...     print("no such table.csv" in str(error))
    True
    """


class InputTypeError(InputError, TypeError):
    """An InputError that scikit-learn's conventions require to be a TypeError too."""


class MissingExtraError(InputError, ImportError):
    """An optional package is needed and not installed."""


class FrwoWarning(UserWarning):
    """The work goes on, but its result needs care.

    Examples
    --------
    To stop at the first such warning, turn them into errors:

    >>> import warnings
    >>> import frwo
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", frwo.FrwoWarning)
    """


def warn(message: str) -> None:
    """Give a FrwoWarning, attributed to the caller of the function that calls this."""
    warnings.warn(message, FrwoWarning, stacklevel=3)


def first_few(names: Sequence[str], limit: int) -> str:
    """List up to `limit` names and count the rest, as in "a, b and 3 more"."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def suggest(name: object, valid: Iterable[str]) -> str:
    """Return a sentence that offers a valid name close to a wrong one, or lists the choices."""
    by_folded = {choice.casefold(): choice for choice in valid}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from: {first_few(list(by_folded.values()), 60) or '(there are none)'}."


def unknown_name(name: object, what: str, known: Collection[str], own_goes: str) -> str:
    """Word the refusal of a name that a user could also declare, with all the known ones.

    `what` completes "... is not", and `own_goes` completes "One of your own goes".
    """
    is_near = difflib.get_close_matches(str(name).casefold(), map(str.casefold, known))
    guess = f" {suggest(name, known)}" if is_near else ""
    choices = f"Choose from: {', '.join(known)}. One of your own goes {own_goes}."
    return f"{name!r} is not {what}.{guess} {choices}"


def is_installed(package: str) -> bool:
    """Return whether a package can be imported, without importing it."""
    return importlib.util.find_spec(package) is not None


def _how_to_install(package: str, extra: str) -> str:
    """Return advice on getting a package of one of frwo's extras, and on where it has no wheel."""
    advice = (
        f"Install frwo's '{extra}' extra (in its checkout: uv sync --extra {extra}, or "
        f"pip install '.[{extra}]'), or install {package} beside frwo."
    )
    if package in _WITHOUT_WHEELS:
        advice += f" The extra leaves {package} out on {_WITHOUT_WHEELS[package]}: it has no wheel."
    return advice


def require_extra(package: str, extra: str, needed_by: str, otherwise: str = "") -> None:
    """Raise a MissingExtraError unless a package is installed. It is not imported.

    Parameters
    ----------
    package : str
        The name under which it is imported.
    extra : str
        The extra of frwo's that installs it.
    needed_by : str
        The feature that needs it, with which the message starts.
    otherwise : str, optional
        A last sentence, on how to do without it.
    """
    if not is_installed(package):
        raise MissingExtraError(
            f"{needed_by} needs {package}, which is not installed. "
            f"{_how_to_install(package, extra)} {otherwise}".strip()
        )
