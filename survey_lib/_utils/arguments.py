"""Checks on the settings that users pass."""

from numbers import Integral, Real
from typing import Any


def require_count(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")


def require_size(name: str, value: Any, *, zero: bool = True) -> None:
    """A finite number that is not negative; without `zero`, a positive one."""
    if not isinstance(value, Real) or not 0 <= float(value) < float("inf") or (value == 0 and not zero):
        raise ValueError(f"{name} must be a number, {'0 or more' if zero else 'above 0'}, not {value!r}")
