import numpy as np
import pandas as pd
import pytest

from metaselect.data.encoding import medians
from metaselect.data.table import row_ranks


@pytest.mark.parametrize("width", [1, 5, 40])
@pytest.mark.parametrize("levels", [2, 50, 10**6])
def test_row_ranks_follow_the_order_of_tuples(width, levels):
    rng = np.random.default_rng(width)
    values = rng.integers(-levels, levels, (60, width))[rng.integers(60, size=120)].astype(float)
    values[::3, -1], values[::7, 0], values[::11, 0] = rng.random(40), np.nan, -0.0
    rows = [tuple(row) for row in np.nan_to_num(values, nan=np.inf)]
    assert row_ranks(values).tolist() == [sorted(set(rows)).index(row) for row in rows]


@pytest.mark.parametrize("rows", [1, 2, 9, 10])
@pytest.mark.parametrize("gaps", [0, 0.4])
def test_medians_are_those_of_pandas(rows, gaps):
    rng = np.random.default_rng(rows)
    values = np.where(rng.random((rows, 6)) < gaps, np.nan, rng.normal(size=(rows, 6)))
    assert medians(values) == pytest.approx(pd.DataFrame(values).median().fillna(0).to_numpy())
