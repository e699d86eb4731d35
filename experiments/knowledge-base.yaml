# The knowledge base that ships in the package. docs/knowledge-base.md says how to build your own.
# `data` is a folder beside this file, with the tables in `corpus` and `large`, and their families in an index.
name: knowledge-base
study: classifier_selection
datasets:
  - path: data/corpus/*.csv.gz
    families: data/corpus-index.csv
  - path: data/large/*.csv.gz
decompose: none
sample_rows: [100, 300, 1000, 3000, 20000]
max_rows: 4000
duplicates_as_groups: true
measures: [feature, linear, neighbourhood, network, dimensionality, balance, landmark, descriptor]
scoring: log_loss
classifiers:
  - linear_smooth
  - additive
  - additive_flexible
  - ridge
  - kernel_tight
  - kernel_smooth
  - kernel_ranks
  - kernel_adaptive
  - knn_smooth
  - naive_bayes
  - forest
  - forest_smooth
  - forest_extra
  - boosted_trees
  - boosted_shallow
folds: 5
meta_learners: [kernel_ridge]
