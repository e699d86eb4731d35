"""Writing a result to its folder, from which alone it is then logged."""

import platform
import re
import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from metaselect import __version__, report
from metaselect.data import stored
from metaselect.data.dataset import Dataset
from metaselect.errors import writing
from metaselect.evaluation.problems import Failure
from metaselect.execution.libraries import Libraries
from metaselect.studies.result import Result, plain


def new_folder(output: Path, name: str) -> Path:
    """A folder that no other run has. Its name is safe whatever the experiment is called."""
    stem = re.sub(r"[^\w-]+", "-", name).strip("-")[:50] or "run"
    return output / "results" / f"{stem}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def versions(libraries: Mapping[str, str]) -> dict[str, str]:
    return {"metaselect": __version__, "python": platform.python_version(), **libraries}


def write(result: Result, folder: Path, facts: Mapping[str, Any], spec: str | None = None) -> None:
    """`facts` holds the name, the study, the parameters, the versions and the data digests."""
    result = result.without_raw_values()
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if spec is not None:
            (folder / "spec.yaml").write_text(spec, encoding="utf-8", newline="")
    tables = {**result.tables(), "failures": pd.DataFrame(list(result.failures), columns=list(Failure._fields))}
    entries = [entry._asdict() for entry in result.entries()]
    stored.write_folder(
        folder, {**result.to_dict(), **plain({**facts, "metrics": result.metrics(), "entries": entries})}, tables
    )
    report.write_folder(result, folder)


def write_single(
    result: Result, output: Path, study: str, datasets: Sequence[Dataset], options: Mapping[str, Any]
) -> Path:
    """Store the result of a command on one data set, or on two."""
    name = ", ".join(dataset.name for dataset in datasets)
    params = {"dataset": name, **{key: value for key, value in options.items() if value is not None}}
    folder, digests = (
        new_folder(output, name),
        {each.name: each.labelled().in_canonical_order().digest for each in datasets},
    )
    used = versions(Libraries().core)
    write(result, folder, {"name": study, "study": study, "params": params, "versions": used, "digests": digests})
    return folder
