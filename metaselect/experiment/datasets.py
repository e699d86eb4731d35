"""From the data sets that a spec names to files, and from those to loaded data sets."""

import glob
import logging
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from metaselect.data.dataset import Dataset
from metaselect.data.load import check_sample, load, source_name
from metaselect.data.names import find_column
from metaselect.data.options import Options
from metaselect.data.reading.files import read_file
from metaselect.errors import InputError, describe, listing
from metaselect.evaluation.problems import Failure
from metaselect.experiment.schema import DatasetSpec
from metaselect.progress import Progress

NOT_TABLES = (".md", ".rst", ".pdf", ".html", ".yaml", ".yml", ".py", ".ipynb", ".names")
"""What lies beside the tables in a folder."""


def _beside(spec_file: Path, path: str) -> Path:
    return spec_file.parent / Path(path).expanduser()


def find_sources(entry: DatasetSpec, spec_file: Path) -> list[str]:
    """What `load` takes for each data set of the entry."""
    if entry.sample is not None:
        check_sample(entry.sample)
        return [f"sample:{entry.sample}"]
    if entry.openml is not None:
        return [f"openml:{entry.openml}"]
    path, folder = _beside(spec_file, entry.path or ""), spec_file.parent
    if path.is_dir():
        paths = [each for each in path.iterdir() if each.name[0] not in ".~" and each.suffix.lower() not in NOT_TABLES]
    elif path.exists():
        paths = [path]
    else:
        pattern = str(Path(entry.path or "").expanduser())
        paths = [folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True)]  # noqa: PTH207
    index = _beside(spec_file, entry.families or "")
    files = sorted(str(each) for each in paths if each.is_file() and each not in (index, spec_file))
    if not files:
        raise InputError(f"No file matches {str(path)!r}. Paths are relative to the spec.")
    return files


def find_scenario(path: str, spec: Any, spec_file: Path) -> Path:
    if len(spec.datasets) > 1 or spec.study != "classifier_selection":
        raise InputError("A scenario must be the only data set of a classifier_selection study.")
    folder = _beside(spec_file, path)
    if not (folder / "description.txt").is_file():
        raise InputError(f"{folder} has no description.txt. Paths are relative to the spec.")
    return folder


def one_per_source(entry: DatasetSpec, sources: Sequence[str], spec_file: Path) -> list[DatasetSpec]:
    """A copy of the entry for each of its sources, with that source as its path, and with its name and family."""
    stems = [source_name(source) for source in sources]
    families = _families(_beside(spec_file, entry.families), sources) if entry.families else {}
    return [
        entry.model_copy(
            update={"path": source, "name": entry.name or stem, "family": entry.family or families.get(source) or stem}
        )
        for stem, source in zip(stems, sources, strict=True)
    ]


def _families(path: Path, sources: Sequence[str]) -> dict[str, str]:
    """Each listed source's family. It may be listed by its path, its file's name or that name's stem."""
    sheet = read_file(path, Options())
    names, families = (sheet.cells(find_column(name, sheet.names)).to_pylist() for name in ("name", "family"))
    listed = {
        Path(str(name).strip().replace("\\", "/")).as_posix(): str(family).strip()
        for name, family in zip(names, families, strict=True)
        if family is not None
    }
    found = {}
    for source in sources:
        stem, whole = source_name(source), f"/{Path(source).as_posix()}"
        by_path = sorted((name for name in listed if whole.endswith(f"/{name.lstrip('/')}")), key=len)[-1:]
        by_stem = [name for name in listed if name == stem] or [name for name in listed if source_name(name) == stem]
        if len(candidates := {listed[name] for name in by_path or by_stem}) > 1:
            raise InputError(f"It gives {stem!r} several families. List such tables by their paths.")
        if candidates:
            found[source] = candidates.pop()
    if not found:
        raise InputError(f"It names none of the tables, which are {listing(map(source_name, sources), 3)}.")
    if absent := [source_name(source) for source in sources if source not in found]:
        logging.getLogger("metaselect").warning(f"{path.name} does not list {listing(absent)}: each is its own family.")
    return found


def read_datasets(entries: Sequence[DatasetSpec], progress: Progress) -> tuple[list[Dataset], list[Failure]]:
    """The data sets in canonical order, and a failure for each that cannot be read."""
    datasets, faults = [], {}
    for done, entry in enumerate(entries, start=1):
        name, options = str(entry.name), {option.name: getattr(entry, option.name) for option in fields(Options)}
        try:
            dataset = replace(load(entry.path, **options), name=name, family=str(entry.family))
            datasets.append(dataset.in_canonical_order())
        except InputError as error:
            faults[name] = error
        except Exception as error:  # A library that trips over one odd file must not cost the other hundred.
            faults[name] = InputError(f"{entry.path}: {describe(error)}")
            faults[name].__cause__ = InputError(f"Its reader raised {type(error).__name__}.")
        progress("Reading", done, len(entries))
    if faults and not datasets:
        raise InputError("\n".join(map(str, list(faults.values())[:10])))
    for fault in faults.values():
        logging.getLogger("metaselect").warning(fault)
    # Failures are logged to MLflow, which must get no cell of the user's data.
    reasons = {name: getattr(fault.__cause__, "without_cell", str(fault.__cause__)) for name, fault in faults.items()}
    return _with_copies_related(datasets), [Failure(name, "reading", reason) for name, reason in reasons.items()]


def _with_copies_related(datasets: list[Dataset]) -> list[Dataset]:
    """Join the families of identical tables, or one copy would train the selector that the other tests."""
    first_copy: dict[str, int] = {}
    for position in range(len(datasets)):
        earlier = datasets[first_copy.setdefault(datasets[position].digest, position)]
        kept, joined = sorted((earlier.family, datasets[position].family))
        if kept != joined:
            note = f"It is identical to {earlier.name!r}, so they count as one family."
            datasets[position] = datasets[position].noting(note)
            datasets = [replace(each, family=kept) if each.family == joined else each for each in datasets]
    return datasets
