"""Which column of a sheet is the target, which is the group, and which are left to be features."""

from dataclasses import replace

import numpy as np

from metaselect.data.bags import as_bagged
from metaselect.data.dataset import Dataset
from metaselect.data.inference import Inference
from metaselect.data.names import find_column
from metaselect.data.options import Options
from metaselect.data.reading.labels import read_groups, read_labels
from metaselect.data.reading.layout import TARGET_NAMES
from metaselect.data.schema import Schema
from metaselect.data.sheet import Sheet
from metaselect.data.table import Table
from metaselect.errors import InputError, counted


def to_dataset(sheet: Sheet, options: Options, has_labels: bool = True) -> Dataset:
    names, notes = sheet.names, list(sheet.notes)
    if options.group is not None and options.bag is not None:
        raise InputError("Give either a group or a bag column, not both.")
    grouping = next((column for column in (options.group, options.bag, sheet.bag) if column is not None), None)
    group = None if grouping is None else find_column(grouping, names)
    if group is not None and options.group is None and options.bag is None:
        notes.append(f"The rows come in bags, named by {names[group]!r}.")
    taken = {find_column(column, names) for column in options.ignore} | {group}

    labels, target_name = np.full(len(sheet), None), "class"
    if has_labels:
        target = _target(sheet, options, taken, notes)
        if target in taken:
            raise InputError(f"The target {names[target]!r} cannot also be the group or be ignored.")
        target_name, taken = names[target], taken | {target}
        sheet, labels = _labelled_rows(sheet, read_labels(sheet, target, target_name, options), target_name, notes)

    inference = Inference(sheet, [j for j in range(len(names)) if j not in taken], options)
    identifiers = [name for j, name in enumerate(names) if j == group or name in inference.schema.identifiers]
    inference.schema = replace(inference.schema, target=target_name if has_labels else None, identifiers=identifiers)
    dataset = Dataset.inferred(inference, labels, find_group=group is None)
    dataset = replace(dataset, target=target_name, notes=(*notes, *dataset.notes))
    if group is not None:
        dataset = replace(dataset.with_groups(read_groups(sheet, group)), group_column=names[group])
    if options.time is not None:
        dataset = dataset.with_times(names[find_column(options.time, names)])
    if not has_labels:
        return dataset
    dataset = dataset.checked().not_continuous()
    if group is not None and options.group is None:
        return as_bagged(dataset, options.positive)
    return dataset.with_positive(options.positive)


def to_later_dataset(sheet: Sheet, schema: Schema, options: Options, has_labels: bool = True) -> Dataset:
    """Every row of a sheet, read by the schema of earlier rows, and with labels if it has their column."""
    target = options.target or (schema.target if schema.target in sheet.names else None)
    labels, name = np.full(len(sheet), None), schema.target or "class"
    if has_labels and target is not None:
        position = find_column(target, sheet.names)
        name = sheet.names[position]
        labels = read_labels(sheet, position, name, options)
    dataset = Dataset.with_labels(Table.typed(schema, schema.read(sheet, options)), labels, sheet.lines)
    return replace(dataset, target=name, notes=tuple(sheet.notes), naming_columns=sheet.only(schema.identifiers))


def _labelled_rows(sheet: Sheet, labels: np.ndarray, target: str, notes: list[str]) -> tuple[Sheet, np.ndarray]:
    """Rows without a label are dropped before any column is judged, since they are often notes."""
    is_labelled = np.array([label is not None for label in labels], dtype=bool)
    if not is_labelled.any():
        raise InputError(f"The target {target!r} is empty. Name the class column as the target.")
    if is_labelled.all():
        return sheet, labels
    first = sheet.lines[is_labelled.argmin()]
    notes.append(f"Left out {counted((~is_labelled).sum(), 'row')} without a label, from row {first}.")
    return sheet.take(np.flatnonzero(is_labelled)), labels[is_labelled]


def _target(sheet: Sheet, options: Options, taken: set[int | None], notes: list[str]) -> int:
    names = sheet.names
    if options.target is not None:
        return find_column(options.target, names)
    free = [j for j in range(len(names)) if j not in taken]
    if not free:
        raise InputError("Every column is ignored.")
    by_name = {sheet.headers[j].casefold(): j for j in free}
    if "x" in by_name:
        by_name.pop("y", None)  # a coordinate
    usual = next((by_name[name] for name in TARGET_NAMES if name in by_name), None)
    if sheet.target is not None:
        target, reason = find_column(sheet.target, names), "as declared"
    else:
        target, reason = (free[-1], "the last column") if usual is None else (usual, "by its name")
    notes.append(f"The target is {names[target]!r}, {reason} (override: target).")
    return target
