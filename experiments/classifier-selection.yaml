# Hernández-Reyes, Carrasco-Ochoa and Martínez-Trinidad (2005): 752 two-class problems.
name: classifier-selection
study: classifier_selection
seed: 0
datasets:
  - sample: abalone
  - sample: iris
  - sample: letter
  - sample: pima
  - sample: yeast
decompose: pairs
measures: [F1_raw, F2, F3_raw, L2, L3, N2_raw, N3, N4, T2_raw]
classifiers: [knn, naive_bayes, linear_regression, rbf_network, tree]
meta_learners: [knn, tree, rbf_network, regression]
folds: 10
