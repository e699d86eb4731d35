study: classifier_selection
datasets: [sample:iris, sample:pima]
measures: [F1, N3]
classifiers: [knn, naive_bayes]
meta_learners: [knn]
scoring: roc_auc
folds: 3
