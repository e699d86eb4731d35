"""ASlib scenarios (Bischl et al. 2016) as meta-datasets, and back."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from metaselect import __version__
from metaselect.data.columns.cells import as_text
from metaselect.data.names import unique_names
from metaselect.data.options import Options
from metaselect.data.reading.files import read_file
from metaselect.errors import InputError, describe, writing
from metaselect.evaluation.scores import ACCURACY, Score
from metaselect.studies.meta_dataset import MetaDataset
from metaselect.studies.selection.holdout import protocols
from metaselect.studies.selection.scores import FAILURE_PENALTY, with_failures_last

RUN_STATUSES = ["ok", "timeout", "memout", "not_applicable", "crash", "other"]
FEATURE_STATUSES = ["ok", "timeout", "memout", "presolved", "crash", "other"]
README = """Exported by metaselect {version}.

Each instance is a classification problem, from these data sets: {sources}.
Each algorithm is a classifier, and its performance is its cross-validated {loss}; lower is better.
The features are data complexity measures, as metaselect's documentation defines them. Each is a step of its own.

A run with the status "crash" raised an error, was refused or passed a time limit. Its performance is imputed as
{penalty} worse than the worst run that worked on that instance. Instances on which nothing worked are left out.
A feature with the status "other" is undefined on that instance, and its value is missing. Infinity is written as 1e300.
The folds hold out whole families of data sets, where there are several.

The settings:
{recipe}"""


def read_scenario(folder: Path) -> MetaDataset:
    """The first performance measure becomes the error: as it is, or taken from its best possible value.

    A scenario of solution quality has imputed the values of its failed runs itself, and they are kept.
    """
    try:
        description = yaml.safe_load((folder / "description.txt").read_bytes())
        measure, maximise = _first(description["performance_measures"]), _first(description["maximize"])
        runs, features = (_read(folder / f"{name}.arff") for name in ("algorithm_runs", "feature_values"))
        performance = runs[measure].astype(float)
        if _first(description.get("performance_type")) == "runtime":
            # An unsolved instance costs ten times the cutoff, ASlib's PAR10.
            performance = performance.where(runs["runstatus"] == "ok", 10 * float(description["algorithm_cutoff_time"]))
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
    """Write the files that the format's specification asks for, with their names in ASCII."""
    score, known = Score(meta.recipe.get("scoring", ACCURACY)), meta.take(meta.scored.notna().any(axis=1))
    ids, scenario = pd.Index(_in_ascii(known.problems.index), name="instance_id"), _in_ascii([folder.name])[0]
    losses = known.scored.set_axis(ids).set_axis(_in_ascii(known.scored.columns), axis=1)
    features = known.complexity.set_axis(ids).set_axis(_in_ascii(known.complexity.columns), axis=1)
    measure = re.sub(r"\W+", "_", score.loss_name.replace("1 -", "one minus"))
    runs = with_failures_last(losses).melt(var_name="algorithm", value_name=measure, ignore_index=False)
    runs["runstatus"] = _statuses(losses.melt()["value"], "crash", RUN_STATUSES)
    statuses = {name: _statuses(column, "other", FEATURE_STATUSES) for name, column in features.items()}
    fold = next(reversed(protocols(known.problems, 10, 0).values()), 0)
    tables = {
        "algorithm_runs": runs,
        "feature_values": features.clip(-1e300, 1e300),
        "feature_runstatus": pd.DataFrame(statuses, ids),
        "cv": pd.DataFrame({"fold": fold + 1}, ids),
    }
    description = {
        "scenario_id": scenario,
        "performance_measures": [measure],
        "maximize": [False],
        "performance_type": ["solution_quality"],
        **dict.fromkeys(["algorithm_cutoff_time", "algorithm_cutoff_memory"], "?"),
        **dict.fromkeys(["features_cutoff_time", "features_cutoff_memory"], "?"),
        "features_deterministic": list(features),
        "features_stochastic": [],
        "number_of_feature_steps": features.shape[1],
        "default_steps": list(features),
        "feature_steps": {name: {"provides": [name]} for name in features},
        "algorithms_deterministic": list(losses),
        "algorithms_stochastic": [],
        "metainfo_algorithms": {name: {"configuration": "", "deterministic": True} for name in losses},
    }
    sources, recipe = ", ".join(known.problems["source"].unique()), yaml.safe_dump(dict(meta.recipe), sort_keys=False)
    files = {f"{name}.arff": _as_arff(f"{name.upper()}_{scenario}", table) for name, table in tables.items()}
    files["description.txt"] = yaml.safe_dump(description, sort_keys=False)
    files["readme.txt"] = README.format(
        version=__version__, sources=sources, loss=score.loss_name, penalty=FAILURE_PENALTY, recipe=recipe
    )
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")


def _statuses(values: pd.Series, where_missing: str, statuses: list[str]) -> pd.Categorical:
    return pd.Categorical(np.where(values.isna(), where_missing, "ok"), statuses)


def _in_ascii(names: Iterable[str]) -> list[str]:
    """Accents are dropped, and other characters are written as their code points."""
    bare = ("".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)) for name in names)
    return unique_names([re.sub(r"[^ -~]", lambda found: f"u{ord(found[0]):04x}", name) for name in bare])


def _as_arff(relation: str, table: pd.DataFrame) -> str:
    frame = table.reset_index()
    frame.insert(1, "repetition", 1)
    lines = [f"@RELATION {_arff_word(relation)}", ""]
    for name, column in frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            kind = "{" + ", ".join(column.dtype.categories) + "}"
        else:
            kind = "STRING" if column.dtype.kind == "O" else "NUMERIC"
        lines.append(f"@ATTRIBUTE {_arff_word(name)} {kind}")
    rows = (",".join(map(_arff_word, row)) for row in frame.itertuples(index=False))
    return "\n".join([*lines, "", "@DATA", *rows, ""])


def _arff_word(value: Any) -> str:
    if not isinstance(value, str):
        return "?" if pd.isna(value) else str(value)
    if re.fullmatch(r"[\w.-]+", value):
        return value
    return "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"
