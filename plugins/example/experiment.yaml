name: example-plugin
study: classifier_selection
datasets:
  - sample: musk1
  - sample: synthetic_microcalcifications
transformations: [median, average]
measures: [hubness, N1]
classifiers: [random_features, knn]
meta_learners: [average_rank, knn]
folds: 5
