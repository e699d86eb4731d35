"""Facts that all measures of a problem share. They are read-only, so that no measure can change another's value."""

from collections.abc import Callable
from types import MappingProxyType
from typing import Any

import numpy as np


def read_only[T](value: T) -> T:
    """Arrays as views that cannot be written to, also inside tuples, lists and dictionaries."""
    frozen: Any = value
    if isinstance(value, np.ndarray):
        frozen = value.view()
        frozen.setflags(write=False)
    elif isinstance(value, tuple) and hasattr(value, "_make"):
        frozen = value._make(map(read_only, value))
    elif isinstance(value, tuple | list):
        frozen = tuple(map(read_only, value))
    elif isinstance(value, dict):
        frozen = MappingProxyType({key: read_only(item) for key, item in value.items()})
    return frozen


class shared_property[T]:
    """Like `functools.cached_property`, with a read-only value."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = read_only(self._compute(instance))
        return value
