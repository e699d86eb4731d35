"""Checking a whole spec, and turning it into a study's settings and a list of data sets."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from metaselect.data.names import unique_names
from metaselect.errors import InputError, listing, suggestion
from metaselect.experiment.datasets import find_scenario, find_sources, one_per_source
from metaselect.experiment.parameters import check_params
from metaselect.experiment.schema import ComponentSpec, DatasetSpec, Spec, setting_fields
from metaselect.experiment.yaml_file import YamlFile
from metaselect.registry.catalogue import settings_of_grid
from metaselect.registry.lookup import installed
from metaselect.studies import study_module

MOST_FAULTS_SHOWN = 10
KEYS_FOR_A_SCENARIO = {"seed", "repeats", "meta_learners", "meta_folds", "tolerance", "logged_problems"}
"""A scenario brings its own features and scores, so no other setting could have an effect."""


class Experiment:
    """A spec that has passed every check that needs no data.

    `datasets` has one entry for each table, with its name, its family and in `path` what `load` takes.
    """

    def __init__(self, spec: Path | Mapping[str, Any]) -> None:
        self._file, self._faults = YamlFile(spec), list[str]()
        self.text = self._file.text
        try:
            self.spec = Spec.model_validate(self._file.content)
        except ValidationError as error:
            self._faults = [f"{self._file.locate(each['loc'])}: {_remedy(each)}" for each in error.errors()]
        else:
            self.name = self.spec.name or (spec.stem if isinstance(spec, Path) else self.spec.study)
            self.scenario: Path | None = None
            self.datasets = self._datasets()
            self.settings = self._settings()
        if self._faults:
            raise InputError("\n".join(self._faults[:MOST_FAULTS_SHOWN]))

    @contextmanager
    def _at(self, *keys: str | int) -> Iterator[None]:
        """Record a fault with its place, and go on to find the others."""
        try:
            yield
        except InputError as error:
            self._faults.append(f"{self._file.locate(keys)}: {error}")

    def _settings(self) -> Any:
        spec, known = self.spec, setting_fields(self.spec.study)
        given = [key for key in self._file.content if key not in ("study", "datasets", "name")]
        cross_validates = "folds" in known
        if unused := [key for key in given if key not in known and not (key == "time_limit" and cross_validates)]:
            logging.getLogger("metaselect").warning(f"A {spec.study} study does not use {listing(sorted(unused))}.")
        values = {}
        for key in (key for key in given if key in known):
            with self._at(key):
                if self.scenario is not None and key not in KEYS_FOR_A_SCENARIO:
                    raise InputError("An ASlib scenario brings its own features and scores. Remove this key.")
                if key == "classifiers" and "results" in given:
                    raise InputError("With 'results', no classifier is fitted. Remove one of the two keys.")
                value = self._value(key, known[key].metadata)
                # An empty list asks for the defaults, but meta-learners can be done without.
                if value != [] or key == "meta_learners":
                    values[key] = value
        if self._faults:
            return None
        with self._at():
            return study_module(spec.study).Settings(**values)

    def _value(self, key: str, facts: Mapping[str, Any]) -> Any:
        value, kind = getattr(self.spec, key), facts.get("kind")
        if facts.get("is_path") and value is not None:
            return self._file.folder / Path(value).expanduser()
        if facts.get("check"):
            facts["check"](value)
        if kind is None or not value:
            return value
        if facts.get("is_single"):
            return installed().choose(kind, value)
        requests = []
        for position, request in enumerate(each.model_dump() for each in value):
            with self._at(key, position):
                for each in settings_of_grid(request):
                    if installed().family(kind, each) is None:
                        each = installed().choose(kind, each)
                        with self._at(key, position, "params"):
                            check_params(each)
                    requests.append(each)
        return installed().choose_all(kind, requests) if requests else []

    def _datasets(self) -> list[DatasetSpec]:
        found: list[DatasetSpec] = []
        for position, entry in enumerate(self.spec.datasets):
            sources: list[str] = []
            key = next(key for key in ("sample", "path", "openml", "aslib") if getattr(entry, key) is not None)
            with self._at("datasets", position, key):
                if entry.aslib is None:
                    sources = find_sources(entry, self._file.path)
                else:
                    self.scenario = find_scenario(entry.aslib, self.spec, self._file.path)
            with self._at("datasets", position, "families"):
                found += one_per_source(entry, sources, self._file.path) if sources else []
        names = unique_names([entry.name for entry in found])
        return [entry.model_copy(update={"name": name}) for entry, name in zip(found, names, strict=True)]


def _remedy(error: Any) -> str:
    keys = error["loc"]
    if error["type"] == "extra_forbidden":
        model = Spec if len(keys) == 1 else DatasetSpec if keys[0] == "datasets" else ComponentSpec
        return f"Unknown key. {suggestion(str(keys[-1]), model.model_fields)}"
    if error["type"] == "missing":
        return "This key is required. Add it."
    message = error["msg"].removeprefix("Value error, ")
    return message + ("." if isinstance(error["input"], dict | list) else f", not {error['input']!r}.")
