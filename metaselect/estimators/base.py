"""Taking arrays, frames and loaded data sets in the ways that scikit-learn expects of a classifier."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from metaselect.data.dataset import Dataset
from metaselect.data.schema import Schema
from metaselect.data.sheet import is_frame
from metaselect.data.table import Table


class TableClassifier(ClassifierMixin, BaseEstimator):
    schema_: Schema

    def _dataset(self, X: Any, y: Any, groups: Any, time: Any, sample_weight: Any) -> Dataset:
        if not isinstance(X, Dataset):
            X, y = self._checked(X, reset=True), y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
            if y.dtype.kind == "f":
                check_classification_targets(y[pd.notna(y)])
        return Dataset.of(X, y, groups, time, sample_weight)

    def _table(self, X: Any) -> Table:
        check_is_fitted(self)
        return Table.of(self._checked(X, reset=False), like=self.schema_)

    def _checked(self, X: Any, reset: bool) -> Any:
        if isinstance(X, Dataset | Table) or is_frame(X):
            # scikit-learn would refuse later columns in another order, which the schema matches by name.
            return validate_data(self, X, skip_check_array=True) if reset else X
        X = np.array(X, dtype=object) if isinstance(X, list) else X
        X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite="allow-nan")
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags
