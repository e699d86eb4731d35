"""ASlib scenarios (Bischl et al. 2016) as meta-datasets, and back."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from metaselect.data.columns.cells import as_text
from metaselect.data.options import Options
from metaselect.data.reading import read_file
from metaselect.errors import InputError, describe, writing
from metaselect.studies.selection.holdout import protocols
from metaselect.studies.selection.metadata import MetaDataset

STATUSES = ["ok", "timeout", "memout", "not_applicable", "crash", "other"]


def read_scenario(folder: Path) -> MetaDataset:
    """The first performance measure becomes the error: as it is, or taken from its best possible value."""
    try:
        description = yaml.safe_load((folder / "description.txt").read_bytes())
        measure, maximise = _first(description["performance_measures"]), _first(description["maximize"])
        runs, features = (_read(folder / f"{name}.arff") for name in ("algorithm_runs", "feature_values"))
        performance = runs[measure].astype(float)
        if _first(description.get("performance_type")) == "runtime":
            # An unsolved instance costs ten times the cutoff, ASlib's PAR10.
            performance = performance.where(runs["runstatus"] == "ok", 10 * float(description["algorithm_cutoff_time"]))
        else:
            performance = performance.where(runs["runstatus"] == "ok")
        table = performance.groupby([runs["problem"], runs["algorithm"].astype(str)]).mean().unstack()
        values = features.drop(columns=["problem", "repetition"]).astype(float)
        complexity = values.groupby(features["problem"]).mean().reindex(table.index).copy()  # in one block
        problems = pd.DataFrame({"source": table.index, "family": table.index, "transformation": ""}, table.index)
        if (folder / "cv.arff").exists():
            problems["fold"] = _read(folder / "cv.arff").sort_values("repetition").groupby("problem")["fold"].first()
    except (OSError, KeyError, TypeError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"{folder} is not a whole ASlib scenario ({describe(error)}).") from error
    errors = max(1.0, performance.max()) - table if maximise else table
    return MetaDataset(problems, complexity, errors.rename_axis(columns=None))


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, list) else value


def _read(path: Path) -> pd.DataFrame:
    """Text stays text, but for the repetition and the fold."""
    sheet = read_file(path, Options())
    columns = {name: as_text(sheet.cells(j), ["?"]).to_pandas() for j, name in enumerate(sheet.names)}
    frame = pd.DataFrame(columns).rename(columns={"instance_id": "problem"})
    return frame.astype({name: float for name in ("repetition", "fold") if name in frame})


def write_scenario(meta: MetaDataset, folder: Path) -> None:
    """Its folds hold out whole families where there are several. ARFF has no infinity, so that becomes 1e300."""
    measures, ids = list(meta.complexity.columns), meta.problems.index.rename("instance_id")
    runs = meta.errors.set_axis(ids).melt(var_name="algorithm", value_name="error", ignore_index=False)
    runs["runstatus"] = pd.Categorical(runs["error"].isna().map({False: "ok", True: "crash"}), STATUSES)
    fold = next(reversed(protocols(meta.problems, 10, 0).values()), 0)
    tables = {
        "algorithm_runs": runs,
        "feature_values": meta.complexity.set_axis(ids).clip(-1e300, 1e300),
        "feature_runstatus": pd.DataFrame({"complexity": pd.Categorical(["ok"] * len(ids), STATUSES)}, ids),
        "cv": pd.DataFrame({"fold": fold + 1}, ids),
    }
    description = {
        "scenario_id": folder.name,
        "performance_measures": ["error"],
        "maximize": [False],
        "performance_type": ["solution_quality"],
        **dict.fromkeys(["algorithm_cutoff_time", "algorithm_cutoff_memory"], "?"),
        **dict.fromkeys(["features_cutoff_time", "features_cutoff_memory"], "?"),
        "features_deterministic": list(measures),
        "features_stochastic": [],
        "number_of_feature_steps": 1,
        "default_steps": ["complexity"],
        "feature_steps": {"complexity": {"provides": list(measures)}},
        "metainfo_algorithms": {name: {"configuration": "", "deterministic": True} for name in meta.errors.columns},
    }
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "description.txt").write_text(yaml.safe_dump(description, sort_keys=False), encoding="utf-8")
        for name, table in tables.items():
            (folder / f"{name}.arff").write_text(_as_arff(name, table), encoding="utf-8")


def _as_arff(relation: str, table: pd.DataFrame) -> str:
    frame = table.reset_index()
    frame.insert(1, "repetition", 1)
    lines = [f"@RELATION {relation}", ""]
    for name, column in frame.items():
        nominal = "{" + ", ".join(STATUSES) + "}"
        kind = nominal if column.dtype == "category" else "STRING" if column.dtype.kind == "O" else "NUMERIC"
        lines.append(f"@ATTRIBUTE {_arff_word(name)} {kind}")
    rows = (",".join(map(_arff_word, row)) for row in frame.itertuples(index=False))
    return "\n".join([*lines, "", "@DATA", *rows, ""])


def _arff_word(value: Any) -> str:
    if not isinstance(value, str):
        return "?" if pd.isna(value) else str(value)
    if re.fullmatch(r"[\w.-]+", value):
        return value
    return "'" + re.sub(r"['\\]", r"\\\g<0>", value).replace("\n", "\\n").replace("\r", "\\r") + "'"
