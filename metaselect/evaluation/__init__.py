"""What all studies share: planning problems, folds, measuring, cross-validation and scores."""
