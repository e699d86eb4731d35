"""Checking a whole spec, and turning it into a design and a list of data sets."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from metaselect.data.names import unique_names
from metaselect.errors import InputError, listing, suggestion
from metaselect.experiment.origins import Origin, describe_sources, find_scenario, find_sources
from metaselect.experiment.parameters import check_params
from metaselect.experiment.schema import ComponentSpec, DatasetSpec, Spec
from metaselect.experiment.yaml_file import YamlFile
from metaselect.registry import installed
from metaselect.registry.choice import C, Choice
from metaselect.registry.components import Classifier, Measure, MetaLearner, Transformation
from metaselect.studies import transformation
from metaselect.studies.design import Design

MOST_FAULTS_SHOWN = 10
_MODELS = {"datasets": DatasetSpec}
_UNUSED = {
    "classifier_selection": {"order_by"},
    "transformation_selection": {"meta_learners", "meta_folds", "plane"},
    "profile": {"classifiers", "folds", "time_limit", "meta_learners", "meta_folds", "plane", "order_by"},
}


class Experiment:
    """A spec that has passed every check that needs no data."""

    def __init__(self, path: Path) -> None:
        self._file, self._faults = YamlFile(path), list[str]()
        self.text = self._file.text
        try:
            self.spec = Spec.model_validate(self._file.content)
        except ValidationError as error:
            self._faults = [f"{self._file.locate(each['loc'])}: {_remedy(each)}" for each in error.errors()]
        else:
            self.name = self.spec.name or path.stem
            self.scenario: Path | None = None
            self.design, self.origins = self._design(), self._origins()
        if self._faults:
            raise InputError("\n".join(self._faults[:MOST_FAULTS_SHOWN]))
        if unused := sorted(_UNUSED[self.spec.study] & self.spec.model_fields_set):
            logging.getLogger("metaselect").warning(f"A {self.spec.study} study does not use {listing(unused)}.")

    @contextmanager
    def _at(self, *keys: str | int) -> Iterator[None]:
        """Record a fault with its place, and go on to find the others."""
        try:
            yield
        except InputError as error:
            self._faults.append(f"{self._file.locate(keys)}: {error}")

    def _design(self) -> Design:
        spec = self.spec
        ranks, selects = spec.study == "transformation_selection", spec.study == "classifier_selection"
        chosen: dict[str, Any] = {
            "measures": self._choose(Measure, "measures", transformation.MEASURES if ranks else None),
            "transformations": self._choose(Transformation, "transformations", []),
            "classifiers": self._choose(
                Classifier, "classifiers", None if selects else transformation.CLASSIFIERS * ranks
            ),
            "meta_learners": self._choose(MetaLearner, "meta_learners", None if selects else []),
        }
        with self._at("order_by"):
            chosen["order_by"] = installed().choose(Measure, spec.order_by) if spec.order_by else None
        with self._at("plane"):
            labels = {measure.label.casefold(): measure.label for measure in chosen["measures"]}
            if unknown := [name for name in spec.plane if name.casefold() not in labels]:
                raise InputError(f"{unknown[0]!r} is not among the measures. {suggestion(unknown[0], labels.values())}")
            chosen["plane"] = [labels[name.casefold()] for name in spec.plane]
        with self._at("decompose"):
            if ranks and (spec.decompose not in (None, "none") or spec.sample_rows):
                raise InputError("transformation_selection ranks whole data sets. Remove decompose and sample_rows.")
        chosen["decompose"] = spec.decompose or ("pairs" if selects else "none")
        chosen["diagnose"] = not (spec.measures or spec.transformations)
        return Design(
            **chosen, **{key.name: getattr(spec, key.name) for key in fields(Design) if key.name not in chosen}
        )

    def _choose(self, kind: type[C], key: str, default: list[Any] | None) -> list[Choice[C]]:
        wanted: list[ComponentSpec] = getattr(self.spec, key)
        if [each.name for each in wanted] == ["all"]:
            return installed().choose_all(kind, "all")
        if not wanted:
            unasked = default == [] or (key in self.spec.model_fields_set and key == "meta_learners")
            return [] if unasked else installed().choose_all(kind, default)
        choices = []
        for position, request in enumerate(wanted):
            with self._at(key, position):
                choice = installed().choose(kind, request.model_dump())
                choices.append(choice)
                with self._at(key, position, "params"):
                    check_params(choice)
        with self._at(key):
            return installed().choose_all(kind, choices) if choices else []
        return []

    def _origins(self) -> list[Origin]:
        found: list[Origin] = []
        for position, entry in enumerate(self.spec.datasets):
            sources: list[str] = []
            key = next(key for key in ("sample", "path", "openml", "aslib") if getattr(entry, key) is not None)
            with self._at("datasets", position, key):
                if entry.aslib is None:
                    sources = find_sources(entry, self._file.path)
                else:
                    self.scenario = find_scenario(entry.aslib, self.spec, self._file.path)
            with self._at("datasets", position, "families"):
                found += describe_sources(entry, sources, self._file.path) if sources else []
        names = unique_names([origin.name for origin in found])
        return [origin._replace(name=name) for origin, name in zip(found, names, strict=True)]


def _remedy(error: Any) -> str:
    keys = error["loc"]
    if error["type"] == "extra_forbidden":
        model = Spec if len(keys) == 1 else _MODELS.get(keys[0], ComponentSpec)
        return f"Unknown key. {suggestion(str(keys[-1]), model.model_fields)}"
    if error["type"] == "missing":
        return "This key is required. Add it."
    message = error["msg"].removeprefix("Value error, ")
    return message + ("." if isinstance(error["input"], dict | list) else f", not {error['input']!r}.")
