"""OpenML's data sets, by way of scikit-learn."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from metaselect.data.columns.cells import from_series
from metaselect.data.sheet import Sheet
from metaselect.errors import InputError, describe


def read_openml(identifier: str) -> Sheet:
    from sklearn.datasets import fetch_openml

    if not identifier.isdecimal():
        raise InputError("Give the data set's number, as in openml:61.")
    try:
        found = fetch_openml(data_id=int(identifier), as_frame="auto", n_retries=1)
    except (OSError, ValueError) as error:
        raise InputError(f"OpenML did not deliver the data set ({describe(error)}).") from error
    target = found.target_names[0] if len(found.target_names) == 1 else None
    if found.frame is not None:
        return replace(Sheet.of(found.frame), target=target)
    # A sparse set comes as a matrix, with its targets apart.
    sheet, width = Sheet.of(found.data), len(found.feature_names)
    targets: Any = np.reshape(found.target, (len(sheet), -1)).T if found.target_names else []
    arrays = {width + k: from_series(pd.Series(values)) for k, values in enumerate(targets)}
    headers = [*found.feature_names, *found.target_names]
    return replace(sheet, headers=headers, arrays=arrays, is_named=True, target=target)
