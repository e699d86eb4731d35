import numpy as np

import metaselect
import metaselect.testing


def test_no_row_is_a_hub_when_every_row_is_a_neighbour_of_all():
    result = metaselect.profile(np.arange(10)[:, None], [0, 1] * 5, measures=["hubness"])
    assert result["hubness"] == 0.1


def test_the_median_ignores_an_outlier():
    rows = metaselect.build_transformation("median").fit_transform([[[1], [2], [90]], [[4], [6]]])
    assert rows.to_numpy().tolist() == [[2], [5]]


def test_the_contracts():
    metaselect.testing.check("metaselect-example")
