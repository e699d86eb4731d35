"""Base classes that handle text, gaps and bags, so that a component's author writes only the idea."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from metaselect.arrays import Floats, Ints
from metaselect.data.bags import Bags
from metaselect.data.dataset import features_and_groups, to_codes, to_weights
from metaselect.data.encoding import Scale, shared_encoding
from metaselect.data.expansion import Expansion
from metaselect.data.schema import Schema
from metaselect.data.table import Table, row_ranks
from metaselect.registry.fitting import fit_classifier


class EncodedClassifier(ClassifierMixin, BaseEstimator):
    """Lets a classifier of finite numbers take frames with categories, dates, text and gaps.

    The kinds of column, with their medians, scales and encodings, are learned in `fit`. It also sorts the rows, so that
    a seeded learner does not depend on their order.

    Parameters
    ----------
    estimator : classifier
        It gets a float matrix without gaps.
    scale : 'standard', 'range' or 'none'
        Whether numbers get mean 0 and variance 1, are mapped onto 0 to 1, or stay as they are.
    """

    def __init__(self, estimator: Any, scale: Scale = "standard") -> None:
        self.estimator = estimator
        self.scale = scale

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`X` is an array, a sparse matrix or a frame. Identifiers are left out, and one that repeats is the group."""
        table, y = X, np.asarray(y)
        if not isinstance(X, Table):  # Studies pass their tables sorted already.
            table, found = features_and_groups(X)
            order = np.lexsort((to_codes(y, "y", len(table))[0], row_ranks(table.values)))
            groups = found if groups is None else to_codes(groups, "groups", len(table))[0]
            table, y, groups = table.take(order), y[order], None if groups is None else groups[order]
            sample_weight = None if sample_weight is None else to_weights(sample_weight, len(table))[order]
        rows = self._learn_encoding(table, y, groups)
        self.estimator_ = fit_classifier(clone(self.estimator), rows, y, sample_weight, groups)
        self.classes_ = self.estimator_.classes_
        return self

    @property
    def can_leave_out(self) -> bool:
        """Whether the wrapped classifier declares that it has `fit_leaving_out`."""
        return getattr(self.estimator, "can_leave_out", False)

    def fit_leaving_out(self, X: Any, y: Ints, groups: Ints, sample_weight: Floats | None = None) -> Floats:
        """Fit, and give each row the support for each class that a fit without its group would."""
        rows, self.estimator_ = self._learn_encoding(Table.of(X), y, groups), clone(self.estimator)
        support = self.estimator_.fit_leaving_out(rows, y, groups, sample_weight)
        self.classes_ = self.estimator_.classes_
        return support

    def _learn_encoding(self, table: Table, y: Any, groups: Ints | None) -> Floats:
        self.schema_, self.expansion_ = table.schema, Expansion()
        labels = np.unique(y, return_inverse=True)[1].ravel() if table.schema.fields else None
        table = self.expansion_.fit_transform(table, labels, groups)
        self.encoding_ = shared_encoding(table, self.scale)
        return self.encoding_(table)

    @property
    def predicts_likeliest(self) -> bool:
        """Whether the wrapped classifier declares that `predict` follows from its probabilities, which saves a call."""
        return getattr(self.estimator, "predicts_likeliest", False)

    def _encode(self, X: Any) -> Floats:
        if not hasattr(self, "estimator_"):
            check_is_fitted(self)
        return self.encoding_(self.expansion_.transform(Table.of(X, like=self.schema_)))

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
    schema_: Schema

    def _plain(self, table: Table) -> Table:
        """Learn how dates and text become numbers, so that subclasses meet only numbers and categories."""
        self.schema_, self.expansion_ = table.schema, Expansion()
        return self.expansion_.fit_transform(table)

    def _apply(self, X: Any) -> Any:
        raise NotImplementedError

    def transform_to_table(self, X: Any) -> Table:
        """Like `transform`, without the conversion to a frame."""
        check_is_fitted(self)
        return Table.of(self._apply(X), as_given=True)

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
        self.learn(Bags(self._plain(bags.members), bags.sizes), y)
        return self

    def _apply(self, X: Any) -> Any:
        bags = Bags.of(X, like=self.schema_)
        return self.summarise(Bags(self.expansion_.transform(bags.members), bags.sizes))


class TableTransformer(_Transformer):
    """Turns a table into another with the same rows. Write `convert`, and `learn` if there is something to fit."""

    def learn(self, table: Table, y: Any) -> None:
        """Set attributes from the training rows."""

    def convert(self, table: Table) -> Any:
        """The same rows in new columns, as a `Table`, a frame or an array."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """`X` is an array or a frame, with text and gaps allowed."""
        self.learn(self._plain(Table.of(X)), y)
        return self

    def _apply(self, X: Any) -> Any:
        return self.convert(self.expansion_.transform(Table.of(X, like=self.schema_)))
