"""Which column is the target, which are identifiers, and which are features."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from metaselect.data import identifiers
from metaselect.data.bags import as_bagged
from metaselect.data.cells import BLANKS, GAPS, Column, as_categories, type_column
from metaselect.data.dataset import Dataset
from metaselect.data.reading.labels import read_labels, read_names
from metaselect.data.reading.layout import TARGET_NAMES
from metaselect.data.reading.sheet import Options, Sheet
from metaselect.data.table import Table, find_column, unique_names
from metaselect.errors import InputError, counted, listing


def to_dataset(sheet: Sheet, options: Options) -> Dataset:
    names = unique_names([name or f"column {j + 1}" for j, name in enumerate(sheet.names)])
    notes = list(sheet.notes)
    if options.group is not None and options.bag is not None:
        raise InputError("Give either a group or a bag column, not both.")
    grouping = next((column for column in (options.group, options.bag, sheet.bag) if column is not None), None)
    group = None if grouping is None else find_column(grouping, names)
    if group is not None and options.group is None and options.bag is None:
        notes.append(f"The rows come in bags, named by {names[group]!r}.")
    ignored, kept, categorical = (
        {find_column(column, names) for column in columns}
        for columns in (options.ignore, options.keep, options.categorical)
    )
    target = _target(sheet, names, options, ignored | {group}, notes)
    if target == group or target in ignored:
        raise InputError(f"The target {names[target]!r} cannot also be the group or be ignored.")

    labels = read_labels(sheet, target, names[target], options)
    labelled = np.flatnonzero([label is not None for label in labels])
    if not len(labelled):
        raise InputError(f"The target {names[target]!r} is empty. Name the class column as the target.")
    if len(labelled) < len(labels):
        first = sheet.lines[np.setdiff1d(np.arange(len(labels)), labelled)[0]]
        notes.append(f"Left out {counted(len(labels) - len(labelled), 'row')} without a label, from row {first}.")
        sheet = replace(sheet, columns=[column.take(labelled) for column in sheet.columns], lines=sheet.lines[labelled])

    candidates = [j for j in range(len(names)) if j not in ignored and j not in (target, group)]
    table = _features(sheet, names, candidates, kept | categorical, categorical, options, notes)
    groups = None if group is None else read_names(sheet.columns[group], BLANKS)
    dataset = Dataset.of(table, labels[labelled], groups, sheet.lines, target=names[target]).noting(*notes)
    if group is not None:
        dataset = replace(dataset, group_column=names[group])
    if group is not None and options.group is None:
        return as_bagged(dataset, options.positive)
    if options.positive is not None:
        raise InputError("'positive' is a rule for bags. Name the bag column too.")
    return dataset


def _target(sheet: Sheet, names: list[str], options: Options, taken: set[int | None], notes: list[str]) -> int:
    if options.target is not None:
        return find_column(options.target, names)
    free = [j for j in range(len(names)) if j not in taken]
    if not free:
        raise InputError("Every column is ignored.")
    by_name = {sheet.names[j].casefold(): j for j in free}
    if "x" in by_name:
        by_name.pop("y", None)  # a coordinate
    usual = next((by_name[name] for name in TARGET_NAMES if name in by_name), None)
    if sheet.target is not None:
        target, reason = find_column(sheet.target, names), "as declared"
    else:
        target, reason = (free[-1], "the last column") if usual is None else (usual, "by its name")
    notes.append(f"The target is {names[target]!r}, {reason} (override: target).")
    return target


def _features(
    sheet: Sheet,
    names: list[str],
    candidates: list[int],
    kept: set[int],
    categorical: set[int],
    options: Options,
    notes: list[str],
) -> Table:
    features: dict[str, Column] = {}
    dropped: dict[str, list[str]] = {}
    for j in candidates:
        reason = None if j in kept else identifiers.by_name(sheet.names[j], j)
        if reason is None:
            column = _typed(sheet, sheet.columns[j], names[j], j in categorical, options)
            reason = None if j in kept else identifiers.by_content(column)
        if reason is None:
            features[names[j]] = column
        else:
            dropped.setdefault(reason, []).append(names[j])
    notes += [f"Left out {listing(columns)}: {reason} (override: keep)." for reason, columns in dropped.items()]
    if not features:
        raise InputError(" ".join(["No feature column is left.", *notes]))
    if suspects := [name for name, column in features.items() if identifiers.is_doubtful(column)]:
        notes.append(f"Kept {listing(suspects)}: whole numbers that nearly all differ. Ignore any that is an id.")
    if mixed := [name for name, column in features.items() if _differs_in_case(column)]:
        notes.append(f"In {listing(mixed)}, values that differ only in case count as different categories.")
    table = Table.from_columns(list(features), list(features.values()))
    table.check_finite(sheet.lines)
    return table


def _typed(sheet: Sheet, cells: pa.Array, name: str, categorical: bool, options: Options) -> Column:
    missing = [str(text) for text in options.missing]
    if categorical:
        return as_categories(cells, gaps=(*GAPS, *missing))
    return type_column(cells, name, decimal=options.decimal or sheet.decimal, missing=missing, lines=sheet.lines)


def _differs_in_case(column: Column) -> bool:
    names = column.categories or ()
    return len(set(map(str.casefold, names))) < len(names)
