"""A meta-dataset: many problems, each with its complexity and every classifier's error."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from metaselect.data import stored
from metaselect.errors import InputError, listing, writing

NUMBER_TABLES = ("complexity", "errors", "balanced_errors", "fit_seconds")


@dataclass(frozen=True, eq=False)
class MetaDataset:
    """Data frames indexed by problem. A classifier that failed has the error NaN."""

    problems: pd.DataFrame
    """With at least the columns `source` and `family`."""
    complexity: pd.DataFrame
    errors: pd.DataFrame
    balanced_errors: pd.DataFrame | None = None
    fit_seconds: pd.DataFrame | None = None
    recipe: Mapping[str, Any] = field(default_factory=dict)
    """The measures, classifiers and settings that made it, so that a new problem can be treated alike."""

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "MetaDataset":
        """Open a knowledge base, or the result of any classifier-selection run. Repeats are averaged."""
        path = Path(folder)
        manifest = stored.read_manifest(path)
        if manifest.get("study") != "classifier_selection":
            raise InputError(f"{path} holds a {manifest.get('study')} result, not a classifier_selection one.")
        problems = stored.read_table(path / "problems.csv", text_columns=4).set_index("problem")
        tables = {}
        for name in NUMBER_TABLES:
            if name in ("complexity", "errors") or (path / f"{name}.csv").exists():
                table = stored.read_table(path / f"{name}.csv", text_columns=1)
                tables[name] = table.iloc[:, 2:].groupby(table.iloc[:, 0].rename("problem"), sort=False).mean()
                if not tables[name].index.equals(problems.index):
                    raise InputError(
                        f"{path / name}.csv does not list the problems of problems.csv. It may be cut off."
                    )
        return cls(problems, **tables, recipe=manifest.get("recipe", {}))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write it as a knowledge base: plain tables and a manifest. It replaces an earlier one, but nothing else."""
        path, manifest = Path(folder), {"study": "classifier_selection", "recipe": self.recipe}
        files = [path / f"{name}.csv" for name in ("problems", *NUMBER_TABLES)]
        if (path / stored.MANIFEST).exists() and set(stored.read_manifest(path)) == {"format", *manifest}:
            with writing(path):
                for file in (path / stored.MANIFEST, *files):
                    file.unlink(missing_ok=True)
        elif taken := [file.name for file in (path / stored.MANIFEST, *files) if file.exists()]:
            raise InputError(f"Saving to {path} would overwrite {listing(taken)}. Name a new folder.")
        tables = {name: table.reset_index() for name, table in self.tables(self.recipe.get("seed", 0)).items()}
        stored.write_folder(path, manifest, tables, float_format="%.5g")

    def tables(self, seed: int) -> dict[str, pd.DataFrame]:
        """The tables as they are stored, with the seed in the index of the numbers."""
        numbers = {name: table for name in NUMBER_TABLES if (table := getattr(self, name)) is not None}
        seeded = {name: pd.concat({seed: table}, names=["seed"]).swaplevel() for name, table in numbers.items()}
        return {"problems": self.problems, **seeded}

    def take(self, rows: Any) -> "MetaDataset":
        """Some of the problems, by a boolean mask or by name."""
        tables = {name: table.loc[rows] for name in NUMBER_TABLES if (table := getattr(self, name)) is not None}
        return MetaDataset(self.problems.loc[rows], **tables, recipe=self.recipe)

    def canonical(self) -> "MetaDataset":
        """What a meta-learner may see: problems on which something worked, and columns sorted by name."""
        solved = self.take(self.errors.notna().any(axis=1))
        return MetaDataset(solved.problems, solved.complexity.sort_index(axis=1), solved.errors.sort_index(axis=1))

    @property
    def digest(self) -> str:
        """A hash of what a meta-learner can see."""
        text = "".join(table.to_csv() for table in (self.problems, self.complexity, self.errors))
        return hashlib.sha256(text.encode()).hexdigest()
