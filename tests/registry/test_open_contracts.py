"""A third party's measure can do all that a built-in one can."""

import numpy as np
import pandas as pd
import pytest

import metaselect
from helpers import blobs, messy
from metaselect import Measure, register


def test_several_values_share_one_costly_intermediate():
    calls = []

    def sizes(problem, power):
        calls.append(power)
        return problem.counts**power

    register(Measure("shape", lambda problem: {"least": problem.shared(sizes, power=2).min(), "none": np.nan}))
    register(Measure("total", lambda problem: problem.shared(sizes, power=2).sum()))
    result = metaselect.profile([[0], [1], [2]], list("abb"), ["shape", "total"])
    assert dict(result) == pytest.approx({"shape.least": 1, "shape.none": np.nan, "total": 5}, nan_ok=True)
    assert calls == [2]


def test_a_vector_of_the_unscaled_table_is_summarised_and_kept():
    def means(problem):
        return np.append(np.nanmean(problem.table.values, axis=0), np.nan)

    register(Measure("means", means, keeps_vector=True))
    frame = pd.DataFrame({"a": [10, 20, np.nan, 30], "b": [5.0] * 4, "class": list("ppqq")})
    result = metaselect.profile(metaselect.load(frame), measures=["means"])
    assert dict(result) == pytest.approx({"means.mean": 12.5, "means.sd": 15 / 2**0.5})
    assert result.vectors["means"][:2].tolist() == [20, 5]

    frame.to_csv("t.csv", index=False)
    stored = metaselect.run({"study": "profile", "datasets": ["t.csv"], "measures": ["means"]}, track=False, jobs=1)
    assert stored.complexity.iloc[0].to_dict() == dict(result)
    assert pd.read_csv(stored.run.folder / "vectors.csv")["value"][:2].tolist() == [20, 5]


def test_terms_per_row_reach_the_rows_the_classes_and_the_saved_file(command):
    def first_column(problem):
        return problem.table.values[:, 0]

    register(Measure("mine", lambda problem: first_column(problem).mean(), per_row=first_column, family="own"))
    iris = metaselect.load("sample:iris")
    command("profile sample:iris --measures own,balance --save rows.csv")
    assert pd.read_csv("rows.csv")["mine"].tolist() == iris.X.iloc[:, 0].tolist()
    by_class = metaselect.profile(iris, measures=["mine"]).classes.set_index("class")["mine"].to_dict()
    assert by_class == pytest.approx(iris.X.iloc[:, 0].groupby(iris.y).mean().to_dict())


def arrays_in(value, depth=0):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from arrays_in(item, depth)
    elif type(value).__module__.startswith("metaselect") and depth < 3:
        names = [
            *getattr(value, "__dict__", ()),
            *(k for k, v in vars(type(value)).items() if "shared" in type(v).__name__),
        ]
        for name in names:
            yield from () if name.startswith("_") else arrays_in(getattr(value, name), depth + 1)


def test_every_array_that_a_problem_shares_is_read_only_and_the_callers_is_not():
    frame, y = messy()
    problem = metaselect.Problem(frame, y, groups=np.arange(len(y)) // 2)
    shared = list(arrays_in([problem, problem.table]))
    assert len(shared) > 40 and not any(array.flags.writeable for array in shared)
    X, y = blobs()
    metaselect.profile(X, y)
    assert X.flags.writeable


def test_a_measure_that_raises_is_named():
    register(Measure("broken", lambda problem: 1 / 0))
    with pytest.raises(ZeroDivisionError) as raised:
        metaselect.profile(*blobs(), ["broken"])
    assert "'broken'" in raised.value.__notes__[0]
