# The knowledge base that ships in the package. docs/knowledge-base.md says how to build your own.
# `corpus` is a folder of tables beside this file, and `corpus-index.csv` names each table's family.
name: knowledge-base
study: classifier_selection
datasets:
  - path: corpus/*.csv.gz
    families: corpus-index.csv
decompose: none
sample_rows: [150, 500, 1500]
duplicates_as_groups: true
measures: all
classifiers:
  - logistic
  - logistic_smooth
  - logistic_balanced
  - lda
  - svm
  - svm_tight
  - svm_balanced
  - knn
  - knn_smooth
  - naive_bayes
  - tree
  - random_forest
  - random_forest_balanced
  - extra_trees
  - boosting
  - boosting_shallow
  - mlp
  - blend
  - blend_light
folds: 5
meta_learners: [knn, regression, kernel_ridge]
