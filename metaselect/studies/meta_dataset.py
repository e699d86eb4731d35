"""A meta-dataset: many problems, each with its complexity and every classifier's error."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from metaselect import defaults
from metaselect.data import stored
from metaselect.errors import InputError, listing, writing

NUMBER_TABLES = ("complexity", "errors", "balanced_errors", "fit_seconds", "losses", "weights", "blend_errors")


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
    losses: pd.DataFrame | None = None
    """By the recipe's `scoring`, unless that is accuracy: the log loss, or 1 minus a score such as AUC."""
    weights: pd.DataFrame | None = None
    """Each classifier's weight in the blend of all that fits the problem best, if the `scoring` is log_loss."""
    blend_errors: pd.DataFrame | None = None
    """That blend's `errors` and `balanced_errors`, each with the threshold that suits it."""

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> MetaDataset:
        """Open a knowledge base, or the result of any classifier-selection run, of this or an earlier release.

        Parameters
        ----------
        folder : path

        Returns
        -------
        MetaDataset
            With its tables averaged over the seeds.
        """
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
        recipe = manifest.get("recipe", {})
        if manifest["format"] == 1:
            tables["complexity"] = tables["complexity"].rename(columns=_rename_measures(recipe))
        return cls(problems, **tables, recipe=recipe)

    @property
    def scored(self) -> pd.DataFrame:
        """The losses by the study's own score, which decide the winners."""
        return self.errors if self.losses is None else self.losses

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

    def take(self, rows: Any) -> MetaDataset:
        """Some of the problems, by a boolean mask or by name."""
        tables = {name: table.loc[rows] for name in NUMBER_TABLES if (table := getattr(self, name)) is not None}
        return MetaDataset(self.problems.loc[rows], **tables, recipe=self.recipe)

    def for_meta_learning(self) -> MetaDataset:
        """What a meta-learner may see: problems on which something worked, the losses as errors, and sorted columns."""
        solved = self.take(self.scored.notna().any(axis=1))
        return MetaDataset(solved.problems, solved.complexity.sort_index(axis=1), solved.scored.sort_index(axis=1))

    @property
    def digest(self) -> str:
        """A hash of the tables as they are now, which a user may have edited."""
        digest = hashlib.sha256(repr((list(self.problems), self.recipe)).encode())
        digest.update(pd.util.hash_pandas_object(self.problems).to_numpy().tobytes())
        for table in (getattr(self, name) for name in NUMBER_TABLES):
            if table is not None:
                digest.update(repr(list(table.columns)).encode() + table.to_numpy(dtype=float).tobytes())
        return digest.hexdigest()


def _rename_measures(recipe: Mapping[str, Any]) -> dict[str, str]:
    """Give the measures of a format 1 recipe their present names, and tell which columns change with them."""
    columns = {}
    for measure in recipe.get("measures", []):
        if new := defaults.RENAMED_IN_FORMAT_2.get(old := measure["name"]):
            measure["name"] = new
            if measure["label"] == old:
                measure["label"] = columns[old] = new
    return columns
