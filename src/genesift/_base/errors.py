"""Errors and warnings. A message names the argument or file, the cause and the remedy."""

import difflib
import math
import warnings
from collections.abc import Collection, Iterable
from numbers import Integral, Real


class GenesiftError(Exception):
    """Base of the errors that genesift raises on purpose.

    Examples
    --------
    >>> issubclass(gs.InputError, gs.GenesiftError)
    True
    """


class InputError(GenesiftError, ValueError):
    """An argument, a file or the data cannot be used as given.

    Examples
    --------
    >>> try:
    ...     gs.GeneSelector("fischer").fit(np.eye(4), [0, 0, 1, 1])
    ... except gs.InputError as error:
    ...     print(str(error).split(" Choose")[0])
    Unknown method 'fischer'. Did you mean 'fisher'?
    """


class GenesiftWarning(UserWarning):
    """The result is usable, but something in the input was changed or left out.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=gs.GenesiftWarning):
    ...     selector = gs.GeneSelector("ttest").fit(np.eye(4), [0, 0, 1, 1])
    """


def warn(message: str) -> None:
    """Issue a :class:`GenesiftWarning`."""
    warnings.warn(message, GenesiftWarning, stacklevel=3)


def listing(items: Iterable[object], most: int = 10) -> str:
    """Quote the first items and count the rest: ``'a', 'b' and 7 more``."""
    names = [repr(str(item)) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def check_choice(what: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not among the choices, and suggest the nearest."""
    options = list(choices)
    if value in options:
        return
    by_lower = {str(option).lower(): str(option) for option in options}
    close = difflib.get_close_matches(str(value).lower(), by_lower, n=1)
    hint = f" Did you mean {by_lower[close[0]]!r}?" if close else ""
    remedy = f"Choose from {listing(options, 30)}." if options else "There is none to choose from; add one."
    raise InputError(f"Unknown {what} {value!r}.{hint} {remedy}")


def check_count(name: str, value: object, minimum: int = 1) -> int:
    """Return an argument that must be a whole number of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} is {value!r}. Give a whole number of at least {minimum}.")
    return int(value)


def check_between(name: str, value: object, low: float, high: float) -> float:
    """Return an argument that must be a number in a closed range."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        bounds = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} is {value!r}. Give a number {bounds}.")
    return float(value)
