"""The studies. Each computes a result and returns it; none prints or logs.

A study is a package whose module `study` has a `Settings` class and a function `run(datasets, settings, executor)`.
"""

from importlib import import_module
from types import ModuleType

STUDIES = {
    "classifier_selection": "selection",
    "transformation_selection": "transformation",
    "profile": "profile",
    "compare": "comparison",
    "recommend": "recommendation",
}
"""The package of each study, by the name that a spec gives it."""


def study_module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{STUDIES[name]}.study")
