"""The 22 measures of Lorena et al. (2019), descriptors for selectors, and the other families that papers cite."""

from collections.abc import Callable
from importlib import import_module

from metaselect import Measure, hookimpl

MODULES = (
    *("feature", "linear", "neighbourhood", "network", "size", "landmarks", "descriptors"),
    *("general", "statistical", "info_theory", "overlap", "balls", "resolutions", "hardness", "pymfe_itself"),
)


@hookimpl
def register_measures(register: Callable[[Measure], None]) -> None:
    for name in MODULES:
        for measure in import_module(f"{__name__}.{name}").MEASURES:
            register(measure)
