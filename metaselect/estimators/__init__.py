"""scikit-learn estimators that make a study's choice inside `fit`."""
