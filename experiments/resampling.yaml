# Which resampling method suits which problem? It needs imbalanced-learn: pip install ".[resampling]"
# Each class against the rest is a problem, and each "classifier" is the same one trained on rows that were resampled another
# way. Test rows are never resampled. Add your own imbalanced tables to the data sets.
name: resampling
study: classifier_selection
datasets: [sample:yeast, sample:pima]
decompose: one_vs_rest
scoring: balanced_accuracy
classifiers:
  - {name: logistic, label: no resampling}
  - {name: resampled, params: {sampler: RandomOverSampler}, label: random oversampling}
  - {name: resampled, params: {sampler: RandomUnderSampler}, label: random undersampling}
  - {name: resampled, params: {sampler: {name: SMOTE, params: {k_neighbors: 2}}}, label: SMOTE}
  - {name: resampled, params: {sampler: EditedNearestNeighbours}, label: edited neighbours}
folds: 5
meta_learners: [knn, regression]
