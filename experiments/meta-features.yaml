# Do complexity measures, classical meta-features or landmarks select classifiers best?
# `data` is a folder beside this file, as for knowledge-base.yaml. docs/meta-learning.md has the answer.
name: meta-features
study: classifier_selection
datasets:
  - path: data/corpus/*.csv.gz
    families: data/corpus-index.csv
decompose: none
sample_rows: [1000]
duplicates_as_groups: true
scoring: balanced_accuracy
classifiers: [logistic, lda, naive_bayes, knn, tree, svm, forest]
folds: 5
measures: [feature, linear, neighbourhood, network, dimensionality, balance]
meta_learners:
  - {name: regression, label: complexity, measures: [feature, linear, neighbourhood, network, dimensionality, balance]}
  - {name: regression, label: classical, measures: [general, statistical, info_theory]}
  - {name: regression, label: landmarks, measures: [landmark]}
  - {name: regression, label: all three}
  - mean_rank
