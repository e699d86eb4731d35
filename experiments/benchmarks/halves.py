"""The tables on which `recommend` is tested, each cut into a training and a test half that are kept as files."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import metaselect
from common import data_folder
from metaselect.data.sampling import sample
from metaselect.evaluation import folds

WORK = Path(os.environ.get("METASELECT_WORK", "benchmark-work"))
SMALL_ROWS, LARGE_ROWS = 2400, 10_000


def real_tables() -> pd.DataFrame:
    """The corpus's real tables by name. `set_aside` marks the third of the families that chose no setting."""
    index = pd.read_csv(data_folder() / "corpus-index.csv").query("synthetic == 'no'").set_index("name")
    families = np.sort(index["family"].unique())
    set_aside = np.random.default_rng(13).permutation(families)[: len(families) // 3]
    return index.assign(path="corpus/" + index.index + ".csv.gz", set_aside=index["family"].isin(set_aside))


def large_tables() -> pd.DataFrame:
    index = pd.read_csv(data_folder() / "large-index.csv").set_index("name")
    large = index.assign(path="large/" + index.index + ".csv.gz", family=index.index, set_aside=False)
    return pd.concat([large, real_tables().query("rows >= @LARGE_ROWS")])


def halve(tables: pd.DataFrame, label: str, seed: int, most_rows: int | None = None) -> list[Path]:
    """A folder for each table with train.parquet and test.parquet. Groups and copies stay on one side."""
    folders = [WORK / f"{label}-{seed}" / name for name in tables.index]
    for folder, path in zip(folders, tables["path"], strict=True):
        if (folder / "test.parquet").exists():
            continue
        dataset = metaselect.load(data_folder() / path).in_canonical_order()
        dataset = dataset if most_rows is None else sample(dataset, most_rows, seed)
        side = folds.assign_folds(dataset.labels, folds.units(dataset), 2, seed)
        frame = dataset.X.assign(**{"=class": dataset.labels})
        if dataset.groups is not None:
            frame["=group"] = dataset.groups
        folder.mkdir(parents=True, exist_ok=True)
        frame[side == 0].to_parquet(folder / "train.parquet", index=False)
        frame[side == 1].to_parquet(folder / "test.parquet", index=False)
    return folders
