"""OpenML's data sets, by way of scikit-learn."""

from dataclasses import replace
from typing import Any

import pyarrow as pa
lazy from sklearn.datasets import fetch_openml

from metaselect.data.sheet import Sheet
from metaselect.errors import InputError, describe


def read_openml(identifier: str) -> Sheet:
    if not identifier.isdecimal():
        raise InputError("Give the data set's number, as in openml:61.")
    try:
        # The target is not asked for apart: in a sparse set, scikit-learn leaves its omitted cells uninitialised.
        found = fetch_openml(data_id=int(identifier), target_column=None, as_frame="auto", n_retries=1)
    except (OSError, ValueError) as error:
        raise InputError(f"OpenML did not deliver the data set ({describe(error)}).") from error
    target = found.details.get("default_target_attribute")
    sheet = Sheet.of(found.data) if found.frame is not None else _sparse_sheet(found)
    return replace(sheet, target=target if target in sheet.headers else None)


def _sparse_sheet(found: Any) -> Sheet:
    """A sparse set comes as one matrix, with codes for its nominal attributes."""
    sheet, names = Sheet.of(found.data), list(found.feature_names)
    nominal = {j: found.categories[name] for j, name in enumerate(names) if name in found.categories}
    arrays = {j: pa.DictionaryArray.from_arrays(sheet.cells(j).cast(pa.int64()), each) for j, each in nominal.items()}
    matrix = sheet.part_of_matrix([j for j in range(len(names)) if j not in nominal])
    return replace(sheet, headers=names, arrays=arrays, matrix=matrix, is_named=True)
