"""Errors that the user can put right. The command line prints them as a message, with no traceback."""

import difflib
from collections.abc import Iterable


class TdgError(Exception):
    """Bad input or a missing prerequisite. The message says what is wrong, where, and what to do."""


class DataUnavailable(TdgError):
    """A data set's files are not on this machine and could not be downloaded."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> TdgError:
    """The error for a name that is not among `valid`, suggesting the nearest one."""
    by_lower = {option.lower(): option for option in valid}
    if not by_lower:
        return TdgError(f"unknown {kind} {name!r}; there are none to choose from")
    nearest = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=0.5)
    advice = f"did you mean {by_lower[nearest[0]]!r}?" if nearest else f"choose from {', '.join(by_lower.values())}"
    return TdgError(f"unknown {kind} {name!r}; {advice}")
