import numpy as np
import pandas as pd
import pytest

from metaselect import Bags


@pytest.mark.parametrize("columns", [3, 400], ids=["small bags", "large bags"])
@pytest.mark.parametrize(("operation", "name"), [(np.add, "sum"), (np.fmin, "min"), (np.fmax, "max")])
def test_bags_of_any_size_are_reduced_as_pandas_reduces_groups(columns, operation, name):
    sizes = [1, 7, 2, 30]
    values = np.random.default_rng(0).normal(size=(sum(sizes), columns))
    bags = Bags.of(np.split(values, np.cumsum(sizes)[:-1]))
    expected = pd.DataFrame(values).groupby(np.repeat(range(len(sizes)), sizes)).agg(name)
    np.testing.assert_allclose(bags.reduce(operation, values), expected, atol=1e-12)
