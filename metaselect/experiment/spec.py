"""Checking a whole spec, and turning it into a design and a list of data sets."""

import glob
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from metaselect.data.load import check_sample, source_name
from metaselect.data.reading import read_file
from metaselect.data.reading.sheet import Options
from metaselect.data.table import find_column, unique_names
from metaselect.errors import InputError, describe, suggestion
from metaselect.experiment.schema import ComponentSpec, DatasetSpec, Spec
from metaselect.experiment.yaml_file import YamlFile
from metaselect.registry import installed
from metaselect.registry.choice import C, Choice
from metaselect.registry.components import Classifier, Measure, MetaLearner, Transformation
from metaselect.studies import transformation
from metaselect.studies.problems import Design

MOST_FAULTS_SHOWN = 10
_MODELS = {"datasets": DatasetSpec}
_COPIED = ("sample_rows", "metric", "max_rows", "duplicates_as_groups", "folds", "meta_folds", "seed", "repeats")


class Origin(NamedTuple):
    """A data set that has not been read yet."""

    name: str
    family: str
    source: str
    options: dict[str, Any]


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
        decompose = spec.decompose or ("pairs" if selects else "none")
        copied = {key: getattr(spec, key) for key in _COPIED}
        return Design(**chosen, **copied, decompose=decompose, diagnose=not (spec.measures or spec.transformations))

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
                    _check_params(choice)
        with self._at(key):
            return installed().choose_all(kind, choices) if choices else []
        return []

    def _origins(self) -> list[Origin]:
        found: list[Origin] = []
        for position, entry in enumerate(self.spec.datasets):
            key = next(key for key in ("sample", "path", "openml", "aslib") if getattr(entry, key) is not None)
            families: dict[str, str] = {}
            with self._at("datasets", position, "families"):
                families = _families(self._resolve(entry.families)) if entry.families else {}
            with self._at("datasets", position, key):
                options = {field.name: getattr(entry, field.name) for field in fields(Options)}
                for source in self._sources(entry):
                    stem = source_name(source)
                    found.append(Origin(entry.name or stem, entry.family or families.get(stem, stem), source, options))
        names = unique_names([origin.name for origin in found])
        return [origin._replace(name=name) for origin, name in zip(found, names, strict=True)]

    def _resolve(self, path: str) -> Path:
        return self._file.path.parent / Path(path).expanduser()

    def _sources(self, entry: DatasetSpec) -> list[str]:
        if entry.sample is not None:
            check_sample(entry.sample)
            return [f"sample:{entry.sample}"]
        if entry.openml is not None:
            return [f"openml:{entry.openml}"]
        if entry.aslib is not None:
            if len(self.spec.datasets) > 1 or self.spec.study != "classifier_selection":
                raise InputError("A scenario must be the only data set of a classifier_selection study.")
            self.scenario = self._resolve(entry.aslib)
            if not (self.scenario / "description.txt").is_file():
                raise InputError(f"{self.scenario} has no description.txt. Paths are relative to the spec.")
            return []
        path, folder = self._resolve(entry.path or ""), self._file.path.parent
        if path.exists():
            paths = [each for each in path.iterdir() if each.name[0] not in ".~"] if path.is_dir() else [path]
        else:
            pattern = str(Path(entry.path or "").expanduser())
            paths = [folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True)]  # noqa: PTH207
        index = self._resolve(entry.families or "")
        files = sorted(str(each) for each in paths if each.is_file() and each not in (index, self._file.path))
        if not files:
            raise InputError(f"No file matches {str(path)!r}. Paths are relative to the spec.")
        return files


def _families(path: Path) -> dict[str, str]:
    sheet = read_file(path, Options())
    names, families = (sheet.columns[find_column(name, sheet.names)].to_pylist() for name in ("name", "family"))
    return {str(name).strip(): str(family).strip() for name, family in zip(names, families, strict=True)}


def _check_params(choice: Choice[Any]) -> None:
    component = choice.component
    try:
        if isinstance(component, Measure):
            inspect.signature(component.function).bind(None, **choice.params)
        elif choice.params or choice.owner.package == "metaselect":
            built = choice.build()
            # Estimators check their parameters only in `fit`. Others' code is not trusted to run in this process.
            if choice.params and choice.owner.package == "metaselect" and not isinstance(component, Transformation):
                _try_fit(built, isinstance(component, MetaLearner))
    except (TypeError, ValueError) as error:
        hint = " For no value, write null." if "None" in map(str, choice.params.values()) else ""
        raise InputError(f"{component.name!r} does not take these parameters. {describe(error)}{hint}") from error


def _try_fit(estimator: Any, is_meta_learner: bool) -> None:
    import warnings

    import numpy as np
    import pandas as pd

    X = pd.DataFrame(np.random.default_rng(0).random((40, 3)), columns=list("abc"))
    try:
        with warnings.catch_warnings(action="ignore"):
            estimator.fit(X, X if is_meta_learner else np.arange(40) % 2)
    except ValueError as error:
        # Any other complaint may be about this toy table.
        if isinstance(error, TypeError | InputError):
            raise


def _remedy(error: Any) -> str:
    keys = error["loc"]
    if error["type"] == "extra_forbidden":
        model = Spec if len(keys) == 1 else _MODELS.get(keys[0], ComponentSpec)
        return f"Unknown key. {suggestion(str(keys[-1]), model.model_fields)}"
    if error["type"] == "missing":
        return "This key is required. Add it."
    message = error["msg"].removeprefix("Value error, ")
    return message + ("." if isinstance(error["input"], dict | list) else f", not {error['input']!r}.")
