"""The 22 measures of Lorena et al. (2019), four raw forms of Ho and Basu (2002), and descriptors for selectors."""

from collections.abc import Callable

from metaselect import Measure, hookimpl


@hookimpl
def register_measures(register: Callable[[Measure], None]) -> None:
    from metaselect_plugins.measures import descriptors, feature, landmarks, linear, neighbourhood, network, size

    for family in (feature, linear, neighbourhood, network, size, landmarks, descriptors):
        for measure in family.MEASURES:
            register(measure)
