"""Base classes that handle text, gaps and bags, so that a component's author writes only the idea."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from metaselect.arrays import Floats
from metaselect.data.bags import Bags
from metaselect.data.dataset import to_codes
from metaselect.data.encoding import Encoding, Scale
from metaselect.data.table import Table, row_ranks


class EncodedClassifier(ClassifierMixin, BaseEstimator):
    """Lets a classifier of finite numbers take frames with text and gaps.

    Medians, scales and categories are learned in `fit`, which also sorts the rows, so that a seeded learner does not
    depend on their order. `scale` is 'standard', 'range' or 'none'.
    """

    def __init__(self, estimator: Any, scale: Scale = "standard") -> None:
        self.estimator = estimator
        self.scale = scale

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is an array or a frame, with text and gaps allowed."""
        table, y = Table.of(X), np.asarray(y)
        if table is not X:  # Studies pass their tables sorted already.
            order = np.lexsort((to_codes(y, "y", len(table))[0], row_ranks(table.values)))
            table, y = table.take(order), y[order]
        self.schema_, self.encoding_ = table.take([]), Encoding(table, self.scale)
        self.estimator_ = clone(self.estimator).fit(self.encoding_(table), y)
        self.classes_ = self.estimator_.classes_
        return self

    def _encode(self, X: Any) -> Floats:
        if not hasattr(self, "estimator_"):
            check_is_fitted(self)
        return self.encoding_(Table.of(X, like=self.schema_))

    def predict(self, X: Any) -> Any:
        """The class of each row."""
        encoded = self._encode(X)
        return self.estimator_.predict(encoded)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Floats:
        """The wrapped classifier's probabilities."""
        encoded = self._encode(X)
        return self.estimator_.predict_proba(encoded)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> Floats:
        """The wrapped classifier's decision values."""
        encoded = self._encode(X)
        return self.estimator_.decision_function(encoded)


class _Transformer(TransformerMixin, BaseEstimator):
    schema_: Table
    """The training columns, without rows."""

    def _apply(self, X: Any) -> Any:
        raise NotImplementedError

    def transform_to_table(self, X: Any) -> Table:
        """Like `transform`, without the conversion to a frame."""
        check_is_fitted(self)
        return Table.of(self._apply(X))

    def transform(self, X: Any) -> pd.DataFrame:
        """Apply what was learned to data with the training columns."""
        return self.transform_to_table(X).to_frame()


class BagTransformer(_Transformer):
    """Turns a list of bags into a frame. Write `summarise`, and `learn` if there is something to fit."""

    def learn(self, bags: Bags, y: Any) -> None:
        """Set attributes from the training bags."""

    def summarise(self, bags: Bags) -> Any:
        """One row for each bag, as a `Table`, a frame or an array."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """`X` is a list with an array or a frame for each bag."""
        bags = Bags.of(X)
        self.schema_ = bags.members.take([])
        self.learn(bags, y)
        return self

    def _apply(self, X: Any) -> Any:
        return self.summarise(Bags.of(X, like=self.schema_))


class TableTransformer(_Transformer):
    """Turns a table into another with the same rows. Write `convert`, and `learn` if there is something to fit."""

    def learn(self, table: Table, y: Any) -> None:
        """Set attributes from the training rows."""

    def convert(self, table: Table) -> Any:
        """The same rows in new columns, as a `Table`, a frame or an array."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """`X` is an array or a frame, with text and gaps allowed."""
        table = Table.of(X)
        self.schema_ = table.take([])
        self.learn(table, y)
        return self

    def _apply(self, X: Any) -> Any:
        return self.convert(Table.of(X, like=self.schema_))
